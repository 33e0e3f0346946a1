"""Rulings, withdrawals and ended links outlast a disconnection, a restore and a wipe."""

from datetime import UTC, datetime, timedelta

import pytest

from fairpanel_plugin import backups
from fairpanel_plugin.backups import backup_folder, keep_backups
from fairpanel_plugin.consent import answer, forget_annotator, invite, set_form, visit
from fairpanel_plugin.demo.crowd import choices
from fairpanel_plugin.domain import Decisions, Form, ProjectView, Question, Ruling
from fairpanel_plugin.review import open_contests, settle, unsettle
from fairpanel_plugin.service import Project, resync
from tests.support.stub_studio import EMAILS, ROSTER, StubStudio

RARE = "only-this-person"
OWN = ROSTER.replace(f"{EMAILS[8]},woman", f"{EMAILS[8]},{RARE}")


class Studio(StubStudio):
    @property
    def store(self):
        return self.service.store

    def rule(self):
        """Overrule the label of a contested task, and return the task."""
        contest = open_contests(Project(self.store, 1))[0]
        label = self.entries()[contest.task]["value"]["choices"][0]
        option = next(each for each in contest.options if each.answer != label)
        settle(Project(self.store, 1), contest.task, contest.question, option.key)
        return contest.task

    def entries(self):
        return {id: task["predictions"][0]["result"][0] for id, task in self.tasks.items()}

    def ruled(self):
        self.work("sync", "sync", "aggregate")
        return {id for id, entry in self.entries().items() if entry["meta"].get("reviewed")}

    def backup(self):
        return self.run("backup", "-").stdout

    def restore(self, text, *options):
        return self.run("restore", "-", "--no-wait", *options, input=text).stdout

    def files(self):
        return {
            path.name: path.read_text() for path in sorted(backup_folder(self.service).iterdir())
        }

    def back_up_on(self, day, monkeypatch):
        class Then(datetime):
            @classmethod
            def now(cls, zone):
                return datetime(2020, 1, 1, tzinfo=UTC) + timedelta(day)

        monkeypatch.setattr(backups.automatic, "datetime", Then)
        keep_backups(self.service)


@pytest.fixture
def studio(monkeypatch, tmp_path, redis_url):
    studio = Studio(monkeypatch, tmp_path, redis_url)
    studio.connect(OWN)
    studio.work("sync", "aggregate")
    return studio


@pytest.fixture
def tokens(studio):
    """The last three people have links, and have answered."""
    set_form(studio.store, Form("", (Question("site", "Where?", ("north", "south")),)))
    tokens = [*invite(studio.store, EMAILS[6:]).values()]
    for token in tokens:
        answer(studio.service, visit(studio.store, token), {"site": "north"})
    return tokens


@pytest.mark.parametrize("options", [(), ("--remove",)])
def test_rulings_outlast_a_disconnection_and_a_wipe_meanwhile(studio, options):
    task = studio.rule()
    assert studio.ruled() == {task}
    assert "connect it again: 1 ruling." in studio.run("disconnect", 1, *options).output
    saved = studio.backup()
    assert RARE not in saved
    studio.store.redis.flushall()
    assert "was not connected" in studio.restore(saved)
    studio.connect(OWN)
    assert studio.ruled() == {task}


@pytest.mark.parametrize("way", ["disconnect", "wipe", "restore", "restore once connected"])
def test_a_vote_that_a_reviewer_overwrote_is_kept_like_a_ruling(studio, way):
    task = studio.add({1: "fine", 2: "fine", 3: "rude"})

    def connect_and_read():
        studio.run("connect", 1, "--reviewers", 9, "--no-wait", "--yes")
        return read()

    def read():
        resync(studio.store, 1)
        studio.work("sync", "sync", "aggregate")
        return studio.store.project(1).mirror.get([task])[0].answers.get("1")

    connect_and_read()
    saved = {"result": choices("unsure"), "updated_by": 9, "updated_at": "2026-01-02T00:00:00Z"}
    studio.tasks[task]["annotations"][0] |= saved
    revision = studio.store.revision()
    resync(studio.store, 1, in_full=True)
    assert read() == {"label": "fine"}
    assert studio.store.revision() != revision  # which the automatic backups follow
    backup = studio.backup()
    if way == "wipe":
        keep_backups(studio.service)
    studio.run("disconnect", 1) if way == "disconnect" else studio.store.redis.flushall()
    if way != "restore":
        assert (connect_and_read() is None) == ("restore" in way)
    if "restore" in way:
        studio.restore(backup, "--yes")
    assert read() == {"label": "fine"}
    keep_backups(studio.service)
    studio.delete(task)
    studio.work("sync", "sync")
    keep_backups(studio.service)
    assert list(studio.store.project(1).durable.overwritten.values()) == [{}]


