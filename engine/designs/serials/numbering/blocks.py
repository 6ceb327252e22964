"""Splitting runs into blocks, at the user's breaks and at wide gaps, and removing outliers."""

from dataclasses import replace

import numpy as np

from engine.designs.serials.decisions import Decisions, Selection
from engine.designs.serials.messages import locate_note
from engine.designs.serials.numbering import messages, transforms
from engine.designs.serials.numbering.gaps import MIN_SAMPLE_SIZE, GapPartition, partition_at_gaps
from engine.designs.serials.numbering.scheme import CONCLUSIVE_P_VALUE, SUGGESTIVE_P_VALUE, Ambiguity, NumberingScheme
from engine.designs.serials.runs import SerialRun
from engine.designs.serials.schema import IntArray
from engine.errors import SuggestedFix

# A run that is a smaller fraction of all the ranges hardly affects the total, and is not split without confirmation.
_MIN_RANGE_FRACTION = 0.01
# A serial up to this many mean gaps below a break may belong to the block above it.
_BREAK_SEARCH_GAPS = 8
_MIN_GAP_RATIO = 3


def split_into_blocks(runs: list[SerialRun], scheme: NumberingScheme, *, infers_blocks: bool) -> list[SerialRun]:
    """Return the blocks of `runs`, without conclusive outliers. Only stated breaks are used unless `infers_blocks`."""
    decisions = scheme.decisions
    if decisions.lists["breaks"]:
        blocks = [block for run in runs for block in _split_at_breaks(run, decisions.get_serials("breaks", run))]
        if len(blocks) > len(runs):
            scheme.add_reading(messages.STATED_BLOCKS.build(messages.JOIN_BLOCKS))
        runs = blocks

    test_count = max(sum(run.distinct.size >= MIN_SAMPLE_SIZE for run in runs), 1)
    kept = [_get_kept_ordinals(run, decisions) for run in runs]
    partitions = partition_at_gaps([run.distinct for run in runs], kept, SUGGESTIVE_P_VALUE / test_count)
    if not infers_blocks:
        partitions = [None if partition is None else partition.merge_blocks() for partition in partitions]

    min_range = _MIN_RANGE_FRACTION * sum(float(run.distinct[-1] - run.distinct[0]) for run in runs)
    applied, ambiguous, blocks = [], [], []
    for run, partition in zip(runs, partitions, strict=True):
        if partition is None:
            blocks.append(run)
            continue
        is_conclusive = partition.is_well_formed and partition.p_value * test_count < CONCLUSIVE_P_VALUE
        if is_conclusive and (partition.outliers.size or np.ptp(run.distinct) > min_range):
            applied.append((run, partition))
            inliers = transforms.filter_records(run, ~np.isin(run.ordinals, partition.outliers))
            blocks += _split_at(inliers, partition.block_starts)
        else:
            ambiguous.append((run, partition))
            blocks.append(run)
    _report_partitions(applied, scheme)
    ambiguous.sort(key=lambda pair: -np.ptp(pair[0].distinct))
    scheme.ambiguities += [_build_ambiguity(run, partition, decisions) for run, partition in ambiguous]
    return blocks


def _get_kept_ordinals(run: SerialRun, decisions: Decisions) -> IntArray:
    kept = decisions.get_serials("kept", run)
    return run.ordinals[np.isin(run.printed, kept)] if kept.size else kept


def _split_at_breaks(run: SerialRun, breaks: IntArray) -> list[SerialRun]:
    """Start a block at each printed serial in `breaks`.

    If there is a much wider gap just below a break, the block starts there: it has gained a lower serial since the
    break was chosen.
    """
    ordinals = run.distinct
    break_indices = np.searchsorted(np.unique(run.printed), np.unique(breaks)).tolist()
    starts = []
    for start, stop in zip(break_indices, [*break_indices[1:], ordinals.size], strict=False):
        if not 0 < start < min(stop, ordinals.size):
            continue
        search_width = _BREAK_SEARCH_GAPS * (ordinals[stop - 1] - ordinals[start]) / max(stop - 1 - start, 1)
        search_start = max(int(np.searchsorted(ordinals, ordinals[start] - search_width)), 1)
        gaps = np.diff(ordinals[search_start - 1 : start + 1])
        has_wider_gap = gaps.max() > _MIN_GAP_RATIO * gaps[-1]
        starts.append(ordinals[search_start + gaps.argmax() if has_wider_gap else start])
    return _split_at(run, np.unique(starts))


