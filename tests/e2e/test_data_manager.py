"""The confidence column, the Contested tab and the label columns, in a real Label Studio."""

import io
import json
from functools import partial

import pandas as pd
import pytest

from fairpanel import InputError
from fairpanel_plugin.data_manager import show_confidence
from fairpanel_plugin.demo.crowd import annotation, choices
from fairpanel_plugin.domain import Settings
from fairpanel_plugin.studio import DataManager, Studio, Tasks, get_project
from tests.support.data_manager import listed, open_tab, tabs
from tests.support.service import eventually, service_of
from tests.support.studio import entry, log_in

IMAGE = "s3://bucket/a cat.png"
SEVERAL = """<View><Text name="text" value="$text"/>
<Choices name="kinds" toName="text" choice="multiple">
<Choice value="insult"/><Choice value="threat"/><Choice value="spam"/></Choices>
<Rating name="stars" toName="text"/></View>"""


@pytest.fixture
def studio(plugin):
    return service_of(plugin).studio


def settings_of(studio, project):
    info = get_project(studio, project.id)
    return info.model_version, info.prefills, info.overlap


def data_of(project):
    return [task["data"] for task in project.crowd.tasks(project.id, "id,data")]


def use_another_model(project, task):
    theirs = {"task": task, "model_version": "theirs", "result": choices("fine"), "score": 0.1}
    project.crowd.request("POST", "/api/predictions/", theirs)
    project.crowd.request("PATCH", f"/api/projects/{project.id}/", {"model_version": "theirs"})


def test_contested_tasks_get_a_tab_no_form_is_filled_and_disconnect_restores(
    new_project, run, studio, page, label_studio
):
    project = new_project(overlap=1)
    votes = [("fine",) * 3, ("fine", "rude", "rude"), ("fine", "rude", "unsure"), ()]
    _, split, torn, _ = (project.add_voted(*labels) for labels in votes)
    run(
        "connect",
        project.id,
        "--method",
        "majority",
        "--confidence-column",
        "--label-columns",
        "--overlap",
        3,
    )

    contested = eventually(lambda: tabs(project).get("Contested"), every=1)
    eventually(lambda: listed(project, contested) == [torn, split], every=1)
    assert settings_of(studio, project) == ("fairpanel", False, 3)

    log_in(page, label_studio.url, label_studio.email, label_studio.password)
    open_tab(page, project, contested, 2)
    page.get_by_text("0.33").wait_for()

    # One more vote is wanted, so the label stream serves a task that still has our prediction.
    project.crowd.request("PATCH", f"/api/tasks/{torn}/", {"overlap": 4, "is_labeled": False})
    only = {"selectedItems": {"all": False, "included": [torn]}}
    served = project.crowd.request(
        "POST", "/api/dm/actions", only, project=project.id, id="next_task"
    )
    assert (served["id"], served["predictions"]) == (torn, [])

    run("disconnect", project.id)
    assert settings_of(studio, project) == ("", True, 1)
    assert list(tabs(project)) == ["Default"]


def test_the_column_is_refused_when_another_model_has_it(new_project, run, studio):
    project = new_project()
    use_another_model(project, project.add_voted("fine", "fine", "rude"))

    said = run("connect", project.id, "--confidence-column", fails=True)

    assert "uses it for the model 'theirs'" in said
    assert settings_of(studio, project) == ("theirs", True, 3)
    assert tabs(project) == {}


def test_a_model_that_takes_the_column_later_keeps_it(new_project, run, studio):
    project = new_project()
    task = project.add_voted("fine", "fine", "rude")
    run("connect", project.id, "--confidence-column", "--label-columns")
    eventually(lambda: "Contested" in tabs(project), every=1)

    use_another_model(project, task)
    project.add_voted("rude", "rude", "rude")

    eventually(lambda: "fairpanel_label" in data_of(project)[1], every=1)
    eventually(lambda: "for the model 'theirs'" in " ".join(run("status").split()), every=1)
    assert "Contested" not in tabs(project)
    run("disconnect", project.id)
    assert settings_of(studio, project)[0] == "theirs"


