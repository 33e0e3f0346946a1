"""The job that scores, audits and selects annotators, and works out the report's figures."""

import time

from fairpanel._panel import Panel
from fairpanel._ranking import OpenTask, next_voters
from fairpanel._votes import VoteTable
from fairpanel_plugin.alerts.rules import judge
from fairpanel_plugin.decorations.tabs import MOST_NEXT_TASKS
from fairpanel_plugin.jobs.context import Job
from fairpanel_plugin.records import Record
from fairpanel_plugin.report import history
from fairpanel_plugin.report.content import figures
from fairpanel_plugin.report.study import Json, Study
from fairpanel_plugin.review import Review, gold_of, review

_SHORTEST_REST = 5
_REST_PER_SECOND = 10  # a slow audit takes a tenth of one worker at most


def rerank(job: Job) -> None:
    started, fit = time.monotonic(), job.fit()
    if job.state.get("gone") or fit is None:  # `aggregate` asks again once there is a fit
        return
    view, records = job.view(), job.mirror.all()
    table = view.table(records)
    panel = view.panel(table)
    found = review(table, view.roster, panel, job.settings, gold_of(view, records))
    study = Study(
        table=table,
        panel=panel,
        roster=view.roster,
        fit=fit.fit,
        review=found,
        min_group=job.settings.min_group,
        finished=[record.task for record in records if record.finished],
        reviewed=[record.task for record in records if view.review(record)],
    )
    content = figures(study) | {"studio_url": job.service.environment.studio_url}
    next_tasks = _next_tasks(table, panel, found, records) if job.settings.next_tabs else {}
    job.hold()
    judge(job, table, panel, found.audit, found.make_up)
    _keep(job, content)
    rest = max(_REST_PER_SECOND * (time.monotonic() - started), _SHORTEST_REST)
    job.state.put(next_tasks=next_tasks, rerank_after=time.time() + rest)
    for name in ("report", "decorate", "alert"):
        job.request(name)


def _next_tasks(table: VoteTable, panel: Panel, found: Review, records: list[Record]) -> Json:
    """Someone unscored gets tasks too, or they would never have enough votes for a score."""
    tasks = [
        OpenTask(r.task, r.overlap - len(r.answers), voted=list(r.answers), skipped=r.abstained)
        for r in records
        if not r.finished
    ]
    unscored = set(table.annotators) - set(found.selection.ranking["annotator"])
    voters = [who for who in (*found.selection.annotators, *unscored) if str(who).isdigit()]
    lists = next_voters(panel, table.annotators, voters, tasks, limit=MOST_NEXT_TASKS)
    return {str(who): ids for who, ids in lists.items()}


def _keep(job: Job, content: Json) -> None:
    """The same figures keep their time, so that the report is not written again."""
    last = job.state.get("report") or {"at": 0}
    if content | {"at": last["at"]} != last:
        job.kept.put(history=history.extended(job.kept.get("history", []), history.point(content)))
        job.state.put(report=content)
