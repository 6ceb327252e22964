"""The order in time of labels such as "Night 2", "third", "Tue" or "Spring 2020", and the time between them."""

import re
from collections.abc import Sequence
from string import ascii_lowercase
from typing import Any

import numpy as np

from engine.importing.cell_parsers import YEAR, get_natural_sort_key, is_date, parse_integer
from engine.importing.dates import (
    DAY_AND_MONTH,
    NUMERIC_MONTH,
    Days,
    list_interpretations,
    list_time_orders,
    parse_date_ranges,
)
from engine.numerics.arrays import FloatArray

DAYS_PER_UNIT = {"day": 1.0, "week": 7.0, "month": 365.25 / 12, "year": 365.25}
_MONTHS = "january february march april may june july august september october november december"
_SEQUENCES = (
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth "
    "fifteenth sixteenth seventeenth eighteenth nineteenth twentieth",
    "one two three four five six seven eight nine ten eleven twelve",
    "i ii iii iv v vi vii viii ix x xi xii",
    "dawn morning noon afternoon evening night",
    "mark recap",
    "mark recapture",
)
_CYCLES = (
    "monday tuesday wednesday thursday friday saturday sunday",
    _MONTHS,
    "spring summer autumn winter",
    "spring summer fall winter",
)
_YEAR = re.compile(rf"(?<!\d){YEAR}(?!\d)")
_SPLIT_YEAR = re.compile(r"(\d{4})[-/–](\d\d)?(\d\d)")


def argsort_by_time(labels: Sequence[str]) -> list[int] | None:
    """Return the indices of `labels` from earliest to latest, or None if they have no known order."""
    keys = compute_time_keys(labels)
    return None if keys is None else sorted(range(len(labels)), key=keys.__getitem__)


def parse_ordinals(labels: Sequence[str]) -> list[int] | None:
    """Return each label's position in time from 1, or None. "Third" is 3 even if there is no "second"."""
    keys = compute_time_keys(labels, use_cycles=False) if labels else None
    if keys is None:
        return None
    numbers = [re.findall(r"\d+", label) for label in labels]
    if all(len(matches) == 1 and len(matches[0]) < 4 for matches in numbers) and not any(map(is_date, labels)):
        return [int(matches[0]) for matches in numbers]
    if all(type(key) is int and key < 100 for key in keys):
        return [key + 1 for key in keys]
    ranks = {key: rank for rank, key in enumerate(sorted(set(keys)), 1)}
    return [ranks[key] for key in keys]


