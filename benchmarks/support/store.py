"""A real Redis behind a fake Label Studio, for projects too large or too slow for a real one."""

import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from fairpanel_plugin.bootstrap import Service
from fairpanel_plugin.environment import Environment
from fairpanel_plugin.project import drop_cached
from fairpanel_plugin.runtime.children import redis_command
from fairpanel_plugin.sandbox.processes import stop_process
from tests.support.fake_studio import FakeStudio
from tests.support.service import eventually


@contextmanager
def fake_studio(**options):
    with tempfile.TemporaryDirectory() as folder:
        service = Service(Environment(Path(folder)))
        redis = subprocess.Popen(redis_command(service.environment))
        try:
            eventually(service.store.redis.ping)
            drop_cached()
            yield FakeStudio(service, **options)
        finally:
            stop_process(redis)
