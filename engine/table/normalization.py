"""Removing artefacts of encoding, terminals and spreadsheets from text."""

import re
import unicodedata
from collections.abc import Sequence

CELL_SEPARATOR = "\x1f"
"""The ASCII unit separator, which joins the cells of a column into one string."""
_INVISIBLE_CHARACTER = re.compile("[\u00ad\u200b-\u200f\u202a-\u202e\u2060\ufeff]")
_ANSI_ESCAPE_OR_NUL = re.compile(r"\x1b\[[0-9;]*m|\x00")
_UNICODE_DASH = re.compile("[\u2010-\u2015\u2212]")
_NON_ASCII_DIGIT = re.compile(r"[^\D0-9]")
# The two escapes that make a spreadsheet keep leading zeros: '007 and ="007".
_TEXT_ESCAPE = re.compile(r"""(?<![^\x1f])(?:'([0-9]+)'?|="([^"\x1f]*)")(?![^\x1f])""")


def normalize_text(text: str) -> str:
    """Return `text` in NFKC form with ASCII digits, dashes and apostrophes, and without invisible characters."""
    if "\x1b" in text or "\0" in text:
        text = _ANSI_ESCAPE_OR_NUL.sub("", text)
    if text.isascii():
        return text
    text = _INVISIBLE_CHARACTER.sub("", unicodedata.normalize("NFKC", text))
    text = _UNICODE_DASH.sub("-", text).replace("’", "'")
    return _NON_ASCII_DIGIT.sub(lambda digit: str(int(digit[0])), text)


def normalize_column(text: str, cells: Sequence[str]) -> str:
    """Return the joined `cells`, each normalized, stripped, on one line and without a spreadsheet's text escape.

    `text` is `cells` joined by `CELL_SEPARATOR`. One long string is far faster to process than many short ones.
    """
    has_separator_in_cell = text.count(CELL_SEPARATOR) >= len(cells)
    if has_separator_in_cell:
        text = CELL_SEPARATOR.join(cell.replace(CELL_SEPARATOR, " ") for cell in cells)
    text = normalize_text(text).replace("\n", " ").replace("\r", " ").replace("\t", " ")
    if " " in text and (f" {CELL_SEPARATOR}" in text or f"{CELL_SEPARATOR} " in text or text != text.strip(" ")):
        text = CELL_SEPARATOR.join(map(str.strip, text.split(CELL_SEPARATOR)))
    if "'" in text or '="' in text:
        text = _TEXT_ESCAPE.sub(r"\1\2", text)
    return text


def normalize_cell(text: str) -> str:
    return normalize_column(text, [text])