def compute_time_keys(labels: Sequence[str], *, use_cycles: bool = True) -> Sequence[Any] | None:
    """Return a sort key for each label, or None. `use_cycles` also orders weekdays, months and seasons."""
    are_dates = all(
        is_date(label) or DAY_AND_MONTH.fullmatch(label) or NUMERIC_MONTH.fullmatch(label) for label in labels
    )
    if (dates := labels if are_dates else parse_date_ranges(labels)) is not None:
        orders = list_time_orders(dates)
        return orders.pop() if len(orders) == 1 else None
    numbers = list(map(parse_integer, labels))
    if None not in numbers:
        return numbers
    tokens = [re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", label.casefold())) for label in labels]
    if len({tuple("0" if word.isdigit() else word for word in words) for words in tokens}) == 1:
        # The year takes precedence wherever it is written, as in "Week 52 2023" and "Week 1 2024".
        return [(tuple(filter(_YEAR.fullmatch, words)), get_natural_sort_key(" ".join(words))) for words in tokens]
    years = [next((int(word) for word in words if re.fullmatch(r"\d{4}", word)), 0) for words in tokens]
    ignored_words = set.intersection(*map(set, tokens)) | set(map(str, years))
    names = [" ".join(word for word in words if word not in ignored_words) for words in tokens]
    for sequence in map(str.split, _SEQUENCES):
        if all(name in sequence for name in names):
            return [100 * year + sequence.index(name) for year, name in zip(years, names, strict=True)]
    # Only a run from A is alphabetical: M, T and W are weekdays.
    if set(names) == set(ascii_lowercase[: len(set(names))]):
        return [100 * year + ascii_lowercase.index(name) for year, name in zip(years, names, strict=True)]
    for cycle in _CYCLES if use_cycles else ():
        positions = [_find_in_cycle(name, cycle) for name in names]
        if min(positions) >= 0:
            length = len(cycle.split())
            start = 0 if len(set(years)) > 1 else _find_cycle_start(positions, length)
            return [100 * year + (position - start) % length for year, position in zip(years, positions, strict=True)]
    return None


def parse_month(label: str) -> int:
    """Return the number of a month from its name or number, or 0."""
    return parse_integer(label) or _find_in_cycle(label.casefold(), _MONTHS) + 1


def _find_in_cycle(abbreviation: str, cycle: str) -> int:
    matches = (index for index, name in enumerate(cycle.split()) if name.startswith(abbreviation))
    return next(matches, -1) if len(abbreviation) > 1 else -1


def _find_cycle_start(positions: list[int], length: int) -> int:
    """A study starts after the longest gap, as in Saturday, Sunday, Monday, or with the first of a full cycle."""
    if positions == [(positions[0] + step) % length for step in range(length)]:
        return positions[0]
    return max(sorted(positions), key=lambda start: min((start - other - 1) % length for other in positions))


def parse_label_years(labels: Sequence[str]) -> list[int]:
    """Return the year in each of `labels` if they differ in nothing else, as "Summer 2019" and "Summer 2021" do."""
    years = list(map(_YEAR.findall, labels))
    stems = {_YEAR.sub("", label).casefold().strip(" *") for label in labels}
    return [int(year) for (year,) in years] if len(stems) == 1 and set(map(len, years)) == {1} else []


def list_interval_days(labels: Sequence[str]) -> list[FloatArray]:
    """Return the days from each label to the next, for each interpretation of `labels` as increasing times."""
    labels = [re.sub(r"^(week of |x(?=\d))", "", label.casefold()) for label in labels]
    stems = {re.sub(r"\d+", "0", label) for label in labels}
    numbers = [re.findall(r"\d+", label) for label in labels]
    is_numbered = len(stems) == 1 and all(len(matches) == 1 and len(matches[0]) < 5 for matches in numbers)
    units = [unit for unit in DAYS_PER_UNIT if re.fullmatch(rf"{unit}[\W_]*0", min(stems))]
    months = [_find_in_cycle(label, _MONTHS) if len(label) > 2 else -1 for label in labels]
    intervals = []
    if all(match and (int(match[1]) + 1) % 100 == int(match[3]) for match in map(_SPLIT_YEAR.fullmatch, labels)):
        intervals = [np.diff([int(label[:4]) for label in labels]) * DAYS_PER_UNIT["year"]]
    elif years := parse_label_years(labels):
        intervals = [np.diff(years) * DAYS_PER_UNIT["year"]]
    elif is_numbered and units:
        intervals = [np.diff([int(matches[0]) for matches in numbers]) * DAYS_PER_UNIT[units[0]]]
    elif min(months) >= 0:
        intervals = [np.diff(months) % 12 * DAYS_PER_UNIT["month"]]
    elif all(len(matches) > 1 or is_date(label) for matches, label in zip(numbers, labels, strict=True)):
        intervals = list(map(_compute_gaps, list_interpretations(labels)))
    return [days for days in intervals if (days > 0).all()]


def _compute_gaps(days: Days) -> FloatArray:
    """Whole months count as equally long."""
    months = days.astype("datetime64[M]")
    if (days == months).all():
        return np.asarray(np.diff(months).astype(float) * DAYS_PER_UNIT["month"])
    return np.diff(days).astype(float)


def count_years_spanned(labels: Sequence[str]) -> int:
    """Return the rounded years from the first label to the last, or 0 unless that is certainly at least one."""
    if interpretations := list_interval_days(labels):
        span = min(days.sum() for days in interpretations) / 365
    else:
        # From autumn 2019 to spring 2021 is at least one year.
        years = [int(match[0]) for label in labels if (match := _YEAR.search(label))]
        span = max(years) - min(years) - 1 if len(years) == len(labels) else 0
    return round(span) if span >= 1 else 0
