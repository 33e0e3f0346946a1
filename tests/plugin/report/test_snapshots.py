"""A reader who keeps one report and compares it with the next."""

import pandas as pd
import pytest

from tests.support.reports import figures_of, roster_of, sizes, votes_by, words_of

ROSTER = roster_of(man=20, woman=20)
VOTES = votes_by(pd.concat([ROSTER[:10], ROSTER[20:30]]))


@pytest.fixture(scope="module")
def first():
    return figures_of(VOTES, ROSTER)


def after(last, people, each=30, **options):
    more = [VOTES.drop_duplicates("task")[:each].assign(annotator=who) for who in people]
    more = pd.concat(more).assign(task=lambda frame: frame["task"] + 1000)
    others = more.drop_duplicates("task").assign(annotator="p0")
    return figures_of(pd.concat([VOTES, more, others]), ROSTER, last=last, **options)


FEW = [["p21"], ["p39"], ["p21", "p22", "p39"]]


@pytest.mark.parametrize("people", FEW)
def test_a_few_votes_by_a_few_people_move_no_share_and_the_table_is_dated(first, people):
    second = after(first, people, each=2)
    assert second["private"]["pool"] != first["private"]["pool"]
    assert second["public"]["pool"] == first["public"]["pool"]
    assert "They date from 750 votes" in words_of(second, public=True)


@pytest.mark.parametrize("people", FEW)
def test_many_votes_by_a_few_people_hold_back_every_figure_by_group(first, people):
    second = after(first, people)
    edition = second["public"]
    assert edition["pool"] == edition["opinions"]["differences"] == edition["ranking"]["rows"] == []
    assert edition["coverage"] is None
    assert "“gender” are held back for now" in words_of(second, public=True)


def test_the_votes_of_five_move_them_and_a_lone_newcomer_still_waits(first):
    second = after(first, ["p21", "p22", "p23", "p24", "p39"])
    assert second["public"]["as_of"] == second["votes"]
    assert second["public"]["pool"] != first["public"]["pool"]
    assert sizes(second["public"]) == sizes(first["public"])
    assert "leave out 1 annotator" in words_of(second, public=True)


def test_five_newcomers_are_counted_together(first):
    second = after(first, ["p18", "p19", "p37", "p38", "p39"])
    assert sizes(second["public"]) == {"gender": {"man": 12, "woman": 13}}


def test_a_change_of_settings_shows_at_once(first):
    second = after(first, ["p21"], revision="new", target=["gender:man=0.7,woman=0.3"])
    assert [row["target"] for row in second["public"]["pool"][0]["rows"]] == [0.7, 0.3]
