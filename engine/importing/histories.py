"""Each group's capture histories, from any of the layouts in `capture_layouts`."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from engine.formatting import format_count
from engine.importing import header_aliases, messages
from engine.importing.cell_parsers import is_missing
from engine.importing.encoding import Codes, EncodedColumn, combine_codes, find_duplicates, rank_by_appearance
from engine.importing.encounters import EncounterRows, read_encounters
from engine.importing.formats.mark import DOTS_KEY
from engine.importing.grouping import Factor, Group, Population, read_factors, record_shared_individuals, split_entries
from engine.importing.identifiers import read_individuals
from engine.importing.occasions import Axis, find_occasion_columns, sort_columns_by_time
from engine.importing.reader import TableReader
from engine.importing.totals import exclude_totals
from engine.importing.values import Counts, parse_flag, read_counts
from engine.numerics.arrays import BoolArray, IndexArray
from engine.table.reasons import Reason
from engine.table.roles import FREQUENCY, HISTORY, INDIVIDUAL, MEMBERS, PRESENCE
from engine.validation import CHUNK_SIZE

# The digits of a history: not seen, seen, and not sampled.
_DIGITS = np.array(list("01."))
_SEEN, _NOT_SAMPLED = 1, 2
_MAX_STATE_OPTIONS = 6


@dataclass(frozen=True)
class HistoryGroup:
    """One group's records. A record is one individual, or one row that counts several with the same history."""

    group: Group
    histories: EncodedColumn
    """For each record. A dot is an occasion that was not sampled."""
    counts: Counts
    negative_counts: Counts
    """The part of each count that was written as negative, which in a MARK file means not released."""
    row_records: IndexArray
    """For each of the group's rows, the index of its record."""
    row_occasions: Codes
    """For each of the group's rows in a log, the index of its occasion. Otherwise 0."""
    occasion_labels: list[tuple[str, ...]]

    @cached_property
    def is_sampled(self) -> list[bool]:
        """For each digit, whether the group was sampled on that occasion. Other digits are dropped from `tally`."""
        histories = [self.histories.values[code] for code in np.unique(self.histories.codes[self.counts > 0]).tolist()]
        if "." not in "".join(histories):
            return [True] * max(map(len, histories), default=0)
        return [set(digits) != {"."} for digits in zip(*histories, strict=False)]

    @property
    def sampled_labels(self) -> list[tuple[str, ...]]:
        return list(compress(self.occasion_labels, self.is_sampled))

    def format_history(self, code: int) -> str:
        history = self.histories.values[code]
        return "".join(compress(history, self.is_sampled)).replace(".", "0") if "." in history else history

    def tally(self, counts: Counts) -> dict[str, int]:
        """Return the total for each history, given a count for each record."""
        codes, first_records = rank_by_appearance(self.histories.codes)
        totals = Counter[str]()
        for code, total in zip(
            self.histories.codes[first_records].tolist(), np.bincount(codes, counts).tolist(), strict=True
        ):
            if total:
                totals[self.format_history(code)] += int(total)
        return dict(totals)

    def build_population(self, **other_inputs: object) -> Population:
        """Return the population with the inputs "histories", "names" if the occasions have any, and `other_inputs`."""
        inputs: dict[str, object] = {"histories": self.tally(self.counts)}
        names = list(map(" ".join, self.sampled_labels))
        if names and all(names) and len(set(names)) == len(names):
            inputs["names"] = names
        return Population(inputs | other_inputs, self.group)


def read_histories(reader: TableReader, axis: Axis) -> list[HistoryGroup]:
    if count_columns := reader.find_columns(FREQUENCY):
        exclude_totals(reader, count_columns)
    factors = read_factors(reader)
    if (column := reader.find_column(HISTORY)) is not None:
        groups = _tally_rows(reader, factors, _read_history_column(reader, column, factors, axis), [column], [])
    elif reader.find_columns(MEMBERS) or find_occasion_columns(reader):
        groups = tally_encounters(reader, factors, read_encounters(reader, axis), axis)
    else:
        columns = sort_columns_by_time(reader, reader.find_columns(PRESENCE), axis)
        labels: list[tuple[str, ...]] = [(reader.headings[column],) for column in columns]
        groups = _tally_rows(reader, factors, _read_matrix(reader, columns), columns, labels)
    if not any(group.counts.any() for group in groups):
        raise messages.NO_SIGHTINGS.build()
    if not all(all(group.is_sampled) for group in groups):
        reader.add_note(messages.UNSAMPLED_OCCASIONS)
    return groups


