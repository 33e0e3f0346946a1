"""A project's settings, all else that `connect` stores, and what a new roster leaves of them."""

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self, get_args

from pydantic_core import CoreSchema, PydanticCustomError, core_schema

from fairpanel.annotators import DEFAULT_SCORE, check_score
from fairpanel.base import InputError, column_key, counted, fold
from fairpanel.data import Margin, Roster, Target
from fairpanel.panel import check_target
from fairpanel.pipeline import Pipeline
from fairpanel.schema import Integer, Names, Numeric, Repeated, Sources, Switch, Text, Topic
from fairpanel.settings import (
    RANKING,
    VOTES,
    CommonSettings,
    FileSettings,
    FindingSettings,
    JudgingSettings,
    LeaderboardSettings,
    ModelSettings,
    RankingSettings,
    SelectSettings,
)
from fairpanel_plugin.disclosure import Gate, Publish
from fairpanel_plugin.domain.alerts import AlertKind

IN_STUDIO = Topic(
    70, "In Label Studio", "Every member of Label Studio can read what fairpanel writes there."
)
ALERTS = Topic(80, "Alerts")

# It is set like the others, but Label Studio keeps it.
OVERLAP: Integer[int | None] = Integer(
    VOTES,
    "Votes per task",
    "How many votes finish a task, which Label Studio calls the overlap. Three to five is usual.",
    name="overlap",
    least=1,
    most=1000,
)


def _addresses(given: str | Sequence[str]) -> tuple[str, ...]:
    lines = given.splitlines() if isinstance(given, str) else map(str, given)
    return tuple(filter(None, map(str.strip, lines)))


