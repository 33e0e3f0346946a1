"""Faults that could leave a reopened task stuck. Most leave `--max-overlap` on for the next."""

import json

from fairpanel_plugin.demo.crowd import choices
from tests.support.collisions import deleted_in_mid_update, end_slow_submit
from tests.support.faults.strikes import RQ_WORKER, at_next_write, bite, kill
from tests.support.reopening import reopened
from tests.support.service import eventually

_SPLIT = ("fine", "rude", "unsure")


def kill_workers_in_mid_reopening(rig):
    """Label Studio has reopened the task, and the worker does not know it yet."""
    at_next_write(rig, lambda: kill(rig, RQ_WORKER), _reopens, lambda: split_task(rig))


def submit_during_a_reopening(rig):
    """The vote lands between the worker's read and its write."""

    def vote_then_write(call):
        task = call.path.split("/")[3]
        with rig.voter.turn:
            for who in rig.project.people[-2:] if rig.has_task(task) else ():
                rig.crowd.submit(task, who, rig.project.vote(who))
        return call.forward()

    bite(rig.api, vote_then_write, 1, _reopens, lambda: split_task(rig))


def delete_a_task_during_its_reopening(rig):
    task = _new_task(rig)
    with deleted_in_mid_update(rig.studio, task):
        _split(rig, task)
        eventually(lambda: not rig.has_task(task), every=0.5)


def end_a_submit_after_the_closing(rig):
    """It judged the task by the raised overlap, and the task no longer has our mark."""
    task = open_task(rig)
    rig.connect("--max-overlap", "")
    eventually(lambda: not rig.crowd.request("GET", f"/api/tasks/{task}/")["meta"], every=0.1)
    end_slow_submit(rig.studio, task, finished=False)
    eventually(lambda: rig.crowd.request("GET", f"/api/tasks/{task}/")["is_labeled"], every=0.5)


def skip_a_reopened_task_until_nobody_is_left(rig):
    with rig.voter.turn:
        task = open_task(rig)
        for who in rig.project.people[len(_SPLIT) :]:
            rig.crowd.skip(task, who)
        eventually(lambda: rig.project.shares(task), every=1)


def exclude_a_voter_and_cut_the_budget(rig):
    open_task(rig)
    rig.connect("--budget", 0, "--exclude", rig.project.people[0].email)


def change_the_overlap_under_reopened_tasks(rig):
    """In Label Studio itself, which resets every task's."""
    open_task(rig)
    for overlap in (4, rig.project.overlap):
        with rig.voter.turn:  # Label Studio would judge a Submit meanwhile by the old overlap
            path = f"/api/projects/{rig.project.id}/"
            rig.crowd.request("PATCH", path, {"maximum_annotations": overlap})
        stored = rig.store.project(rig.project.id)
        rig.store.schedule.request("sync", rig.project.id)
        eventually(lambda s=stored, n=overlap: s.state.overlap == n)


def turn_reopening_off_after_a_wipe(rig):
    """Only the tasks themselves still tell that they were reopened."""
    open_task(rig)
    rig.store.redis.flushall()
    rig.run("token", input=rig.token)
    rig.connect()


FAULTS = (
    kill_workers_in_mid_reopening,
    submit_during_a_reopening,
    delete_a_task_during_its_reopening,
    end_a_submit_after_the_closing,
    skip_a_reopened_task_until_nobody_is_left,
    exclude_a_voter_and_cut_the_budget,
    change_the_overlap_under_reopened_tasks,
    turn_reopening_off_after_a_wipe,
)


def split_task(rig, budget=""):
    _split(rig, task := _new_task(rig, budget))
    return task


def _new_task(rig, budget=""):
    rig.connect("--max-overlap", 4, "--budget", budget, "--exclude", "")
    return rig.crowd.import_tasks(rig.project.id, [{"data": {"text": "A comment"}}])[0]


def _split(rig, task):
    """The votes are submitted, since an import of annotations would hold our writes."""
    for who, label in zip(rig.project.people, _SPLIT, strict=False):
        rig.crowd.submit(task, who, choices(label))


def open_task(rig):
    task = split_task(rig)

    def is_open():
        found = rig.crowd.request("GET", f"/api/tasks/{task}/")
        assert reopened([found]), (found, rig.status())
        return True

    eventually(is_open, every=0.5)
    return task


def _reopens(call):
    is_update = call.method == "PATCH" and call.path.startswith("/api/tasks/")
    return is_update and "fairpanel" in json.loads(call.body).get("meta", {})
