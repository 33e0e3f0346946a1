"""The web process: its routes, what monitors it, and the automatic backups."""

import fcntl
import logging
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress

from flask import Flask, Response, jsonify
from prometheus_client import CONTENT_TYPE_LATEST, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector
from redis import RedisError

from fairpanel.base import InputError
from fairpanel_plugin.backups import backup_folder, keep_backups
from fairpanel_plugin.domain import JobName
from fairpanel_plugin.projects import all_statuses
from fairpanel_plugin.service import Service, configure_logging, private_folder, redis_problem
from fairpanel_plugin.store import QUEUES, Store, refusal
from fairpanel_plugin.web.manager import register_manager
from fairpanel_plugin.web.pipelines import pipeline_routes
from fairpanel_plugin.web.webhook import webhook_routes

log = logging.getLogger(__name__)

_LOOK_SECONDS = 3
_REFRESH_SECONDS = 600  # for what the jobs change: histories, alerts, votes paid for
_RETRY_SECONDS = 60


_TOTALS = {
    "webhooks": "Webhooks accepted.",
    "predictions_written": "Predictions created or updated in Label Studio.",
    "fits": "Models fitted.",
}
_COUNTS = {
    "tasks": "Tasks in Label Studio.",
    "finished": "Tasks that have reached their overlap.",
    "labelled": "Tasks that have a soft label.",
    "waiting": "Tasks whose label is yet to be checked or written.",
    "votes": "Votes read.",
}


def create_app(service: Service | None = None) -> Flask:
    configure_logging()
    if service is None:  # as the server calls it
        service = Service()
        threading.Thread(target=_back_up_for_ever, args=(service,), daemon=True).start()
    app = Flask(__name__, static_folder=None)
    app.register_blueprint(webhook_routes(service))
    app.register_blueprint(pipeline_routes(service))
    app.register_error_handler(RedisError, _redis_is_down)
    _monitor(app, service)
    register_manager(app, service)
    return app


def _redis_is_down(error: RedisError) -> Response:
    cause = why.cause if (why := refusal(error)) else "Redis does not answer."
    return Response(f"{cause} Try again in a moment.\n", 503, mimetype="text/plain")


def _monitor(app: Flask, service: Service) -> None:
    """These need no secret, so they give counts and project ids alone."""

    @app.get("/health")
    def health() -> Response:
        return jsonify(status="ok")

    @app.get("/ready")
    def ready() -> tuple[Response, int]:
        problems = _problems(service)
        status = "not ready" if problems else "ready"
        return jsonify(status=status, problems=problems), 503 if problems else 200

    @app.get("/metrics")
    def metrics() -> Response:
        return Response(generate_latest(_Metrics(service.store)), content_type=CONTENT_TYPE_LATEST)


def _problems(service: Service) -> list[str]:
    """Label Studio is left out: it being down is no reason to restart or bypass us."""
    try:
        service.store.check_format()
        service.store.probe()
        workers = service.store.schedule.workers()
    except RedisError as error:
        return [redis_problem(error, service.environment).cause]
    except InputError as error:
        return [str(error)]
    return [f"The {queue} queue has no worker." for queue in QUEUES if not workers[queue]]


class _Metrics(Collector):
    """Every figure is read from Redis, so each web process gives the same."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def collect(self) -> list[Metric]:
        try:
            found = [*_service_metrics(self._store), *_project_metrics(self._store)]
        except RedisError:
            found = []
        up = GaugeMetricFamily("fairpanel_redis_up", "Whether Redis answers.", int(bool(found)))
        return [up, *found]


def _service_metrics(store: Store) -> Iterator[Metric]:
    counters, workers = store.counters(), store.schedule.workers()
    for name, meaning in _TOTALS.items():
        yield CounterMetricFamily(f"fairpanel_{name}", meaning, counters.get(name, 0))
    jobs = CounterMetricFamily("fairpanel_jobs", "Jobs that ended.", labels=["name", "outcome"])
    for job in JobName:
        for outcome in ("done", "failed"):
            jobs.add_metric([job, outcome], counters.get(f"jobs:{job}:{outcome}", 0))
    yield jobs
    due = [entry.job.queue for entry in store.schedule.ready()]
    yield _gauge("workers", "Live workers.", "queue", {q: workers[q] for q in QUEUES})
    yield _gauge("jobs_due", "Jobs awaiting a worker.", "queue", {q: due.count(q) for q in QUEUES})


def _project_metrics(store: Store) -> Iterator[Metric]:
    statuses = {str(status.id): status for status in all_statuses(store)}
    for name, meaning in _COUNTS.items():
        counts = {id: getattr(status, name) for id, status in statuses.items()}
        yield _gauge(f"project_{name}", meaning, "project", counts)
    failing = {id: int(status.state == "failing") for id, status in statuses.items()}
    yield _gauge("project_failing", "Whether a job of the project is failing.", "project", failing)
    alerts = {id: _public_alerts(store, status.id) for id, status in statuses.items()}
    yield _gauge("project_alerts", "Open alerts.", "project", alerts)
    synced = {id: status.synced_at or 0 for id, status in statuses.items()}
    yield _gauge(
        "project_synced_timestamp_seconds",
        "When the last sync ended; 0 if never.",
        "project",
        synced,
    )


def _public_alerts(store: Store, project: int) -> int:
    """As many as the report in Label Studio lists: the full number would count secret groups."""
    alerts = store.project(project).durable.alerts.values()
    return len({alert.public for alert in alerts if alert.is_for_everyone})


def _gauge(name: str, meaning: str, label: str, values: Mapping[str, float]) -> Metric:
    gauge = GaugeMetricFamily(f"fairpanel_{name}", meaning, labels=[label])
    for key, value in values.items():
        gauge.add_metric([key], value)
    return gauge


def _back_up_for_ever(service: Service) -> None:
    """In the web process, since a worker may have no data folder."""
    while True:
        try:
            with (private_folder(service.environment.data_dir) / "backups.lock").open("w") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)  # the other web processes wait here
                _back_up_each_change(service)
        except Exception as error:  # its message may quote a roster
            log.warning("no backup in %s: %s", backup_folder(service), type(error).__name__)
            time.sleep(_RETRY_SECONDS)


def _back_up_each_change(service: Service) -> None:
    saved = None
    while True:
        with suppress(RedisError):
            if (now := (service.store.revision(), time.time() // _REFRESH_SECONDS)) != saved:
                keep_backups(service)
                saved = now
        time.sleep(_LOOK_SECONDS)