def _encode_histories(digits: NDArray[np.uint8]) -> EncodedColumn:
    """`digits` has indices into `_DIGITS`, with shape (occasions, records). Only distinct histories become strings."""
    codes, first_records = rank_by_appearance(combine_codes(digits, digits.shape[1]))
    histories: list[str] = []
    for start in range(0, first_records.size, CHUNK_SIZE):
        characters = _DIGITS.take(digits[:, first_records[start : start + CHUNK_SIZE]].T)
        histories += characters.view(f"U{len(digits)}").ravel().tolist()
    return EncodedColumn(codes, histories)


def _ask_which_states_are_seen(reader: TableReader, rows: BoolArray, column: int, states: Sequence[str]) -> set[str]:
    """Ask about values other than yes and no. Return the values, in lower case, that mean not seen."""
    candidates = [state for state in states if state and parse_flag(state) is not False]
    is_few = 1 < len(candidates) <= _MAX_STATE_OPTIONS
    options = {"seen": messages.ANY_STATE}
    options |= {f"not-{state}": messages.UNSEEN_STATE.format(state=state) for state in candidates if is_few}
    options |= {f"only-{state}": messages.SEEN_STATE.format(state=state) for state in candidates if is_few}
    kind, _, state = reader.ask_about_cells(messages.STATES, rows, column, options=options).partition("-")
    return {"not": {state}, "only": set(candidates) - {state}}.get(kind, set())


def _read_matrix(reader: TableReader, columns: list[int]) -> EncodedColumn:
    cells = [reader.read_column(column, str.lower) for column in columns]
    states = sorted({value for column in cells for value in column.values if not is_missing(value)})
    digits = []
    unseen_states = set[str]()
    for column, column_cells in zip(columns, cells, strict=True):
        is_state = column_cells.map(lambda cell: parse_flag(cell) is None and not is_missing(cell))
        unseen_states |= _ask_which_states_are_seen(reader, is_state, column, states)
    for column_cells in cells:
        is_unseen = np.array([parse_flag(cell) is False or cell in unseen_states for cell in column_cells.values])
        value_digits = np.where(list(map(is_missing, column_cells.values)), _NOT_SAMPLED, _SEEN)
        # In a column of ticks a blank means not seen, whereas beside written zeros it may mean not sampled.
        is_unseen[0] = not is_unseen.any()
        digits.append(np.where(is_unseen, 0, value_digits).astype(np.uint8)[column_cells.codes])
    return _encode_histories(np.array(digits))


