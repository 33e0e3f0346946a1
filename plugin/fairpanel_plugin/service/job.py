"""What a job has to hand while it holds its lease."""

import secrets
import time
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property

from fairpanel.base import InputError
from fairpanel.studio_formats import Task, timestamp
from fairpanel_plugin.domain import (
    FormPast,
    JobName,
    Overwritten,
    Record,
    ServiceRemedy,
    latest_service,
    read_record,
    to_keep,
)
from fairpanel_plugin.service.bootstrap import Service
from fairpanel_plugin.service.project import Project, resync
from fairpanel_plugin.store import DurableState, Lease
from fairpanel_plugin.studio import IDS_PER_READ, Studio, Tasks, list_members

# Long work is done in turns, so that one huge project never starves the others.
TURN_SECONDS = 5
VOTING_SECONDS = 30  # after a webhook, another vote is expected


class WritesHeldError(Exception):
    """A manager has paused fairpanel, tasks are being imported, or Label Studio needs the cure."""


class Job(Project):
    # As they were when the job began, so that no job mixes two.
    config: str | None = None
    past: FormPast | None = None

    def __init__(self, service: Service, lease: Lease) -> None:
        super().__init__(service.store, lease.project)
        self.service = service
        self.lease = lease
        self.has_read: set[int] = set()  # tasks, in this run
        self._started = time.monotonic()
        self.config, self.past = self.state.config, self.state.form_past

    @cached_property
    def studio(self) -> Studio:
        return self.service.studio

    @property
    def tasks(self) -> Tasks:
        return Tasks(self.studio, self.id)

    @property
    def turn_is_over(self) -> bool:
        return time.monotonic() - self._started > TURN_SECONDS

    def people_are_voting(self) -> bool:
        return time.time() - (self.state.webhook_at or 0) < VOTING_SECONDS

    def renew_lease(self) -> None:
        """Raises unless the job is still ours to do."""
        self.store.schedule.renew(self.lease)

    def check_may_write(self) -> None:
        """The gateway calls this before every write to Label Studio."""
        self.renew_lease()
        # Leaving is the way out, so it does not wait for the cure.
        is_leaving = self.lease.job == JobName.DISCONNECT
        if self.service.writes_wait if is_leaving else self.service.writes_are_held:
            raise WritesHeldError

    def check_still_ours(self, service_seen: int = 0) -> None:
        """Of two services on one project the earlier stops, or each undoes the other's work."""
        if service_seen > max(self.state.other_service, self.connection.since):
            self.state.other_service = service_seen
        # Read afresh, since the later connection may be our own.
        if self.is_taken_over and Project(self.store, self.id).is_taken_over:
            cause = "Another fairpanel service has connected this project, so this one has stopped."
            raise InputError(cause, ServiceRemedy.TAKE_BACK, project=self.id)

    def request(self, job: JobName, delay: float = 0) -> None:
        self.store.schedule.request(job, self.id, delay)

    def reread(self, tasks: Sequence[int], *, then_check: bool = False) -> list[int]:
        """Bring these tasks' records up to date, deletions included. Returns those that changed."""
        stamp = self.mirror.stamp()
        found = self.tasks.read(tasks)
        deleted = set(tasks) - {task.id for task in found}
        return self.remember(stamp, found, deleted, then_check=then_check)

    def remember(
        self, stamp: int, tasks: list[Task], deleted: Collection[int] = (), *, then_check: bool
    ) -> list[int]:
        """With `then_check`, a task that changed joins the backlog of labels to check."""
        self.check_still_ours(latest_service(tasks))
        view = self.view()
        saved = {task.id for task in tasks for each in task.annotations if each.saved_by}
        kept = self.durable.overwritten
        # What is kept may belong to a task that has since lost the annotation, or is deleted.
        ids = {*(task.id for task in tasks), *deleted} if any(kept.values()) else saved
        had = self.mirror.get(list(ids))
        before = {id: Record(id, False, 0, {}) for id in saved}
        before |= {record.task: record for record in had if record.task in saved}
        records = [read_record(view, task, before.get(task.id), kept) for task in tasks]
        self._meet_strangers(records)
        records = self._with_short_ones_unfinished(tasks, records, deleted)
        if any(record.reopened for record in records):  # Redis may have lost track of them
            self.durable.has_reopened = True
        changed = self.mirror.save(
            self.lease, self.reading(), stamp, records, deleted, then_check=then_check
        )
        if edited := [record.task for record in (*had, *records) if record.edits]:
            self._keep_overwritten(kept, had, edited)
        self.features.want(records)
        dates = {task.id: task.changed_at_ms for task in tasks} | dict.fromkeys(deleted, 0)
        self.mirror.note_dates(self.lease, dates)
        self.has_read.update(dates)
        return changed

    def _keep_overwritten(self, kept: Overwritten, before: list[Record], ids: list[int]) -> None:
        """From the mirror, which has refused any stale read.

        What went with its annotation is emptied, not removed, or a backup would bring it back.
        """
        now: Overwritten = {key: {} for key in to_keep(before)}
        now |= to_keep(self.mirror.get(ids))

        def keep(durable: DurableState) -> None:
            durable.overwritten = durable.overwritten | now
            durable.overwritten_revision = secrets.token_hex(8)

        if any(kept.get(key) != each for key, each in now.items()):
            self.durable.transaction(keep)

    def _with_short_ones_unfinished(
        self, tasks: list[Task], records: list[Record], deleted: Collection[int]
    ) -> list[Record]:
        """`POST /api/tasks/` gives a task overlap 1, whatever the project says."""
        least = self.state.least_overlap
        short = [task for task in tasks if task.overlap == 1 < least]
        to_raise = self._may_be_raised(short, least) if short else set()
        self.mirror.short.remove({task.id for task in tasks}.union(deleted) - to_raise)
        if to_raise:
            self.mirror.short.add(to_raise)
            self.request(JobName.OVERLAP, 1)
        lacking = {
            task.id for task in short if not replace(task, overlap=least).has_reached_overlap
        }
        return [
            replace(r, finished=False) if r.task in lacking and not self.view().review(r) else r
            for r in records
        ]

    def _may_be_raised(self, tasks: list[Task], least: int) -> set[int]:
        """What was finished before we came is reopened only once a manager asks."""
        seen = self.durable.forms[:1] if self.durable.overlap != least else []
        came = seen[0].since - 1 if seen else 0
        return {
            task.id
            for task in tasks
            if not task.is_labeled or all(timestamp(a.created_at) >= came for a in task.submitted)
        }

    def _meet_strangers(self, records: list[Record]) -> None:
        strangers = {who for r in records for who in r.answers} - self.view().members.keys()
        if strangers:
            # Someone who has left is not listed, and is noted so that we do not ask again.
            self.store.add_members(dict.fromkeys(strangers, "") | list_members(self.studio))


def recover(job: Job) -> None:
    if unsure := job.mirror.claimed(job.lease.job):
        read_again(job, unsure)
        job.mirror.release(job.lease)


def read_again(job: Job, tasks: list[int]) -> None:
    job.mirror.backlog.add(tasks)
    job.request(JobName.AGGREGATE)
    # A job for the whole project reads thousands of tasks faster, and in turns.
    if len(tasks) > 5 * IDS_PER_READ:
        job.state.read_under = job.state.scan = None
        resync(job.store, job.id, in_full=True)
    else:
        job.reread(tasks)
