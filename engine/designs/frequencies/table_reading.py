"""Converting the tables that `layouts` declares to frequencies."""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np

from engine.designs.frequencies import TIMES
from engine.designs.frequencies.frequency_table import MAX_RARE_COUNT
from engine.importing import messages
from engine.importing.encoding import find_duplicates, rank_codes
from engine.importing.grouping import (
    Group,
    Population,
    Populations,
    read_groups,
    read_row_groups,
    record_shared_individuals,
)
from engine.importing.header_aliases import Aliases
from engine.importing.identifiers import Individuals, read_individuals
from engine.importing.reader import TableReader
from engine.importing.templates import QuestionTemplate
from engine.importing.totals import exclude_labelled_totals, exclude_totals
from engine.importing.values import Counts, read_counts, to_counts
from engine.numerics.arrays import BoolArray
from engine.table.roles import FREQUENCY, INDIVIDUAL

_OPEN_CLASS = re.compile(
    r"(?:>=|≥) ?(\d+)|(\d+) ?(?:\+|or more|and (?:over|more|above|up))|(?:>|over|more than) ?(\d+)"
)
_CLASS_HEADING = re.compile(r"(?:f|n|seen|times)?[ _]?(\d{1,6})(?:x| ?times?)?\+?")
_NUMBER_WORDS = {"never": "0", "once": "1", "twice": "2", "three": "3", "four": "4", "five": "5", "six": "6"}
_REPEATS = Aliases(hints=r"re ?(cap|caught|sight|trap|arrest|admi|attend|visit|encounter|offen|detect|observ)\w*")
_LUMPED_CLASS = QuestionTemplate(
    "lumped",
    "{cell}, which lumps counts together. The estimate needs each count up to ten.",
    {"exact": "Take them all as seen {times} times"},
    "Give each count its own row.",
)
_INCLUDES_FIRST = QuestionTemplate(
    "first",
    "Does {name} count the first sighting?",
    {"no": "No, so add 1 to each", "yes": "Yes"},
    "If so, head it “Times seen”.",
)
_REPEATED_CLASS = QuestionTemplate(
    "repeats",
    "{cell}, as an earlier row has.",
    {"add": "Add them up"},
    "Keep one row for each count, or split the rows by a column.",
)
_RUNNING_COUNT = QuestionTemplate(
    "running",
    "The numbers under {name} go 1, 2, 3 for each individual. What are they?",
    {"running": "Its sightings so far: each row is one", "add": "Counts to be added up"},
    "Keep one row for each individual.",
)


def parse_class(heading: str) -> int:
    """Return the number of times that a heading such as “f2” or “Twice” stands for, or 0."""
    match = _CLASS_HEADING.fullmatch(heading.lower())
    return int(match[1]) if match else {"once": 1, "twice": 2}.get(heading.lower().removeprefix("seen "), 0)


def parse_times(cell: str) -> tuple[str, bool]:
    """Return the digits of a cell such as “twice” or “5 or more”, and whether it is such an open-ended class."""
    text = re.sub(r"^seen |^f_?(?=\d)| ?(times?|x|×)$", "", cell.lower())
    if match := _OPEN_CLASS.fullmatch(text[:30]):
        return str(int(match[3]) + 1) if match[3] else match[1] or match[2], True
    return _NUMBER_WORDS.get(text, text or cell), False


def read_frequencies(reader: TableReader) -> Populations:
    times_columns, frequency_columns = reader.find_columns(TIMES), reader.find_columns(FREQUENCY)
    if not frequency_columns or (reader.find_columns(INDIVIDUAL) and not times_columns):
        return _read_individual_counts(reader, times_columns or frequency_columns)
    if (
        not times_columns
        and len(frequency_columns) > 1
        and all(parse_class(reader.headings[column]) for column in frequency_columns)
    ):
        return _read_class_columns(reader, frequency_columns)
    return _read_class_rows(reader, next(iter(times_columns), None), frequency_columns)


def _build_population(group: Group, times: Counts, counts: Counts) -> Population:
    totals = Counter[int]()
    for own_times, count in zip(times.tolist(), counts.tolist(), strict=True):
        totals[own_times] += count
    return Population({"frequencies": {str(key): totals[key] for key in sorted(totals) if key}}, group)


def _iter_subgroups(reader: TableReader, columns: list[int]) -> Iterator[tuple[Group, int]]:
    """Yield each group with each of `columns`. Several columns of counts are groups too."""
    for group in read_groups(reader):
        for column in columns:
            yield group.with_label("Counts of", reader.get_name(column) if len(columns) > 1 else ""), column


def _ask_about_open_class(reader: TableReader, times: int, rows: BoolArray, column: int) -> None:
    """Above `MAX_RARE_COUNT`, a last class such as “15 or more” does not affect the headline."""
    if times <= MAX_RARE_COUNT:
        reader.ask_about_cells(_LUMPED_CLASS, rows, column, times=times)
    reader.add_note("Those seen {times:,} times or more were taken as seen exactly {times:,} times.", times=times)


