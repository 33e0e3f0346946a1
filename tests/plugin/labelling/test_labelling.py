"""The labelling jobs on a real Redis, with a fake Label Studio that can fail at any call."""

import traceback

import httpx
import pytest

from fairpanel.kinds import labels
from fairpanel.models import fit_votes
from fairpanel_plugin import labelling
from fairpanel_plugin.domain import JobName
from fairpanel_plugin.jobs import runner
from fairpanel_plugin.jobs.runner import run_job
from fairpanel_plugin.studio import PAGE_SIZE
from tests.support.fake_studio import PROJECT, FakeStudio
from tests.support.labelling import fail_once, fill, labelled, retry, status, wrong


@pytest.fixture
def studio(service):
    return FakeStudio(service)


@pytest.mark.parametrize("count", [1, PAGE_SIZE, PAGE_SIZE + 1])
def test_every_task_is_read_whatever_the_last_page_holds(studio, count):
    labelled(studio, count)
    assert status(studio).labelled == count
    assert wrong(studio) == {}


def test_a_server_that_caps_its_pages_is_read_whole(studio):
    studio.largest_page = 7
    labelled(studio, 40)
    studio.connect(method="majority", excluded=("9",))
    studio.work()
    assert (status(studio).labelled, studio.writes, wrong(studio)) == (40, 80, {})


@pytest.mark.parametrize(
    ("answer", "times"),
    [
        (httpx.Response(404, json={"detail": "No."}), 1),
        (httpx.Response(200, json={"total": 9, "tasks": []}), 2),  # it is asked for again
    ],
)
def test_a_short_read_never_counts_as_deletion(studio, answer, times):
    labelled(studio, 30)
    studio.largest_page = 10
    studio.service.store.project(PROJECT).state.read_in_full_at = 0
    fail_once(studio, "GET", "/tasks", lambda request: answer, skip=1, times=times)

    studio.sweep()
    assert (status(studio).state, status(studio).read) == ("failing", 30)

    studio.sweep()
    assert (status(studio).error, status(studio).read, studio.writes) == (None, 30, 30)
    assert status(studio).last_error["job"] == "sync"


def test_a_long_read_goes_in_turns_and_shows_its_progress(studio, monkeypatch):
    monkeypatch.setattr("fairpanel_plugin.service.job.TURN_SECONDS", 0)
    studio.largest_page = 10
    fill(studio, 30)
    studio.connect(method="majority")

    run_job(studio.service, "sync", PROJECT)
    assert (status(studio).state, status(studio).read, status(studio).tasks) == ("reading", 10, 30)

    studio.work()
    assert wrong(studio) == {}


def test_each_deletion_without_a_webhook_is_found(studio):
    for left, task in enumerate(labelled(studio, 5)[:3]):
        studio.delete(task)
        studio.sweep()
        assert status(studio).read == 4 - left


def test_a_count_that_never_matches_stops_causing_full_reads(studio):
    labelled(studio, 5)
    counted = studio._project
    studio._project = lambda: counted() | {"task_number": 6}
    studio.sweep()
    studio.sweep()
    full_reads = studio.requests["GET /api/users"]

    studio.sweep()

    assert studio.requests["GET /api/users"] == full_reads


def test_a_finished_task_is_labelled_from_the_last_fit(studio):
    (task,) = fill(studio, 1, votes=2)
    labelled(studio, 30, method=None)
    fits = studio.service.store.counters()["fits"]

    studio.vote(task, 9, "rude")
    studio.work(["label"])

    assert len(studio.tasks[task]["predictions"]) == 1
    assert studio.service.store.counters()["fits"] == fits


def test_a_busy_project_is_refitted_from_its_last_fit(studio, monkeypatch):
    labelled(studio, 30, method="dawid-skene")
    starts = []
    monkeypatch.setattr(labels, "fit_votes", lambda *a: starts.append(a[3]) or fit_votes(*a))

    fill(studio, 10)
    studio.sweep()
    monkeypatch.setattr(labelling, "QUIET_SECONDS", 0)
    monkeypatch.setattr(labelling, "_QUIET_PER_FIT", 0)
    retry(studio)

    assert [start is not None for start in starts] == [True, False]
    assert wrong(studio, "dawid-skene") == {}