def _split_at(run: SerialRun, starts: IntArray) -> list[SerialRun]:
    """Start a block at each ordinal in `starts`. Only the lowest block keeps the run's first serial."""
    if not starts.size:
        return [run]
    block_indices = np.searchsorted(starts, run.ordinals, side="right")
    printed_starts = run.list_printed(starts)
    blocks = [transforms.extract_subrun(run, block_indices == 0, messages.FIRST_BLOCK_NAME.format(printed_starts[0]))]
    for index, printed_start in enumerate(printed_starts, 1):
        block = transforms.extract_subrun(run, block_indices == index, messages.BLOCK_NAME.format(printed_start))
        blocks.append(replace(block, first=None))
    return blocks


def _report_partitions(applied: list[tuple[SerialRun, GapPartition]], scheme: NumberingScheme) -> None:
    outliers = [(run, run.list_printed(partition.outliers)) for run, partition in applied if partition.outliers.size]
    if outliers:
        fix = SuggestedFix(messages.RESTORE_LABEL, scheme.decisions.build_changes("kept", outliers))
        serials = messages.SerialList.from_selection(outliers)
        are_above = all(partition.are_outliers_above for _, partition in applied)
        scheme.notes.append(messages.build_outlier_note(messages.OUTLIERS, serials, fix, are_above=are_above))
    layouts = [_build_layout(run, partition) for run, partition in applied if len(partition.blocks) > 1]
    if layouts:
        fix = SuggestedFix(messages.REJECT_BLOCKS_LABEL, {"blocks": "none"})
        scheme.add_reading(messages.INFERRED_BLOCKS.build(fix, layouts=messages.BlockLayoutList(layouts)))


def _build_ambiguity(run: SerialRun, partition: GapPartition, decisions: Decisions) -> Ambiguity:
    printed_outliers = run.list_printed(partition.outliers)
    outliers: Selection = [(run, printed_outliers)]
    keep_changes = decisions.build_changes("kept", outliers) if printed_outliers else {}
    if len(partition.blocks) == 1:
        note = messages.build_outlier_note(
            messages.POSSIBLE_OUTLIERS,
            messages.SerialList(("", serial) for serial in printed_outliers),
            decisions.build_exclusion_fix(outliers),
            SuggestedFix(messages.REJECT_OUTLIERS_LABEL, keep_changes),
            are_above=partition.are_outliers_above,
        )
    else:
        exclude_changes = decisions.build_changes("excluded", outliers) if printed_outliers else {}
        break_changes = decisions.build_changes("breaks", [(run, run.list_printed(partition.block_starts))])
        template = messages.POSSIBLE_BLOCKS_AND_OUTLIERS if printed_outliers else messages.POSSIBLE_BLOCKS
        note = template.build(
            SuggestedFix(messages.ACCEPT_BLOCKS_LABEL, {**exclude_changes, **break_changes}),
            SuggestedFix(messages.REJECT_BLOCKS_LABEL, {**keep_changes, "blocks": "none"}),
            layout=replace(_build_layout(run, partition), run_name=""),
            serials=messages.SerialList.from_selection(outliers),
        )
    return Ambiguity(locate_note(note, run.name), run.name)


def _build_layout(run: SerialRun, partition: GapPartition) -> messages.BlockLayout:
    extents = [run.list_printed(block[[0, -1]]) for block in partition.blocks[: messages.MAX_LISTED_BLOCKS]]
    return messages.BlockLayout(run.name, len(partition.blocks), extents)
