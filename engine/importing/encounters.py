"""Tables that name an individual each time it is seen: a log, or a column of members for each occasion or list."""

import re
from typing import NamedTuple

import numpy as np

from engine.importing import messages
from engine.importing.encoding import Codes, EncodedColumn
from engine.importing.identifiers import read_id_columns, read_individuals, split_cells
from engine.importing.occasions import Axis, Occasions, find_occasion_columns, read_occasions, sort_columns_by_time
from engine.importing.reader import TableReader
from engine.importing.values import read_flags
from engine.numerics.arrays import IndexArray
from engine.table.reasons import Reason
from engine.table.roles import INDIVIDUAL, MEMBERS, PRESENCE

_LIST_SEPARATOR = re.compile(r" ?(?:[;+&|]|(?<!\d)[,/]) ?| and ")
_MAX_LIST_COMBINATIONS = 500
_PLACEHOLDER_REPEAT_RATIO = 4
_MIN_DISTINCT_TAG_DIGITS = 4


class EncounterRows(NamedTuple):
    """The first three fields have an entry for each time that an individual was seen."""

    rows: IndexArray
    individuals: Codes
    occasions: Codes
    """Indices into `occasion_labels`."""
    occasion_labels: list[tuple[str, ...]]

    def select_included(self, reader: TableReader) -> "EncounterRows":
        """Drop the entries whose rows have been excluded since they were read."""
        mask = reader.is_included[self.rows]
        return EncounterRows(self.rows[mask], self.individuals[mask], self.occasions[mask], self.occasion_labels)


def read_encounters(reader: TableReader, axis: Axis, occasion_columns: list[int] | None = None) -> EncounterRows:
    """`occasion_columns` defaults to the result of `find_occasion_columns`."""
    if reader.find_columns(MEMBERS):
        return _read_members(reader, axis)
    # Some logs also have a row for each time that an individual was not seen.
    if (outcome_column := reader.find_column(PRESENCE)) is not None:
        reader.exclude_rows(~read_flags(reader, outcome_column, blank_is_no=True), Reason.NEVER_SEEN)
    rows, individuals = read_individuals(reader)
    if not reader.is_included.any():
        raise messages.NO_SIGHTINGS.build()
    columns = occasion_columns or find_occasion_columns(reader)
    occasions = read_occasions(reader, columns, axis)
    encounters = EncounterRows(rows, individuals, occasions.codes[rows], occasions.labels).select_included(reader)
    if not encounters.rows.size:
        raise messages.NO_SIGHTINGS.build()
    if not axis.is_ordered:
        if len(occasions.labels) == rows.size > 2:
            raise messages.EVERY_LIST_DIFFERS.build(column=reader.quote_name(columns[0]))
        encounters = _split_list_names(reader, encounters, occasions)
    axis.check_count(len(encounters.occasion_labels))
    _ask_about_repeated_id(reader, encounters)
    return encounters.select_included(reader)


def _read_members(reader: TableReader, axis: Axis) -> EncounterRows:
    columns = sort_columns_by_time(reader, reader.find_columns(MEMBERS), axis)
    codes = np.array(read_id_columns(reader, columns))
    occasions, rows = np.nonzero((codes > 0) & reader.is_included)
    return EncounterRows(rows, codes[occasions, rows], occasions, [(reader.headings[column],) for column in columns])


def _split_list_names(reader: TableReader, encounters: EncounterRows, lists: Occasions) -> EncounterRows:
    """“Police; Press” is two lists if either also occurs alone, and so is “Both” if there are only two."""
    if len(lists.labels) > _MAX_LIST_COMBINATIONS:
        return encounters
    parts_by_name = {name: _LIST_SEPARATOR.split(name.removesuffix(" only")) for name in lists.names}
    singles = {parts[0].casefold(): parts[0] for parts in parts_by_name.values() if len(parts) == 1}
    if singles.pop("both", None) and len(singles) == 2:
        parts_by_name |= {name: list(singles.values()) for name in parts_by_name if name.casefold() == "both"}
    is_known = {name: [part.casefold() in singles for part in parts] for name, parts in parts_by_name.items()}
    compound_names = [name for name, flags in is_known.items() if len(flags) > 1 and any(flags)]
    if not compound_names:
        return encounters
    default = "several" if all(all(is_known[name]) for name in compound_names) else None
    if reader.ask(messages.SEVERAL_LISTS, name=compound_names[0], default=default) == "one":
        return encounters
    parts_by_value = [
        [singles.get(part.casefold(), part) for part in parts if part] if any(is_known[name]) else [name]
        for name, parts in parts_by_name.items()
    ]
    entries, (codes, names) = split_cells(EncodedColumn(encounters.occasions, lists.names), parts_by_value)
    return EncounterRows(
        encounters.rows[entries], encounters.individuals[entries], codes - 1, [(name,) for name in names[1:]]
    )


def _ask_about_repeated_id(reader: TableReader, encounters: EncounterRows) -> None:
    """An ID that is seen on one occasion far more often than any other may stand for animals without one."""
    occasion_count = len(encounters.occasion_labels)
    pairs = encounters.individuals.astype(np.int64) * occasion_count + encounters.occasions
    pairs, counts = np.unique(pairs, return_counts=True)
    suspect = pairs[counts.argmax()] // occasion_count
    if counts.max() >= _PLACEHOLDER_REPEAT_RATIO * counts[pairs // occasion_count != suspect].max(initial=1):
        rows = encounters.rows[encounters.individuals == suspect]
        column = reader.find_columns(INDIVIDUAL)[0]
        subject = reader.table.get_cell(int(rows[0]), column)
        # An automatic reader can log one real tag thousands of times.
        if len(set(re.findall(r"\d", subject))) < _MIN_DISTINCT_TAG_DIGITS:
            reader.ask_about_cells(messages.PLACEHOLDER_ID, reader.build_mask(rows), column, subject=subject)