def test_a_kept_ruling_passes_to_no_other_task_or_project_with_the_same_id(studio):
    task = studio.rule()
    studio.run("disconnect", 1)
    studio.tasks[task]["annotations"] = []
    for who in (4, 5, 6):
        studio.vote(task, who, "fine")
    studio.connect(OWN)
    assert (studio.ruled(), len(studio.store.project(1).durable.rulings)) == (set(), 1)
    studio.run("disconnect", 1)
    studio.fields["created_at"] = "2026-06-01T00:00:00Z"
    studio.connect(OWN)
    assert studio.store.project(1).durable.rulings == {}


def test_restore_merges_rulings_and_says_what_it_did(studio):
    lost, undone = studio.rule(), studio.rule()
    saved = studio.backup()
    studio.store.redis.flushall()
    studio.connect(OWN)
    studio.ruled()
    unsettle(Project(studio.store, 1), undone, "label")
    contest = next(
        c for c in open_contests(Project(studio.store, 1)) if c.task not in (lost, undone)
    )
    settle(Project(studio.store, 1), contest.task, contest.question, contest.options[0].key)
    assert (
        "is restored. Brought back: 1 ruling. Not in the backup, and kept: 1 ruling. "
        "Changed or undone since, and left out: 1 ruling."
    ) in studio.restore(saved)
    assert studio.ruled() == {lost, contest.task}
    assert "Brought back" not in studio.restore(saved)


@pytest.mark.parametrize("is_wiped", [False, True])
@pytest.mark.parametrize("options", [(), ("--yes",)])
def test_restore_undoes_no_withdrawal_or_correction_and_revives_no_link(
    studio, tokens, is_wiped, options
):
    store, saved = studio.store, studio.backup()
    answer(studio.service, visit(store, tokens[0]), {"site": "south"})
    renewed = invite(store, EMAILS[6:7])[EMAILS[6]]
    forget_annotator(studio.service, EMAILS[7])
    forget_annotator(studio.service, EMAILS[8], withdraws=True)
    if is_wiped:
        keep_backups(studio.service)
        store.redis.flushall()
    said = studio.restore(saved, *options)
    assert "kept: 2 withdrawals or erasures, 1 answer to the form, 2 ended links." in said
    assert (visit(store, tokens[0]), visit(store, tokens[1])) == (None, None)
    assert visit(store, renewed).answers == {"site": "south"}
    withdrawn = visit(store, tokens[2]).invitation
    assert (withdrawn.consent, bool(withdrawn.withdrawn)) == (None, True)
    assert store.team().roster["annotators"] == EMAILS[6:7]
    assert store.project(1).connection().roster["annotators"] == EMAILS[:7]
    assert RARE not in studio.backup()


def test_a_backup_with_no_team_leaves_the_team_alone(studio, tmp_path):
    saved = studio.backup()
    (tmp_path / "team.csv").write_text(ROSTER)
    studio.run("team", "--annotators", tmp_path / "team.csv")
    studio.run("forget", EMAILS[8])
    studio.restore(saved, "--yes")
    for holder in (studio.store.team(), studio.store.project(1).connection()):
        assert holder.roster["annotators"] == EMAILS[:8]


def test_a_weeks_backups_are_kept_in_private_and_a_wipe_displaces_none(studio, monkeypatch):
    for day in range(9):
        studio.back_up_on(day, monkeypatch)
    good, folder = studio.files(), backup_folder(studio.service)
    assert [name[10:20] for name in good] == [f"2020-01-0{day}" for day in range(3, 10)]
    assert {path.stat().st_mode & 0o777 for path in (folder, *folder.iterdir())} == {0o700, 0o600}
    studio.store.redis.flushall()
    studio.back_up_on(8, monkeypatch)
    assert studio.files() == good
    studio.connect(ROSTER)
    for day in range(8, 17):
        studio.back_up_on(day, monkeypatch)
    assert good.items() < studio.files().items()
    assert [*good][-1] in studio.run("restore", "--yes", "--no-wait").stdout
    assert RARE in studio.backup()
    studio.back_up_on(17, monkeypatch)
    assert len(studio.files()) == 7


def test_restoring_an_earlier_backup_displaces_no_later_one(studio, monkeypatch):
    studio.connect(ROSTER)
    studio.back_up_on(0, monkeypatch)
    studio.connect(OWN)
    studio.back_up_on(1, monkeypatch)
    good = studio.files()
    studio.store.redis.flushall()
    studio.run("restore", backup_folder(studio.service) / min(good), "--no-wait")
    studio.back_up_on(1, monkeypatch)
    assert good.items() < studio.files().items()
    studio.run("restore", "--yes", "--no-wait")
    assert RARE in studio.backup()


