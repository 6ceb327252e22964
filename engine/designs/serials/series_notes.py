"""The notes on a study of several series."""

import math
from collections import Counter
from itertools import compress

from engine.designs.serials import messages
from engine.designs.serials.runs import RunStatistics
from engine.errors import SuggestedFix
from engine.groups.group_notes import list_names
from engine.notes import Note
from engine.results.result import Result

_MAX_LISTED_FIRSTS = 4


def build_one_serial_notes(statistics: RunStatistics, result: Result) -> list[Note]:
    """Return warnings on the series that have one serial."""
    assert result.groups is not None
    groups = [result.groups.by_name[run.name] for run in statistics.runs]
    has_one_serial = statistics.sample_sizes == 1
    notes = []
    if unestimated := list(compress(groups, has_one_serial & ~statistics.has_first)):
        note = messages.SERIES_NOT_ESTIMABLE.build(names=list_names(unestimated))
        if result.has_headline:
            note = messages.append_sentence(note, messages.TOTAL_IS_TOO_LOW)
        notes.append(note)
    if doubled := list(compress(groups, has_one_serial & statistics.has_first)):
        fixes = [] if statistics.has_first.all() else [messages.USE_UNKNOWN_FIRSTS]
        note = messages.SERIES_WITH_ONE_SERIAL.build(*fixes, names=list_names(doubled))
        if result.has_headline and result.periods is None:
            fraction = sum(group.summary.headline.estimate for group in doubled) / result.headline.estimate
            note = messages.append_sentence(note, messages.FRACTION_OF_TOTAL, fraction=fraction)
        notes.append(note)
    return notes


def build_first_serials_note(statistics: RunStatistics) -> Note:
    """State the series' first serials and, if any was inferred, offer to confirm them."""
    firsts = {
        run.name: int(run.to_serial(first))
        for run, first in zip(statistics.runs, statistics.firsts.tolist(), strict=True)
        if not math.isnan(first)
    }
    counts = messages.FirstSerialCounts(Counter(firsts.values()).most_common(_MAX_LISTED_FIRSTS))
    if len(firsts) < len(statistics.runs):
        counts[None] = len(statistics.runs) - len(firsts)
    if not statistics.is_first_inferred.any():
        return messages.SERIES_FIRSTS.build(counts=counts)
    # A series that was split starts where its earliest run does, which is written last here.
    first_by_series = {run.series: firsts.get(run.name) for run in reversed(statistics.runs)}
    distinct_firsts = set(first_by_series.values())
    confirmed = distinct_firsts.pop() if len(distinct_firsts) == 1 else first_by_series
    note = messages.SERIES_FIRSTS.build(SuggestedFix(messages.CONFIRM_LABEL, {"first": confirmed}), counts=counts)
    return messages.append_sentence(note, messages.CONFIRM_FIRSTS)
