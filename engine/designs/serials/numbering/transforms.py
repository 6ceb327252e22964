"""Operations on runs: removing records, renumbering and merging. A mask has shape (records,)."""

from dataclasses import replace

import numpy as np

from engine.designs.serials.runs import SerialRun
from engine.numerics.arrays import BoolArray

_NO_DATE = np.datetime64("NaT", "D")


def filter_records(run: SerialRun, mask: BoolArray) -> SerialRun:
    if mask.all():
        return run
    dates = None if run.dates is None else run.dates[mask]
    return replace(run, ordinals=run.ordinals[mask], printed=run.printed[mask], dates=dates)


def extract_subrun(run: SerialRun, mask: BoolArray, suffix: str) -> SerialRun:
    """Return the records in `mask` as a run whose name ends in `suffix`."""
    return replace(filter_records(run, mask), name=f"{run.name} {suffix}" if run.name else suffix)


def clear_dates(run: SerialRun, mask: BoolArray) -> SerialRun:
    return run if run.dates is None else replace(run, dates=np.where(mask, _NO_DATE, run.dates))


def drop_last_digits(run: SerialRun, digit_count: int) -> SerialRun:
    ordinals = run.ordinals // 10**digit_count
    first = run.first
    # A stated first serial may be written with its check digits or without.
    if isinstance(first, int) and first > ordinals.min():
        first //= 10**digit_count
    return replace(run, ordinals=ordinals, check_digit_count=digit_count, first=first)


def convert_to_steps(run: SerialRun, step: int, remainder: int) -> SerialRun:
    """Renumber serials that equal `remainder` modulo `step`, so that the smallest positive such number becomes 1."""
    offset = -remainder % step
    first = run.first
    if isinstance(first, int):
        first = (first + offset + step - 1) // step
    return replace(run, ordinals=(run.ordinals + offset) // step, step=step, offset=offset, first=first)


def merge_runs(runs: list[SerialRun]) -> SerialRun:
    """Return one unnamed run, which starts at the lowest stated first serial."""
    dates = np.concatenate([np.full(run.ordinals.size, _NO_DATE) if run.dates is None else run.dates for run in runs])
    return replace(
        runs[0],
        name="",
        series=None,
        ordinals=np.concatenate([run.ordinals for run in runs]),
        printed=np.concatenate([run.printed for run in runs]),
        dates=None if np.isnat(dates).all() else dates,
        first=min((run.first for run in runs if isinstance(run.first, int)), default=runs[0].first),
    )
