"""The fast job: label the tasks that webhooks named, from the last fit."""

from fairpanel_plugin.domain import JobName
from fairpanel_plugin.jobs.context import Job
from fairpanel_plugin.jobs.writing import recover, write_singly

_AT_ONCE = 25
_WHEN_CLAIMED = 0.3


def label(job: Job) -> float | None:
    if job.config is None:  # the first sync has yet to run, and will read them all
        job.mirror.hints.done(job.mirror.hints.peek(0))
        return None
    recover(job)
    hints = job.mirror.hints.peek(_AT_ONCE)
    # Without a fit, tasks are only read.
    fit = None if job.service.writes_are_held else job.fit_for_now()
    done = write_singly(job, fit, list(hints))
    if fit is None:
        job.mirror.backlog.add(done)
    job.mirror.hints.done({task: hints[task] for task in done})
    job.request(JobName.AGGREGATE, 1)
    if not job.mirror.hints:
        return None
    return 0 if len(done) == len(hints) else _WHEN_CLAIMED
