import io
import json

import pandas as pd
import pytest
from numpy.testing import assert_allclose

import fairpanel
from fairpanel.models import FAIRNESS, METHODS
from fairpanel.models.registry import FAIRNESS_BY_METHOD
from tests.support.commands import invoke
from tests.support.simulated_votes import simulate

BALANCED = ("votes.csv", "--annotators", "roster.csv", "--balance", "group")


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    votes = simulate(seed=0, tasks=15)
    votes[["task", "annotator", "label"]].to_csv("votes.csv", index=False)
    votes[["annotator", "group"]].drop_duplicates().to_csv("roster.csv", index=False)


def aggregate(*arguments):
    result = invoke({}, "aggregate", *arguments)
    assert result.exit_code == 0, result.output
    return result


def refusal(*arguments):
    result = invoke({}, "aggregate", *arguments)
    assert (result.exit_code != 0, result.stdout) == (True, "")
    return result.stderr


def table(*arguments):
    return pd.read_csv(io.StringIO(aggregate(*arguments).stdout))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("fairness", FAIRNESS)
def test_each_pairing_prints_pythons_labels_or_is_refused(method, fairness):
    arguments = (*BALANCED, "--method", method, "--fairness", fairness)
    if fairness not in FAIRNESS_BY_METHOD[method]:
        assert f"{method} does not take the fairness option {fairness}: " in refusal(*arguments)
        return
    options = {"annotators": "roster.csv", "balance": "group", "fairness": fairness}
    expected = fairpanel.aggregate("votes.csv", method=method, **options).probabilities
    assert_allclose(table(*arguments).filter(like="p_"), expected, atol=1e-8)


def test_labels_go_to_standard_output_and_weights_to_standard_error():
    result = aggregate(*BALANCED)
    assert result.stdout.startswith("task,label,votes,p_0,p_1,p_2\n")
    assert result.stdout == aggregate(*BALANCED, "--method", "pooled").stdout
    assert [line.split()[-2] for line in result.stderr.splitlines()] == ["target", "50.0%", "50.0%"]


def test_details_add_intervals_coverage_and_the_expected_rating():
    found = table(*BALANCED, "--ordered", "--details")
    assert ((found["lower_1"] < found["p_1"]) & (found["p_1"] < found["upper_1"])).all()
    assert set(found["coverage"]) <= {0.5, 1}
    assert_allclose(found["expected"], found["p_1"] + 2 * found["p_2"], atol=1e-7)


def test_json_lines_hold_the_same_labels(tmp_path):
    aggregate("votes.csv", "--output", "labels.jsonl")
    rows = list(map(json.loads, (tmp_path / "labels.jsonl").read_text().splitlines()))
    assert [row["probabilities"]["2"] for row in rows] == pytest.approx(table("votes.csv")["p_2"])


def test_the_diagnostics_are_written_beside_the_labels():
    aggregate(*BALANCED, "--annotator-stats=a.csv", "--agreement=b.csv", "--differences=c.csv")
    people, alphas, differences = map(pd.read_csv, ("a.csv", "b.csv", "c.csv"))
    assert list(people) == ["annotator", "votes", "reliability", "leniency", "spammer", "pattern"]
    assert alphas["among"].tolist() == ["everyone", "within", "within", "between"]
    assert alphas["group"].dropna().tolist() == ["few", "many"]
    assert differences["group"].tolist() == ["few"] * 3 + ["many"] * 3


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("votes.csv", "--differences", "d.csv"), "compares groups"),
        (("votes.csv", "--output", "votes.csv"), "would overwrite"),
        (("votes.csv", "--output", "nowhere/labels.csv"), "there is no folder"),
        (("votes.csv", "--output", "labels.xlsx"), "End the name in .csv"),
        (("votes.csv", "--balance", "group"), "needs a roster"),
        ((*BALANCED, "--method", "truth"), "right answer"),
    ],
)
def test_a_senseless_command_is_refused_and_touches_no_file(arguments, cause, tmp_path):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert cause in refusal(*arguments)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
