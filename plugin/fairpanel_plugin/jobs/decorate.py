"""The job that keeps the opt-ins as the settings want them: columns and tabs."""

from fairpanel_plugin.decorations.columns import label_columns, write_columns
from fairpanel_plugin.decorations.confidence import hide_confidence, show_confidence
from fairpanel_plugin.decorations.tabs import Tab, contested_tab, next_tab, set_tabs
from fairpanel_plugin.jobs.context import Job
from fairpanel_plugin.records import Record


def decorate(job: Job) -> float | None:
    if job.state.get("gone") or not job.is_read():
        return None
    job.hold()
    # Label Studio only takes a model version that some prediction has.
    has_scores = job.settings.confidence_column and job.mirror.totals().labelled > 0
    if has_scores:
        show_confidence(job.studio, job.id, job.kept, job.settings)
    elif not job.settings.confidence_column:
        hide_confidence(job.studio, job.id, job.kept)
    tabs = _next_tabs(job) | ({"contested": contested_tab()} if has_scores else {})
    if tabs or job.kept.get("tabs"):
        set_tabs(job.studio, job.id, job.kept, tabs)
    return None if _write_label_columns(job) else 0


def _next_tabs(job: Job) -> dict[str, Tab]:
    tasks = job.state.get("next_tasks", {}) if job.settings.next_tabs else {}
    return {f"next {who}": next_tab(job.view().name(who), ids) for who, ids in tasks.items()}


def _write_label_columns(job: Job) -> bool:
    """Returns whether all are written."""
    ours: list[str] = job.kept.get("columns", [])
    if not (job.settings.label_columns or ours):
        return True
    for record in job.mirror.all():
        wanted = _wanted_columns(job, record)
        if wanted != {key: value for key, value in record.columns.items() if key in ours}:
            if not wanted.keys() <= set(ours):
                ours = sorted({*ours, *wanted})
                job.kept.put(columns=ours)
            job.hold()
            write_columns(job.studio, job.id, record.task, wanted, ours)
            job.reread([record.task], then_check=True)
            if job.turn_is_over:
                return False
    if not job.settings.label_columns:
        job.kept.drop("columns")
    return True


def _wanted_columns(job: Job, record: Record) -> dict[str, str]:
    if job.settings.label_columns and record.finished and record.ours:
        return label_columns(job.view().config, record.ours[0].labels)
    return {}
