"""Lists that are not tables: values typed or pasted with any separators between them."""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from engine.importing import messages
from engine.importing.cell_parsers import has_digit
from engine.importing.formats.blocks import NumberedBlock
from engine.table.normalization import CELL_SEPARATOR, normalize_column, normalize_text

R_COMMAND = r"> (?![^\n]*\bc\()[A-Za-z]"
"""The start of a line typed at R's prompt, unless it lists the data."""
LABEL = re.compile(r"^[^\d\n]{1,60}?(?::|<-|=)(?=[^\n]*(?:[(\[]|\d[,; ]+[A-Z]*\d))", re.MULTILINE)
"""The start of "x <- c(1, 2)" or "Serials: 1, 2"."""
# What code and word processors put around the values: c(…), R's [1] and num [1:5], bullets and numbering.
_DECORATION = re.compile(
    r"^ *(?:\[\d+\]|\d{1,4}[.)]|[-*•]) +(?=[\w\"])|\b(?:c|(?:np\.)?array|list)\(|\band\b"
    r"|\b(?:num|int|chr) \[1:\d+\]|\bdtype=\w+",
    re.MULTILINE,
)
_FUNCTION_CALL = re.compile(r"\b[a-z][\w.]+\((?=\s*(?:\d|c\())")
_PROSE_AHEAD = r"(?=[^\n]{0,200}?(?:[^\W\d_]{2} [^\W\d_]{2}|[^\W\d_]{3}: ))"
_COMMENT_OR_PROSE_LINE = rf"^ *(?:#(?! ?\d)|```|{R_COMMAND}|{_PROSE_AHEAD})[^\n]*"
_LINE_WITHOUT_DIGITS = r"^(?=[^\d\n]*+$)[^\n]*[^\W\d_]{2}[^\n]*"
_VALUE_CHARACTER = r"""[^\s,;|()\[\]{}"“”、]"""
# "417 (2019)" is one value.
_BRACKETED_REMARK = r"(?:(?<=\d) ?[(\[][^\s()\[\],;]{1,20}[)\]])?"
_PREFIX = r"(?:(?:[^\W\d_][^\W\d_/]{0,11}(?:/[Nn])?\.?|#) (?=\d))?"
_TWO_DIGIT_GROUPS = re.compile(r"[1-9]\d{0,2} \d{3}")
_COMMA_THOUSANDS = re.compile(r"[^\d,]*[1-9]\d{0,2}(,\d{3})+(\.0+)?")
_SPACE_THOUSANDS = re.compile(r"([1-9]\d?|[^\d]+[1-9]\d{0,2})( \d{3})+")


def strip_decoration(text: str) -> str:
    """Return a list without its label, if it has only one, and without brackets of code, bullets and numbering."""
    text = normalize_text(text)
    if (":" in text or "=" in text or "<-" in text) and len(LABEL.findall(text)) == 1:
        text = LABEL.sub("", text)
    if re.match(r"\s*\(1\) +\w", text):
        text = re.sub(r"\(\d{1,4}\) +", " ", text)
    return _DECORATION.sub(" ", text)


def compile_value_pattern(sample: str) -> re.Pattern[str]:
    """Return the pattern of a value or a line break, for a list that starts with `sample`. Raises `StudyError`."""
    marks = "," if _has_comma_thousands(sample) else ""
    if _has_space_thousands(sample):
        marks += " "
    thousands_mark = rf"|(?<=\d)[{marks}](?=\d{{3}}(?!\d))" if marks else ""
    value = rf"{_PREFIX}(?:{_VALUE_CHARACTER}+{thousands_mark})+{_BRACKETED_REMARK}"
    return re.compile(rf"\n|{_COMMENT_OR_PROSE_LINE}|{_LINE_WITHOUT_DIGITS}|{value}", re.MULTILINE)


def _has_comma_thousands(text: str) -> bool:
    words = [word for word in re.split(r"""[\s;|()\[\]{}"]+""", text) if has_digit(word)]
    with_comma = [word.strip(",'") for word in words if re.search(r"\d,\w", word)]
    grouped = [word for word in with_comma if _COMMA_THOUSANDS.fullmatch(word)]
    if not grouped:
        return False
    if len(words) == 1:
        return _is_single_number(grouped[0])
    if len(grouped) < len(with_comma) <= 2 * len(grouped) and all(word.count(",") == 1 for word in with_comma):
        raise messages.build_ambiguous_number_error(next(word for word in with_comma if word not in grouped))
    return len(grouped) == len(with_comma) and not all(word.count(",") > 2 for word in with_comma)


def _is_single_number(word: str) -> bool:
    groups = word.split(",")
    if any(group[0] == "0" for group in groups) or (len(groups) == 2 and len(groups[0]) < 3):
        return True
    if len(groups) > 3 or (len(groups) == 3 and len(groups[0]) == 3):
        return False
    raise messages.build_ambiguous_number_error(word)


def _has_space_thousands(text: str) -> bool:
    entries = [entry.strip() for entry in re.split(r"[\n;,]", text) if has_digit(entry)]
    spaced = [entry for entry in entries if re.search(r"\d \d", entry)]
    if len(entries) > 1 and spaced and all(map(_SPACE_THOUSANDS.fullmatch, spaced)):
        return True
    if len(spaced) <= 3 or "\n" not in text or not all(map(_TWO_DIGIT_GROUPS.fullmatch, entries)):
        return False
    # Only the second group of a number's digits can start with a zero.
    if any(" 0" in entry for entry in spaced):
        return True
    raise messages.build_ambiguous_number_error(spaced[0])


def iter_value_blocks(chunks: Iterable[str]) -> Iterator[NumberedBlock]:
    """Yield the values as one column. Each of `chunks` must end between two values."""
    pattern = None
    line_number = 1
    for chunk in map(strip_decoration, chunks):
        if pattern is None:
            if (":" in chunk or "=" in chunk) and len(labels := LABEL.findall(chunk)) > 1:
                raise messages.SEVERAL_LABELS.build(label=labels[0].strip())
            if call := _FUNCTION_CALL.search(chunk[:200]):
                raise messages.PROGRAM_CODE.build(call=call[0])
            pattern = compile_value_pattern(chunk[:20_000].rstrip(","))
        tokens = pattern.findall(chunk)
        is_line_break = np.fromiter(map("\n".__eq__, tokens), bool, len(tokens))
        line_numbers = line_number + np.cumsum(is_line_break)
        line_number += chunk.count("\n")
        if values := [token.strip("'") for token in tokens if token != "\n"]:
            yield line_numbers[~is_line_break], (normalize_column(CELL_SEPARATOR.join(values), values),)
