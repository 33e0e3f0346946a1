"""Updates of tasks that collide with other requests, in a real Label Studio."""

import time
from contextlib import suppress
from types import SimpleNamespace

import pytest

from fairpanel_plugin import updates
from fairpanel_plugin.data_manager import replace_columns
from fairpanel_plugin.demo import LabelStudioSandbox
from fairpanel_plugin.demo.crowd import choices
from fairpanel_plugin.service import Environment, Service, WritesHeldError
from fairpanel_plugin.studio import RefusedError, Tasks, TimedOutError, before_each_write
from fairpanel_plugin.updates import mend_job, mend_on_leaving, update_tasks
from tests.support.collisions import deleted_in_mid_update, end_slow_submit
from tests.support.crowd import Crowd
from tests.support.projects import VotingProject
from tests.support.service import job_on


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with LabelStudioSandbox(tmp_path_factory.mktemp("label-studio")) as sandbox:
        yield sandbox


@pytest.fixture
def project(server):
    with Crowd(server.url, server.token) as crowd:
        yield VotingProject(crowd)


@pytest.fixture
def job(server, project, redis_url, tmp_path):
    given = {"redis_url": redis_url, "studio_url": server.url, "token": server.token}
    return job_on(Service(Environment.at(tmp_path, **given)), project.id)


@pytest.fixture
def wait(monkeypatch):
    """Moves the clock by which checks are due."""
    ahead = []
    monkeypatch.setattr(updates, "time", SimpleNamespace(time=lambda: time.time() + sum(ahead)))
    return ahead.append


@pytest.fixture
def check_to_the_end(job, wait):
    def check():
        for _ in range(10):
            wait(mend_job(job) or 0)
        assert job.stored.updates.by_task == {}

    return check


def give_overlap(job, tasks, overlap, *, finished=False):
    update_tasks(job, tasks, lambda _: {"overlap": overlap, "is_labeled": finished})


def flags(project):
    return {task["id"]: task["is_labeled"] for task in project.crowd.tasks(project.id)}


def lose_replies(patch):
    """And the check that would follow at once, as when the worker is killed."""
    update = Tasks.update

    def time_out(*_):
        raise TimedOutError("No answer.")

    def send(tasks, id, **fields):
        update(tasks, id, **fields)
        patch.setattr(Tasks, "read", time_out)
        time_out()

    patch.setattr(Tasks, "update", send)


def test_label_studio_itself_brings_a_deleted_task_back(server, project, job):
    task = project.add_voted("fine", "rude", "fine")
    with deleted_in_mid_update(server, task):
        job.tasks.update(task, overlap=4)
    assert [each["annotations"] for each in project.crowd.tasks(project.id)] == [[]]


@pytest.mark.parametrize("votes", [0, 3])
def test_a_task_deleted_during_its_update_stays_deleted(server, project, job, votes):
    gone, kept = project.add(2, votes)
    with deleted_in_mid_update(server, gone):
        give_overlap(job, [gone, kept], 4)
    assert [(t["id"], t["overlap"]) for t in project.crowd.tasks(project.id)] == [(kept, 4)]


def test_so_does_one_whose_worker_never_heard_back(server, project, job, check_to_the_end):
    task = project.add_voted("fine", "rude", "fine")
    with deleted_in_mid_update(server, task), pytest.MonkeyPatch.context() as patch:
        lose_replies(patch)
        with pytest.raises(TimedOutError):
            give_overlap(job, [task], 4)
    assert flags(project) == {task: False}
    check_to_the_end()
    assert flags(project) == {}


@pytest.mark.parametrize("is_answered", [True, False])
@pytest.mark.parametrize("votes", [0, 3])
def test_a_new_task_with_a_deleted_ones_id_and_text_is_kept(
    project, job, check_to_the_end, votes, is_answered
):
    (task,) = project.add(1, votes)

    def import_again(_):
        project.crowd.request("DELETE", f"/api/tasks/{task}/")
        assert list(project.add(1, 0)) == [task]
        return {"overlap": 4}

    with pytest.MonkeyPatch.context() as patch, suppress(TimedOutError):
        if not is_answered:
            lose_replies(patch)
        update_tasks(job, [task], import_again)
    check_to_the_end()
    assert flags(project) == {task: False}


def test_a_task_that_is_replaced_in_mid_batch_keeps_its_own_data(project, job, monkeypatch):
    first, last = project.add(2, 0)
    update = Tasks.update

    def replace_the_last(tasks, id, **fields):
        if id == first:
            project.crowd.request("DELETE", f"/api/tasks/{last}/")
            assert list(project.add(1, 0, text="New")) == [last]
        return update(tasks, id, **fields)

    monkeypatch.setattr(Tasks, "update", replace_the_last)
    replace_columns(job, {id: {"fairpanel_label": "fine"} for id in (first, last)}, [])
    assert project.crowd.tasks(project.id)[1]["data"]["text"] == "New"


def test_an_id_that_passes_to_another_project_is_left_alone(project, job):
    other, task = VotingProject(project.crowd, overlap=1), project.add_voted()

    def pass_on(_):
        project.crowd.request("DELETE", f"/api/tasks/{task}/")
        assert other.add_voted("fine") == task
        return {"overlap": 4, "is_labeled": False}

    update_tasks(job, [task], pass_on)
    job.tasks.delete(Tasks(job.studio, other.id).read([task]))
    assert [(t["overlap"], t["is_labeled"]) for t in other.crowd.tasks(other.id)] == [(1, True)]


