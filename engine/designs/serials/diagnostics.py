"""Warnings on the serials, each with the change to the study that would resolve it."""

from collections import Counter

import numpy as np

from engine.designs.serials import messages
from engine.designs.serials.checks import CheckFailure, FailureKind
from engine.designs.serials.decisions import Decisions
from engine.designs.serials.runs import RunStatistics, SerialRun
from engine.errors import SuggestedFix
from engine.notes import Note

_MAX_COMPARED_NAMES = 20
_MIN_MAIN_SERIES_SIZE = 5


def build_check_warning(failure: CheckFailure, run: SerialRun, decisions: Decisions) -> Note:
    serial = run.list_printed(failure.ordinals)[-1]
    if failure.kind is FailureKind.LATE_START:
        note = messages.LATE_START.build(messages.USE_UNKNOWN_FIRST, serial=serial)
    else:
        fix = SuggestedFix(messages.SPLIT_LABEL, decisions.build_changes("breaks", [(run, [serial])]))
        note = messages.CLUSTERING.build(fix, serial=serial)
    return messages.locate_note(note, run.name)


def build_name_warnings(statistics: RunStatistics, decisions: Decisions) -> list[Note]:
    """Warn of each series of one serial whose name resembles that of a series with at least half of all the serials."""
    main_run = statistics.runs[int(statistics.sample_sizes.argmax())]
    if main_run.series is None or main_run.distinct.size < max(statistics.ordinals.size / 2, _MIN_MAIN_SERIES_SIZE):
        return []
    notes = []
    for index in np.flatnonzero(statistics.sample_sizes == 1)[:_MAX_COMPARED_NAMES]:
        run = statistics.runs[index]
        if _is_likely_typo(run.series or "", main_run.series):
            serial = int(run.printed[0])
            fix = decisions.build_exclusion_fix([(run, [serial])])
            notes.append(
                messages.MISTYPED_SERIES.build(fix, series=run.name, serial=serial, main_series=main_run.series)
            )
    return notes


def _is_likely_typo(name: str, expected: str) -> bool:
    """Return whether `name` is `expected` with about one character changed, ignoring case and order."""
    missing_characters = Counter(expected.lower()) - Counter(name.lower())
    return name != expected and missing_characters.total() <= 1 and len(name) <= len(expected) + 1
