"""Excluding the rows that summarize other rows, and would otherwise be counted twice."""

import re
from itertools import takewhile

import numpy as np

from engine.importing import header_aliases, messages
from engine.importing.cell_parsers import CellType, classify_cell, parse_real
from engine.importing.encoding import combine_codes
from engine.importing.formats.row_classes import AMBIGUOUS_SUMMARY_LABEL, MAX_FOOTER_ROWS, TOTAL_LABEL
from engine.importing.reader import TableReader
from engine.importing.values import read_folded
from engine.numerics.arrays import BoolArray, FloatArray, IndexArray
from engine.table.reasons import Reason
from engine.table.roles import DATE, GROUP, HISTORY, INDIVIDUAL, OCCASION, PERIOD, PRESENCE, UNUSED

_CATEGORIES = "(sexes|species|sites|years)"
_AGGREGATE_LABEL = re.compile(
    rf"(.{{1,40}}\W)?(?:{TOTAL_LABEL.pattern})(\W.{{0,40}})?"
    rf"|all( \w+)?|overall|({_CATEGORIES} )?(combined|pooled)|both {_CATEGORIES}"
)
_AGGREGATE_SUBSTRINGS = ("tota", "sum", "gesamt", "all", "combined", "pooled", "both")
_MIN_SUMMED_CELLS = 3
_MAX_ROWS_FOR_ADJACENT_SUMS = 300
_MIN_ODDS_AGAINST_CHANCE = 2000


def exclude_totals(reader: TableReader, count_columns: list[int]) -> None:
    """Exclude the rows that are labelled as totals, and ask about those that equal a sum of others."""
    exclude_labelled_totals(reader)
    if not count_columns:
        return
    counts = np.nan_to_num(np.column_stack([reader.read_column(column).map(parse_real) for column in count_columns]))
    label_columns = reader.find_columns(GROUP, PERIOD, OCCASION, DATE)
    codes = {column: read_folded(reader, column).codes for column in label_columns}
    for column in label_columns:
        keys = combine_codes([codes[other] for other in label_columns if other != column], reader.table.row_count)
        is_sum = _find_sums(reader, counts, keys)
        # A label marks totals only if all its rows are sums. An occasion with a number is never one.
        is_sum &= ~np.isin(codes[column], codes[column][reader.is_included & ~is_sum])
        if reader.roles[column] in (OCCASION, DATE):
            is_sum &= ~reader.read_column(column).map(lambda label: len(re.findall(r"\d+", label)) in (1, 3))
        reader.exclude_rows(is_sum & (codes[column] == 0) & ~reader.is_confirmed, Reason.TOTAL)
        subject = reader.get_subject(column)
        reader.ask_about_cells(messages.SUBTOTAL, is_sum, column, subject=subject, name=reader.quote_name(column))
    if reader.find_columns(OCCASION, DATE):
        return
    last_row = reader.build_mask(np.flatnonzero(reader.is_included)[-1:])
    reader.ask_about_cells(
        messages.LAST_ROW_TOTAL, last_row & _find_sums(reader, counts, np.zeros(last_row.size, np.intp)), 0
    )
    if label_columns and len(count_columns) > 1:
        reader.ask_about_cells(messages.ADJACENT_SUBTOTAL, _find_adjacent_sums(reader, counts), 0)


def _find_sums(reader: TableReader, counts: FloatArray, keys: IndexArray) -> BoolArray:
    """Return the rows that equal, in every column of `counts`, the sum of two or more others with the same key."""
    is_included = reader.is_included
    other_count = np.bincount(keys, is_included)[keys] - 1
    is_sum: BoolArray = is_included & (other_count > 1) & (other_count * counts.shape[1] >= _MIN_SUMMED_CELLS)
    for values in counts.T:
        is_sum &= np.isclose(2 * values, np.bincount(keys, np.where(is_included, values, 0))[keys], rtol=1e-9)
    # Sums of ones and zeros are often equal by chance.
    return np.asarray(is_sum & (counts.sum(axis=1) > other_count))


