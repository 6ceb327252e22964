"""Converting a table of serials, or the text of the serials box, to the inputs of each series."""

import re

import numpy as np
from numpy.typing import NDArray

from engine.designs.serials import DESIGN, FIRST, SERIAL
from engine.designs.serials.parsing import questions
from engine.designs.serials.parsing.column import parse_serial_column
from engine.designs.serials.parsing.shapes import Flag, correct_lookalikes
from engine.errors import StudyError, SuggestedFix
from engine.importing import messages
from engine.importing.cell_parsers import get_natural_sort_key, has_digit, is_missing
from engine.importing.dates import Days, read_dates
from engine.importing.derivation import derive, read_constants
from engine.importing.encoding import CodeBook
from engine.importing.formats.blocks import build_table
from engine.importing.formats.value_list import iter_value_blocks
from engine.importing.grouping import Factor, Group, Population, Populations, read_factors, split_entries
from engine.importing.header_aliases import Aliases, build_label_pattern
from engine.importing.reader import TableReader
from engine.importing.sample import select_sample_rows
from engine.importing.templates import QuestionTemplate
from engine.notes import ErrorTemplate
from engine.numerics.arrays import IndexArray
from engine.table.dataset import Column, Dataset
from engine.table.normalization import normalize_text
from engine.table.reasons import Reason
from engine.table.roles import DATE, GROUP

_SERIES_WORDS = "series|group|factory|plant|embassy|prefix|maker|manufacturer|office|issuer|branch|vendor|supplier|werk"
SERIES = Aliases(build_label_pattern(_SERIES_WORDS), _SERIES_WORDS, are_parts=True)
REPLICATE = Aliases(build_label_pattern("student|pupil|replicate|team"))
REPLICATES = QuestionTemplate(
    "replicates",
    "Are the series separate samples of one population, as when each student of a class draws one?",
    {"yes": "Yes, pool them", "no": "No, add them up"},
)
_SEVERAL_COLUMNS = QuestionTemplate(
    "serial-columns",
    "Several columns hold serials. How do they go together?",
    {
        "columns": "Each column is a series, and they are added",
        "rows": "Each row is a sample of one population",
        "samples": "Each column is a sample of one population",
        "together": "They are all one list",
    },
)
_INVALID_DATE = QuestionTemplate(
    "undated",
    "{cell}, which is not a date like the others.",
    {"blank": "Keep such serials, undated"},
    "Correct it or leave it blank.",
)
_NO_SERIALS = ErrorTemplate("file", "There are no serial numbers here.")
# Among fewer serials, one can be the sum of the others by chance.
_MIN_ROWS_FOR_TOTAL = 5


def read_series(reader: TableReader) -> Populations:
    columns = reader.find_columns(SERIAL)
    sample_rows = select_sample_rows(reader.is_included).tolist()
    sample = [
        cell for row in sample_rows for column in columns if not is_missing(cell := reader.table.get_cell(row, column))
    ]
    rules = questions.build_shape_rules(reader, sample)
    parsed = [parse_serial_column(reader, column, rules) for column in columns]
    is_present = np.array([~serials.find_rows(Flag.MISSING) for serials in parsed])
    reader.exclude_rows(~np.logical_or.reduce(is_present), Reason.NO_DATA)
    for column, serials in zip(columns, parsed, strict=True):
        questions.ask_about_irregular_serials(reader, column, serials, rules.is_hexadecimal)
    if len(columns) == 1 and reader.headings[columns[0]]:
        _ask_about_total(reader, parsed[0].values)
    row_factors, days = read_factors(reader), _read_days(reader)

    column_indices, rows = np.nonzero(is_present & reader.is_included)
    if not rows.size:
        raise _NO_SERIALS.build()
    values = np.array([serials.values for serials in parsed])[column_indices, rows]
    masked_counts = np.array([serials.masked_counts for serials in parsed])[column_indices, rows]
    _check_padding(values[masked_counts == 0])
    prefixes = CodeBook()
    prefix_codes = np.array([prefixes.encode(serials.prefixes.values)[serials.prefixes.codes] for serials in parsed])
    factors = _build_series_factors(reader, [factor.select(rows) for factor in row_factors], rows, column_indices)
    prefix_factor = Factor("Prefix", prefix_codes[column_indices, rows], list(prefixes))
    all_series = split_entries([*factors, prefix_factor], rows.size, blank_name="No prefix")

    populations = {}
    for series in sorted(all_series, key=lambda series: get_natural_sort_key(series.name)):
        entries = series.rows
        inputs: dict[str, object] = {"serials": _spread_masked(values[entries], masked_counts[entries])}
        if days is not None:
            inputs["dates"] = days[rows[entries]]
        populations[series.name] = Population(inputs, Group(series.name, rows[entries]))
    if (first_column := reader.find_column(FIRST)) is not None:
        firsts = read_constants(reader, first_column, populations)
        for name, population in populations.items():
            population.inputs["first"] = int(firsts[name]) if name in firsts else "auto"
    if len(populations) > 1:
        names = " and ".join(factor.heading for factor in factors) or "prefix"
        unit = "samples of one population" if reader.study_inputs.get("replicates") else "series"
        reader.add_note(
            "The serials are split into {count:,} {unit} by {names}.", count=len(populations), unit=unit, names=names
        )
        reader.study_inputs |= {} if factors else {"by_prefix": True}
    # A few single masks may be the X of a check digit.
    if np.count_nonzero(masked_counts) > 0.3 * rows.size or masked_counts.max() > 1:
        reader.study_inputs["masked"] = int(masked_counts.max())
        reader.add_note(
            "A serial with a hidden ending is placed within its range, and each such row is taken as another item."
        )
    return populations