def _read_history_column(reader: TableReader, column: int, factors: list[Factor], axis: Axis) -> EncodedColumn:
    codes, values = reader.read_column(column, lambda cell: cell.replace(" ", "").lower())
    if DOTS_KEY not in reader.answers and all(re.fullmatch(r"[^.]*(\.0)?", value) for value in values):
        # The histories were saved as floating-point numbers.
        values = [value.removesuffix(".0") for value in values]
    cells = EncodedColumn(codes, values)
    reader.reject_cells(~cells.map(lambda cell: cell.replace(".", "0").isalnum()), column, messages.NOT_A_HISTORY)
    states = sorted(set("".join(values)) - {"."})
    unseen_states = _ask_which_states_are_seen(reader, cells.map(lambda cell: bool(cell.strip("01."))), column, states)
    translation = {ord(state): "0" if state in ("0", *unseen_states) else "1" for state in states}
    cells = EncodedColumn(codes, [value.translate(translation) for value in values])
    is_included = reader.is_included
    if not is_included.any():
        raise messages.NO_SIGHTINGS.build()
    lengths = cells.map(len)
    axis.check_count(int(np.bincount(lengths[is_included]).argmax()))
    if cells.map(lambda cell: len(cell) > 1 and cell[0] == "0")[is_included].any():
        # Groups may differ in their number of occasions. Within a group, the most common length is right.
        groups = combine_codes([factor.codes for factor in factors], is_included.size)
        length_counts = np.zeros((groups.max() + 1, axis.max_count + 2), dtype=int)
        np.add.at(length_counts, (groups[is_included], lengths[is_included].clip(max=axis.max_count + 1)), 1)
        expected = length_counts.argmax(axis=1)[groups]
        count = expected[(is_included & (lengths != expected)).argmax()]
        reader.reject_cells(lengths != expected, column, messages.HISTORY_LENGTH.format(count=count, noun=axis.noun))
        return cells
    length = int(lengths[is_included].max())
    axis.check_count(length)
    is_short = is_included & (lengths < length)
    # A single short history may be a typing error.
    default = "pad" if is_short.sum() > 1 else None
    if reader.ask_about_cells(messages.LEADING_ZEROS, is_short, column, length=length, default=default):
        reader.add_note(messages.ZEROS_RESTORED, length=length)
    return EncodedColumn(codes, [value.zfill(length) for value in cells.values])


def _tally_rows(
    reader: TableReader,
    factors: list[Factor],
    histories: EncodedColumn,
    columns: list[int],
    labels: list[tuple[str, ...]],
) -> list[HistoryGroup]:
    """For a table in which each row has a whole history. Each of several columns of counts is a group."""
    reader.exclude_rows(histories.map(lambda history: "1" not in history), Reason.NEVER_SEEN)
    counts_by_name = _read_frequencies(reader)
    group_codes = combine_codes([factor.codes for factor in factors], reader.table.row_count)
    individuals = np.full(reader.table.row_count, -1)
    if (id_column := reader.find_column(INDIVIDUAL)) is not None:
        id_rows, id_codes = read_individuals(reader, is_required=False)
        individuals[id_rows] = id_codes
        duplicates = id_rows[find_duplicates(combine_codes([id_codes, group_codes[id_rows]], id_rows.size))]
        reader.ask_about_cells(messages.DUPLICATE_INDIVIDUAL, reader.build_mask(duplicates), id_column)
    for counts, _ in counts_by_name.values() if "." in "".join(histories.values) else ():
        _ask_about_unsampled_cells(reader, histories, group_codes, columns, counts > 0)
    included_rows = np.flatnonzero(reader.is_included)
    rows = np.tile(included_rows, len(counts_by_name))
    counts, negative_counts = np.concatenate([pair[:, included_rows] for pair in counts_by_name.values()], axis=1)
    factors = [factor.select(rows) for factor in factors]
    if len(counts_by_name) > 1:
        factors.append(
            Factor("Group", np.repeat(np.arange(len(counts_by_name)), included_rows.size), list(counts_by_name))
        )
    groups = []
    for group in split_entries(factors, rows.size):
        entries, records = group.rows, np.arange(group.rows.size)
        own_histories = EncodedColumn(histories.codes[rows[entries]], histories.values)
        group = replace(group, rows=rows[entries])  # noqa: PLW2901
        groups.append(
            HistoryGroup(
                group, own_histories, counts[entries], negative_counts[entries], records, np.zeros_like(records), labels
            )
        )
    if id_column is not None:
        seen = [individuals[group.group.rows[group.counts > 0]] for group in groups]
        if header_aliases.SPECIES.has_hint(reader.headings[id_column]) and len(groups) > 1:
            # Each group is a community with its own species, and numbers of species do not add up.
            reader.study_inputs["total"] = False
        else:
            record_shared_individuals(reader, [group.group for group in groups], [codes[codes >= 0] for codes in seen])
    return groups


