"""Each group's share of the votes beside its target, in the terms that the target was set in."""

from collections import defaultdict
from dataclasses import dataclass

from fairpanel._names import fold
from fairpanel._ranking import GroupMakeUp, MakeUp
from fairpanel._target import Margin, Target


@dataclass(frozen=True)
class Share:
    attributes: tuple[str, ...]
    values: tuple[str, ...]
    people: int
    share: float
    target: float
    sizes: list[int]  # of every group of these attributes, and of those with no value


def shares_of(make_up: MakeUp | None, target: Target | None) -> list[Share]:
    if make_up is None:
        return []
    margins = list(target.margins if target else ())
    given = {fold(attribute) for margin in margins for attribute in margin.attributes}
    margins += [Margin((name,), {}) for name in make_up.attributes if fold(name) not in given]
    return [share for margin in margins for share in _shares(make_up, margin)]


def _shares(make_up: MakeUp, margin: Margin) -> list[Share]:
    columns = [list(map(fold, make_up.attributes)).index(fold(a)) for a in margin.attributes]
    cells: dict[tuple[str, ...], list[GroupMakeUp]] = defaultdict(list)
    for cell in make_up.groups:
        values = [value for at in columns if (value := cell.values[at]) is not None]
        cells[tuple(values) if len(values) == len(columns) else ()].append(cell)
    sizes = [sum(cell.people for cell in group) for group in cells.values()]
    known = 1 - sum(cell.vote_share for cell in cells.pop((), []))
    if margin.shares:
        # The panel leaves out a group that has not voted, and that group needs the alert most.
        spelt = {tuple(map(fold, values)): values for values in cells}
        targets = {spelt.get(tuple(map(fold, v)), v): s * known for v, s in margin.shares.items()}
    else:
        targets = {values: sum(cell.target for cell in group) for values, group in cells.items()}
    return [
        Share(
            tuple(make_up.attributes[at] for at in columns),
            values,
            sum(cell.people for cell in cells[values]),
            sum(cell.vote_share for cell in cells[values]),
            target,
            sizes,
        )
        for values, target in targets.items()
    ]