def test_an_undated_ruling_that_is_undone_under_a_new_name_stays_undone(studio, monkeypatch):
    durable = studio.store.project(1).durable
    saved = durable.decisions = Decisions({1: Ruling({"old": "rude"}, [5])})
    monkeypatch.setattr(ProjectView, "renamed", lambda _, answers: {"new": answers["old"]})
    unsettle(Project(studio.store, 1), 1, "new")
    assert durable.decisions.joined(saved).answers == {}


def test_connecting_after_a_wipe_gets_the_decisions_back_with_no_restore(studio, tokens):
    studio.ruled()
    task = studio.rule()
    forget_annotator(studio.service, EMAILS[8], withdraws=True)
    keep_backups(studio.service)
    studio.store.redis.flushall()
    studio.connect(OWN)
    assert studio.ruled() == {task}
    assert RARE not in studio.backup()
    assert visit(studio.store, tokens[0]).answers == {"site": "north"}


@pytest.mark.parametrize("is_wiped", [False, True])
def test_an_erasure_reaches_every_backup_in_the_folder(studio, monkeypatch, is_wiped):
    alert = {"kind": "share", "public": "A group", "private": RARE}
    studio.store.project(1).durable.load({"alerts": {f'share:["{RARE}"]': alert, "other": alert}})
    for day in range(2):
        studio.back_up_on(day, monkeypatch)
    if is_wiped:
        studio.store.redis.flushall()
    studio.run("forget", 9, fails=is_wiped)
    assert [(RARE in text, EMAILS[0] in text) for text in studio.files().values()] == [
        (False, True)
    ] * 2
    studio.run("restore", "--no-wait")


def test_one_made_on_another_machine_follows_and_a_damaged_file_is_named(studio, tmp_path):
    keep_backups(studio.service)
    folder = backup_folder(studio.service).rename(tmp_path / "elsewhere")
    studio.run("forget", 9)
    (folder.rename(backup_folder(studio.service)) / "fairpanel-2999-01-01-1.json").write_text("{")
    keep_backups(studio.service)
    assert not any(RARE in text for text in studio.files().values())
    assert "2999-01-01-1.json could not be rewritten" in studio.run("forget", 8, fails=True).output


@pytest.mark.parametrize("command", [("disconnect", 1), ("connect", 1, "--reset", "--no-wait")])
def test_a_roster_that_is_deleted_leaves_the_backups_too(studio, command):
    assert "There is no backup" in studio.run("restore", fails=True).output
    keep_backups(studio.service)
    studio.run(*command)
    assert [RARE in text for text in studio.files().values()] == [False]


def test_disconnect_reaches_those_from_before_a_wipe_too_and_their_rulings_stay(studio):
    task = studio.rule()
    keep_backups(studio.service)
    (earlier,) = backup_folder(studio.service).iterdir()
    studio.store.redis.flushall()
    studio.connect(OWN)
    keep_backups(studio.service)
    studio.run("disconnect", 1)
    assert [RARE in text for text in studio.files().values()] == [False, False]
    assert [[*each.decisions.rulings] for each in backups.read_backup(earlier).decided] == [[task]]


@pytest.mark.parametrize("has_team", [False, True])
def test_undoing_a_connection_without_the_roster_after_a_wipe_leaves_it_to_restore(
    studio, tmp_path, has_team
):
    keep_backups(studio.service)
    studio.store.redis.flushall()
    if has_team:
        (path := tmp_path / "team.csv").write_text(ROSTER)
        studio.run("team", "--annotators", path)
    studio.run("connect", 1, "--no-wait", "--yes")
    studio.run("disconnect", 1)
    studio.run("restore", "--no-wait", "--yes")
    assert RARE in studio.backup()


def test_rulings_are_joined_question_by_question():
    ours = Decisions({1: Ruling({"a": "x", "b": "x"}, [5, 5])}, {1: {"a": 2, "b": 2}})
    theirs = Decisions({1: Ruling({"a": "y", "b": "y"}, [5, 6])}, {1: {"a": 1, "b": 3}})
    other_task = Decisions({1: Ruling({"c": "z"}, [9])}, {1: {"c": 4}})
    assert ours.joined(ours) == ours.joined(Decisions()) == ours
    assert (
        ours.joined(theirs).answers == theirs.joined(ours).answers == {(1, "a"): "x", (1, "b"): "y"}
    )
    assert ours.joined(other_task) == other_task.joined(ours) == other_task
