"""What a manager may ask us to add to the Data Manager, which the `opt_ins` job keeps as wanted.

Label columns are in a task's data, which puts them into Label Studio's own export. The confidence
column is Label Studio's own "Prediction score". The tabs are "Contested" and each annotator's next
tasks. An open editor keeps the list that it loaded, so a task stays with whoever it was offered to,
or two people of one group would both be served it.
"""

import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from fairpanel.annotators import OpenTask, Selection, next_voters, relieve_idle
from fairpanel.base import InputError
from fairpanel.kinds import Answer
from fairpanel.panel import one_vote_each
from fairpanel.studio_formats import MODEL_VERSION, LabelConfig, Task
from fairpanel_plugin.domain import (
    COLUMN_PREFIX,
    Assessment,
    JobName,
    Presence,
    ProjectView,
    Record,
    Settings,
    known_assessment,
    presence_now,
)
from fairpanel_plugin.service import Job, change_settings, restore_settings
from fairpanel_plugin.store import DurableState
from fairpanel_plugin.studio import (
    AT_ONCE,
    USUAL_COLUMNS,
    DataManager,
    ProjectInfo,
    Studio,
    hidden_columns,
    task_filter,
)
from fairpanel_plugin.updates import update_tasks

CONTESTED = "contested"  # once made, its filter is the manager's to change
CONTESTED_BELOW = 0.7
NEXT = "next "  # and a user id

Tab = dict[str, Any]

_CONFIDENCE_SETTINGS = ("model_version", "show_collab_predictions")
_MARK = "fairpanel"
_NO_TASK = 0

MOST_TABS = 100
MOST_TASKS = 100  # in one tab
IDLE_SECONDS = 30 * 60
_MOST_IN_ALL = 2_500  # the Data Manager loads every tab's filters whenever anyone opens it
_MOST_PLANNED = 20_000  # unfinished tasks, the oldest first


def opt_ins_job(job: Job) -> float | None:
    if job.state.gone or not job.is_read():
        return None
    try:
        tabs, refusal = _confidence_tab(job), None
    except InputError as error:  # another model took the column, which stops nothing else
        tabs, refusal = {}, error
    tabs |= _next_tabs(job)
    if tabs or job.durable.tabs:
        set_tabs(job, tabs)
    if not _write_label_columns(job):
        return 0
    if refusal:
        raise refusal
    return None


def _confidence_tab(job: Job) -> dict[str, Tab]:
    if not job.settings.confidence_column:
        restore_settings(job.studio, job.id, job.durable, _CONFIDENCE_SETTINGS)
        return {}
    # Label Studio only takes a model version that some prediction has.
    if job.mirror.totals().labelled:
        show_confidence(job.studio, job.id, job.durable, job.settings)
    # Tasks with no prediction have no score, and match no number.
    contested = task_filter("predictions_score", "less", "Number", CONTESTED_BELOW)
    tab = _tab("Contested", "and", [contested], ("id", "total_annotations", "predictions_score"))
    return {CONTESTED: tab | {"ordering": ["tasks:predictions_score"]}}


def _next_tabs(job: Job) -> dict[str, Tab]:
    tasks = _offered_tasks(job) if job.settings.next_tabs else {}
    # By name, since the plan's own order would line the annotators up by group.
    named = sorted((job.view().name(who), who) for who in tasks)
    return {NEXT + who: next_tab(name, tasks[who]) for name, who in named}


def _write_label_columns(job: Job) -> bool:
    """Returns whether all are written."""
    ours, manager = job.durable.columns, DataManager(job.studio, job.id)
    if not (job.settings.label_columns or ours):
        return True
    stale = list(_stale_columns(job, ours))
    ours = sorted({*ours, *(name for _, columns in stale for name in columns)})
    job.durable.columns = ours  # first, so that no column is ever written and forgotten
    for at in range(0, len(stale), AT_ONCE):
        if at and job.turn_is_over:
            return False
        wanted = dict(stale[at : at + AT_ONCE])
        replace_columns(job, wanted, ours)
        manager.ensure_columns(shown=set().union(*wanted.values()))
        job.reread(list(wanted), then_check=True)
    if not job.settings.label_columns:
        manager.ensure_columns(gone=ours)
        job.durable.columns = []
    return True


