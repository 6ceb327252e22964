"""An open population in a table: any layout of capture histories, with those that were not released."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from engine.designs.open import messages
from engine.importing.capture_layouts import build_capture_layouts
from engine.importing.grouping import Population, Populations
from engine.importing.histories import HistoryGroup, read_histories
from engine.importing.layout import ImportSchema
from engine.importing.occasions import SPACED_OCCASIONS, find_occasion_columns
from engine.importing.reader import TableReader
from engine.importing.time_labels import list_interval_days
from engine.importing.time_validators import check_occasion_order, check_unused_intervals
from engine.survival.importing import SURVIVAL_FIELDS, parse_mark_intervals, read_mark_times, read_populations


def _read(reader: TableReader) -> Populations:
    return read_populations(reader, _read_groups, _build_population)


def _read_groups(reader: TableReader) -> list[HistoryGroup]:
    """Occasions between which a MARK file states no time are pooled."""
    groups = read_histories(reader, SPACED_OCCASIONS)
    occasion_count = len(groups[0].is_sampled)
    times = read_mark_times(reader, occasion_count)
    if times is None or np.diff(times).all():
        return groups
    bounds = [*np.unique(times, return_index=True)[1].tolist(), occasion_count]
    reader.add_note(messages.SESSIONS_POOLED, occasion_count=occasion_count, session_count=len(bounds) - 1)
    return [_pool_occasions(group, bounds) for group in groups]


def _pool_occasions(group: HistoryGroup, bounds: list[int]) -> HistoryGroup:
    """Each run of digits between two `bounds` becomes its maximum, in the order ".", "0", "1"."""
    values = [
        "".join(max(history[start:stop], default=".") for start, stop in pairwise(bounds))
        for history in group.histories.values
    ]
    return replace(group, histories=group.histories._replace(values=values))


def _build_population(reader: TableReader, group: HistoryGroup) -> Population:
    """An occasion that was not sampled is dropped from the histories, but its time still passed."""
    names = list(map(" ".join, group.sampled_labels))
    if find_occasion_columns(reader) or (names and list_interval_days(names)):
        return group.build_population()
    gaps = parse_mark_intervals(reader.answers)
    gaps = gaps[gaps > 0]
    if gaps.size != len(group.is_sampled) - 1:
        gaps = np.ones(max(len(group.is_sampled) - 1, 0), dtype=int)
    times = np.append(0, gaps.cumsum())
    intervals = np.diff(times[np.flatnonzero(group.is_sampled)]).round(12)
    return group.build_population() if (intervals == 1).all() else group.build_population(intervals=intervals.tolist())


_LOG, *_OTHER_LAYOUTS = build_capture_layouts(_read, SPACED_OCCASIONS, SURVIVAL_FIELDS)
IMPORT_SCHEMA = ImportSchema(
    (replace(_LOG, validators=(*_LOG.validators, check_occasion_order, check_unused_intervals)), *_OTHER_LAYOUTS)
)
