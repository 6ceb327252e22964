"""Capture histories in a table, with any covariates beside them."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.designs.histories.covariates import check_cell_limit
from engine.formatting import format_count
from engine.importing import header_aliases as aliases
from engine.importing.capture_layouts import build_capture_layouts
from engine.importing.cell_parsers import MISSING, is_mostly, parse_real
from engine.importing.encoding import EncodedColumn
from engine.importing.grouping import Population, Populations
from engine.importing.histories import HistoryGroup, read_histories
from engine.importing.layout import ANY_NUMBER, Confidence, Field, ImportSchema, Match, Roles
from engine.importing.occasions import OCCASIONS
from engine.importing.reader import TableReader
from engine.importing.sample import ColumnSample, TableSample, has_values
from engine.importing.templates import QuestionTemplate
from engine.importing.values import read_folded
from engine.numerics.arrays import BoolArray, IndexArray
from engine.table.roles import COVARIATE, DATE, FREQUENCY, HISTORY, INDIVIDUAL, OCCASION

Values = list[float | str | None]

_MISSING_NUMBER = QuestionTemplate(
    "missing",
    "{cell}, so it is not known for {count} of {total:,}. What should be done?",
    {"average": "Take such animals as average", "unused": "Do without this column"},
    "Fill it in.",
)
_MISSING_CATEGORY = replace(_MISSING_NUMBER, options={**_MISSING_NUMBER.options, "category": "They are a category"})
_NUMBER_KIND = QuestionTemplate(
    "kind",
    "The numbers under {name} are",
    {"numbers": "Measurements", "categories": "Codes for categories"},
    is_setting=True,
)
_UNKNOWN = MISSING | {"u", "unk", "undetermined", "unsexed"}
_UNIT = re.compile(r"(?<=\d) ?[a-zµ]{1,5}$", re.IGNORECASE)
_SEX_ABBREVIATIONS = {"male": "m", "female": "f"}
# Fewer rows show no effect, and more would make a file slow to open for covariates that nobody asked for.
_PROPOSED_ROW_COUNTS = range(20, 50_001)
_MAX_CATEGORIES = 6


def _find_covariates(sample: TableSample, columns: Sequence[ColumnSample], roles: Roles) -> Match:
    if sample.total_row_count not in _PROPOSED_ROW_COUNTS:
        return Match()
    if sample.is_mark_format:
        # As many columns as intervals are one covariate that changes with time, which these models cannot use.
        if HISTORY not in roles.values() or len(columns) >= max(len(sample.columns[0].cells[0]) - 1, 2):
            return Match()
    elif FREQUENCY in roles.values():
        return Match()
    else:
        columns = [column for column in columns if column.matches(aliases.TRAIT)]
    if not {OCCASION, DATE} & set(roles.values()):
        return Match([column for column in columns if _is_usable(column.cells, 1 / 3)], Confidence.CERTAIN)
    # A log has traits whether or not they matter, so only a complete one is proposed: it needs no question.
    ids = list(zip(*(column.cells for column in sample.find_columns(roles, INDIVIDUAL)), strict=True))
    return Match([column for column in columns if _is_usable(_list_known_cells(column, ids), 1)], Confidence.CERTAIN)


def _list_known_cells(column: ColumnSample, ids: Sequence[tuple[str, ...]]) -> list[str]:
    """Return the known cells of a log's `column`, and a blank for each individual in `ids` that has none."""
    known = [(own_id, cell) for own_id, cell in zip(ids, column.cells, strict=False) if cell.lower() not in _UNKNOWN]
    unknown_ids = set(ids) - {own_id for own_id, _ in known}
    return [cell for _, cell in known] + [""] * len(unknown_ids)


def _is_usable(cells: Sequence[str], min_known_share: float) -> bool:
    known = [cell.lower() for cell in cells if cell.lower() not in _UNKNOWN]
    is_numeric = is_mostly((number is not None for number in _parse_numbers(known)), max(min_known_share, 0.8))
    has_valid_values = len(set(known)) > 1 and (len(set(known)) <= _MAX_CATEGORIES or is_numeric)
    return has_valid_values and len(known) >= min_known_share * len(cells)


def _read(reader: TableReader) -> Populations:
    groups = read_histories(reader, OCCASIONS)
    covariates: list[dict[str, Values]] = [{} for _ in groups]
    name_counts = Counter(map(reader.get_name, reader.find_columns(COVARIATE)))
    for column in reader.find_columns(COVARIATE):
        name = reader.get_name(column)
        for own, values in zip(covariates, _read_covariate(reader, column, groups), strict=False):
            own[name if name_counts[name] == 1 else f"{name} (column {column + 1})"] = values
    return {group.group.name: _build_population(group, own) for group, own in zip(groups, covariates, strict=True)}