def _stale_columns(job: Job, ours: list[str]) -> Iterator[tuple[int, dict[str, str]]]:
    config = job.view().config
    for record in job.mirror.all():
        wanted = {}
        if job.settings.label_columns and record.finished:
            if not record.published and record.answers:
                continue  # its label is on the way, and brings this job back
            wanted = label_columns(config, record.published[0].labels) if record.published else {}
        if wanted != {name: value for name, value in record.columns.items() if name in ours}:
            yield record.task, wanted


def check_confidence_column(info: ProjectInfo, settings: Settings) -> None:
    if info.model_version not in ("", MODEL_VERSION):
        raise InputError(
            "The confidence column shows one model's scores, and this project uses it for the "
            f"model {info.model_version!r}. Leave the column off, or use label columns."
        )
    if settings.publish == "label":
        raise InputError("The confidence column needs the probabilities: publish them in full.")


def show_confidence(
    studio: Studio, project: int, durable: DurableState, settings: Settings
) -> None:
    """Pre-filling goes off first, or our labels would appear in annotators' forms."""
    check = partial(check_confidence_column, settings=settings)
    change_settings(
        studio, project, durable, check, show_collab_predictions=False, model_version=MODEL_VERSION
    )


def label_columns(config: LabelConfig, labels: Mapping[str, Answer]) -> dict[str, Any]:
    """One column for each control, such as `toxic`, `insult, threat` or `1: cat; 2: dog`."""
    return {COLUMN_PREFIX + c.name: c.column(own) for c, own in config.by_control(labels)}


def replace_columns(
    job: Job, wanted: Mapping[int, Mapping[str, str]], names: Collection[str]
) -> None:
    """Data is replaced whole, so it is read just before, with storage URLs as they are stored."""

    def changes(task: Task) -> dict[str, Any]:
        data = {key: value for key, value in task.data.items() if key not in names}
        return {} if (data := data | {**wanted[task.id]}) == task.data else {"data": data}

    update_tasks(job, list(wanted), changes)


def next_tab(name: str, tasks: Sequence[int]) -> Tab:
    # `in_list` would be shorter, but a saved tab with it stops the Data Manager from loading.
    ids = [task_filter("id", "equal", "Number", task) for task in tasks or [_NO_TASK]]
    return _tab(f"Next: {name}", "or", ids, ("id", "total_annotations"))


def _offered_tasks(job: Job) -> dict[str, list[int]]:
    """By user id. If Redis has lost them, the tabs tell what people's editors may hold."""
    if (tasks := job.state.next_tasks) is not None:
        return tasks
    known, found = job.durable.tabs, {}
    for id, tab in DataManager(job.studio, job.id).tabs().items():  # which any member can edit
        key = str(known.get(str(id)) or tab.get(_MARK))
        if key.startswith(NEXT):
            ids = {task for _, _, task in _shown(tab) if isinstance(task, int)}
            found[key.removeprefix(NEXT)] = sorted(ids - {_NO_TASK})
    return found


def set_tabs(job: Job, wanted: Mapping[str, Tab]) -> None:
    """Leave exactly the wanted tabs of ours. The Data Manager drops our mark, so ids are kept."""
    manager, known = DataManager(job.studio, job.id), job.durable.tabs
    tabs, ours = manager.tabs(), dict[str, int]()
    for id, tab in tabs.items():
        key = known.get(str(id)) or tab.get(_MARK)
        if key and key in wanted and key not in ours:
            ours[key] = id
        elif key:
            manager.delete_tab(id)
    if wanted and not tabs:  # or one of ours would become the tab that everyone lands on
        manager.save_tab(_tab("Default", "and", [], USUAL_COLUMNS))
    for key, tab in wanted.items():
        if key not in ours:
            ours[key] = manager.save_tab(tab | {_MARK: key})
        elif key != CONTESTED and _shown(held := tabs[ours[key]]) != _shown(tab):
            manager.save_tab(held | {"filters": tab["filters"]}, ours[key])
    if (ids := {str(id): key for key, id in ours.items()}) != known:
        job.durable.tabs = ids


