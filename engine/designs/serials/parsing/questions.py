"""The settings by which serials are split into parts, and the questions about irregular ones."""

import re
from dataclasses import replace

import numpy as np

from engine.designs.serials.parsing.column import SerialColumn
from engine.designs.serials.parsing.shapes import (
    Flag,
    PartRoles,
    ShapeRules,
    correct_lookalikes,
    detect_part_roles,
    is_likely_hexadecimal,
    split_parts,
)
from engine.importing import messages
from engine.importing.cell_parsers import has_digit, is_date, is_mostly
from engine.importing.reader import TableReader
from engine.importing.templates import QuestionTemplate
from engine.importing.values import is_point_thousands_separator
from engine.notes import ErrorTemplate

_BASES = {"16": "Hexadecimal", "10": "Decimal"}
_DIGIT_COUNTS = {str(count): str(count) for count in range(13)}
_BASE_SETTING = QuestionTemplate("base", "The numbers are", _BASES, is_setting=True)
_HEXADECIMAL = QuestionTemplate(
    "base",
    "Serials such as {example:quoted} look hexadecimal. Are they?",
    {"16": "Yes", "10": "No"},
    "If so, write 0x before each.",
)
_COUNTER_PART = QuestionTemplate("counts", "The number that counts", {}, is_setting=True)
_PART_ROLE = QuestionTemplate(
    "part", "The part {text:quoted}", {"series": "Names the series", "ignored": "Is ignored"}, is_setting=True
)
_SERIES_DIGITS = QuestionTemplate("series-digits", "First digits that name the series", _DIGIT_COUNTS, is_setting=True)
_CHECK_DIGITS = QuestionTemplate("check-digits", "Check digits at the end", _DIGIT_COUNTS, is_setting=True)
LOOKALIKE = QuestionTemplate(
    "lookalikes",
    "{cell}, with the letter {letter} where a {digit} belongs.",
    {"digits": "Correct it to {corrected}{others}", "letters": "Keep it as it is"},
    "Change it to {corrected:quoted} if that is right.",
)
_ZEROS = QuestionTemplate(
    "zeros",
    "{cell}, as do other rows. Is 0 a serial?",
    {"leave": "No, leave such rows out", "serial": "Yes"},
    "If not, clear those cells.",
)
ROUNDED = ErrorTemplate(
    "file",
    "{evidence}: a spreadsheet has rounded these serials and their last digits are gone. "
    "Go back to the original, and format the column as text before the serials go in.",
)
_PROBLEMS = {
    Flag.NO_NUMBER: "which has no number in it",
    Flag.MALFORMED: "which is not a serial like the others",
    Flag.FRACTION: "which is not a whole number",
    Flag.TOO_LARGE: "whose number is past the limit of 10¹⁵",
}
_MAX_PARTS = 12
_MAX_CHECKED_DATES = 10_000


def build_shape_rules(reader: TableReader, sample: list[str]) -> ShapeRules:
    """Return the rules for serials like `sample`, with a setting for each choice."""
    has_base_prefix = is_mostly((cell[:2] in ("0x", "0X") for cell in sample if has_digit(cell)), 1)
    if not has_base_prefix and is_likely_hexadecimal(sample):
        base = reader.ask(_HEXADECIMAL, example=next(cell for cell in sample if not cell.isdigit()))
    else:
        base = reader.ask(_BASE_SETTING, default="16" if has_base_prefix else "10")
    if reader.table.column_count == 1 and sample and all(re.fullmatch(r"\d{1,3}([, ]\d{3})+", cell) for cell in sample):
        reader.add_note(
            "Read {example:quoted} and the like as single numbers, with a mark between the thousands.",
            example=sample[0],
        )
    roles, example = detect_part_roles(sample, base == "16")
    parts = {
        index: part
        for index, part in enumerate(split_parts(example, base == "16")[:_MAX_PARTS])
        if any(map(str.isalnum, part))
    }
    if len(parts) > 1:
        roles = _ask_part_roles(reader, roles, parts)
    if roles.counter_part > 1 and roles.counter_part in parts:
        template = "In serials such as {example:quoted}, {part:quoted} is the part that counts."
        reader.add_note(template, example=example, part=parts[roles.counter_part])
    series_digit_count, check_digit_count = (
        int(reader.ask(setting, default="0")) for setting in (_SERIES_DIGITS, _CHECK_DIGITS)
    )
    return ShapeRules(
        sample,
        replace(roles, series_digit_count=series_digit_count, check_digit_count=check_digit_count),
        is_hexadecimal=base == "16",
        corrects_lookalikes=reader.answers.get(LOOKALIKE.key) != "letters",
        has_point_thousands=reader.answers.get(messages.DECIMAL_POINT.key) != "decimals",
    )


