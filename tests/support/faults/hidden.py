"""Faults that break nothing in plain sight, and so could leave "settled" untrue."""

import json
import sqlite3
from contextlib import closing

from fairpanel_plugin.demo.crowd import choices
from fairpanel_plugin.projects import begin_disconnecting
from tests.support.collisions import database
from tests.support.faults.proxy import Reply
from tests.support.faults.strikes import RQ_WORKER, at_next_write, bite, for_some_votes, kill
from tests.support.projects import LABELS, our_predictions
from tests.support.service import eventually


def misspell_a_choice_for_a_moment(rig):
    """It is put right when fairpanel has read under it, and before that read is complete."""
    path, config = f"/api/projects/{rig.project.id}/", rig.project.config
    stored = rig.store.project(rig.project.id)

    def misspell():
        with rig.voter.turn, database(rig.studio) as opened:
            # Label Studio checks a config against its counts of labels, which miss imported votes.
            opened.execute("UPDATE projects_projectsummary SET created_labels = '{}'")
            rig.crowd.request("PATCH", path, {"label_config": config.replace("rude", "rdue")})

    def put_right(call):
        reply = call.forward()
        rig.crowd.request("PATCH", path, {"label_config": config})
        return reply and Reply(
            reply.status, reply.headers, reply.body.replace(b'"total":', b'"total":9', 1)
        )

    def is_read_under_it(call):
        return "%22greater%22" in call.path and "rdue" in (stored.state.config or "")

    bite(rig.api, put_right, 1, is_read_under_it, misspell)


def edit_a_vote_during_its_write(rig):
    """A sync reads the edit while the write's reply is on its way, and no webhook tells of it."""

    def write_then_edit(call):
        reply = call.forward()
        with rig.voter.turn, rig.hooks.behaving(lambda hook: Reply(200)):
            if rig.has_task(task := json.loads(call.body)["task"]):
                _change_votes(rig, task)
            _sync(rig)
        return reply

    def is_single(call):
        return call.writes_labels and call.body.startswith(b"{") and b'"task"' in call.body

    bite(rig.api, write_then_edit, 1, is_single)


def restore_label_studio_from_a_copy(rig):
    """The copy differs in edited votes and their labels. Every count is the same."""
    with rig.voter.turn, closing(sqlite3.connect(":memory:")) as copy, database(rig.studio) as live:
        eventually(lambda: rig.status().state in ("current", "settled"))
        live.backup(copy)
        for task in rig.crowd.tasks(rig.project.id, "id")[:3]:
            _change_votes(rig, task["id"])
        _sync(rig)
        copy.backup(live)


def connect_a_second_service(rig):
    """It has a Redis database of its own, and its commands stand in for workers."""
    socket = rig.store.redis.get_connection_kwargs()["path"]
    theirs = {"REDIS_URL": f"unix://{socket}?db=1", "FAIRPANEL_URL": f"{rig.hooks.url}/second"}
    theirs["FAIRPANEL_DATA_DIR"] = str(rig.plugin.data_dir.with_name("second"))
    command = ("connect", rig.project.id, "--method", "majority")
    assert "Disconnect it there" in rig.run(*command, fails=True, **theirs)
    rig.run(*command, "--yes", **theirs)
    eventually(lambda: "Another fairpanel" in (rig.status().error or ""))
    rig.connect()
    assert "nothing in Label Studio was changed" in rig.run("disconnect", rig.project.id, **theirs)


def create_tasks_one_by_one(rig):
    for _ in range(3):
        rig.voter.create_task()


def kill_workers_in_mid_removal(rig):
    def begin():
        begin_disconnecting(rig.service(), rig.project.id, remove=True)

    def is_removal(call):  # and not a bulk write that was under way
        leaving = rig.store.project(rig.project.id).durable.leaving
        return "delete_tasks" in call.path and leaving and leaving.erased

    rig.stop_reopening_and_await_labels()
    at_next_write(rig, lambda: kill(rig, RQ_WORKER), is_removal, begin)
    assert rig.status().state == "disconnecting"
    assert rig.store.project(rig.project.id).connection().roster is None
    eventually(lambda: rig.store.projects() == [])
    with rig.voter.turn:  # Label Studio fails a listing that meets a deletion
        assert not any(map(our_predictions, rig.crowd.predictions(rig.project.id).values()))
    rig.connect()


def pause_and_resume(rig):
    rig.run("pause")
    calls = []
    with rig.api.behaving(lambda call: calls.append(call) or call.forward()):
        for_some_votes(rig)
        eventually(lambda: calls)
    rig.run("resume")
    assert {call.method for call in calls} == {"GET"}


def _change_votes(rig, task):
    for given in rig.crowd.request("GET", f"/api/tasks/{task}/annotations/"):
        for entry in given["result"]:  # a skip has none
            label = entry["value"]["choices"][0]
            rig.crowd.edit(given["id"], choices(LABELS[LABELS.index(label) - 1]))


def _sync(rig):
    stored = rig.store.project(rig.project.id)
    now = stored.mirror.stamp()
    rig.store.schedule.request("sync", rig.project.id)
    eventually(lambda: stored.state.synced_from > now, every=0.05)