def _read_frequencies(reader: TableReader) -> dict[str, Counts]:
    """Return, by group name, each row's count and the part of it that is negative, with shape (2, rows)."""
    columns = reader.find_columns(FREQUENCY)
    parsed = [read_counts(reader, column, is_signed=True) for column in columns]
    is_absent = np.logical_and.reduce([reader.is_included, *(mask for _, mask in parsed)])
    if np.array_equal(is_absent, reader.is_included):
        return {"": np.repeat([[1], [0]], reader.table.row_count, axis=1)}
    reader.ask_about_cells(messages.MISSING_FREQUENCY, is_absent, columns[0])
    pairs = [np.array([np.abs(counts), np.maximum(-counts, 0)]) for counts, _ in parsed]
    pairs[0][0] += is_absent
    if lost_count := sum(int(negative_counts[reader.is_included].sum()) for _, negative_counts in pairs):
        reader.add_note(messages.NEGATIVE_COUNTS, count=lost_count)
    if len(columns) == 1 or reader.ask(messages.COUNT_COLUMNS, default="groups") == "add":
        return {"": np.sum(pairs, axis=0)}
    names = [reader.headings[column] or f"Group {number}" for number, column in enumerate(columns, 1)]
    if len(set(names)) < len(names):
        names = [f"{name} {number}" for number, name in enumerate(names, 1)]
    return dict(zip(names, pairs, strict=True))


def _ask_about_unsampled_cells(
    reader: TableReader, histories: EncodedColumn, group_codes: IndexArray, columns: list[int], is_counted: BoolArray
) -> None:
    """A gap in all of a group's rows is an occasion on which it was not sampled. Any other gap is ambiguous."""
    is_counted = is_counted & reader.is_included
    for position in sorted({match.start() for history in histories.values for match in re.finditer(r"\.", history)}):
        is_gap = np.array([history[position : position + 1] == "." for history in histories.values])[histories.codes]
        is_ambiguous = is_gap & is_counted & np.isin(group_codes, group_codes[is_counted & ~is_gap])
        reader.ask_about_cells(messages.UNKNOWN_STATE, is_ambiguous, columns[min(position, len(columns) - 1)])


def tally_encounters(
    reader: TableReader, factors: list[Factor], encounters: EncounterRows, axis: Axis
) -> list[HistoryGroup]:
    labels = encounters.occasion_labels
    entry_groups = split_entries([factor.select(encounters.rows) for factor in factors], encounters.rows.size)
    groups = []
    seen_counts = np.zeros(len(labels), dtype=int)
    matched_count = 0
    for group in entry_groups:
        records, first_entries = rank_by_appearance(encounters.individuals[group.rows])
        occasions = encounters.occasions[group.rows]
        digits = np.zeros((len(labels), first_entries.size), dtype=np.uint8)
        digits[occasions, records] = _SEEN
        own_counts = np.count_nonzero(digits, axis=1)
        seen_counts += own_counts
        matched_count += int(np.count_nonzero(digits.sum(axis=0, dtype=np.uint8) > 1))
        # Groups need not share their occasions. Numbered occasions between a group's own still count.
        if len(entry_groups) > 1 and axis.is_ordered and (used := np.flatnonzero(own_counts)).size > 1:
            is_numbered = all(" ".join(label).isdecimal() for label in labels)
            digits[np.setdiff1d(range(len(labels)), range(used[0], used[-1] + 1) if is_numbered else used)] = (
                _NOT_SAMPLED
            )
        ones = np.ones(first_entries.size, np.int64)
        row_group = replace(group, rows=encounters.rows[group.rows])
        groups.append(
            HistoryGroup(row_group, _encode_histories(digits), ones, np.zeros_like(ones), records, occasions, labels)
        )
    record_shared_individuals(reader, entry_groups, [encounters.individuals[group.rows] for group in entry_groups])
    repeat_counts = np.bincount(encounters.occasions, minlength=len(labels)) - seen_counts
    if not axis.is_ordered:
        sizes = map(messages.describe_list_size, map(" ".join, labels), seen_counts.tolist(), repeat_counts.tolist())
        reader.add_note(messages.LISTS_MATCHED, count=matched_count, sizes=sizes)
    elif repeat_counts.any():
        reader.add_note(messages.REPEATS_DROPPED, repeats=format_count(int(repeat_counts.sum()), "repeated sighting"))
    return groups