def _ask_part_roles(reader: TableReader, detected: PartRoles, parts: dict[int, str]) -> PartRoles:
    """`parts` has those parts of a typical serial that are not only punctuation, by index."""
    number_parts = {str(number): index for number, index in enumerate((index for index in parts if index % 2), 1)}
    counter = detected.counter_part
    if len(number_parts) > 1:
        options = {number: parts[index][:12] for number, index in number_parts.items()}
        default = next((number for number, index in number_parts.items() if index == counter), "1")
        counter = number_parts[reader.ask(_COUNTER_PART, options=options, default=default)]
    series_parts = set(detected.series_parts) - set(parts)
    for number, (index, text) in enumerate(parts.items(), 1):
        default = "series" if index in detected.series_parts else "ignored"
        if (
            index != counter
            and reader.ask(_PART_ROLE, subject=str(number), text=text.strip(" -/_.")[:12], default=default) == "series"
        ):
            series_parts.add(index)
    return PartRoles(counter, frozenset(series_parts - {counter}))


def ask_about_irregular_serials(reader: TableReader, column: int, serials: SerialColumn, is_hexadecimal: bool) -> None:
    is_included = reader.is_included
    present_flags = Flag(int(np.bitwise_or.reduce(serials.flags[is_included])))
    rows = {flag: serials.find_rows(flag) & is_included for flag in present_flags}
    if Flag.ROUNDED in rows:
        raise ROUNDED.build(evidence=reader.describe_cell(rows[Flag.ROUNDED], column))
    if Flag.LOOKALIKE in rows:
        cell = reader.table.get_cell(int(rows[Flag.LOOKALIKE].argmax()), column)
        corrected = correct_lookalikes(cell, is_hexadecimal)
        letter, digit = next(pair for pair in zip(cell, corrected, strict=True) if pair[0] != pair[1])
        other_count = int(rows[Flag.LOOKALIKE].sum()) - 1
        wording = {"corrected": corrected, "others": f", and {other_count:,} more like it" if other_count else ""}
        reader.ask_about_cells(
            LOOKALIKE, rows[Flag.LOOKALIKE], column, letter=letter, digit="zero" if digit == "0" else "one", **wording
        )
        if reader.answers.get(LOOKALIKE.key) == "digits":
            reader.add_note("Read {cell:quoted} as {corrected:quoted}{others}.", cell=cell, **wording)
    if Flag.POINT in rows:
        is_point_thousands_separator(reader, rows[Flag.POINT], column)
    for flag in filter(rows.__contains__, _PROBLEMS):
        reader.reject_cells(rows[flag], column, _PROBLEMS[flag])
    if Flag.WORDS in rows:
        # Among plain numbers, “about 17” is a remark and not a series.
        prefix_codes = serials.prefixes.codes
        has_usual_prefix = np.isin(prefix_codes, np.append(prefix_codes[is_included & ~rows[Flag.WORDS]], [0]))
        is_remark = rows[Flag.WORDS] & (~has_usual_prefix | serials.find_rows(Flag.SUFFIX))
        if 3 * is_remark.sum() <= is_included.sum():
            reader.reject_cells(is_remark, column, _PROBLEMS[Flag.MALFORMED])
    if Flag.DATE in rows:
        dated_rows = [
            row
            for row in np.flatnonzero(rows[Flag.DATE])[:_MAX_CHECKED_DATES]
            if is_date(reader.table.get_cell(row, column))
        ]
        reader.reject_cells(
            reader.build_mask(dated_rows), column, "which looks like a serial that a spreadsheet made into a date"
        )
    if Flag.SUFFIX in rows and (suffix_rows := np.flatnonzero(rows[Flag.SUFFIX] & reader.is_included)).size:
        reader.add_note(
            "Ignored what follows the number in {others}{cell:quoted}, which counts as {value}.",
            others=f"{suffix_rows.size:,} serials such as " if suffix_rows.size > 1 else "",
            cell=reader.table.get_cell(suffix_rows[0], column),
            value=serials.values[suffix_rows[0]],
        )
    # A formula writes 0 for an empty cell.
    is_zero = reader.is_included & (serials.values == 0) & (serials.flags == 0)
    if reader.headings[column] and np.count_nonzero(is_zero) > 2:
        reader.ask_about_cells(_ZEROS, is_zero, column)