class Settings(JudgingSettings, FindingSettings, RankingSettings, ModelSettings, CommonSettings):
    """One that is declared here is stored, and has its flag on `connect` and its field."""

    target: Sources[dict[str, Any], dict[str, Any] | None] = FileSettings.target.but(
        parse=dict  # as Target.to_dict gives it
    )
    sides: Names = LeaderboardSettings.sides
    top: Integer[int | None] = RankingSettings.top.but(unset="all")
    min_score: Numeric[float | None] = SelectSettings.min_score
    gold_column: Text[str | None] = Text(
        RANKING,
        "Column of right answers",
        "The field of the task data that holds right answers, if there is one.",
        metavar="FIELD",
    )
    max_overlap: Integer[int | None] = Integer(
        VOTES,
        "Most votes per task",
        "A task with an unsure label is reopened for one more vote, up to this many, and an "
        "ignored account's vote is replaced. Seven is usual.",
        unset="off",
        least=1,
        most=OVERLAP.most,
    )
    budget: Integer[int | None] = Integer(
        VOTES,
        "Budget",
        "The most extra votes to ask for, over all tasks.",
        unset="no limit",
        least=0,
    )
    reviewers: Names = Names(
        VOTES,
        "Reviewers",
        "The e-mails of those whose answer replaces the label, and is not a vote.",
        (),
        metavar="EMAIL,...",
    )
    excluded: Names = Names(
        VOTES,
        "Accounts to ignore",
        "The e-mails of those whose annotations are ignored, such as a test account's.",
        (),
        metavar="EMAIL,...",
        flag="exclude",
    )
    publish: Text[Publish] = Text(
        IN_STUDIO,
        "Each finished task gets",
        "What Label Studio gets. safe: labels that give no secret attribute away. full: the "
        "balanced labels, which do. label: as safe, with no probabilities. unbalanced: labels made "
        "without the roster. Exports stay balanced.",
        "safe",
        choices=get_args(Publish),
    )
    studio_report: Switch = Switch(
        IN_STUDIO,
        "The report",
        "Put the report into a project named “fairpanel reports”, with only a few rounded figures "
        "about what is secret.",
        True,
    )
    confidence_column: Switch = Switch(
        IN_STUDIO,
        "A confidence column and a Contested tab",
        "Sort and filter tasks by how sure their label is. Turns off pre-filling of annotators' "
        "forms.",
        False,
    )
    label_columns: Switch = Switch(
        IN_STUDIO,
        "Label columns",
        "Add the label to each finished task's data, and so to Label Studio's own export.",
        False,
    )
    next_tabs: Switch = Switch(
        IN_STUDIO,
        "A tab of next tasks for each shortlisted annotator",
        "Advise who should vote on what, which Label Studio cannot enforce. Everyone sees the "
        "tabs, so they follow only what colleagues already know.",
        False,
    )
    min_group: Integer[int] = Integer(
        IN_STUDIO,
        "Smallest secret group that counts there",
        "The fewest people that a figure by a secret attribute rests on.",
        5,
        least=5,
    )
    open: Names = Names(  # as the roster spells them
        IN_STUDIO,
        "What colleagues know",
        "Attributes that colleagues know about each other anyway. All others are kept secret.",
        (),
        metavar="ATTR,...",
    )
    notify: Repeated[str | Sequence[str], tuple[str, ...]] = Repeated(
        ALERTS,
        "Alerts go to",
        "Send alerts to this Apprise URL. Repeat it for more.",
        (),
        metavar="URL",
        parse=_addresses,
    )
    muted: Names = Names(
        ALERTS,
        "Muted alerts",
        f"Alerts not to send: {', '.join(get_args(AlertKind))}.",
        (),
        metavar="KIND,...",
        flag="mute",
        choices=get_args(AlertKind),
    )

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: object) -> CoreSchema:
        """In the store and in backups, settings are a JSON object."""
        dump = core_schema.plain_serializer_function_ser_schema(lambda each: each.to_dict())
        return core_schema.no_info_plain_validator_function(cls._loaded, serialization=dump)

    @classmethod
    def _loaded(cls, stored: Any) -> Self:
        try:
            return stored if isinstance(stored, cls) else cls(**stored)
        except (TypeError, ValueError) as error:
            raise PydanticCustomError(
                "settings", "{why}", {"why": str(error).rstrip(".")}
            ) from None

    def making_way_for(self, given: Mapping[str, Any]) -> Self:
        """Without the settings that the given ones leave with no meaning."""
        cleared = []
        if given.get("method", self.method) != self.method or given.get("balance") == ():
            cleared += ["fairness"]
        if "max_overlap" in given and given["max_overlap"] is None:
            cleared += ["budget"]
        if given.keys() & {"top", "threshold"}:
            cleared += ["top", "threshold"]
        if self.target and "balance" in given:
            targeted = Target.from_dict(self.target).attributes
            if not set(map(column_key, given["balance"])) >= set(map(column_key, targeted)):
                cleared += ["target"]
        return self.changed(**dict.fromkeys(cleared))

    def shown(self, name: str) -> str:
        value = getattr(self, name)
        if name == "notify":  # an address may hold a password
            return counted(len(value), "destination")
        if name == "target":
            return str(Target.from_dict(value))
        if name == "bins":
            cuts = {column: ", ".join(f"{e:g}" for e in edges) for column, edges in value.items()}
            return "; ".join(f"{column} at {edges}" for column, edges in cuts.items())
        if isinstance(value, tuple):
            return ", ".join(value)
        return "off" if value is False else str(value)

    @property
    def cuts(self) -> bool:
        """Nobody is left off the shortlist until a manager says how many to select."""
        return self.top is not None or self.threshold is not None

    @property
    def asks_of_tasks(self) -> bool:
        """Whether the report needs more of each task than the labels do."""
        return bool(self.by or self.models)

    @property
    def secret_balance(self) -> list[str]:
        known = set(map(column_key, self.open))
        targeted = Target.from_dict(self.target).attributes if self.target else ()
        named = dict.fromkeys((*self.balance, *targeted))
        return [name for name in named if column_key(name) not in known]

    def gate(self, pipeline: Pipeline) -> Gate:
        return Gate(pipeline, self.open, self.min_group, self.publish)

    @property
    def fingerprint(self) -> str:
        """Goes into every prediction, so it leaves out the roster: members could search for it."""
        shape = {n: value for n, value in self.chosen().items() if self.declared[n].shapes_labels}
        if self.publish in ("label", "unbalanced"):
            shape["publish"] = self.publish
        if self.publish in ("safe", "label") and self.secret_balance:
            shape["secret"] = [self.secret_balance, self.min_group]
        people = [sorted(map(str.casefold, names)) for names in (self.reviewers, self.excluded)]
        return hashlib.sha256(json.dumps([shape, people], sort_keys=True).encode()).hexdigest()[:12]


