"""Private links with which annotators give, correct and withdraw their own attributes."""

import hmac
import secrets
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from fairpanel.base import InputError, annotator_key, column_key
from fairpanel_plugin.domain import (
    LINK_DAYS,
    Consent,
    Form,
    Invitation,
    Team,
    aliases,
    consent_text,
    digest_of,
    notice,
    values_of,
)
from fairpanel_plugin.operations.team import change_team, connections, edit_person
from fairpanel_plugin.store import Store


@dataclass(frozen=True)
class Visit:
    """All that one link may show."""

    annotator: str
    invitation: Invitation
    form: Form
    notice: dict[str, list[str]]
    answers: dict[str, str]  # by column; only those that they gave themselves

    @property
    def is_expired(self) -> bool:
        return time.time() > self.invitation.expires

    @property
    def text(self) -> str:
        return consent_text(self.form, self.notice)

    @property
    def version(self) -> str:
        return digest_of(self.text + repr([each.column for each in self.form.questions]))


def set_form(store: Store, form: Form) -> None:
    form.check()
    change_team(store, lambda team: replace(team, form=form))


def invite(store: Store, annotators: Iterable[str]) -> dict[str, str]:
    """A token for each, which ends their earlier link. Only its digest is stored."""
    tokens = {annotator_key(who): secrets.token_urlsafe(24) for who in annotators}
    expires = time.time() + LINK_DAYS * 24 * 3600

    def change(team: Team) -> Team:
        if not team.form.questions:
            raise InputError("Save a question first.")
        links = {
            who: replace(
                team.invitations.get(who, Invitation("", 0)),
                digest=digest_of(token),
                expires=expires,
            )
            for who, token in tokens.items()
        }
        return replace(team, invitations=team.invitations | links)

    change_team(store, change)
    return tokens


def present_notice(store: Store, team: Team) -> dict[str, list[str]]:
    """A project's own roster takes the answers too, so every project counts."""
    uses = [each.settings for each in connections(store) if each.roster or each.follows_team]
    return notice(team.form, [team.settings, *uses])


def visit(store: Store, token: str) -> Visit | None:
    team, digest = store.team(), digest_of(token.strip())
    for who, invitation in team.invitations.items():
        if hmac.compare_digest(invitation.digest, digest):
            own = set(map(column_key, invitation.consent.columns if invitation.consent else ()))
            values = values_of(team.people, aliases(store.members(), who))
            answers = {column_key(c): value for c, value in values.items() if column_key(c) in own}
            given = {q.column: answers.get(column_key(q.column), "") for q in team.form.questions}
            return Visit(who, invitation, team.form, present_notice(store, team), given)
    return None


def answer(store: Store, found: Visit, typed: Mapping[str, str]) -> None:
    """`typed` is by column. What is declined is emptied, whoever had filled it in."""
    values = {q.column: q.read(typed.get(q.column, "")) for q in found.form.questions}
    columns = tuple(dict.fromkeys((*found.invitation.columns, *values)))
    consent = Consent(time.time(), found.text, columns)
    had = values_of(store.team().people, aliases(store.members(), found.annotator))

    def record(team: Team) -> Team:
        now = team.invitations.get(found.annotator)
        if now is None or now.digest != found.invitation.digest:
            raise InputError("This link no longer works. Ask your manager for a new one.")
        given = replace(now, consent=consent, withdrawn=None)
        return replace(team, invitations=team.invitations | {found.annotator: given})

    edit_person(store, found.annotator, values, everywhere=True, also=record)
    if set(had.values()) - {"", *values.values()}:
        store.rewrite_files()  # or they would keep what was corrected
