"""deploy/sqlite_to_postgres.py, under a service that keeps running."""

import copy

from fairpanel_plugin.demo import LabelStudioSandbox, PluginSandbox
from fairpanel_plugin.demo.crowd import choices
from tests.support.commands import invoke
from tests.support.crowd import Crowd
from tests.support.deployment import compose_services
from tests.support.projects import VotingProject
from tests.support.servers import CHECKOUT, postgres
from tests.support.service import eventually, statuses


def copy_database(studio):
    """Runs the script with Label Studio's Python and variables. Returns its last line."""
    python = copy.copy(studio)
    python.executable = studio.executable.with_name("python")
    python._run(CHECKOUT / "deploy/sqlite_to_postgres.py").wait()
    return studio.log.read_text().splitlines()[-1]


def contents(crowd, project):
    """Without the ages, such as "2 minutes", or what each database lists in its own order."""
    found = {}
    for task in crowd.tasks(project):
        fields = ("data", "created_at", "updated_at", "is_labeled", "overlap", "total_annotations")
        found["task", task["id"]] = [task[field] for field in fields]
        for kind in ("annotations", "predictions"):
            found |= {(kind, each["id"]): each | {"created_ago": None} for each in task[kind]}
    return found


def test_an_existing_stack_may_stay_on_sqlite():
    services = compose_services(LABEL_STUDIO_DATABASE="sqlite")
    assert services["label-studio"]["environment"]["DJANGO_DB"] == "sqlite"


def test_a_move_to_postgresql_keeps_every_id_vote_label_and_token(tmp_path):
    with (
        postgres() as database,
        LabelStudioSandbox(tmp_path / "studio") as studio,
        Crowd(studio.url, studio.token) as crowd,
        PluginSandbox(tmp_path / "data", studio.url, studio.token) as plugin,
    ):
        project = VotingProject(crowd)
        project.add(30, votes=3, note="Grüße\n")
        plugin.run("connect", str(project.id))
        eventually(lambda: statuses(plugin)[0]["state"] == "settled", every=2)
        before = contents(crowd, project.id)

        studio.stop()
        studio.overrides |= database
        assert copy_database(studio).startswith("Copied"), studio.log.read_text()[-3000:]
        assert "already holds projects" in copy_database(studio)
        (studio.data_dir / "label_studio.sqlite3").unlink()
        studio.start()

        assert contents(crowd, project.id) == before
        [(task, members)] = project.add(1, votes=2).items()
        crowd.submit(task, members[0], choices("rude"))
        eventually(project.is_right, every=1)

        def is_well():  # a job that failed during the move waits some seconds for its retry
            doctor = invoke(plugin.environment, "doctor")
            assert doctor.exit_code == 0, doctor.output
            return "A test event arrived" in doctor.output

        eventually(is_well, every=2)
