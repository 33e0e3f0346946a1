"""Tasks and our predictions on them. No write here is safe to repeat without reading first.

Every read is checked against the total, so a short one is an error.
"""

import json
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from itertools import accumulate
from typing import Any

from fairpanel.studio_formats import MODEL_VERSION, Prediction, Task
from fairpanel_plugin.domain import batches, to_json
from fairpanel_plugin.studio.calls import (
    CrashedError,
    NotFoundError,
    RoleError,
    TooLargeError,
    UnavailableError,
)
from fairpanel_plugin.studio.client import TIMEOUT, Studio

Json = dict[str, Any]

PAGE_SIZE = 1000
IDS_PER_READ = 200  # they go into the URL

# One flat list, which also picks the fields inside annotations.
WITH_VOTES = (
    "id,data,meta,is_labeled,overlap,predictions,"
    "annotations,result,completed_by,updated_by,was_cancelled,last_action,"
    "parent_prediction,parent_annotation,created_at,updated_at,lead_time"
)
WITH_PREDICTIONS = "id,predictions"
WITH_COUNTS = (
    f"{WITH_PREDICTIONS},total_predictions,is_labeled,overlap,created_at,"
    "total_annotations,annotations,completed_by,was_cancelled,last_action"
)

AT_ONCE = 15  # tasks to update between two checks; about two seconds

_SECONDS_PER_TASK = 0.005  # a bulk import recounts the whole project before it answers
_USUAL_LIMIT = 1_000_000  # just under nginx's default


@dataclass(frozen=True)
class Page:
    tasks: list[Task]
    is_last: bool


