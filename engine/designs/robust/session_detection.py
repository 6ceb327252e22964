"""Recognizing sessions in dates, in column headings and in histories that have spaces."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby

import numpy as np

from engine.importing.cell_parsers import is_date
from engine.importing.dates import Days, list_interpretations
from engine.importing.occasions import find_date_clusters

_MIN_GAP_RATIO = 3
"""With only two clusters, the gap between them must be this many times as long as either."""
_LAST_NUMBER = re.compile(r"[\W_]*\d+\W*$")
_TRAILING_TEXT = re.compile(r"(?<=\d)\D+$")


def find_session_starts(days: Days) -> Days:
    """Return the first day of each cluster of `days`. Empty if they form no clusters."""
    days = np.unique(days[~np.isnat(days)])
    if days.size < 3:
        return days[:0]
    clusters = find_date_clusters(days)
    if len(clusters) == days.size:
        clusters = np.split(days, [np.diff(days).argmax() + 1])
        longest_span = max(np.ptp(cluster).astype(int) + 1 for cluster in clusters)
        if min(map(len, clusters)) < 2 or np.diff(days).max().astype(int) <= _MIN_GAP_RATIO * longest_span:
            return days[:0]
    return np.array([cluster[0] for cluster in clusters])


def find_heading_sessions(headings: Sequence[str]) -> list[str]:
    """Return each occasion's session, from `headings` that are dates in clusters or like "S1N1". Empty if neither."""
    if headings and all(map(is_date, headings)):
        # Of a day and a month that could be swapped, only the right order gives clusters.
        for days in list_interpretations(headings):
            if (np.diff(days).astype(int) > 0).all() and (starts := find_session_starts(days)).size:
                return list(map(str, starts[starts.searchsorted(days, side="right") - 1]))
        return []
    stems = [_LAST_NUMBER.sub("", heading) for heading in headings]
    # The word for an occasion, such as "night" in "2020 night", is no part of the session's name.
    if len({"".join(_TRAILING_TEXT.findall(stem)) for stem in stems}) == 1:
        stems = [_TRAILING_TEXT.sub("", stem) for stem in stems]
    run_count = sum(1 for _ in groupby(stems))
    is_numbered = all(map(_LAST_NUMBER.search, headings))
    return stems if is_numbered and all(stems) and 1 < run_count == len(set(stems)) < len(stems) else []


def find_spaced_lengths(histories: Iterable[str]) -> list[int]:
    """Return the session lengths if all `histories` have spaces between their sessions, as "110 01" has."""
    patterns = {tuple(map(len, history.split())) for history in histories if history}
    lengths = list(patterns.pop()) if len(patterns) == 1 else []
    return lengths if 1 < len(lengths) < sum(lengths) else []
