"""What every other subpackage needs: errors, limits, array types, and names and numbers as text."""

from fairpanel.base.arrays import Codes, Flags, Floats, normalise
from fairpanel.base.cells import ERROR_VALUES, clean_cell, encodable, safe_cell
from fairpanel.base.errors import AS_OPTIONS, InputError, Problem, ProblemError, Remedy
from fairpanel.base.limits import (
    MAX_ATTRIBUTES,
    MAX_AUDIT_ATTRIBUTES,
    MAX_BINS,
    MAX_BITMASK_PIXELS,
    MAX_CLASSES,
    MAX_COLUMNS,
    MAX_COMPARED,
    MAX_CONFUSION_CELLS,
    MAX_FILE_BYTES,
    MAX_FIT_CELLS,
    MAX_GAMES,
    MAX_GROUPS,
    MAX_JSON_DEPTH,
    MAX_MASK_BYTES,
    MAX_MASK_PIXELS,
    MAX_PERMUTATIONS,
    MAX_POLYGON_POINTS,
    MAX_REGIONS,
    MAX_ROWS_ABOVE_HEADER,
    MAX_SCORE_CHARACTERS,
    MAX_SMALL_FILE_BYTES,
    MAX_TABLE_CELLS,
    MAX_TARGET_CHARACTERS,
    MAX_WORKBOOK_BYTES,
    MAX_WORKBOOK_CELLS,
    check_limit,
)
from fairpanel.base.names import (
    annotator_key,
    as_text,
    column_key,
    counted,
    fold,
    id_key,
    label_key,
    listed,
    shown,
    spelt_like,
    split_names,
)
from fairpanel.base.numbers import (
    decimal_mark,
    looks_like_number,
    number_text,
    plain_number,
    read_numbers,
)
from fairpanel.base.shelf import Shelf

__all__ = [
    "AS_OPTIONS", "ERROR_VALUES", "MAX_ATTRIBUTES", "MAX_AUDIT_ATTRIBUTES", "MAX_BINS",
    "MAX_BITMASK_PIXELS", "MAX_CLASSES", "MAX_COLUMNS", "MAX_COMPARED", "MAX_CONFUSION_CELLS",
    "MAX_FILE_BYTES", "MAX_FIT_CELLS", "MAX_GAMES", "MAX_GROUPS", "MAX_JSON_DEPTH",
    "MAX_MASK_BYTES", "MAX_MASK_PIXELS", "MAX_PERMUTATIONS", "MAX_POLYGON_POINTS", "MAX_REGIONS",
    "MAX_ROWS_ABOVE_HEADER", "MAX_SCORE_CHARACTERS", "MAX_SMALL_FILE_BYTES", "MAX_TABLE_CELLS",
    "MAX_TARGET_CHARACTERS", "MAX_WORKBOOK_BYTES", "MAX_WORKBOOK_CELLS", "Codes", "Flags", "Floats",
    "InputError", "Problem", "ProblemError", "Remedy", "Shelf", "annotator_key", "as_text",
    "check_limit", "clean_cell", "column_key", "counted", "decimal_mark", "encodable", "fold",
    "id_key", "label_key", "listed", "looks_like_number", "normalise", "number_text",
    "plain_number", "read_numbers", "safe_cell", "shown", "spelt_like", "split_names",
]  # fmt: skip
