"""Fixtures for the service: a real Redis, and `fairpanel serve` beside a real Label Studio."""

import json
import subprocess
import time

import pytest
from redis import Redis, RedisError
from rq import Worker

from fairpanel_plugin.demo import PluginSandbox
from fairpanel_plugin.demo.sandbox import stop_process
from fairpanel_plugin.domain import Connection, JobName, Settings
from fairpanel_plugin.projects import Snapshot
from fairpanel_plugin.runtime import redis_command
from fairpanel_plugin.service import Environment, Job, Service, drop_cached
from fairpanel_plugin.store import QUEUES
from fairpanel_plugin.studio import get_project


def eventually(check, timeout=120, every=0.2):
    """Repeat `check` until it gives something true and fails no assertion."""
    deadline = time.monotonic() + timeout
    while True:
        try:
            found = check()
            assert found, "still not true"
        except (AssertionError, RedisError):
            if time.monotonic() > deadline:
                raise
            time.sleep(every)
        else:
            return found


def statuses(plugin):
    return json.loads(plugin.run("status", "--json"))["projects"]


def register_workers(store, *queues, host=None):
    """Put a worker for each of these queues in RQ's registry, without running one."""
    for queue in queues:
        worker = Worker(QUEUES[queue], connection=store.redis)
        worker.hostname = host or worker.hostname
        worker.register_birth()


def service_of(plugin):
    """The service of a running plugin, to look into its store or call its operations."""
    variables = plugin.environment
    return Service(
        Environment.at(
            data_dir=plugin.data_dir,
            studio_url=variables["LABEL_STUDIO_URL"],
            public_url=variables.get("FAIRPANEL_URL", ""),
            token=variables["LABEL_STUDIO_API_KEY"],
            redis_url=variables.get("REDIS_URL", ""),
        )
    )


@pytest.fixture(scope="session")
def _redis_server(tmp_path_factory):
    environment = Environment.at(tmp_path_factory.mktemp("redis"))
    process = subprocess.Popen(redis_command(environment))
    url = f"unix://{environment.redis_socket}"
    try:
        eventually(Redis.from_url(url).ping, every=0.02)
        yield url
    finally:
        stop_process(process)


@pytest.fixture
def redis_url(_redis_server):
    """An empty Redis."""
    Redis.from_url(_redis_server).flushall()
    drop_cached()
    return _redis_server


@pytest.fixture
def service(redis_url, tmp_path):
    """With no Label Studio and no workers."""
    return Service(Environment.at(tmp_path / "data", redis_url=redis_url))


@pytest.fixture
def store(service):
    return service.store


@pytest.fixture(scope="session")
def plugin(label_studio, tmp_path_factory):
    """One `fairpanel serve` for all tests in tests/e2e. Each connects projects of its own."""
    folder = tmp_path_factory.mktemp("fairpanel")
    with PluginSandbox(folder, label_studio.url, label_studio.token) as sandbox:
        yield sandbox


def job_on(service, project):
    """For calling a job's parts on a project of a real Label Studio. No other job runs."""
    stored = service.store.project(project)
    stored.save(Connection(project, get_project(service.studio, project).created_at, Settings()))
    stored.activate("secret")
    return Job(service, service.store.schedule.start(JobName.MEND, project))


def project_labels(project, *, unfinished=False, studio=None):
    return Snapshot.of(project, studio, unfinished).labels()