@dataclass(frozen=True)
class Tasks:
    """Those of one project."""

    studio: Studio
    project: int

    def page(
        self,
        *,
        after: int = 0,
        changed_since: str | None = None,
        size: int = PAGE_SIZE,
        include: str = WITH_VOTES,
        where: Sequence[Json] = (),
    ) -> Page:
        """The next tasks by id. Unlike page numbers, ids do not shift when a task is deleted."""
        if changed_since:
            where = [*where, task_filter("updated_at", "greater", "Datetime", changed_since)]
        tasks, is_last = self._after(after, where, size, include)
        return Page(list(map(Task.from_json, tasks)), is_last)

    def exported(self, where: Sequence[Json] = (), include: str = WITH_VOTES) -> Iterator[Json]:
        """Every task, as a JSON export would hold it. One page is in memory at a time."""
        after, is_last = 0, False
        while not is_last:
            tasks, is_last = self._after(after, where, PAGE_SIZE, include)
            after = tasks[-1]["id"] if tasks else after
            yield from tasks

    def read(self, ids: Sequence[int], include: str = WITH_VOTES) -> list[Task]:
        """Those that exist in the project."""
        found: list[Task] = []
        for chunk in map(list, batches(ids, IDS_PER_READ)):
            listed, total = self._list(_selected(chunk), IDS_PER_READ, include)
            found += (tasks := list(map(Task.from_json, listed)))
            if len(tasks) != total:  # the server caps the page size
                found += self.read(sorted(set(chunk) - {task.id for task in tasks}), include)
        return found

    def first(self, where: Sequence[Json], order: str, include: str) -> Json | None:
        return next(iter(self._list(_matching(where, order), 1, include)[0]), None)

    def count_with_annotations(self, at_least: int) -> int:
        enough = task_filter("total_annotations", "greater_or_equal", "Number", at_least)
        return self._list(_matching([enough]), 1, "id", may_be_short=True)[1]

    def sample_of_ours(self, size: int) -> list[Task]:
        where = [task_filter("predictions_model_versions", "contains", "List", [MODEL_VERSION])]
        return self.page(size=size, include=WITH_PREDICTIONS, where=where).tasks

    def update(self, task: int, **fields: Any) -> Task | None:
        """The task as it was saved, unless it is gone. It can collide: see `update_tasks`."""
        with suppress(NotFoundError):
            return Task.from_json(self._on_task("PATCH", task, fields))
        return None

    def delete(self, tasks: Sequence[Task]) -> None:
        for task in tasks:
            with suppress(NotFoundError):
                self._on_task("DELETE", task.id)

    def save_prediction(self, task: int, prediction: Prediction, id: int | None = None) -> int:
        """Without an id, it is a new one."""
        with self.studio.sdk() as sdk:
            save = sdk.predictions.create if id is None else partial(sdk.predictions.update, id)
            return int(save(**_body(task, prediction)).id)

    def delete_prediction(self, id: int) -> None:
        with suppress(NotFoundError), self.studio.sdk() as sdk:
            sdk.predictions.delete(id)

    def import_predictions(self, predictions: Mapping[int, Prediction], project_size: int) -> int:
        """Returns how many were created: Label Studio drops those it dislikes without a word.

        The SDK would take longer to encode them than we take to work them out.
        """
        left, created = [to_json(_body(task, each)) for task, each in predictions.items()], 0
        studio, path = self.studio, f"/api/projects/{self.project}/import/predictions"
        while left:
            sizes = list(accumulate(len(body) + 2 for body in left))
            count = max(bisect_right(sizes, studio.most_bytes), 1)
            timeout = TIMEOUT + _SECONDS_PER_TASK * (project_size + count)
            try:
                answer = studio.post_json(path, b"[%b]" % b",".join(left[:count]), timeout)
            except TooLargeError as error:
                if count == 1:
                    raise
                studio.most_bytes = min(error.size // 2, _USUAL_LIMIT)
            else:
                created, left = created + answer["created"], left[count:]
        return created

    def clear_own_predictions(self, tasks: Sequence[int]) -> set[int]:
        """The bulk delete takes every model's predictions, so it is used only where all are ours.

        Returns the tasks that it was used on.
        """
        cleared, action = set[int](), {"id": "delete_tasks_predictions", "project": self.project}
        for batch in batches(tasks, IDS_PER_READ):
            found = self.read(batch, WITH_PREDICTIONS)
            # An empty selection would mean the whole project.
            if unshared := [task.id for task in found if not task.foreign_predictions]:
                self.studio.request("POST", "/api/dm/actions/", body=_selected(unshared), **action)
            cleared.update(unshared)
        return cleared

    def _on_task(self, method: str, task: int, body: Json | None = None) -> Any:
        """With the project named, an id that another project has since been given is not found."""
        return self.studio.request(method, f"/api/tasks/{task}/", body=body, project=self.project)

    def _after(
        self, after: int, where: Sequence[Json], size: int, include: str
    ) -> tuple[list[Json], bool]:
        """The tasks, and whether they are the last."""
        query = _matching([task_filter("id", "greater", "Number", after), *where])
        tasks, total = self._list(query, size, include)
        return tasks, len(tasks) >= total

    def _list(
        self, query: Json, size: int, include: str, *, may_be_short: bool = False
    ) -> tuple[list[Json], int]:
        ask = partial(
            self.studio.request,
            "GET",
            "/api/tasks/",
            project=self.project,
            query=json.dumps(query, separators=(",", ":")),
            page_size=size,
            fields="all",
            include=include,
            resolve_uri="false",  # or storage URLs come back rewritten
            # Or the read may set the project's own model predicting. But it hides a file's name.
            review=str("file_upload" not in include).lower(),
        )

        def is_short(answer: Json) -> bool:
            return answer["total"] > 0 and not (answer["tasks"] or may_be_short)

        answer = None
        with suppress(CrashedError):
            answer = ask()
        if answer is None or is_short(answer):  # a task was deleted while it listed them
            answer = ask()
        self.studio.check_role()
        if "overlap" in include and any("overlap" not in task for task in answer["tasks"]):
            raise RoleError("AN")  # only an annotator's view of a task lacks it
        if is_short(answer):
            raise UnavailableError("Label Studio listed fewer tasks than it counted.")
        return answer["tasks"], answer["total"]


def _matching(where: Sequence[Json], order: str = "tasks:id") -> Json:
    return {"filters": {"conjunction": "and", "items": list(where)}, "ordering": [order]}


def _selected(ids: Sequence[int]) -> Json:
    return {"selectedItems": {"all": False, "included": ids}}


def task_filter(column: str, operator: str, kind: str, value: Any) -> dict[str, Any]:
    return {"filter": f"filter:tasks:{column}", "operator": operator, "type": kind, "value": value}


def filter_time(moment: datetime) -> str:
    """In any other form it gets status 500."""
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def _body(task: int, prediction: Prediction) -> dict[str, Any]:
    result, score = prediction.result, prediction.score
    return {"task": task, "model_version": MODEL_VERSION, "result": result, "score": score}