def _build_population(group: HistoryGroup, covariates: dict[str, Values]) -> Population:
    population = group.build_population()
    if covariates:
        codes = np.repeat(group.histories.codes, group.counts).tolist()
        histories = {code: group.format_history(code) for code in set(codes)}
        del population.inputs["histories"]
        population.inputs.update(animals=[histories[code] for code in codes], covariates=covariates)
    return population


def _read_covariate(reader: TableReader, column: int, groups: list[HistoryGroup]) -> list[Values]:
    """Return each group's value for each animal, or nothing if the user chooses to do without `column`."""
    cells = read_folded(reader, column)
    values = _parse_values(reader, column, cells.values)
    is_known = np.array([value is not None for value in values])[cells.codes]
    value_codes = cells.replace_values(list(map(str, values)))
    rows_by_group = [_select_rows(reader, column, group, is_known, value_codes) for group in groups]
    rows = np.concatenate(rows_by_group)
    unknown_rows = rows[~is_known[rows]]
    answer = reader.ask_about_cells(
        _MISSING_CATEGORY if any(isinstance(value, str) for value in values) else _MISSING_NUMBER,
        reader.build_mask(unknown_rows),
        column,
        subject=reader.get_subject(column),
        count=format_count(unknown_rows.size, "animal"),
        total=rows.size,
    )
    if answer == "unused":
        reader.add_note("{name} has missing values, and is not used.", name=reader.quote_name(column))
        return []
    if answer == "category":
        values = [
            (cell or "unknown") if value is None else value for cell, value in zip(cells.values, values, strict=True)
        ]
    elif answer == "average":
        reader.study_inputs["fill_missing"] = True
    return [[values[code] for code in cells.codes[own].tolist()] for own in rows_by_group]


def _select_rows(
    reader: TableReader, column: int, group: HistoryGroup, is_known: BoolArray, values: EncodedColumn
) -> IndexArray:
    """Return, for each animal, its first row with a known value.

    A mean over its captures would be more precise for animals caught often, and so would depend on the response.
    """
    check_cell_limit(int(group.counts.sum()), len(group.is_sampled) or 1)
    all_rows = group.group.rows
    order = np.lexsort((group.row_occasions, ~is_known[all_rows], group.row_records))
    rows = all_rows[order[np.unique(group.row_records[order], return_index=True)[1]]]
    if (values.codes[rows[group.row_records]] != values.codes[all_rows])[is_known[all_rows]].any():
        template = "Where {name} differs between an animal's captures, its first value is used."
        reader.add_note(template, name=reader.quote_name(column))
    return np.repeat(rows, group.counts)


def _parse_values(reader: TableReader, column: int, cells: list[str]) -> Values:
    """Return the value of each distinct cell. Among numbers, a word is missing, and is therefore asked about."""
    known = [cell for cell in cells if cell.lower() not in _UNKNOWN]
    numbers = dict(zip(known, _parse_numbers(known), strict=True))
    distinct = {number for number in numbers.values() if number is not None}
    word_count = sum(number is None for number in numbers.values())
    if not word_count or (len(distinct) > _MAX_CATEGORIES and 2 * len(distinct) > word_count):
        may_be_codes = 2 < len(distinct) <= _MAX_CATEGORIES and all(number.is_integer() for number in distinct)
        arguments = {"subject": reader.get_subject(column), "name": reader.quote_name(column)}
        if not may_be_codes or reader.ask(_NUMBER_KIND, default="numbers", **arguments) == "numbers":
            return [numbers.get(cell) for cell in cells]
    spellings = {cell.lower(): cell for cell in known}
    return [
        spellings.get(_SEX_ABBREVIATIONS.get(cell.lower(), ""), cell) if cell in numbers else None for cell in cells
    ]


def _parse_numbers(cells: list[str]) -> list[float | None]:
    """A unit is dropped if no cell has another. One decimal comma makes every comma a decimal one."""
    if len({match[0].strip().lower() for cell in cells if (match := _UNIT.search(cell))}) == 1:
        cells = [_UNIT.sub("", cell) for cell in cells]
    if any(re.fullmatch(r"-?(0,\d+|\d+,(\d\d?|\d{4,}))", cell) for cell in cells):
        cells = [cell.replace(",", ".") for cell in cells]
    return [None if math.isnan(number) else number for number in map(parse_real, cells)]


_COVARIATES = Field(COVARIATE, has_values, (), 0, ANY_NUMBER, _find_covariates, label="Covariates")
IMPORT_SCHEMA = ImportSchema(build_capture_layouts(_read, OCCASIONS, (_COVARIATES,)))
