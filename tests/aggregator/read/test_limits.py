import io
import zipfile

import pandas as pd
import pytest
from openpyxl import load_workbook

import fairpanel
from fairpanel.base import InputError
from fairpanel.base import limits as _limits
from fairpanel.read import read_roster, read_target, read_votes, workbooks
from fairpanel.write import Output, layouts
from tests.support.saved import as_workbook


def refusal(what):
    return pytest.raises(InputError, match=f"{what}.*: [0-9,]+, and the limit is")


@pytest.mark.parametrize(
    ("read", "limit"),
    [
        (read_votes, _limits.MAX_FILE_BYTES),
        (read_roster, _limits.MAX_SMALL_FILE_BYTES),
        (read_target, _limits.MAX_SMALL_FILE_BYTES),
    ],
)
def test_a_file_that_is_too_large_is_refused(tmp_path, read, limit):
    with (tmp_path / "large.csv").open("wb") as sparse:
        sparse.truncate(limit + 1)
    with refusal("large.csv has too many bytes"):
        read(tmp_path / "large.csv")


def test_a_workbook_is_refused_by_its_unpacked_size(monkeypatch):
    monkeypatch.setattr(workbooks, "MAX_WORKBOOK_BYTES", 10**5)
    stream = io.BytesIO(as_workbook([["annotator"], ["a"]]))
    with zipfile.ZipFile(stream, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("padding", bytes(10**5))
    with refusal("unpacks to too many bytes"):
        read_roster(stream.getvalue())


def test_cells_that_are_only_formatted_do_not_count():
    book = load_workbook(io.BytesIO(as_workbook([["annotator", "g"], [], [7, "x"], [7, "y"]])))
    sheet = book.worksheets[1]
    sheet["XFD1"].style = sheet["Z20000"].style = "Good"
    sheet["A4"].number_format = "000"
    book.save(stream := io.BytesIO())
    roster = read_roster(stream.getvalue())
    assert (roster.annotators.tolist(), roster.rows) == (["7", "007"], (3, 4))


def test_too_many_columns_or_cells_are_refused():
    header = ["annotator", *(f"c{n}" for n in range(_limits.MAX_COLUMNS))]
    for source in (",".join(header).encode(), as_workbook([header]), pd.DataFrame(columns=header)):
        with refusal("too many columns"):
            read_roster(source)
    with refusal("too many cells"):
        read_roster(",".join(header[:-1]).encode() + b"\na" * 100_001)


@pytest.mark.parametrize("depth", [_limits.MAX_JSON_DEPTH + 1, 10**5])
def test_json_that_nests_too_deeply_is_refused(depth):
    for read in (read_votes, read_target):
        with pytest.raises(InputError, match="nested more than 100 levels"):
            read(b"[" * depth + b"]" * depth)


def test_too_many_classes_are_refused():
    labels = range(_limits.MAX_CLASSES + 1)
    with refusal("too many classes"):
        read_votes(pd.DataFrame({"task": 1, "annotator": labels, "label": labels}))


@pytest.mark.parametrize(
    ("people", "attributes", "what"),
    [(2, _limits.MAX_ATTRIBUTES + 1, "attributes"), (_limits.MAX_GROUPS + 1, 1, "groups")],
)
def test_too_many_attributes_or_groups_are_refused(people, attributes, what):
    ids = [f"p{n}" for n in range(people)]
    columns = {f"a{n}": ids for n in range(attributes)}
    votes = pd.DataFrame({"task": 1, "annotator": ids, "label": "x"})
    with refusal(f"too many {what}"):
        fairpanel.aggregate(
            votes, annotators=pd.DataFrame({"annotator": ids} | columns), balance=list(columns)
        )


def test_too_many_bins_and_too_long_a_target_are_refused():
    with refusal("too many bins"):
        read_roster(b"annotator,age\na,1").with_bins({"age": range(_limits.MAX_BINS)})
    with refusal("too many characters"):
        read_target("g:" + "a=1," * _limits.MAX_TARGET_CHARACTERS)


def test_a_wide_roster_is_refused_with_the_count_of_its_attributes():
    columns = {f"a{n}": list("xxyy") for n in range(200)}
    roster = pd.DataFrame({"annotator": list("abcd"), "test": [1, 2, 3, 4]} | columns)
    with pytest.raises(InputError, match="too many attributes: 200, and the limit is 30"):
        fairpanel.audit(roster, score="test")


def test_too_many_questions_for_a_table_of_tasks_are_refused_with_no_fit(monkeypatch):
    monkeypatch.setattr(layouts, "MAX_COLUMNS", 20)
    votes = pd.DataFrame({"task": 1, "annotator": 1, "question": range(21), "label": "x"})
    with refusal("too many columns, for its questions alone"):
        Output("csv", "tasks").check(read_votes(votes))
