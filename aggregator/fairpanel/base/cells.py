"""Keeping text as text on its way into a spreadsheet, and back."""

import re
import unicodedata

ERROR_VALUES = ("#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!")

_FORMULA = re.compile(r"[\s\"]*[=+@\uff1d\uff0b\uff0d\uff20-]")
# Signed numbers, and signs alone as on a scale from -- to ++, can compute nothing.
_HARMLESS = re.compile(r"[+-](\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?%?|[+-]+|=")
# A spreadsheet that expects another separator splits our cells there, quoted or not.
_PIECE = re.compile(r"[^;\t\n]+")
_PROTECTED = re.compile(r'="([^"]*)"')
_INVISIBLE = " \t\r\n\0\x1a\ufeff\u200b\u200e\u200f\u2060"
_SPACES = str.maketrans("\u00a0\u2007\u202f", "   ")  # those that do not break


def safe_cell(value: object) -> object:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    if not isinstance(value, str):
        return value
    text = value.replace("\r\n", "\n").replace("\r", "\n")
    return _PIECE.sub(lambda piece: "'" * _is_formula(piece[0]) + piece[0], text)


def encodable(text: str) -> str:
    """JSON can hold half a surrogate pair. UTF-8 cannot, nor can pandas beside pyarrow."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def clean_cell(text: str) -> str:
    """A cell without its padding, and without the marks that kept it from being a formula."""
    text = text.strip()
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", encodable(text).translate(_SPACES).strip(_INVISIBLE))
        text = unicodedata.normalize("NFKC", text) if text.isdecimal() else text  # full-width
    if text.startswith("=") and (protected := _PROTECTED.fullmatch(text)):
        return protected[1]
    return _PIECE.sub(lambda piece: _unguarded(piece[0]), text) if "'" in text else text


def _unguarded(piece: str) -> str:
    return piece[1:] if piece[0] == "'" and _is_formula(piece[1:]) else piece


def _is_formula(text: str) -> bool:
    return bool(_FORMULA.match(text)) and not _HARMLESS.fullmatch(text)
