"""Splitting runs at the years in which their numbering restarts."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from engine.designs.serials.numbering import messages, transforms
from engine.designs.serials.numbering.scheme import NumberingScheme
from engine.designs.serials.runs import SerialRun
from engine.designs.serials.schema import DateArray

# This quantile of a year's serials stands for their minimum, so that a few wrong dates do not look like a restart.
_LOW_QUANTILE = 0.05


def split_into_years(runs: list[SerialRun], scheme: NumberingScheme) -> list[SerialRun]:
    if any(run.dates is None for run in runs) or not any(run.has_dates for run in runs):
        raise messages.YEARS_NEED_DATES.build(messages.DO_NOT_SPLIT)
    year_runs = [year_run for run in runs for year_run in _split_at_restarts(run)]
    omitted_count = sum(run.ordinals.size for run in runs) - sum(run.ordinals.size for run in year_runs)
    if omitted_count:
        scheme.notes.append(messages.build_undated_note(omitted_count))
    scheme.has_multiyear_run = any(run.list_years().size > 1 for run in year_runs)
    if scheme.has_multiyear_run:
        scheme.add_reading(messages.CONTINUOUS_NUMBERING.build())
    return year_runs


def _split_at_restarts(run: SerialRun) -> list[SerialRun]:
    """Split where the numbering restarts, omitting undated serials. Return `[run]` if it never restarts.

    Splitting a continuous run would omit the numbers between one year's last serial seen and the next year's first.
    """
    assert run.dates is not None
    years = run.dates.astype("datetime64[Y]")
    distinct_years = run.list_years()
    if _has_year_prefix(run, years):
        # A stated first serial includes the prefix, so it applies to the first year only.
        first_run, *later_runs = (_select_years(run, years, year, year) for year in distinct_years)
        return [first_run, *(replace(later_run, first=None) for later_run in later_runs)]
    ordinals_by_year = [run.ordinals[years == year] for year in distinct_years]
    restarts = [
        np.quantile(later, _LOW_QUANTILE, method="lower") <= np.median(earlier)
        for earlier, later in pairwise(ordinals_by_year)
    ]
    # A small sample can hide a restart, so if half the years show one, every year is taken to have one.
    if 2 * sum(restarts) >= len(restarts):
        return [_select_years(run, years, year, year) for year in distinct_years]
    # An isolated restart needs stronger evidence, which late dates do not imitate: a decrease in the median serial.
    decrease_indices = np.flatnonzero(np.diff([np.median(ordinals) for ordinals in ordinals_by_year]) < 0)
    if not decrease_indices.size:
        return [run]
    periods = np.split(distinct_years, decrease_indices + 1)
    return [_select_years(run, years, period[0], period[-1]) for period in periods]


def _select_years(run: SerialRun, years: DateArray, first_year: np.datetime64, last_year: np.datetime64) -> SerialRun:
    suffix = str(first_year) if first_year == last_year else f"{first_year}–{last_year}"
    return transforms.extract_subrun(run, (first_year <= years) & (years <= last_year), suffix)


def _has_year_prefix(run: SerialRun, years: DateArray) -> bool:
    """Return whether the same two digits of every dated serial are those of its year, as in 24001 and 25001."""
    is_dated = ~np.isnat(years)
    printed = run.printed[is_dated]
    year_digits = (years[is_dated].astype(np.int64) + 1970) % 100
    if np.unique(year_digits).size < 2:
        return False
    return any((printed // 10**exponent % 100 == year_digits).all() for exponent in range(2, len(str(printed.max()))))
