"""Passes that run across a table, with a row for each population."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from engine.designs.removal import EFFORT, WEIGHT
from engine.designs.removal.catches import build_catch_inputs, build_effort_inputs, read_catches
from engine.groups.labels import drop_category_labels
from engine.importing import header_aliases as aliases
from engine.importing.cell_parsers import YEAR, is_date, parse_integer
from engine.importing.encoding import combine_codes, find_duplicates, split_by_lengths
from engine.importing.grouping import Population, Populations, read_row_groups
from engine.importing.header_aliases import Aliases
from engine.importing.occasions import OCCASIONS
from engine.importing.reader import TableReader
from engine.importing.templates import QuestionTemplate
from engine.importing.time_labels import argsort_by_time, parse_ordinals
from engine.importing.values import read_amounts, read_labels
from engine.limits import MAX_OCCASIONS
from engine.notes import ErrorTemplate
from engine.numerics.arrays import BoolArray, FloatArray
from engine.table.roles import CAUGHT, GROUP, PERIOD, UNUSED

_PASS_WORD = r"(?<![a-z])(?:pass|run|sweep|catch|haul|p|r|c)"
PASS_NUMBER = re.compile(
    rf"{_PASS_WORD}[ _.#-]*\d{{1,2}}(?![\d+])|\d{{1,2}}(?:st|nd|rd|th)[ _-]*{_PASS_WORD}", re.IGNORECASE
)
_LAST_NUMBER = re.compile(r"\d{1,9}(?=\D*$)")
_AGE_OR_YEAR = re.compile(rf"\bage|year|yr|{YEAR}|\d\+", re.IGNORECASE)
_CONDITION = Aliases(hints=f"{aliases.EFFORT.hints}|cpue|cumulative|volts|voltage|amps|temp|temperature|conductivity")
_NOT_ROW_LABELS = Aliases(hints=f"{aliases.REMARK.hints}|gear|method|units?|effort|duration|time")
# After a pass that caught this many, chance would not leave every site with none.
_MIN_CATCH_BEFORE_ZERO = 20

_WAS_MADE = {"none": "No, it was not made", "zero": "Yes, and it caught nothing"}
_PASSES_RESTART = QuestionTemplate(
    "runs",
    "The passes start again from 1 under {name}. Is that another population?",
    {"apart": "Yes, each run of passes is a group", "on": "No, the passes go on"},
    "If so, give it a row of its own.",
)
_ROW_CONTENT = QuestionTemplate(
    "row",
    "{cell}. What does that row hold?",
    {"effort": "The effort of each pass", "leave": "Leave such rows out", "catch": "A catch"},
    "If it is no catch, take it out.",
)
_ZERO_AFTER_LAST_PASS = QuestionTemplate(
    "passes-made", "{cell}, but a 0 for a later pass. Was that pass made?", _WAS_MADE, "If not, leave its cell blank."
)
_ZERO_EVERYWHERE = QuestionTemplate(
    "last-pass", "The last pass has a 0 at every site. Was it made?", _WAS_MADE, "If not, take its column out."
)
_SKIPPED_COLUMN = QuestionTemplate(
    "gap",
    "No column holds pass {number}, but a later pass has one.",
    {"none": "There was none: the passes follow one another"},
    "Add its column, or number them anew.",
)
_BLANK_PASS = QuestionTemplate(
    "gap",
    "{cell}, but a later pass has a catch, and cannot take its place.",
    {"leave": "Leave such rows out", "zero": "Nothing was caught on it"},
    "Fill it in, with 0 if there were none.",
)
_DUPLICATE_EFFORT = ErrorTemplate(
    "file", "{cell}, but the effort is given elsewhere too. Keep one effort for each pass."
)
_EFFORT_COUNT = ErrorTemplate(
    "file", "There are {passes} columns of catches but {efforts} of effort. Give each pass its effort."
)
_UNEQUAL_PASSES = ErrorTemplate("file", "Rows with different numbers of passes cannot be added together.")


def split_heading(heading: str) -> tuple[str, int | None]:
    """Return what `heading` says apart from the number of its pass, and that number."""
    match = PASS_NUMBER.search(heading) or _LAST_NUMBER.search(heading)
    if match is None or is_date(heading):
        return heading, None
    return (heading[: match.start()] + heading[match.end() :]).strip(" _.-"), int(re.sub(r"\D", "", match[0]))


def read_wide_format(reader: TableReader) -> Populations:
    columns, effort_columns = reader.find_columns(CAUGHT, WEIGHT), reader.find_columns(EFFORT)
    runs = _split_runs(reader, columns)
    heading = "Year" if all(re.fullmatch(YEAR, label) for label in runs) else "Catch of"
    populations = {}
    for label, run in runs.items():
        has_one_each = len(runs) > 1 and len(effort_columns) == len(columns)
        own_efforts = [effort_columns[columns.index(column)] for column in run] if has_one_each else effort_columns
        for population in _read_run(reader, run, own_efforts):
            group = population.group.with_label(heading, label)
            populations[group.name] = replace(population, group=group)
    return populations


def _split_runs(reader: TableReader, columns: list[int]) -> dict[str, list[int]]:
    """Coho 1, Coho 2, Trout 1 and Trout 2 are two runs of two passes. So are the passes of two ages or years."""
    runs: dict[str, list[int]] = {}
    first_numbers: dict[str, int] = {}
    heading_counts = Counter[str]()
    for column in columns:
        heading = reader.headings[column]
        heading_counts[heading] += 1
        label, number = split_heading(heading)
        label = f"{label} ({heading_counts[heading]})".strip() if heading_counts[heading] > 1 else label
        runs.setdefault(label, []).append(column)
        first_numbers[label] = min(number or 0, first_numbers.get(label, MAX_OCCASIONS))
    if len(runs) < 2 or set(first_numbers.values()) != {1} or min(map(len, runs.values())) < 2:
        return {"": columns}
    # The passes of a second day may continue those of the first.
    is_plain = all(_AGE_OR_YEAR.search(label) or re.fullmatch(r"\D+", label) for label in runs)
    name = reader.quote_name(list(runs.values())[1][0])
    return (
        runs
        if reader.ask(_PASSES_RESTART, name=name, default="apart" if is_plain else None) == "apart"
        else {"": columns}
    )


def _sort_passes(reader: TableReader, columns: list[int]) -> list[int]:
    """Sort `columns` by their headings, unless the numbers in those start again."""
    headings = [reader.headings[column] for column in columns]
    numbers = [split_heading(heading)[1] for heading in headings if PASS_NUMBER.search(heading)]
    order = (
        argsort_by_time(headings) if len(set(numbers)) == len(numbers) and len(set(headings)) == len(headings) else None
    )
    return columns if order is None else [columns[index] for index in order]


def _read_run(reader: TableReader, columns: list[int], effort_columns: list[int]) -> list[Population]:
    OCCASIONS.check_count(len(columns))
    headings = [reader.headings[column] for column in columns]
    ordinals = parse_ordinals(headings) if all(headings) else None
    if ordinals and min(ordinals) == 1 and len(ordinals) < max(ordinals) <= 2 * len(ordinals):
        reader.ask(_SKIPPED_COLUMN, number=min(set(range(1, max(ordinals))) - set(ordinals)))
    columns = _sort_passes(reader, columns)
    is_effort_row, efforts = _read_effort_rows(reader, columns)
    if len(effort_columns) not in (0, 1, len(columns)):
        raise _EFFORT_COUNT.build(passes=len(columns), efforts=len(effort_columns))
    with reader.skip_rows(is_effort_row):
        if effort_columns:
            # A single column gives every pass the same effort.
            effort_columns = _sort_passes(reader, effort_columns) * (len(columns) // len(effort_columns))
            efforts = np.column_stack([read_amounts(reader, column) for column in effort_columns])
        return _read_rows(reader, columns, efforts, effort_columns or columns)


def _read_effort_rows(reader: TableReader, columns: list[int]) -> tuple[BoolArray, FloatArray | None]:
    """Return the rows that are labelled as efforts, and the efforts that they give, with shape (rows, passes)."""
    is_effort_row = reader.build_mask([])
    label_columns = []
    for column in reader.find_columns(GROUP, UNUSED):
        if _NOT_ROW_LABELS.has_hint(reader.headings[column]):
            continue
        codes, labels = reader.read_column(column)
        # A site can be called Minutes Creek.
        matches = aliases.EFFORT.matches if aliases.SITE.matches(reader.headings[column]) else _CONDITION.has_hint
        matching_codes = [
            code for code, label in enumerate(labels) if label and not label[0].isdigit() and matches(label)
        ]
        for code in matching_codes if len(matching_codes) < len(labels) - 1 else ():
            default = "effort" if aliases.EFFORT.matches(labels[code]) else None
            if (
                reader.ask_about_cells(_ROW_CONTENT, codes == code, column, subject=labels[code], default=default)
                == "effort"
            ):
                reader.add_note("The effort of each pass was read from the row {label:quoted}.", label=labels[code])
                is_effort_row |= codes == code
                label_columns.append(column)
    if not label_columns:
        return is_effort_row, None
    # An effort applies to the rows with the same other labels, whatever their species.
    other_columns = [column for column in reader.find_columns(GROUP, PERIOD) if column not in label_columns]
    site_columns = [column for column in other_columns if drop_category_labels({reader.headings[column]: ""})]
    sites = combine_codes([read_labels(reader, column).codes for column in site_columns], is_effort_row.size)
    rows = np.flatnonzero(is_effort_row)
    if reader.find_columns(EFFORT) or find_duplicates(sites[rows]).any():
        raise _DUPLICATE_EFFORT.build(cell=reader.describe_cell(reader.build_mask(rows[-1:]), label_columns[-1]))
    efforts = np.full((sites.max() + 1, len(columns)), np.nan)
    with reader.skip_rows(~is_effort_row):
        efforts[sites[rows]] = np.column_stack([read_amounts(reader, column)[rows] for column in columns])
    return is_effort_row, efforts[sites]


def _read_rows(
    reader: TableReader, columns: list[int], efforts: FloatArray | None, effort_columns: list[int]
) -> list[Population]:
    parsed = read_catches(reader)
    catches, is_absent = (np.column_stack([parsed[column][part] for column in columns]) for part in (0, 1))
    # A site may stop after fewer passes, but cannot skip one.
    is_made = np.logical_or.accumulate(~is_absent[:, ::-1], axis=1)[:, ::-1]
    for index, column in enumerate(columns):
        subject = reader.get_subject(column)
        reader.ask_about_cells(_BLANK_PASS, is_absent[:, index] & is_made[:, index], column, subject=subject)
    if not is_made[reader.is_included, -1].all():
        reader.add_note("A blank after a row's last catch was taken as a pass that was not made.")
    is_made = is_made & ~_find_unmade_passes(reader, catches, is_made)
    groups = read_row_groups(reader)
    rows = np.concatenate([group.rows for group in groups])
    row_counts = np.array([group.rows.size for group in groups])
    starts = row_counts.cumsum() - row_counts
    is_made_by_group = is_made[rows[starts]]
    if (is_made[rows] != is_made_by_group.repeat(row_counts, axis=0)).any():
        raise _UNEQUAL_PASSES.build()

    def sum_by_pass(values: FloatArray) -> FloatArray:
        return np.asarray(np.add.reduceat(values[rows].astype(float), starts)[is_made_by_group])

    pass_counts = is_made_by_group.sum(axis=1)
    inputs = build_catch_inputs(reader, sum_by_pass(catches), pass_counts)
    if efforts is not None:
        effort_lists = split_by_lengths(sum_by_pass(efforts).tolist(), pass_counts)
        for own_inputs, own_efforts, row in zip(inputs, effort_lists, rows[starts].tolist(), strict=True):
            own_inputs.update(build_effort_inputs(reader, own_efforts, [(row, column) for column in effort_columns]))
    return list(map(Population, inputs, groups))


def _find_unmade_passes(reader: TableReader, catches: FloatArray, is_made: BoolArray) -> BoolArray:
    """A form with room for three passes may have a 0 for a third that was never made."""
    pass_indices = np.arange(is_made.shape[1])
    for column in reader.find_columns(GROUP, UNUSED):
        if aliases.PASS_COUNT.has_hint(reader.headings[column]):
            stated_counts = reader.read_column(column).map(
                lambda cell: min(parse_integer(cell) or MAX_OCCASIONS, MAX_OCCASIONS)
            )
            is_extra: BoolArray = is_made & (pass_indices >= stated_counts[:, None])
            is_extra &= ~(is_extra & (catches > 0)).any(axis=1, keepdims=True)
            answer = reader.ask_about_cells(_ZERO_AFTER_LAST_PASS, np.logical_or.reduce(is_extra, axis=1), column)
            return is_extra if answer == "none" else np.zeros_like(is_made)
    totals = catches[reader.is_included].sum(axis=0)
    is_suspect = totals.size > 2 and totals[-1] == 0 and totals[-2] > _MIN_CATCH_BEFORE_ZERO
    if is_suspect and np.count_nonzero(is_made[reader.is_included, -1]) > 1 and reader.ask(_ZERO_EVERYWHERE) == "none":
        return np.asarray(is_made & (pass_indices == pass_indices[-1]))
    return np.zeros_like(is_made)
