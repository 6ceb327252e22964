"""Validators of times that the mapping would otherwise ignore: their order, their intervals, and repeated surveys."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from engine.groups.labels import is_grouped_by_time
from engine.importing import header_aliases as aliases
from engine.importing import messages
from engine.importing.encoding import combine_codes, count_distinct
from engine.importing.sample import ColumnSample, has_dates
from engine.importing.time_labels import compute_time_keys, list_interval_days
from engine.importing.validators import ValidationContext, parse_sample_days
from engine.importing.values import read_folded
from engine.table.dataset import Question
from engine.table.roles import DATE, GROUP, OCCASION, PERIOD, UNUSED

_MAX_EQUAL_INTERVAL_RATIO = 1.5
_REPEATED_SURVEY = aliases.Aliases(aliases.build_label_pattern("visit|occasion|occ|round|survey|census|trip"))


def check_total_over_time(context: ValidationContext) -> Iterator[Question]:
    """With a row for each population, the total would count a site once for each time that it was surveyed."""
    sample, mapping = context.sample, context.mapping
    groups = [population.group for population in context.derivation.populations.values()]
    headings = list(map(context.reader.get_name, mapping.find_columns(GROUP)))
    labels = {group.name: {heading: group.labels.get(heading, "") for heading in headings} for group in groups}
    if (
        len(groups) < 2
        or is_grouped_by_time(labels)
        or context.reader.answers.get(messages.DUPLICATE_LABELS.key) == "add"
    ):
        return
    times = [column for column in sample.columns if has_dates(column) or column.matches(_REPEATED_SURVEY)]
    sites = [index for index in mapping.find_columns(GROUP) if sample.columns[index] not in times]
    for column in (*context.find_undecided(GROUP), *context.unused_columns):
        # Without a site, numbered surveys may be those of different populations.
        is_time = column in times and (bool(sites) or has_dates(column))
        if is_time and sample.is_dividing(column.index, *sites, *mapping.find_columns(PERIOD)):
            current_roles = {column.index: UNUSED} | dict.fromkeys(mapping.find_columns(GROUP), GROUP)
            yield context.build_question(messages.TOTAL_OVER_TIME, column, {"add": current_roles})
            return


def check_occasion_order(context: ValidationContext) -> Iterator[Question]:
    """Labels without a known order keep their order of appearance, which is reliable only in a log sorted by them."""
    reader = context.reader
    if reader.find_columns(DATE):
        return
    rows = np.flatnonzero(reader.is_included)
    key_codes = [read_folded(reader, column).codes[rows] for column in reader.find_columns(GROUP)]
    for column in (*reader.find_columns(PERIOD), *reader.find_columns(OCCASION)):
        row_codes, (_, *labels) = read_folded(reader, column)
        key_codes.append(row_codes[rows])
        if len(labels) < 2 or compute_time_keys(labels) is not None or not row_codes[rows].all():
            continue
        candidates = row_codes[rows], combine_codes(key_codes, rows.size)
        if all(np.count_nonzero(np.diff(codes)) >= count_distinct(codes) for codes in candidates):
            yield messages.UNKNOWN_ORDER.build(
                reader.answers, subject=reader.get_subject(column), name=reader.quote_name(column), labels=labels
            )


def check_unused_intervals(context: ValidationContext) -> Iterator[Question]:
    """Numbered occasions are taken as equally spaced, which an unused column of dates or years may contradict."""
    time_columns = context.sample.find_columns(context.mapping.roles, OCCASION, DATE)
    if len(time_columns) != 1 or context.mapping.find_columns(DATE):
        return
    (occasions,) = time_columns
    if len(occasions.distinct_values) < 3 or _has_own_intervals(occasions):
        return
    for column in context.unused_columns:
        if has_dates(column):
            role, times = DATE, parse_sample_days(column)
        elif column.matches(aliases.YEAR) and context.sample.are_equivalent(occasions.index, column.index):
            role, times = OCCASION, [year or -1 for year in column.integers]
        else:
            continue
        if _are_unequally_spaced(occasions.cells, times):
            roles = {"times": {occasions.index: UNUSED, column.index: role}}
            question = context.build_question(
                messages.UNEQUAL_INTERVALS, column, roles, occasion=context.reader.quote_name(occasions.index)
            )
            yield replace(question, answer=UNUSED.key) if occasions.index in context.decided_columns else question


def _are_unequally_spaced(labels: Sequence[str], times: Sequence[int]) -> bool:
    """Return whether the median `times` of the occasions `labels` are unequally far apart. A missing time is -1."""
    times_by_label: dict[str, list[int]] = {}
    for label, time in zip(labels, times, strict=True):
        if label and time >= 0:
            times_by_label.setdefault(label, []).append(time)
    if len(times_by_label) < 3:
        return False
    quartiles = sorted(np.quantile(own, (0.25, 0.5, 0.75)).tolist() for own in times_by_label.values())
    lower, medians, upper = np.transpose(quartiles)
    # Dates that overlap between the occasions, such as those of birth, are not the times of capture.
    if (upper[:-1] >= lower[1:]).any():
        return False
    intervals = np.diff(medians)
    return bool(intervals.max() > _MAX_EQUAL_INTERVAL_RATIO * intervals.min())


def _has_own_intervals(occasions: ColumnSample) -> bool:
    keys = compute_time_keys(occasions.distinct_values)
    if keys is None:
        return False
    return bool(list_interval_days([label for _, label in sorted(zip(keys, occasions.distinct_values, strict=True))]))