@dataclass(frozen=True)
class Connection:
    """A connected project. None of this can be rebuilt from Label Studio."""

    project: int
    created_at: str  # tells this project from one with the same id on a rebuilt server
    settings: Settings
    roster: dict[str, Any] | None = field(default=None, repr=False)  # as Roster.to_dict gives it
    gold: tuple[dict[str, str], ...] = ()  # rows of task, label and perhaps question
    revision: str = ""  # new on every save
    since: int = 0  # when it was made, in ms. Of two services, the later keeps the project
    uses_team: bool | None = None  # whether `roster` is a copy of the team's

    @property
    def follows_team(self) -> bool:
        """A project from before there were teams keeps its roster, if it has one."""
        return self.roster is None if self.uses_team is None else self.uses_team

    @property
    def has_own_roster(self) -> bool:
        return self.roster is not None and not self.follows_team


def margins_of(settings: Settings) -> tuple[Margin, ...]:
    return Target.from_dict(settings.target).margins if settings.target else ()


def with_margins(settings: Settings, margins: Iterable[Margin]) -> Settings:
    target = Target(tuple(margins))
    return settings.changed(target=target.to_dict() if target.margins else None)


def balancing(settings: Settings, balance: Iterable[str]) -> Settings:
    """A target would keep its attributes balanced, so it goes with them."""
    chosen = settings.changed(balance=tuple(balance))
    kept = (m for m in margins_of(settings) if set(m.attributes) <= set(chosen.balance))
    return with_margins(chosen if chosen.balance else chosen.changed(fairness=None), kept)


def fitted_to(roster: Roster | None, settings: Settings) -> tuple[Settings, list[str]]:
    """The settings without what the roster cannot support, and a sentence for each loss."""
    losses: list[str] = []

    def holds(loss: str, check: Callable[..., object], *arguments: object) -> bool:
        try:
            check(*arguments)
        except InputError:
            losses.append(loss)
            return False
        return True

    if not holds(
        f"Annotators can no longer be ranked by {settings.score}, and are ranked by agreement.",
        check_score,
        settings.score,
        roster,
    ):
        settings = settings.changed(score=DEFAULT_SCORE, threshold=None, min_score=None)
    if roster is None:
        return balancing(settings, ()).changed(bins={}, attributes=(), open=()), losses
    bins = {
        roster.column(name): edges
        for name, edges in settings.bins.items()
        if holds(f"The ranges of {name} are dropped.", roster.with_bins, {name: edges})
    }
    binned = roster.with_bins(bins)
    audited, balance = (
        [roster.column(n) for n in names if holds(loss % n, check_target, binned, [n], None)]
        for names, loss in (
            (settings.attributes, "The audit can no longer look at %s."),
            (settings.balance, "The labels can no longer be balanced by %s."),
        )
    )
    margins = [
        Margin(tuple(map(roster.column, margin.attributes)), margin.shares)
        for margin in margins_of(settings)
        if holds(f"The target {margin} is dropped.", check_target, binned, (), Target((margin,)))
    ]
    spelt = {column_key(name): name for name in roster.columns}
    known = [spelt[key] for key in map(column_key, settings.open) if key in spelt]
    settings = with_margins(settings.changed(bins=bins, attributes=audited, open=known), margins)
    return balancing(settings, balance), losses


def with_targets_ranges(new: Roster, old: Roster | None, settings: Settings) -> Roster:
    """Automatic ranges move with the roster, unless a target names them."""
    named = (name for margin in margins_of(settings) for name in margin.attributes)
    return new if old is None else new.with_bins_of(old, named)


def without_empty_groups(settings: Settings, roster: Roster) -> Settings:
    """The other groups fill the place of one that the target names and nobody is in any more."""
    binned, margins = roster.with_bins(settings.bins), []
    for margin in margins_of(settings):
        known = [set(map(fold, binned.group_names(name))) for name in margin.attributes]
        shares = {
            group: share
            for group, share in margin.shares.items()
            if all(fold(value) in each for value, each in zip(group, known, strict=True))
        }
        if len(shares) == len(margin.shares):
            margins.append(margin)
        elif len(shares) > 1 and (total := sum(shares.values())):
            margins.append(Margin(margin.attributes, {g: s / total for g, s in shares.items()}))
    return with_margins(settings, margins)