def _find_adjacent_sums(reader: TableReader, counts: FloatArray) -> BoolArray:
    """Return the rows that equal the sum of two or more directly above or below, in counts too large for chance."""
    rows = np.flatnonzero(reader.is_included)
    if not 2 < rows.size <= _MAX_ROWS_FOR_ADJACENT_SUMS:
        return reader.build_mask([])
    values = counts[rows]
    cumulative = np.vstack([np.zeros(counts.shape[1]), values.cumsum(axis=0)])
    index_by_sum = {tuple(sums): index for index, sums in enumerate(cumulative.tolist())}
    starts, stops = (
        np.array([index_by_sum.get(tuple(sums), np.nan) for sums in targets.tolist()])
        for targets in (cumulative[:-1] - values, cumulative[1:] + values)
    )
    indices = np.arange(rows.size)
    is_unlikely = np.log1p(values.clip(0)).sum(axis=1) > np.log(_MIN_ODDS_AGAINST_CHANCE * rows.size)
    return reader.build_mask(rows[is_unlikely & ((starts < indices - 1) | (stops > indices + 2))])


def exclude_labelled_totals(reader: TableReader) -> None:
    """A row such as “All sites” is a total only if there are rows for it to sum: a lake may have no other."""
    is_aggregate = {}
    for column in reader.find_columns(GROUP, PERIOD, UNUSED, OCCASION, DATE):
        # “All released” is a remark, and “All three” beside a history describes that history.
        is_remark = header_aliases.REMARK.has_hint(reader.headings[column])
        is_description = reader.roles[column] == UNUSED and reader.find_columns(HISTORY, PRESENCE)
        pattern = TOTAL_LABEL if is_remark or is_description else _AGGREGATE_LABEL
        is_aggregate[column] = reader.build_mask(
            reader.table.find_rows(column, _AGGREGATE_SUBSTRINGS, pattern.fullmatch)
        )
    is_total = np.logical_or.reduce([reader.build_mask([]), *is_aggregate.values()])
    is_total &= reader.is_included & ~reader.is_confirmed
    if not (rows := np.flatnonzero(is_total)).size:
        return
    # Such a row sums the rows that share its other labels.
    codes = {column: read_folded(reader, column).codes for column in reader.find_columns(GROUP, PERIOD)}
    is_fixed = np.array([(codes[column][rows] > 0) & ~is_aggregate[column][rows] for column in codes])
    is_fixed = is_fixed.reshape(len(codes), rows.size).T
    for pattern in np.unique(is_fixed, axis=0):
        keys = combine_codes(
            [own for own, is_used in zip(codes.values(), pattern, strict=True) if is_used], is_total.size
        )
        matching_rows = reader.build_mask(rows[(is_fixed == pattern).all(axis=1)])
        reader.exclude_rows(matching_rows & np.isin(keys, keys[reader.is_included & ~is_total]), Reason.TOTAL)


def ask_about_summary_rows(reader: TableReader) -> None:
    """Ask about last rows with a number and a label such as “Max” or “Estimate” that no earlier row has."""
    if reader.table.column_count < 2 or (reader.roles[0] == INDIVIDUAL and reader.find_columns(OCCASION, DATE)):
        return

    def is_summary(row: int) -> bool:
        label = reader.table.get_cell(row, 0).lower()
        if not AMBIGUOUS_SUMMARY_LABEL.fullmatch(label) or CellType.NUMBER not in map(
            classify_cell, reader.table.get_row(row)
        ):
            return False
        return int(reader.is_included[reader.table.find_rows(0, (label,), label.__eq__)].sum()) == 1

    last_rows = np.flatnonzero(reader.is_included)[:0:-1][:MAX_FOOTER_ROWS].tolist()
    reader.ask_about_cells(messages.SUMMARY_ROW, reader.build_mask(list(takewhile(is_summary, last_rows))), 0)