def _tab(title: str, conjunction: str, filters: list[dict[str, Any]], shown: Sequence[str]) -> Tab:
    hidden = hidden_columns(shown)
    return {
        "title": title,
        "type": "list",
        "target": "tasks",
        "filters": {"conjunction": conjunction, "items": filters},
        "hiddenColumns": {"explore": hidden, "labeling": hidden},
    }


def _shown(tab: Tab) -> list[Any]:
    items = (tab.get("filters") or {}).get("items", [])
    return [(item["filter"], item["operator"], item["value"]) for item in items]


def plan_tabs(job: Job, found: Assessment, records: list[Record]) -> None:
    offers, now = Offers({}, {}), time.time()
    if job.settings.next_tabs:
        last = Offers(_offered_tasks(job), job.state.tab_presence)
        offers = next_tasks(job.view(), found, records, last, now)
    with job.state.together() as state:
        state.next_tasks, state.tab_presence = offers.tasks, offers.presence
    if seconds := offers.next_idle_in(now):
        job.request(JobName.RERANK, seconds)


@dataclass(frozen=True)
class Offers:
    tasks: dict[str, list[int]]  # unfinished ones, by user id
    presence: dict[str, Presence]

    def next_idle_in(self, now: float) -> float | None:
        """Seconds until someone turns idle, which may move tasks though no vote comes."""
        left = (each.seen_at + IDLE_SECONDS - now for each in self.presence.values())
        return min((seconds for seconds in left if seconds > 0), default=None)


def next_tasks(
    view: ProjectView, found: Assessment, records: Sequence[Record], last: Offers, now: float
) -> Offers:
    """Members see every tab, so a secret attribute has no part in them."""
    if view.settings.publish != "full":
        found = known_assessment(found, view.settings, view.gate)
    invited = _invited(found.selection, view.settings)
    presence = presence_now(last.presence, records, map(str, invited), now)
    idle = {who for who, each in presence.items() if now - each.seen_at >= IDLE_SECONDS}
    members = [who for who in invited if view.members.get(who)][:MOST_TABS]
    # For a while, places are kept for those on the roster who have yet to sign up.
    awaited = [who for who in invited if who not in view.members and who not in idle]
    at_work = {who for who, each in presence.items() if now - each.worked_at < IDLE_SECONDS}
    holders = (at_work - view.non_voters).union(members)
    tasks = _open_tasks(view, records, {w: ids for w, ids in last.tasks.items() if w in holders})
    everyone = found.scores.annotators
    panel = view.gate.published.panel(one_vote_each(everyone))
    limit = min(MOST_TASKS, _MOST_IN_ALL // max(len(members), 1))
    planned = next_voters(panel, everyone, [*members, *awaited], tasks, limit=limit, idle=idle)
    seen_at: dict[Any, float] = {who: presence[who].seen_at for who in members}
    lists: dict[Any, list[Any]] = relieve_idle(
        panel, everyone, planned, tasks, seen_at, idle, limit=limit
    )
    return Offers({who: ids for who, ids in lists.items() if view.members.get(who)}, presence)


def _open_tasks(
    view: ProjectView, records: Iterable[Record], offered: Mapping[str, Sequence[int]]
) -> list[OpenTask]:
    holders = defaultdict(list)
    for who, ids in offered.items():
        for id in ids:
            holders[id].append(who)
    return [
        OpenTask(r.task, needed, list(view.votes(r).answers), r.abstained, holders.get(r.task, ()))
        for r in sorted(records, key=lambda record: record.task)
        if not r.finished and (needed := r.overlap - len(r.answers)) > 0
    ][:_MOST_PLANNED]


def _invited(selection: Selection, settings: Settings) -> list[Any]:
    """Newcomers get tasks too, or they would never have enough votes for a score."""
    if settings.cuts:
        return selection.annotators + selection.newcomers
    ranking, least = selection.ranking, settings.min_score
    qualified = ranking if least is None else ranking[ranking["original_score"] >= least]
    return [*qualified["annotator"], *selection.newcomers]