@pytest.mark.parametrize("count", [3, 40], ids=["one by one", "in bulk"])
def test_a_write_whose_reply_is_lost_is_not_repeated(studio, count):
    def lose_reply(request):
        bulk = "import" in request.url.path
        route = "POST /api/projects/N/import/predictions" if bulk else "POST /api/predictions"
        studio.answer(route, request)
        raise httpx.ReadError("lost")

    posted = fail_once(studio, "POST", "predictions", lose_reply)
    labelled(studio, count)
    assert len(posted) == 1
    assert status(studio).state == "failing"

    retry(studio)
    assert (studio.writes, wrong(studio)) == (count, {})


def test_what_the_bulk_import_drops_is_written_one_by_one(studio):
    fail_once(studio, "POST", "import", lambda request: httpx.Response(201, json={"created": 0}))
    labelled(studio, 30)
    assert (studio.requests["POST /api/predictions"], wrong(studio)) == (30, {})


def test_a_bulk_import_that_once_dropped_labels_is_tried_again_under_new_settings(studio):
    fail_once(studio, "POST", "import", lambda request: httpx.Response(201, json={"created": 0}))
    labelled(studio, 30)
    studio.connect(method="dawid-skene")
    studio.work()
    assert (studio.requests["POST /api/dm/actions"], wrong(studio, "dawid-skene")) == (1, {})


def test_one_refused_prediction_holds_up_no_other(studio):
    fail_once(studio, "POST", "predictions", lambda request: httpx.Response(400, json={}))
    first, *_ = labelled(studio, 5)
    assert wrong(studio) == {first: "0 predictions"}
    assert status(studio).warnings == [f"Label Studio refused the prediction for task {first}."]


def test_a_vote_for_a_label_that_the_config_lacks_counts_and_is_named_in_a_warning(studio):
    task = studio.add({1: "gone", 2: "rude", 3: "rude"})
    labelled(studio, 0)
    assert studio.tasks[task]["predictions"][0]["score"] == pytest.approx(2 / 3)
    assert any("label: gone" in warning for warning in status(studio).warnings)


def test_a_failure_is_logged_without_what_it_quotes(studio, caplog):
    def fail(request):
        raise KeyError("wom" + "an")

    fail_once(studio, "GET", "/tasks", fail)
    labelled(studio, 1)
    assert "KeyError" in caplog.text
    assert "woman" not in caplog.text + status(studio).error


def test_a_failed_job_raises_for_rq_without_what_it_quotes(studio, monkeypatch):
    def fail(request):
        raise KeyError("wom" + "an")

    monkeypatch.setattr(runner, "_service", lambda: studio.service)
    fail_once(studio, "GET", "/tasks", fail)
    studio.connect()
    with pytest.raises(runner.JobFailedError, match="KeyError") as raised:
        runner.perform("sync", PROJECT)
    assert "woman" not in "".join(traceback.format_exception(raised.value))
    runner.perform("sync", PROJECT)
    assert status(studio).error is None


def test_a_task_is_claimed_by_one_job_of_any_number(studio):
    studio.connect()
    store = studio.service.store
    mirror = store.project(PROJECT).mirror
    leases = [store.schedule.start(job, PROJECT) for job in JobName]
    claimed = [mirror.claim(lease, range(1, at + 2)) for at, lease in enumerate(leases)]
    assert claimed == [[at + 1] for at in range(len(JobName))]
    mirror.release(leases[2])
    assert mirror.claim(leases[-1], [1, 2, 3, 4]) == [3]


@pytest.mark.parametrize("code", [200, 500])
def test_a_listing_that_collides_with_a_deletion_is_asked_for_again(studio, code):
    short = {"total": 1, "tasks": []}
    fail_once(studio, "GET", "/tasks", lambda request: httpx.Response(code, json=short))
    labelled(studio, 3)
    assert (status(studio).last_error, wrong(studio)) == (None, {})


def test_a_label_that_a_member_gave_an_endless_number_is_mended(studio):
    labelled(studio, 30)
    task = next(each for each in studio.tasks.values() if each["predictions"])
    shares = task["predictions"][0]["result"][0]["meta"]["probabilities"]
    right = dict(shares)
    shares[min(shares)] = 10**400
    studio.service.store.schedule.hint(PROJECT, "secret", [task["id"]])
    studio.work()
    assert task["predictions"][0]["result"][0]["meta"]["probabilities"] == right