def _build_series_factors(
    reader: TableReader, factors: list[Factor], rows: IndexArray, column_indices: IndexArray
) -> list[Factor]:
    """Add to `factors` the one that several columns of serials imply, and record whether the series are replicates."""
    headings = [reader.headings[column] for column in reader.find_columns(SERIAL)]
    has_replicate_column = any(REPLICATE.matches(reader.headings[column]) for column in reader.find_columns(GROUP))
    arrangement = "rows" if has_replicate_column else "together"
    if len(headings) > 1:
        if not has_replicate_column and all(headings):
            arrangement = "columns" if all(map(SERIES.has_hint, headings)) else ""
        arrangement = reader.ask(_SEVERAL_COLUMNS, default=arrangement or None)
    if REPLICATES.key in reader.answers:
        reader.study_inputs["replicates"] = reader.ask(REPLICATES) == "yes"
    elif arrangement in ("rows", "samples"):
        reader.study_inputs["replicates"] = True
    if arrangement in ("columns", "samples"):
        return [*factors, Factor("column", column_indices, list(map(reader.get_name, reader.find_columns(SERIAL))))]
    if arrangement == "rows" and not factors:
        return [Factor("row", rows, [f"Row {row + 1}" for row in range(reader.table.row_count)])]
    return factors


def _spread_masked(values: NDArray[np.int64], masked_counts: NDArray[np.uint8]) -> NDArray[np.int64]:
    """Serials that share a mask are spaced evenly across the numbers that it hides."""
    if not masked_counts.any():
        return values
    _, masks, counts = np.unique(values * 16 + masked_counts, return_inverse=True, return_counts=True)
    ranks = np.argsort(np.argsort(masks, kind="stable")) - (counts.cumsum() - counts)[masks]
    return np.asarray(values + ((ranks + 0.5) / counts[masks] * 10 ** masked_counts.astype(np.int64)).astype(np.int64))


def _ask_about_total(reader: TableReader, values: NDArray[np.int64]) -> None:
    """A spreadsheet's sum below the column would be by far the highest serial."""
    rows = np.flatnonzero(reader.is_included)
    if rows.size >= _MIN_ROWS_FOR_TOTAL and values[rows[:-1]].sum(dtype=float) == values[rows[-1]]:
        reader.ask_about_cells(messages.LAST_ROW_TOTAL, reader.build_mask(rows[-1:]), 0)


def _check_padding(values: NDArray[np.int64]) -> None:
    """Refuse serials that were rounded to six digits, saved, and then written in full again."""
    if values.size > 2 and values.min() >= 10**11 and not (values % 10**6).any():
        raise questions.ROUNDED.build(evidence=f"Every serial ends in six zeros, as {values[0]} does")


def _read_days(reader: TableReader) -> Days | None:
    if (column := reader.find_column(DATE)) is None:
        return None
    dates = read_dates(reader, column)
    is_invalid = np.isnat(dates.row_days) & ~dates.cells.map(is_missing)
    if reader.ask_about_cells(_INVALID_DATE, is_invalid, column):
        reader.add_note("Dates that cannot be read were taken as blank ({count:,} of them).", count=is_invalid.sum())
    return None if np.isnat(dates.days).all() else dates.row_days


def parse_typed_serials(text: str) -> dict[str, object]:
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    try:
        table = build_table(iter_value_blocks([text]))
    except StudyError as error:
        raise StudyError("serials", error.reason) from None
    if not table.row_count:
        return {"serials": []}
    reasons = np.zeros(table.row_count, dtype=np.uint8)
    # A column that is copied from a spreadsheet includes its heading.
    if (
        table.row_count > 1
        and table.get_line_number(0) < table.get_line_number(1)
        and not has_digit(table.get_cell(0, 0))
    ):
        reasons[0] = Reason.TITLE
    derivation = derive(DESIGN, Dataset(table, (Column("", SERIAL),), reasons, np.zeros(table.row_count, bool)))
    if not derivation.blocking_message:
        return derivation.get_inputs()
    # The box has no room for a question, but can offer the likely answer as a correction.
    question, fix = derivation.open_question, None
    if question and question.cell and question.key == questions.LOOKALIKE.key:
        serial = table.get_cell(*question.cell)
        corrected_text = re.sub(
            rf"(?<!\w){re.escape(serial)}(?!\w)", lambda match: correct_lookalikes(match[0]), normalize_text(text)
        )
        fix = SuggestedFix(f"Correct it to {correct_lookalikes(serial)}", {"typed": corrected_text})
    elif question and question.key == messages.DECIMAL_POINT.key:
        fix = SuggestedFix("They mark thousands", {"typed": re.sub(r"(?<=\d)\.(?=\d{3}(?!\d))", "", text)})
    raise StudyError("serials", question.text if question and fix else derivation.blocking_message, fix=fix)
