"""A roster's columns as the page shows them, and the settings that a new roster can keep."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from fairpanel.base import InputError, column_key
from fairpanel.data import Margin, Roster, Target
from fairpanel.panel import check_target
from fairpanel.ranking import DEFAULT_SCORE, check_score
from fairpanel_plugin.domain import Settings

MOST_GROUPS_SHOWN = 30


@dataclass(frozen=True)
class Column:
    name: str
    is_attribute: bool  # it sorts people into groups, unlike a name or a score
    groups: dict[str, int]  # people by group
    empty: int
    is_binned: bool = False
    problem: str = ""

    @property
    def is_listable(self) -> bool:
        return 0 < len(self.groups) <= MOST_GROUPS_SHOWN


def columns_of(roster: Roster | None, settings: Settings) -> list[Column]:
    """Those that have a value for somebody."""
    if roster is None:
        return []
    binned = roster.with_bins(settings.bins)
    attributes = {*binned.attributes(), *settings.balance}
    filled = (name for name in roster.columns if (roster.cells[name] != "").any())
    return [_column(binned, name, name in attributes) for name in filled]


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


def _column(roster: Roster, name: str, is_attribute: bool) -> Column:
    empty = int((roster.cells[name] == "").sum())
    try:
        counts = roster.groups(name).value_counts().to_dict()
    except InputError as error:
        return Column(name, False, {}, empty, problem=str(error))
    groups = {group: counts.get(group, 0) for group in roster.group_names(name)}
    return Column(name, is_attribute, groups, empty, bool(roster.bins(name).edges))
