"""Keeping one reports project in Label Studio, with one task for each connected project.

Every step reads before it writes, and of two projects or tasks the one with the lower id stays.
So workers need no lock, and whatever a kill or a lost reply left behind goes on the next run.
"""

from collections.abc import Callable
from contextlib import suppress

from fairpanel_plugin.bootstrap import Service
from fairpanel_plugin.studio import reports
from fairpanel_plugin.studio.client import Studio
from fairpanel_plugin.studio.errors import NotFoundError, UnavailableError
from fairpanel_plugin.studio.projects import ProjectInfo, get_project, list_projects, update_project
from fairpanel_plugin.studio.tasks import update_task

Hold = Callable[[], None]  # called before each write; raises if the job is no longer ours


def is_reports_project(info: ProjectInfo) -> bool:
    return f'name="{reports.MARK}"' in info.config


def publish_report(service: Service, project: int, columns: dict[str, str], hold: Hold) -> str:
    """Leave `columns` as the data of the project's one report, and return its address."""
    studio, data = service.studio, columns | {"key": _key(project)}
    home, *spare = _homes(service) or _build_home(service, hold)
    _remember(service, home, hold)
    task = _write(studio, home.id, data, hold)
    for info in spare:
        _clear(studio, info.id, project, hold, keep_project=False)
    tab = reports.first_tab(studio, home.id, hold)
    return f"{studio.url}/projects/{home.id}/data?tab={tab}&task={task}"


def remove_report(service: Service, project_id: int, hold: Hold = lambda: None) -> None:
    """The reports project stays, since another report may be on its way into it."""
    for at, info in enumerate(_homes(service)):
        _clear(service.studio, info.id, project_id, hold, keep_project=at == 0)


def _key(project: int) -> str:
    return f"project {project}"


def _homes(service: Service) -> list[ProjectInfo]:
    """The stored id finds one that was renamed, and the title those that Redis does not know."""
    found = {info.id: info for info in list_projects(service.studio, title=reports.TITLE)}
    homes = {id: info for id, info in found.items() if _is_titled_home(info)}
    stored = service.store.service.get("reports_project")
    if stored and stored["id"] not in homes:
        with suppress(NotFoundError):
            info = found.get(stored["id"]) or get_project(service.studio, stored["id"])
            # An id may be reused, and someone may have put the project to a use of their own.
            if info.created_at == stored["created_at"] and is_reports_project(info):
                homes[info.id] = info
    if not homes and not stored:  # renamed, and then Redis was wiped
        homes = {
            info.id: info for info in list_projects(service.studio) if is_reports_project(info)
        }
    return [homes[id] for id in sorted(homes)]


def _is_titled_home(info: ProjectInfo) -> bool:
    return info.title == reports.TITLE and is_reports_project(info)


def _build_home(service: Service, hold: Hold) -> list[ProjectInfo]:
    hold()
    reports.create_project(service.studio)
    if homes := _homes(service):
        return homes
    raise UnavailableError("Label Studio does not list the reports project that it just created.")


def _remember(service: Service, home: ProjectInfo, hold: Hold) -> None:
    about = {"id": home.id, "created_at": home.created_at, "config": reports.CONFIG}
    if service.store.service.get("reports_project") != about:
        if home.config != reports.CONFIG:  # an earlier release made it
            hold()
            update_project(service.studio, home.id, label_config=reports.CONFIG)
        service.store.service.put(reports_project=about)


def _write(studio: Studio, home: int, data: dict[str, str], hold: Hold) -> int:
    found = reports.find_reports(studio, home, data["key"])
    if not found:
        hold()
        reports.create_report(studio, home, data)
        found = reports.find_reports(studio, home, data["key"])  # another worker's too
    if not found:
        raise UnavailableError("Label Studio does not list the report that it just created.")
    first, *repeats = found
    for task in repeats:
        hold()
        reports.delete_report(studio, task["id"])
    if first["data"] != data:
        hold()
        update_task(studio, first["id"], data=data)
    return int(first["id"])


def _clear(studio: Studio, home: int, project: int, hold: Hold, *, keep_project: bool) -> None:
    with suppress(NotFoundError):  # another worker has removed a spare project already
        for task in reports.find_reports(studio, home, _key(project)):
            hold()
            reports.delete_report(studio, task["id"])
        if not keep_project and reports.is_empty(studio, home):
            hold()
            reports.delete_project(studio, home)
