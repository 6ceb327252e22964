"""Splitting rows into populations by their labels and periods."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from engine.groups.labels import is_grouped_by_time
from engine.importing import messages
from engine.importing.cell_parsers import NO, YES, is_date, is_mostly
from engine.importing.dates import is_date_in_digits, read_dates
from engine.importing.encoding import Codes, combine_codes, count_distinct, group_indices, rank_by_appearance
from engine.importing.header_aliases import DATE
from engine.importing.reader import TableReader
from engine.importing.time_labels import argsort_by_time, parse_label_years
from engine.importing.values import ask_about_duplicate_rows, read_labels, resolve_blanks
from engine.limits import MAX_GROUPS
from engine.numerics.arrays import IndexArray
from engine.table.roles import GROUP, INDIVIDUAL, PERIOD


class Factor(NamedTuple):
    """A label for each entry."""

    heading: str
    codes: Codes
    labels: Sequence[str]
    is_period: bool = False

    def select(self, entries: IndexArray) -> "Factor":
        return self._replace(codes=self.codes[entries])

    def get_labels(self, entries: IndexArray) -> list[str]:
        return [self.labels[code] for code in self.codes[entries].tolist()]


@dataclass(frozen=True)
class Group:
    name: str
    rows: IndexArray
    labels: Mapping[str, str] = field(default_factory=dict)
    period: str | None = None

    def with_label(self, heading: str, label: str) -> "Group":
        """Return the subgroup that one of several columns counts, such as a species, unless `label` is empty."""
        if not label:
            return self
        return replace(self, name=f"{self.name} {label}".strip(), labels={**self.labels, heading: label})


@dataclass(frozen=True)
class Population:
    inputs: dict[str, object]
    group: Group
    """Its `rows` are in the order of the entries of the lists in `inputs`, so that an error can be traced to a cell."""


Populations = Mapping[str, Population]
"""By name. A study without groups has one population, whose name is ignored."""


def read_factors(reader: TableReader) -> list[Factor]:
    """Return the columns that split the rows. Several columns of periods make one period."""
    factors = [Factor(reader.get_name(column), *read_labels(reader, column)) for column in reader.find_columns(GROUP)]
    if reader.layout is None or PERIOD not in reader.layout.roles:
        factors += [_read_period(reader, column) for column in reader.find_columns(PERIOD)]
    return factors


def _read_period(reader: TableReader, column: int) -> Factor:
    cells = read_labels(reader, column)
    labels = cells.values[1:]
    are_digit_dates = DATE.has_hint(reader.headings[column]) and all(map(is_date_in_digits, labels))
    if labels and (are_digit_dates or all(map(is_date, labels))):
        dates = read_dates(reader, column)
        if dates.is_exact and not np.isnat(dates.days[1:]).any():
            cells = dates.cells.replace_values(["", *dates.days[1:].astype(str).tolist()])
            cells = cells._replace(codes=resolve_blanks(reader, column, cells.codes))
    elif (years := parse_label_years(labels)) and max(years) - min(years) >= len(set(years)):
        # The engine spaces labels one unit apart, which would misstate the trend across a skipped year.
        cells = cells.replace_values(["", *map(str, years)])
    return Factor(reader.get_name(column), *cells, is_period=True)


def split_entries(
    factors: Sequence[Factor], entry_count: int, *, entry_names: Sequence[str] = (), blank_name: str = "No label"
) -> list[Group]:
    """Return the groups in order of appearance, with indices of entries as their `rows`.

    With `entry_names`, every entry is a group, which has that name if no label distinguishes the entries.
    """
    codes = np.zeros(entry_count, dtype=np.intp)
    dividing_factors = []
    for factor in factors:
        finer_codes = combine_codes([codes, factor.codes], entry_count)
        if finer_codes.max(initial=0) > codes.max(initial=0):
            dividing_factors.append(factor)
        codes = finer_codes
    if max(int(codes.max(initial=0)) + 1, len(entry_names)) > MAX_GROUPS:
        raise messages.TOO_MANY_GROUPS.build(limit=MAX_GROUPS)
    if not entry_count:
        return [Group("", codes)]
    ranks, first_entries = rank_by_appearance(np.arange(entry_count) if entry_names else codes)
    words = zip(*(_format_labels(factor, first_entries) for factor in dividing_factors), strict=True)
    names = [" ".join(parts).strip() or blank_name for parts in words] or list(entry_names) or [""]
    labels = {factor.heading: factor.get_labels(first_entries) for factor in factors}
    period_headings = [factor.heading for factor in factors if factor.is_period]
    groups = []
    for index, (name, entries) in enumerate(zip(_make_unique(names), group_indices(ranks), strict=True)):
        own_labels = {heading: values[index] for heading, values in labels.items()}
        period = " ".join(own_labels[heading] for heading in period_headings).strip()
        groups.append(Group(name, entries, own_labels, period or None))
    return groups


def _format_labels(factor: Factor, entries: IndexArray) -> list[str]:
    labels = factor.get_labels(entries)
    # Yes and no mean nothing without their heading.
    used = {label.lower() for label in labels}
    are_flags = used <= YES | NO and not (used.isdisjoint(YES) or used.isdisjoint(NO))
    return [f"{factor.heading}={label}" for label in labels] if are_flags else labels


def _make_unique(names: list[str]) -> Iterator[str]:
    counts = dict.fromkeys(names, 0)
    for name in names:
        counts[name] += 1
        while counts[name] > 1 and f"{name} ({counts[name]})" in counts:
            counts[name] += 1
        yield name if counts[name] == 1 else f"{name} ({counts[name]})"


def read_groups(
    reader: TableReader, factors: Sequence[Factor] | None = None, *, row_names: Sequence[str] = ()
) -> list[Group]:
    """Return the included rows by group. Call it last, since reading another column may exclude rows."""
    factors = read_factors(reader) if factors is None else factors
    rows = np.flatnonzero(reader.is_included)
    if not rows.size:
        raise messages.NO_ROWS_LEFT.build()
    groups = split_entries([factor.select(rows) for factor in factors], rows.size, entry_names=row_names)
    return [replace(group, rows=rows[group.rows]) for group in groups]


def read_row_groups(reader: TableReader) -> list[Group]:
    """Return each row as a population, unless the user chooses to add up those with the same labels."""
    factors = read_factors(reader)
    rows = np.flatnonzero(reader.is_included)
    label_count = count_distinct(combine_codes([factor.codes[rows] for factor in factors], rows.size))
    # If many rows have the same labels, some also have the same counts by chance.
    if factors and label_count < rows.size <= 2 * label_count:
        ask_about_duplicate_rows(reader, reader.find_columns(GROUP, PERIOD)[0])
        rows = np.flatnonzero(reader.is_included)
    if label_count < rows.size and reader.ask(messages.DUPLICATE_LABELS, default="apart") == "add":
        return read_groups(reader, factors)
    row_names = [reader.table.describe_row(row).capitalize() for row in rows[: MAX_GROUPS + 1].tolist()]
    return read_groups(reader, factors, row_names=row_names)


def sort_by_period(populations: Populations) -> Populations:
    """Order the populations by time if their periods are labels. The engine orders numbers and dates itself."""
    periods = list(dict.fromkeys(population.group.period or "" for population in populations.values()))
    order = argsort_by_time(periods) if len(periods) > 1 else None
    if order is None or all(period.isdecimal() or is_date(period) for period in periods):
        return populations
    ranks = {periods[index]: rank for rank, index in enumerate(order)}
    return dict(sorted(populations.items(), key=lambda item: ranks[item[1].group.period or ""]))


def record_shared_individuals(
    reader: TableReader, groups: Sequence[Group], individuals: Sequence[Codes], *, may_reuse_ids: bool = True
) -> None:
    """If some of each group's `individuals` are in other groups, record that, so that the groups are not added."""
    if len(groups) < 2:
        return
    counts = list(map(count_distinct, individuals))
    distinct_count = count_distinct(np.concatenate(individuals))
    if sum(counts) == distinct_count:
        return
    # Sites that share most of their IDs may each have numbered their own animals from 1.
    is_mostly_shared = 2 * (sum(counts) - distinct_count) > sum(counts) - max(counts)
    differ_in_time = groups[0].period is not None or is_grouped_by_time({group.name: group.labels for group in groups})
    is_ambiguous = is_mostly_shared and not differ_in_time and may_reuse_ids and _has_short_ids(reader)
    if reader.ask(messages.SHARED_IDS, default=None if is_ambiguous else "same") == "other":
        return
    reader.study_inputs["distinct_seen"] = distinct_count
    indices_by_period: dict[str, list[int]] = {}
    for index, group in enumerate(groups):
        if group.period is not None:
            indices_by_period.setdefault(group.period, []).append(index)
    for indices in indices_by_period.values():
        if count_distinct(np.concatenate([individuals[index] for index in indices])) < sum(
            counts[index] for index in indices
        ):
            reader.study_inputs["total"] = False


def _has_short_ids(reader: TableReader) -> bool:
    """Numbers and short codes can be reused for other individuals, unlike the names of people or species."""
    ids = [value for column in reader.find_columns(INDIVIDUAL) for value in reader.encode_column(column).values[1:200]]
    return not is_mostly(re.search(r"[^\W\d_]{4}", value) for value in ids)
