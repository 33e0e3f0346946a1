"""Each person's scorecard, within and across projects. Never in Label Studio."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from flask import abort

from fairpanel_plugin.domain import Scorecard, Share
from fairpanel_plugin.service import Project
from fairpanel_plugin.web.manager.changes import connected
from fairpanel_plugin.web.manager.pages import page, service


@dataclass(frozen=True)
class Person:
    id: str
    name: str
    cards: list[tuple[Project, Scorecard]]

    @property
    def overall(self) -> Scorecard:
        """With the signs of the project that shows the worst."""
        cards = [card for _, card in self.cards]
        worst = max(cards, key=lambda card: (bool(card.fault), bool(card.pattern), card.tasks))

        def mean(name: str) -> float | None:
            known = [card for card in cards if getattr(card, name) is not None]
            tasks = sum(card.tasks for card in known)
            return (
                sum(getattr(card, name) * card.tasks for card in known) / tasks if known else None
            )

        return Scorecard(
            annotator=self.id,
            tasks=sum(card.tasks for card in cards),
            agreement=Share.pooled(card.agreement for card in cards),
            usual=mean("usual"),
            gold=Share.pooled(card.gold for card in cards),
            seconds=mean("seconds"),
            pace=mean("pace"),
            prefilled=sum(card.prefilled for card in cards),
            kept=sum(card.kept for card in cards),
            drift=mean("drift"),
            has_drifted=False,
            pattern=worst.pattern,
            is_fast=worst.is_fast,
        )


def scorecards() -> Any:
    people = sorted(_people().values(), key=lambda each: each.name)
    people.sort(key=lambda each: not any(card.fault for _, card in each.cards))
    return page("scorecards", in_team=True, people=people)


def scorecard(user: str) -> Any:
    if (person := _people().get(user)) is None:
        abort(404, "This person has no votes that count.")
    return page("scorecard", in_team=True, person=person)


def _people() -> dict[str, Person]:
    store, cards = service().store, defaultdict(list)
    for project in map(connected, store.projects()):
        for card in ranking.cards if (ranking := project.state.ranking) else ():
            cards[card.annotator].append((project, card))
    members = store.members()
    return {who: Person(who, members.get(who) or f"user {who}", own) for who, own in cards.items()}