def _read_times(reader: TableReader, column: int) -> tuple[Counts, BoolArray]:
    cells = reader.read_column(column)
    parsed = list(map(parse_times, cells.values))
    for code, (digits, is_open) in enumerate(parsed):
        if is_open:
            _ask_about_open_class(reader, int(digits), cells.codes == code, column)
    times, is_absent = read_counts(reader, column, cells=cells.replace_values([digits for digits, _ in parsed]))
    # An individual that was recaptured twice was seen three times.
    if _REPEATS.has_hint(heading := reader.headings[column]):
        default = None if times[reader.is_included & ~is_absent].all() else "no"
        if reader.ask(_INCLUDES_FIRST, subject=heading, name=reader.quote_name(column), default=default) == "no":
            reader.add_note("The first sighting was added to each count under {name}.", name=reader.quote_name(column))
            times = np.where(is_absent, 0, times + 1)
    return times, is_absent


def _read_class_rows(reader: TableReader, times_column: int | None, columns: list[int]) -> Populations:
    exclude_labelled_totals(reader)
    times = np.ones(reader.table.row_count, np.int64)
    if times_column is None:
        reader.add_note("The first row was taken as those seen once, the second as those seen twice, and so on.")
    else:
        times, is_absent = _read_times(reader, times_column)
        reader.reject_cells(is_absent, times_column, *messages.MISSING_COUNT)
        if not times[reader.is_included].all():
            reader.add_note("The row for those seen 0 times was not used: that is what is being estimated.")
    counts = {column: read_counts(reader, column) for column in columns}
    if any((is_absent & reader.is_included & (times > 0)).any() for _, is_absent in counts.values()):
        reader.add_note("A blank frequency was taken as 0.")
    populations = {}
    for group, column in _iter_subgroups(reader, columns):
        own_times = np.arange(1, group.rows.size + 1) if times_column is None else times[group.rows]
        if (is_repeat := find_duplicates(own_times)).any():
            reader.ask_about_cells(_REPEATED_CLASS, reader.build_mask(group.rows[is_repeat]), times_column or 0)
        populations[group.name] = _build_population(group, own_times, counts[column][0][group.rows])
    return populations


def _read_class_columns(reader: TableReader, columns: list[int]) -> Populations:
    exclude_totals(reader, columns)
    times = np.array([parse_class(reader.headings[column]) for column in columns])
    for column, own_times in zip(columns, times.tolist(), strict=True):
        if reader.headings[column].endswith("+"):
            _ask_about_open_class(reader, own_times, reader.is_included, column)
    counts = np.column_stack([read_counts(reader, column)[0] for column in columns])
    return {
        group.name: _build_population(group, times, to_counts(counts[group.rows].sum(axis=0, dtype=float)))
        for group in read_row_groups(reader)
    }


def _read_individual_counts(reader: TableReader, columns: list[int]) -> Populations:
    """Without `columns` of counts, each row is one sighting."""
    counts = {column: _read_times(reader, column) for column in columns}
    if len(columns) == 1:
        reader.reject_cells(counts[columns[0]][1], columns[0], *messages.MISSING_COUNT)
    all_rows = np.arange(reader.table.row_count)
    entries = read_individuals(reader) if reader.find_columns(INDIVIDUAL) else Individuals(all_rows, all_rows)
    # A cell may name several individuals, so that a row has several consecutive entries.
    entry_counts = np.bincount(entries.rows, minlength=all_rows.size)
    first_entries = np.cumsum(entry_counts) - entry_counts
    reader.add_note("Each count was taken as one individual's." if columns else "Each row was taken as one sighting.")
    populations, seen = {}, []
    for group, column in _iter_subgroups(reader, columns or [-1]):
        rows = np.repeat(group.rows, entry_counts[group.rows])
        codes = entries.codes[first_entries[rows] + np.arange(rows.size) - np.searchsorted(rows, rows)]
        individuals = rank_codes(codes)
        times = to_counts(np.bincount(individuals, counts[column][0][rows] if columns else None))
        if columns and times.size < rows.size:
            times = _combine_repeated_rows(reader, column, times, np.bincount(individuals))
        if not times.all():
            reader.add_note("Those with a count of 0 were not seen, and were not used.")
        populations[group.name] = _build_population(group, *np.unique(times, return_counts=True))
        seen.append(codes[times[individuals] > 0])
    record_shared_individuals(reader, [item.group for item in populations.values()], seen, may_reuse_ids=False)
    return populations


def _combine_repeated_rows(reader: TableReader, column: int, sums: Counts, row_counts: Counts) -> Counts:
    """An individual's rows are added up, unless their counts 1, 2 and 3 only number its sightings."""
    if np.array_equal(sums, row_counts * (row_counts + 1) // 2):
        subject = reader.get_subject(column)
        if reader.ask(_RUNNING_COUNT, subject=subject, name=reader.quote_name(column)) == "running":
            return row_counts
    reader.add_note("The counts of an individual that has several rows were added up.")
    return sums
