"""A project's annotators: their scores, the audit of their ranking, and the shortlist."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce

import pandas as pd

from fairpanel._panel import Panel
from fairpanel._ranking import (
    ALERT_PERMUTATIONS,
    Audit,
    AuditOptions,
    MakeUp,
    Scores,
    Selection,
    SelectionOptions,
    audit_scores,
    make_up,
    score_annotators,
    select_annotators,
)
from fairpanel._roster import Roster
from fairpanel._target import Target
from fairpanel._votes import VoteTable
from fairpanel_plugin.labelling.view import ProjectView
from fairpanel_plugin.project import Project
from fairpanel_plugin.records import Record
from fairpanel_plugin.settings import Settings

_GOLD = ["task", "question", "label"]


@dataclass(frozen=True)
class Review:
    scores: Scores
    audit: Audit
    selection: Selection
    make_up: MakeUp | None  # none when nothing is balanced


def review(
    table: VoteTable,
    roster: Roster | None,
    panel: Panel,
    settings: Settings,
    gold: pd.DataFrame | None = None,
) -> Review:
    gold = pd.DataFrame(columns=_GOLD) if gold is None else gold  # a project's may be yet to come
    scores = score_annotators(table, roster, settings.score, gold=gold)
    options = AuditOptions(
        attributes=settings.attributes,
        top=settings.top,
        threshold=settings.threshold,
        permutations=ALERT_PERMUTATIONS,
    )
    audit = audit_scores(scores, options)
    selection = select_annotators(audit, SelectionOptions(min_score=settings.min_score))
    target = Target.from_dict(settings.target) if settings.target else None
    pool = make_up(panel, table, target) if panel.attributes else None
    return Review(scores, audit, selection, pool)


def review_project(project: Project) -> Review:
    """Annotators are user ids. `project.view().name` gives their e-mails."""
    view, records = project.view(), project.mirror.all()
    table = view.table(records)
    gold = gold_of(view, records)
    return review(table, voting_roster(view), view.panel(table), view.settings, gold)


def voting_roster(view: ProjectView) -> Roster | None:
    """Reviewers and excluded accounts cast no votes, so they are not ranked either."""
    return None if view.roster is None else reduce(Roster.without, view.non_voters, view.roster)


def gold_of(view: ProjectView, records: Iterable[Record]) -> pd.DataFrame | None:
    """From the gold file, the gold column and reviewers. Of two, the later named counts."""
    named = [(row["task"], row.get("question"), row["label"]) for row in view.connection.gold]
    questions: dict[str, set[str]] = {}
    reviewed = []
    for record in records:
        task = str(record.task)
        questions[task] = {question for given in record.answers.values() for question in given}
        if isinstance(record.gold, dict):
            named += [(task, question, label) for question, label in record.gold.items()]
        elif record.gold not in (None, ""):
            named.append((task, None, record.gold))
        reviewed += [(task, question, label) for question, label in view.review(record).items()]
    rows = [
        (str(task), asked, str(label))
        for task, question, label in named + reviewed
        for asked in ([question] if question else _only(questions.get(str(task), set())))
    ]
    gold = pd.DataFrame(rows, columns=_GOLD)
    return gold.drop_duplicates(["task", "question"], keep="last") if rows else None


def _only(questions: set[str]) -> set[str]:
    """A label that names no question can only be for a task that has one."""
    return questions if len(questions) == 1 else set()
