"""The disparity alert of a live project, which is audited again and again.

An audit that is repeated often enough finds something by chance. So only some audits count as
looks, and the looks share one budget of 5% over the project's life. When to look depends on the
votes and scores, never on which groups are ahead, so the shares add up to a bound.

- One main look, when the ranking has settled, takes most of the budget. A team of nine and three
  cannot give a p-value under 1/110, so it has one real chance, and that must not come too early.
- Routine looks, each time the project grows by half, share the rest in shrinking parts.
"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from fairpanel._ranking.result import Audit

ALERT_PERMUTATIONS = 9_999

_MAIN_LEVEL = 0.035
_ROUTINE_BUDGET = 0.015
_PATIENCE = 10  # this many routine looks spend half of their budget
_GROWTH = 1.5
_MIN_VOTES = 100
_SETTLED = 0.8  # the share of the spread in scores that is not luck
_CROWD = 200  # annotators: enough to see a gap through any amount of luck
_RESOLVED = 0.25  # far above any level that opens the alert, so that it cannot flap


@dataclass(frozen=True)
class _State:
    format: int = 1
    open: bool = False
    main_look_taken: bool = False
    routine_looks: int = 0
    votes: int = 0  # at the last routine look, like the next
    people: int = 0


def review_alert(
    state: Mapping[str, Any] | None, votes: int, audit: Audit
) -> tuple[dict[str, Any], bool]:
    """The next state, which is JSON-safe, and whether the alert is open.

    Start with None, and again when the score or the attributes change. The audit needs
    `ALERT_PERMUTATIONS`. The same votes and audit never change the state twice.
    """
    now = _State(**(state or {}))
    if now.open:
        now = replace(now, open=audit.p_value <= _RESOLVED, votes=votes, people=audit.people)
    elif votes >= _MIN_VOTES:
        now = _look(now, votes, audit)
    return asdict(now), now.open


def _look(now: _State, votes: int, audit: Audit) -> _State:
    level = 0.0
    if not now.main_look_taken and _is_ripe(audit):
        level += _MAIN_LEVEL
        now = replace(now, main_look_taken=True)
    routine = _routine_level(now.routine_looks)
    grown = votes >= _GROWTH * now.votes or audit.people >= _GROWTH * now.people
    if grown and audit._lowest_p_value <= routine:
        level += routine
        now = replace(now, routine_looks=now.routine_looks + 1, votes=votes, people=audit.people)
    # After a deletion, growth counts from what is left.
    return replace(now, open=level > 0 and audit.p_value <= level, votes=min(now.votes, votes))


def _is_ripe(audit: Audit) -> bool:
    settled = audit._pool.steadiness >= _SETTLED or audit.people >= _CROWD
    return settled and audit._lowest_p_value <= _MAIN_LEVEL / 2


def _routine_level(look: int) -> float:
    """Over all looks from 0 on, these add up to the routine budget."""
    return _ROUTINE_BUDGET * _PATIENCE / ((look + _PATIENCE) * (look + _PATIENCE + 1))
