import json
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from fairpanel.panel.privacy import Disclosure
from tests.support.reports import figures_of, roster_of, sizes, votes_by, words_of


def public_of(roster, **settings):
    return figures_of(votes_by(roster), roster, **settings)["public"]


def isolates_few(sets, least):
    """By brute force: leaving out some few people loses rank just when a sum covers only them."""
    matrix = np.column_stack(sets) * 1.0
    rank = np.linalg.matrix_rank(matrix)
    rests = np.stack(
        [np.delete(matrix, few, 0) for few in combinations(range(len(matrix)), least - 1)]
    )
    return bool((np.linalg.matrix_rank(rests) < rank).any())


def test_sets_are_admitted_exactly_when_no_sum_or_difference_isolates_a_few_people():
    rng, outcomes = np.random.default_rng(0), []
    for _ in range(40):
        shown = [np.ones(11, bool)]
        disclosure = Disclosure(shown[0], 4)
        for members in rng.random((5, 11)) < 0.5:
            outcomes.append(disclosure.admit(members))
            assert outcomes[-1] != isolates_few([*shown, members], 4)
            shown += [members] * outcomes[-1]
    assert 0.2 < np.mean(outcomes) < 0.8


def test_a_team_of_nine_and_three_has_no_group_in_its_public_report():
    roster = roster_of(alpha=9, omega=3)
    content = figures_of(votes_by(roster, dissenters=["omega"]), roster)
    shared = {key: value for key, value in content.items() if key != "private"}
    assert not [name for name in ("alpha", "omega") if name in json.dumps(shared)]
    assert content["public"]["coverage"] is content["public"]["ranking"]["p_value"] is None
    assert "omega (3)" in words_of(content, public=False)


@pytest.mark.parametrize(
    ("pool", "shown"),
    [
        ({"man": 7, "woman": 5}, {"man": 7, "woman": 5}),
        ({"man": 12, "woman": 7, "third": 2}, {"man": 12, "everyone else": 9}),
        (
            {"man": 9, "woman": 7, "third": 3, "fourth": 2},
            {"man": 9, "woman": 7, "everyone else": 5},
        ),
        ({"man": 4, "woman": 4, "third": 4}, None),
        ({"woman": 12}, None),
    ],
)
def test_small_groups_share_a_row_that_is_not_small_and_no_row_holds_everybody(pool, shown):
    assert sizes(public_of(roster_of(**pool), balance=[])).get("gender") == shown


def test_a_merged_row_that_would_hide_a_shortfall_is_withheld():
    roster = roster_of(man=12, woman=7, third=2)
    content = figures_of(votes_by(roster), roster)
    rows = content["private"]["pool"][0]["rows"]
    assert [row["name"] for row in rows if row["short"]] == ["woman"]
    assert (content["public"]["pool"], content["public"]["withheld"]) == ([], ["gender"])


def test_an_open_attribute_is_shown_whole_and_never_crossed_with_a_secret_one():
    roster = roster_of(man=9, woman=3).assign(site=["north"] * 11 + ["south"])
    votes = votes_by(roster, dissenters=["woman"])
    content = figures_of(votes, roster, open=["Site"])
    assert sizes(content["public"]) == {"site": {"north": 11, "south": 1}}
    assert "woman" not in words_of(content, public=True)
    whole = figures_of(votes, roster, open=["site", "gender"])
    assert whole["public"] | {"distance": whole["private"]["distance"]} == whole["private"]


def test_a_larger_minimum_size_is_followed():
    assert public_of(roster_of(man=12, woman=7), min_group=8)["withheld"] == ["gender"]


def test_a_table_that_differs_from_another_by_two_people_is_withheld():
    roster = roster_of(man=12, woman=12).assign(site=["north"] * 10 + ["south"] * 14)
    edition = public_of(roster.assign(shift=np.resize(["day", "night"], 24)))
    assert (set(sizes(edition)), edition["withheld"]) == ({"gender", "shift"}, ["site"])


def test_an_intersection_does_not_expose_its_small_cell_through_the_margins():
    cells = {
        ("man", "north"): 30,
        ("man", "south"): 3,
        ("woman", "north"): 14,
        ("woman", "south"): 30,
    }
    rows = [cell for cell, size in cells.items() for _ in range(size)]
    roster = pd.DataFrame(rows, columns=["gender", "site"]).assign(annotator=range(len(rows)))
    behind = (roster["gender"] == "woman") == (roster["site"] == "north")
    roster["test"] = np.random.default_rng(0).normal(size=len(rows)) - 2 * behind
    content = figures_of(votes_by(roster, tasks=300), roster, score="test")
    assert content["private"]["ranking"]["title"] == "gender & site"
    assert content["public"]["ranking"]["rows"] == []


def test_the_count_of_people_missing_from_the_roster_is_given_unless_it_exposes_a_group():
    for pool, count in (({"man": 9, "woman": 7}, 2), ({"man": 9, "woman": 3}, None)):
        roster = roster_of(**pool, stranger=2)
        assert figures_of(votes_by(roster), roster[:-2])["public"]["unlisted"] == count


def test_a_top_half_with_nobody_from_a_group_is_not_shown():
    roster = roster_of(man=14, woman=6)
    content = figures_of(votes_by(roster, dissenters=["woman"]), roster)
    assert content["private"]["ranking"]["rows"][1]["rate"] == 0
    assert content["public"]["ranking"]["rows"] == []


def test_a_small_pools_figures_fit_other_rosters_too_and_a_crowds_are_exact():
    team = roster_of(man=7, woman=5)
    votes = votes_by(team, tasks=300)
    shuffled = [
        team.assign(gender=team["gender"].sample(frac=1, random_state=n).values) for n in range(8)
    ]
    contents = [figures_of(votes, roster, balance=[]) | {"at": 0} for roster in shuffled]
    public, private = ({words_of(c, public=p) for c in contents} for p in (True, False))
    assert len(public) < len(private) == 8
    for edition in (content["public"] for content in contents):
        assert all(round(100 * row["vote_share"]) % 5 == 0 for row in edition["pool"][0]["rows"])
        assert all(row["clear"] for row in edition["opinions"]["differences"])
        assert edition["ranking"]["p_value"] is None
    crowd = roster_of(man=40, woman=20)
    content = figures_of(votes_by(crowd, tasks=300), crowd)
    assert content["public"]["pool"][0]["rows"] == content["private"]["pool"][0]["rows"]
