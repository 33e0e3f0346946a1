"""When the alert on a failing sync is open."""

import math

from fairpanel_plugin.alerts import ledger
from fairpanel_plugin.domain import LABELLING_JOBS, Alert, Failure, SyncWatch
from fairpanel_plugin.service import Project
from fairpanel_plugin.store import DurableState

_FAILING_SECONDS = 60
_FAILURES = 3
_CALM_SECONDS = 60
_LONGEST_CALM = 6 * 3600
_RELAPSE_SECONDS = 24 * 3600
_CHECK_SECONDS = 10

_PUBLIC = "fairpanel cannot keep this project's labels up to date. The manager's page says why."
_GONE: ledger.Ending = "closed", "The project is no longer in Label Studio."


def judge_sync(project: Project, now: float) -> float | None:
    """Returns in how many seconds to judge again, if there is anything to watch."""
    failures = list(filter(None, map(project.state.failure, LABELLING_JOBS)))
    lasting = [f for f in failures if f.times >= _FAILURES and f.at - f.since >= _FAILING_SECONDS]
    watch = project.durable.sync_watch or SyncWatch(_CALM_SECONDS, -math.inf)
    is_open = bool(ledger.open_alerts(project.durable, "sync"))
    if lasting or (is_open and failures):
        calm = watch.calm
        if not is_open:
            # Each relapse must stay well for longer, so that a shaky server does not flap.
            relapsed = now - watch.failed_at < _RELAPSE_SECONDS
            calm = min(4 * calm, _LONGEST_CALM) if relapsed else _CALM_SECONDS
        _record(project, {"sync": _alert((lasting or failures)[0])}, SyncWatch(calm, now))
    elif is_open and now - watch.failed_at >= watch.calm:
        _record(project, {}, watch)
        return None
    return _CHECK_SECONDS if is_open or failures else None


def _alert(failure: Failure) -> Alert:
    private = f"Labels are not being kept up to date. {failure.message}"
    resolved = "Labels are being kept up to date again."
    return Alert("sync", _PUBLIC, private, resolved, True, failure.remedy, failure.about)


def _record(project: Project, alerts: dict[str, Alert], watch: SyncWatch) -> None:
    endings = {"sync": _GONE} if project.state.gone else {}

    def change(stored: DurableState) -> None:
        ledger.record(stored, project.settings, "sync", alerts, endings)
        stored.sync_watch = watch

    project.durable.transaction(change)
