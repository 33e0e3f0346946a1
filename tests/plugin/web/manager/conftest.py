import pytest
from jinja2 import FileSystemBytecodeCache

from fairpanel_plugin.web.app import create_app
from tests.support.forms import Manager
from tests.support.stub_studio import ROSTER, StubStudio


@pytest.fixture
def studio(monkeypatch, tmp_path, redis_url):
    return StubStudio(monkeypatch, tmp_path, redis_url)


@pytest.fixture(scope="session")
def compiled_templates(tmp_path_factory):
    return FileSystemBytecodeCache(tmp_path_factory.mktemp("templates"))


@pytest.fixture
def app(studio, compiled_templates):
    app = create_app(studio.service)
    app.testing = True
    app.jinja_env.bytecode_cache = compiled_templates
    return app


@pytest.fixture
def manager(app):
    return Manager(app).log_in()


@pytest.fixture
def connected(manager):
    """A manager who has connected project 1, balanced by gender."""
    return manager.upload(ROSTER).press("Connect with this roster", balance=["gender"])


@pytest.fixture
def stored(studio):
    """Gives project 1's roster and settings as they are now."""
    return studio.service.store.project(1).connection
