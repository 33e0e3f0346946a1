"""When a live project, audited again and again, has its disparity alert open.

Alerting on every p-value under 0.05 would alarm most fair projects sooner or later. So the alert
opens in two ways only:

- At a *look*. Looks come as the votes grow by half, each at a stricter level than the last, and the
  levels of all looks, for ever, sum to `_BUDGET`.
- On a *clear-cut* finding, where the people held back lie below the others by more than the noise
  in their scores. More votes will not reorder them, so auditing again gives chance no new try. A
  team of twelve needs this way, because its p-value cannot go much below 0.01.
"""

from dataclasses import asdict, dataclass, replace
from typing import Any

from fairpanel._ranking.result import Audit

ALERT_PERMUTATIONS = 19_999  # enough for the level of the 33rd look, at 86 million votes
ALERT_MIN_VOTES = 200

_FORMAT = 1
_BUDGET = 0.03
_GROWTH = 1.5
_CLEAR_CUT = 0.9  # the least `Audit.separation`
_RESOLVED = 0.3  # a p-value far enough above 0.05 that noise does not carry it there and back


@dataclass(frozen=True)
class AlertState:
    open: bool = False
    looks: int = 0
    next_look: int = ALERT_MIN_VOTES  # in votes, like the next
    quiet_until: int = ALERT_MIN_VOTES

    def to_dict(self) -> dict[str, Any]:
        return {"format": _FORMAT, **asdict(self)}

    @classmethod
    def from_dict(cls, stored: dict[str, Any] | None) -> "AlertState":
        return cls(**{key: value for key, value in (stored or {}).items() if key != "format"})


def next_alert_state(state: AlertState, votes: int, audit: Audit) -> AlertState:
    """The audit needs `ALERT_PERMUTATIONS`. Start afresh when the score or attributes change."""
    later = int(votes * _GROWTH)
    if state.open:
        if audit.p_value < _RESOLVED:
            return state
        return replace(state, open=False, next_look=later, quiet_until=later)
    if votes < state.quiet_until:
        return state
    if audit.alert and audit.separation >= _CLEAR_CUT:
        return replace(state, open=True)
    if votes < state.next_look or not audit.strongest_attributes:
        return state
    look = state.looks + 1
    level = _BUDGET * 2 / ((look + 1) * (look + 2))
    return replace(state, open=audit.p_value <= level, looks=look, next_look=later)
