import pytest

from fairpanel_plugin.web.app import create_app
from tests.support.forms import Manager
from tests.support.stub_studio import StubStudio


@pytest.fixture
def studio(monkeypatch, tmp_path, redis_url):
    return StubStudio(monkeypatch, tmp_path, redis_url)


@pytest.fixture(scope="session")
def built():
    """Compiling the routes and templates takes longer than most tests."""
    return {}


@pytest.fixture
def app(studio, built):
    app = built["app"] = built.get("app") or create_app(studio.service)
    app.testing, app.extensions["fairpanel"] = True, studio.service
    return app


@pytest.fixture
def manager(app):
    return Manager(app).log_in()


@pytest.fixture
def connected(manager, studio):
    """A manager who has connected project 1, balanced by gender."""
    studio.connect()
    return manager


@pytest.fixture
def stored(studio):
    """Gives project 1's roster and settings as they are now."""
    return studio.service.store.project(1).connection
