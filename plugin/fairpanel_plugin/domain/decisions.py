"""What outlasts a project's connection: rulings, overwritten answers, and its budget's spending."""

from dataclasses import dataclass, field
from typing import Any

from fairpanel_plugin.domain.records import Overwritten, Ruling


@dataclass(frozen=True)
class Spending:
    """The extra votes that a project has had. They were paid for, even if they are deleted later.

    Votes go by their voter and time, since Label Studio gives deleted tasks' ids to others.
    """

    votes: dict[int, list[str]] = field(default_factory=dict)  # by task
    awaited: dict[int, list[int]] = field(default_factory=dict)  # by open task, its votes' times

    @property
    def total(self) -> int:
        return sum(map(len, self.votes.values()))

    def joined(self, other: "Spending") -> "Spending":
        votes = dict(self.votes)
        for task, theirs in other.votes.items():
            votes[task] = sorted({*votes.get(task, ()), *theirs})
        return Spending(votes, self.awaited)


@dataclass(frozen=True)
class Decisions:
    rulings: dict[int, Ruling] = field(default_factory=dict)  # by task
    # By task and question, when it was last settled, or that was undone.
    ruled_at: dict[int, dict[str, float]] = field(default_factory=dict)
    spending: Spending = field(default_factory=Spending)
    overwritten: Overwritten = field(default_factory=dict)

    @property
    def answers(self) -> dict[tuple[int, str], Any]:
        """By task and question."""
        return {(t, q): a for t, ruling in self.rulings.items() for q, a in ruling.answers.items()}

    def joined(self, other: "Decisions") -> "Decisions":
        """On each question the later word holds. Of two that are as late, ours does."""
        rulings, ruled_at = {}, {}
        for task in other.rulings | other.ruled_at | self.rulings | self.ruled_at:
            sides = self._sides(other, task)
            questions = dict.fromkeys(q for each in sides for q in each._times(task))
            last = {q: _latest(sides, task, q) for q in questions}
            ruled = {q: r for q, d in last.items() if (r := d.rulings.get(task)) and q in r.answers}
            if ruled:
                first, *rest = (ruling.seen for ruling in ruled.values())
                seen = [*first, *sorted(set().union(*rest).difference(first))]
                rulings[task] = Ruling({q: r.answers[q] for q, r in ruled.items()}, seen)
            if times := {q: at for q, each in last.items() if (at := each._times(task)[q])}:
                ruled_at[task] = times
        in_order = sorted(rulings, key=lambda task: max(ruled_at.get(task, {}).values(), default=0))
        spending = self.spending.joined(other.spending)
        overwritten = other.overwritten | self.overwritten
        return Decisions({t: rulings[t] for t in in_order}, ruled_at, spending, overwritten)

    def _sides(self, other: "Decisions", task: int) -> list["Decisions"]:
        """Rulings that saw no vote in common are about two tasks, which had the id in turn."""
        ours, theirs = self.rulings.get(task), other.rulings.get(task)
        if ours and theirs and set(ours.seen).isdisjoint(theirs.seen):
            return [max(self, other, key=lambda each: max(each._times(task).values(), default=0))]
        return [self, other]

    def _times(self, task: int) -> dict[str, float]:
        """Zero for a ruling that has no date."""
        answered = self.rulings[task].answers if task in self.rulings else {}
        return dict.fromkeys(answered, 0.0) | self.ruled_at.get(task, {})


def _latest(sides: list[Decisions], task: int, question: str) -> Decisions:
    return max(sides, key=lambda each: each._times(task).get(question, -1))
