"""Open alerts, where they go, and which are muted. No address is shown: it may hold a password."""

from dataclasses import replace
from typing import Any

from flask import request

from fairpanel.base import InputError, ProblemError
from fairpanel_plugin.alerts import (
    KINDS,
    check_destinations,
    destination_id,
    destination_names,
    send_test,
)
from fairpanel_plugin.domain import JobName
from fairpanel_plugin.web.manager.changes import connected
from fairpanel_plugin.web.manager.pages import done, page, service


def alerts(id: int, error: ProblemError | str = "") -> Any:
    project = connected(id)
    failing, urls = project.state.undelivered, project.settings.notify
    ids = list(map(destination_id, urls))
    destinations = [
        (i, name, i in failing) for i, name in zip(ids, destination_names(urls), strict=True)
    ]
    return page(
        "alerts",
        error=error,
        project=project,
        open=list(project.durable.alerts.values()),
        kinds=KINDS,
        destinations=destinations,
    )


def add_destination(id: int) -> Any:
    urls = [*connected(id).settings.notify, request.form.get("address", "").strip()]
    try:
        check_destinations(list(dict.fromkeys(urls)))
    except InputError as error:
        return alerts(id, error)
    _change(id, notify=list(dict.fromkeys(urls)))
    return done("alerts", "The destination is added. Send a test alert to try it.", id=id)


def remove_destination(id: int) -> Any:
    unwanted = request.form.get("destination")
    _change(id, notify=[u for u in connected(id).settings.notify if destination_id(u) != unwanted])
    return done("alerts", "The destination is removed.", id=id)


def choose_alerts(id: int) -> Any:
    _change(id, muted=[kind for kind in KINDS if kind not in request.form.getlist("send")])
    return done("alerts", "Your choice is saved.", id=id)


def send_test_alert(id: int) -> Any:
    if not (tested := send_test(service(), connected(id))):
        return alerts(id, "Add a destination first.")
    took = " ".join(f"{name} took the test alert." for name, arrived in tested if arrived)
    failed = " ".join(
        f"{name} did not take the test alert." for name, arrived in tested if not arrived
    )
    return done("alerts", took, failed and f"{failed} Check the address, and add it again.", id=id)


def _change(id: int, **changes: Any) -> None:
    """Without Label Studio, since it being down is a time to mute or redirect alerts."""
    store, connection = service().store, connected(id).connection
    store.project(id).save(replace(connection, settings=connection.settings.changed(**changes)))
    for job in (JobName.ALERT, JobName.REPORT):
        store.schedule.request(job, id)