def test_a_count_that_our_own_repair_wrote_condemns_no_new_task(
    server, project, job, monkeypatch, check_to_the_end
):
    task, update = project.add_voted("fine", "rude", "fine"), Tasks.update
    give_overlap(job, [task], 4)
    end_slow_submit(server, task, finished=True)

    def import_again(tasks, id, **fields):
        project.crowd.request("DELETE", f"/api/tasks/{task}/")
        assert project.add_voted() == task
        return update(tasks, id, **fields)

    monkeypatch.setattr(Tasks, "update", import_again)
    check_to_the_end()
    assert flags(project) == {task: False}


def test_during_a_pause_no_task_that_we_left_alone_is_repaired(server, project, job):
    task = project.add_voted("fine", "rude", "fine")
    end_slow_submit(server, task, finished=False)
    job.store.service.paused = True
    with pytest.raises(WritesHeldError), before_each_write(job.check_may_write):
        replace_columns(job, {task: {"fairpanel_label": "fine"}}, [])
    assert (flags(project), job.stored.updates.by_task) == ({task: False}, {})


def test_a_task_whose_overlap_we_left_alone_is_watched_for_a_second(project, job, wait):
    replace_columns(job, {project.add_voted("fine"): {"fairpanel_label": "fine"}}, [])
    wait(1)
    assert (mend_job(job), job.stored.updates.by_task) == (None, {})


@pytest.mark.parametrize("votes", [2, 3])
def test_an_update_that_saves_the_counts_from_before_a_vote_is_put_right(
    project, job, monkeypatch, votes
):
    task, update = project.add_voted(*["fine"] * votes), Tasks.update

    def collide(tasks, id, **fields):
        if "data" in fields:
            if votes == 2:
                project.crowd.submit(task, project.people[2], choices("fine"))
            else:
                project.crowd.delete(project.crowd.tasks(project.id)[0]["annotations"][0]["id"])
            fields |= {"is_labeled": votes == 3, "total_annotations": votes}
            fields["total_predictions"] = 1
        return update(tasks, id, **fields)

    monkeypatch.setattr(Tasks, "update", collide)
    replace_columns(job, {task: {"fairpanel_label": "fine"}}, [])

    (found,) = project.crowd.tasks(project.id)
    assert (found["is_labeled"], found["total_annotations"]) == (votes == 2, 5 - votes)
    assert job.tasks.read([task], "id,total_predictions")[0].total_predictions == 0


@pytest.mark.parametrize("lasts", [0, 60])
@pytest.mark.parametrize(("votes", "overlap"), [(3, 4), (2, 2)])
def test_a_submit_that_ends_after_the_update_leaves_the_right_flag(
    server, project, job, wait, check_to_the_end, votes, overlap, lasts
):
    task = project.add_voted(*["fine"] * (votes - 1))
    give_overlap(job, [task], overlap)
    wait(lasts)
    mend_job(job)
    project.crowd.submit(task, project.people[-1], choices("fine"))
    end_slow_submit(server, task, finished=votes >= project.overlap)
    check_to_the_end()
    assert flags(project) == {task: votes >= overlap}


def test_leaving_waits_a_few_seconds_for_such_a_submit(server, project, job, wait):
    task = project.add_voted("fine", "rude")
    give_overlap(job, [task], 2, finished=True)
    wait(first := mend_on_leaving(job))
    wait(second := mend_on_leaving(job))
    end_slow_submit(server, task, finished=False)
    assert mend_on_leaving(job) is None
    assert (flags(project), round(first + second)) == ({task: True}, 4)


def test_a_task_finished_by_hand_or_by_skips_stays_so(project, job, check_to_the_end):
    by_hand, skipped = project.add_voted("fine"), project.add_voted("fine", "rude")
    project.crowd.request("PATCH", f"/api/projects/{project.id}/", {"skip_queue": "IGNORE_SKIPPED"})
    job.tasks.update(by_hand, is_labeled=True)
    replace_columns(job, {id: {"fairpanel_label": "fine"} for id in (by_hand, skipped)}, [])
    project.crowd.skip(skipped, project.people[-1])
    check_to_the_end()
    assert flags(project) == {by_hand: True, skipped: True}


@pytest.mark.parametrize("is_refused", [True, False])
def test_a_repair_that_does_not_take_is_given_up(
    server, project, job, monkeypatch, check_to_the_end, is_refused
):
    stuck, other = project.add(2, 3)
    give_overlap(job, [stuck, other], 4)
    update = Tasks.update

    def ignore(tasks, id, **fields):
        if id == stuck and is_refused:
            raise RefusedError(400)
        return update(tasks, id, **{} if id == stuck else fields)

    monkeypatch.setattr(Tasks, "update", ignore)
    for task in (stuck, other):
        end_slow_submit(server, task, finished=True)
    check_to_the_end()
    assert flags(project) == {stuck: True, other: False}


def test_the_checks_end_quietly_if_the_project_is_deleted(project, job, check_to_the_end):
    give_overlap(job, list(project.add(1, 3)), 4)
    assert job.stored.updates.by_task
    project.crowd.delete_project(project.id)
    check_to_the_end()
