"""A Label Studio that can lose an import's annotations gets no write until someone says yes."""

import os
import runpy
import sys
from types import SimpleNamespace

import httpx
import pytest

from fairpanel_plugin.domain import Flaw
from fairpanel_plugin.projects import connect_new_projects
from fairpanel_plugin.studio import CURE, has_flaw
from fairpanel_plugin.web.app import create_app
from tests.support.forms import Manager
from tests.support.labelling import status
from tests.support.stub_studio import StubStudio

AS_POSTGRESQL_GIVES_IT = {"label": {"type": "Choices", "inputs": [], "to_name": []}}


@pytest.fixture
def studio(monkeypatch, tmp_path, redis_url):
    studio = StubStudio(monkeypatch, tmp_path, redis_url)
    studio.is_cured = False
    return studio


def writes(studio):
    return [route for route in studio.requests if not route.startswith("GET")]


def is_labelled_after_a_look(studio):
    task = studio.add({1: "rude", 2: "rude"})
    studio.vote(task, 3, "rude")
    studio.work("imports", "sync", "label", "aggregate")
    return bool(studio.tasks[task]["predictions"])


@pytest.mark.parametrize(
    ("form", "verdict"), [(None, True), (AS_POSTGRESQL_GIVES_IT, False), ({}, None)]
)
def test_the_database_is_told_by_reading_alone(studio, form, verdict):
    studio.fields |= {} if form is None else {"parsed_label_config": form}
    assert (has_flaw(studio.service.studio), writes(studio)) == (verdict, [])


def test_the_first_connect_stops_and_gives_the_cure(studio):
    said = studio.run("connect", 1, fails=True).output
    assert "Nothing was changed. To cure it, run `fairpanel cure`" in said
    assert (writes(studio), studio.service.store.projects()) == ([], [])
    assert "problem Imports" in studio.run("doctor", fails=True).output
    studio.is_cured = True
    assert "SQLite" not in studio.run("connect", 1).output


def test_a_yes_is_needed_once(studio):
    assert "Warning: This Label Studio runs on SQLite" in studio.run("connect", 1, "-y").output
    studio.run("disconnect", 1)
    studio.run("connect", 1)
    assert is_labelled_after_a_look(studio)
    assert status(studio).alerts == []


@pytest.mark.parametrize(
    ("path", "button", "fields"),
    [
        ("/projects/1/roster", "Connect without a roster", {}),
        ("/", "Connect the ticked projects", {"project": "1"}),
    ],
)
def test_the_page_asks_too(studio, path, button, fields):
    manager = Manager(create_app(studio.service)).log_in()
    assert "run “fairpanel cure”" in manager.open(path).press(button, **fields).text
    assert (writes(studio), studio.service.store.projects()) == ([], [])
    manager.press("Go on without the cure")
    assert is_labelled_after_a_look(studio)


def test_a_new_project_waits_for_the_cure_and_is_then_connected(studio):
    assert "`fairpanel cure`" in studio.run("team", "--connect-new").output
    studio.fields["created_at"] = "2026-02-02T00:00:00Z"
    connect_new_projects(studio.service)
    assert (writes(studio), studio.service.store.projects()) == ([], [])
    assert "fairpanel cure" in Manager(create_app(studio.service)).log_in().open("/").text
    studio.is_cured = True
    connect_new_projects(studio.service)
    assert studio.service.store.projects() == [1]


def test_a_project_from_before_the_upgrade_goes_on_with_an_alert(studio):
    studio.connect()
    studio.service.store.service.flaw = Flaw.UNKNOWN
    assert is_labelled_after_a_look(studio)
    assert "alert" in (said := studio.run("status").output)
    assert "`fairpanel cure`" in said
    studio.is_cured = True
    studio.work("imports")
    assert (status(studio).alerts, studio.service.store.service.import_watch) == ([], None)


def test_a_cure_that_is_lost_stops_the_writes_until_a_new_yes(studio):
    studio.run("connect", 1, "--yes")
    for studio.is_cured in (True, False):
        assert is_labelled_after_a_look(studio) == studio.is_cured
    assert status(studio).state == "paused"
    assert "So fairpanel writes nothing" in status(studio).alerts[0]
    manager = Manager(create_app(studio.service)).log_in()
    manager.open("/checks").press("Go on without…").press("Go on without the cure")
    assert is_labelled_after_a_look(studio)
    assert status(studio).alerts == []


@pytest.mark.parametrize("was_cured", [True, False])
def test_a_restore_keeps_a_yes_and_notices_a_cure_that_was_lost(studio, was_cured):
    studio.is_cured = was_cured
    studio.run("connect", 1, "--yes")
    saved = studio.run("backup", "-").stdout
    studio.service.store.redis.flushall()
    studio.is_cured = False
    said = studio.run("restore", "-", "--no-wait", input=saved).output
    assert ("So fairpanel writes nothing" in said) == was_cured
    assert is_labelled_after_a_look(studio) != was_cured
    assert len(status(studio).alerts) == was_cured


def test_disconnect_does_not_wait_for_the_cure(studio):
    studio.is_cured = True
    studio.run("connect", 1)
    studio.is_cured = False
    studio.work("imports")
    studio.run("disconnect", 1)
    assert studio.hooks == []


def test_imports_into_a_project_that_is_not_connected_hold_writes_too(studio):
    studio.run("connect", 1, "--yes")
    other = studio._project() | {"id": 2}
    listing = {"results": [studio._project(), other], "next": None}
    studio.interfere = lambda request: (
        httpx.Response(200, json=listing) if request.url.path == "/api/projects/" else None
    )
    for count in ("total_annotations_number", "task_number"):
        other[count] += 1
        studio.work("imports")
        assert not studio.service.writes_are_held
    other |= {"task_number": 99, "total_annotations_number": 999}
    studio.work("imports")
    assert studio.service.writes_are_held


def test_cure_names_what_it_needs(studio, tmp_path):
    assert "not on PATH" in studio.run("cure", fails=True).output
    assert "nor its environment" in studio.run("cure", tmp_path, fails=True).output


def test_cure_reaches_each_python_and_leaves_nothing_behind(studio, tmp_path):
    folders = [tmp_path / f"lib/python3.{minor}/site-packages" for minor in (10, 12)]
    for folder in folders:
        (folder / "label_studio").mkdir(parents=True)
    for options, count in (((), 3), ((), 3), (("--remove",), 1)):
        studio.run("cure", tmp_path, *options)
        assert [len(list(folder.iterdir())) for folder in folders] == [count, count]


@pytest.mark.parametrize(("version", "queues"), [((4, 2, 16), False), ((5, 1, 0), True)])
def test_the_cure_gives_no_django_an_option_that_it_lacks(monkeypatch, version, queues):
    database = {"ENGINE": "django.db.backends.sqlite3"}
    own = {"DATABASES": {"default": database}, "MIDDLEWARE": [], "get_bool_env": lambda *_: False}
    modules = {"django": {"VERSION": version}, "core.settings.base": own}
    for name, values in (modules | {"core.settings.label_studio": {}}).items():
        monkeypatch.setitem(sys.modules, name, SimpleNamespace(**values))
    monkeypatch.setattr(os, "environ", {})
    runpy.run_path(str(CURE))
    assert ("OPTIONS" in database) == queues