def test_a_model_that_takes_the_column_between_two_reads_keeps_it(
    new_project, studio, store, monkeypatch
):
    project, taken = new_project(), []
    task = project.add_voted("fine", "fine", "rude")
    ours = {"task": task, "model_version": "fairpanel", "result": choices("fine")}
    project.crowd.request("POST", "/api/predictions/", ours)
    show = partial(show_confidence, studio, project.id, store.project(1).durable, Settings())
    show()

    def take_after_a_read(*arguments, **options):
        answer = Studio.request(studio, *arguments, **options)
        if not taken:
            taken.append(use_another_model(project, task))
        return answer

    monkeypatch.setattr(studio, "request", take_after_a_read)
    with pytest.raises(InputError, match="for the model 'theirs'"):
        show()
    assert settings_of(studio, project)[0] == "theirs"


def test_label_columns_reach_the_export_follow_the_label_and_harm_nothing(new_project, run, studio):
    project = new_project()
    original = {"text": "Grüße", "image": IMAGE, "more": {"files": [IMAGE]}, "none": None}
    given = [annotation(who, choices("rude")) for who in project.people[:3]]
    rows = [{"data": original, "annotations": given[:n], "meta": {"a": 1}} for n in (3, 3, 1)]
    project.crowd.import_tasks(project.id, rows)
    labelled = original | {"fairpanel_label": "rude"}

    run("connect", project.id, "--label-columns", "--method", "majority")

    eventually(lambda: data_of(project) == [labelled, labelled, original], every=1)
    tasks = project.crowd.tasks(project.id)
    states = [(t["is_labeled"], t["total_annotations"], t["overlap"], t["meta"]) for t in tasks]
    assert states == [(True, 3, 3, {"a": 1})] * 2 + [(False, 1, 3, {"a": 1})]
    assert json.loads(project.crowd.export(project.id, "JSON"))[0]["data"] == labelled
    table = pd.read_csv(io.BytesIO(project.crowd.export(project.id, "CSV")))
    assert table["fairpanel_label"].fillna("").tolist() == ["rude"] * 6 + [""]
    eventually(lambda: "fairpanel_label" in DataManager(studio, project.id).columns())

    for vote in tasks[0]["annotations"][:2]:
        project.crowd.edit(vote["id"], choices("fine"))
    project.crowd.delete(tasks[1]["annotations"][0]["id"])
    changed = original | {"fairpanel_label": "fine"}
    eventually(lambda: data_of(project) == [changed, original, original], every=1)

    run("disconnect", project.id, "--remove")
    assert data_of(project) == [original] * 3
    assert "fairpanel_label" not in DataManager(studio, project.id).columns()


def test_each_control_gets_a_readable_column_until_they_are_turned_off(new_project, run):
    project = new_project(config=SEVERAL, overlap=1)
    results = [[entry("kinds", choices=["insult", "spam"]), entry("stars", rating=4)]]
    results.append([entry("stars", rating=2)])
    votes = ([annotation(project.people[0], result)] for result in results)
    project.crowd.import_tasks(
        project.id, [{"data": {"text": "x"}, "annotations": v} for v in votes]
    )

    run("connect", project.id, "--label-columns", "--method", "majority")

    wanted = [
        {"text": "x", "fairpanel_kinds": "insult, spam", "fairpanel_stars": "4"},
        {"text": "x", "fairpanel_kinds": "(none)", "fairpanel_stars": "2"},
    ]
    eventually(lambda: data_of(project) == wanted, every=1)
    run("connect", project.id, "--no-label-columns")
    eventually(lambda: data_of(project) == [{"text": "x"}] * 2, every=1)


def test_after_removal_no_task_counts_a_prediction_that_is_gone(new_project, run, studio):
    """The collision is staged: a save puts back the count from before a deletion."""
    project = new_project()
    ids = [project.add_voted(*["fine"] * votes) for votes in (3, 3, 1)]
    use_another_model(project, ids[0])
    run("connect", project.id)
    tasks = Tasks(studio, project.id)
    tasks.update(ids[2], total_predictions=1)
    run("disconnect", project.id, "--remove")
    counts = {task.id: task.total_predictions for task in tasks.read(ids, "id,total_predictions")}
    assert [counts[id] for id in ids] == [1, 0, 0]
