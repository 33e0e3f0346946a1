import csv
import io
import json

import pytest

from tests.support.commands import invoke
from tests.support.pools import examined, voting


@pytest.fixture
def files(tmp_path):
    """The options that name a roster and its votes, in which agreement holds women back."""
    roster, votes = voting(dissent=0.4)
    roster.to_csv(tmp_path / "roster.csv", index=False)
    votes.to_csv(tmp_path / "votes.csv", index=False)
    return "--annotators", tmp_path / "roster.csv", "--votes", tmp_path / "votes.csv"


def run(*arguments, status=0):
    result = invoke({}, *arguments)
    assert result.exit_code == status, result.output
    return result


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_audit_prints_the_finding_the_groups_and_the_make_up(files):
    lines = run("audit", *files).stdout.splitlines()
    assert "by gender, more so than chance would explain. It holds back woman." in lines[0]
    assert "  gender: man 20 of 30, woman 0 of 10" in lines
    assert any(line.startswith("woman (held back)") for line in lines)
    assert [line.split()[-2:] for line in lines if line.startswith("woman ")][-1] == ["50.0%", "20"]


def test_audit_gives_the_documented_keys_as_json(files):
    found = json.loads(run("audit", *files, "--score", "agreement", "--json").stdout)
    assert (found["alert"], found["p_value"], found["attributes"]) == (True, 0.001, ["gender"])
    assert 0.05 < found["disparity"] < 0.5


def test_select_prints_csv_alone_and_the_effect_beside_it(files):
    result = run("select", *files, "--top", 20)
    chosen = rows(result.stdout)
    assert list(chosen[0]) == ["annotator", "rank", "score", "original_rank", "original_score"]
    assert [int(row["rank"]) for row in chosen] == list(range(1, 21))
    assert sum(int(row["annotator"]) < 10 for row in chosen) >= 3
    assert "Reranking by gender brings in" in result.stderr


def test_select_writes_who_should_vote_next(files, tmp_path):
    options = "--balance", "gender", "--overlap", 5, "--next", tmp_path / "next.csv"
    chosen = {row["annotator"] for row in rows(run("select", *files, *options).stdout)}
    asked = rows((tmp_path / "next.csv").read_text())
    assert len(asked) == 3000 - len(rows(files[3].read_text()))
    assert {row["annotator"] for row in asked} <= chosen
    assert "together" in run("select", *files, "--overlap", 5, status=2).stderr


def test_a_roster_as_a_spreadsheet_saves_it_gives_the_same_audit(tmp_path):
    frame = examined(shift=1).round(2)
    frame.to_csv(tmp_path / "plain.csv", index=False)
    saved = frame.rename(columns=str.title).to_csv(index=False, sep=";", decimal=",")
    (tmp_path / "saved.csv").write_text(f"Our annotators\n\n{saved}", encoding="utf-8-sig")
    plain, messy = (
        json.loads(run("audit", "--annotators", path, "--score", "test", "--json").stdout.lower())
        for path in (tmp_path / "plain.csv", tmp_path / "saved.csv")
    )
    assert plain == messy


def test_a_name_that_is_a_formula_stays_text(tmp_path):
    (tmp_path / "roster.csv").write_text("annotator,test\n=1+1,2\nbob,1\n")
    printed = run("select", "--annotators", tmp_path / "roster.csv", "--score", "test", "--top", 1)
    assert rows(printed.stdout)[0]["annotator"] == "'=1+1"


def test_the_ranking_is_never_written_over_an_input(files):
    before = files[1].read_bytes()
    assert invoke({}, "audit", *files, "--ranking", files[1]).exit_code
    assert files[1].read_bytes() == before


def test_a_bad_score_gets_a_message(files):
    result = invoke({}, "audit", *files, "--score", "speed")
    assert result.exit_code
    assert "neither a roster column nor a built-in score" in result.stderr
