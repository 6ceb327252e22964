"""The jobs for importing, reloading and appending. No Qt."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from engine.design import Design
from engine.designs import DESIGNS
from engine.errors import StudyError
from engine.importing.design_matching import propose_best_design
from engine.importing.formats.source import Source
from engine.importing.layout import Confidence, ImportSchema
from engine.importing.pipeline import Proposal, propose_import
from engine.importing.selection import select_table
from engine.importing.spec import ImportSpec
from engine.progress import NO_PROGRESS, Progress, scale_progress
from engine.table.dataset import Dataset
from engine.table.merging import MergeResult, append_rows, reload_rows
from gui.document.drafts import set_cell_cache
from gui.workers.mapping import MappingOutput, MappingState, apply_file, apply_mapping, describe_proposal


@dataclass(frozen=True)
class OpenedSource:
    name: str
    output: MappingOutput
    update: MergeResult | None
    """If the source appears to be a newer version of the current table, the result of reloading from it."""


def open_source(
    paths_or_text: tuple[Path, ...] | str, design: Design, current: Dataset | None, progress: Progress
) -> OpenedSource:
    """`current` is the open table, if any, which the source may update or complete."""
    source = Source.from_text(paths_or_text) if isinstance(paths_or_text, str) else Source.from_paths(paths_or_text)
    if current is not None and (key := _find_extra_table_key(source, design)) is not None:
        state = MappingState.from_dataset(design, current).with_source(key, source)
        return OpenedSource(source.name, apply_mapping(state, progress), None)
    update = None
    if current is not None and current.origin is not None:
        update = _try_reload(source, design, current, scale_progress(progress, 0, 0.3))
    proposal = propose_best_design(source, DESIGNS.values(), design, scale_progress(progress, 0.3, 1))
    alternative = None
    if proposal.design is not design and _is_plausible(own_proposal := propose_import(source, design)):
        if not proposal.confirmation and not proposal.derivation.blocking_message:
            alternative = proposal.design
        proposal = own_proposal
    state = MappingState(proposal.design, {"": source}, proposal.choices, alternative=alternative)
    if current is not None and proposal.design is design and (keys := _list_pending_keys(current, proposal)):
        current_state = MappingState.from_dataset(design, current)
        for key in keys:
            state = replace(state, sources={**state.sources, key: current_state.sources[key]})
            state = state.with_spec(key, current_state.choices.get_table(key))
        return OpenedSource(source.name, apply_mapping(state, progress), update)
    return OpenedSource(source.name, describe_proposal(state, proposal), update)


def _list_pending_keys(current: Dataset, proposal: Proposal) -> list[str]:
    """Return the keys of the extra tables that `proposal` lacks, if they were filled before the main table."""
    if _has_cells(current):
        return []
    return [key for key, table in current.extra_tables.items() if key not in proposal.tables and _has_cells(table)]


def _has_cells(dataset: Dataset) -> bool:
    return not dataset.table.find_blank_rows(range(dataset.table.column_count)).all()


def _is_plausible(proposal: Proposal) -> bool:
    """Return whether headings support the design that the user has chosen, so that another is only offered."""
    mapping = proposal.tables[""].mapping
    return mapping.confidence >= Confidence.HINT and not mapping.layout.is_borrowed and not proposal.derivation.error


def _find_extra_table_key(source: Source, design: Design) -> str | None:
    """Return the key of the extra table of `design` that `source` is, unless `source` also has the main table."""
    for layout in design.import_schema.extra_tables:
        extra_table = select_table(source, ImportSchema((layout,)), ImportSpec(), NO_PROGRESS)
        main_table = select_table(source, design.import_schema, ImportSpec(), NO_PROGRESS)
        if extra_table.mapping.confidence == Confidence.CERTAIN > main_table.mapping.confidence:
            return layout.key
    return None


def map_open_table(design: Design, current: Dataset, progress: Progress) -> MappingOutput:
    return apply_mapping(MappingState.from_dataset(design, current), progress)


def map_extra_file(path: Path, table_key: str, design: Design, current: Dataset, progress: Progress) -> MappingOutput:
    return apply_file(MappingState.from_dataset(design, current), table_key, path, progress)


def build_table(output: MappingOutput, _progress: Progress) -> Dataset:
    """Return the dataset to keep. Its analysis reuses the cells that were parsed for `output`."""
    dataset = output.build_dataset()
    set_cell_cache(output.state.design, dataset, output.proposal.tables[""].loaded.cache)
    return dataset


def _try_reload(source: Source, design: Design, current: Dataset, progress: Progress) -> MergeResult | None:
    """Return the update if `source` has more than half of the imported rows of `current`."""
    try:
        update = _merge_tables(reload_rows, current, _read_with_saved_choices(source, "", design, current, progress))
    except StudyError:
        return None
    return update if 2 * update.matched_row_count > current.is_from_file.sum() else None


def reload_tables(
    paths_by_key: Mapping[str, Sequence[Path]], design: Design, current: Dataset, progress: Progress
) -> MergeResult:
    """Reload the table of each key. One whose paths are empty, because its file is missing, is left unchanged."""
    new_tables: dict[str, Dataset] = {}
    notices = []
    for key, paths in sorted(paths_by_key.items()):
        if paths:
            new_tables |= _read_with_saved_choices(Source.from_paths(paths), key, design, current, progress)
        else:
            new_tables.pop(key, None)
            notices.append(f"{key.capitalize()}: not reloaded, because the file was not found.")
    update = _merge_tables(reload_rows, current, new_tables)
    return replace(update, summary=" ".join([update.summary, *notices]))


def append_file(
    path: Path, table_key: str, design: Design, current: Dataset, progress: Progress
) -> tuple[MergeResult, MergeResult]:
    """Return two updates: one that appends only the rows that table `table_key` lacks, and one that appends all."""
    new_tables = _read_with_saved_choices(Source.from_paths([path]), table_key, design, current, progress)
    with_new_rows = _merge_tables(partial(append_rows, include_duplicates=False), current, new_tables)
    with_all_rows = _merge_tables(
        partial(append_rows, include_duplicates=True), current, {table_key: new_tables[table_key]}
    )
    dataset = with_new_rows.dataset.with_table(table_key, with_all_rows.dataset.get_table(table_key))
    return with_new_rows, replace(with_all_rows, dataset=dataset)


def _read_with_saved_choices(
    source: Source, table_key: str, design: Design, current: Dataset, progress: Progress
) -> dict[str, Dataset]:
    """Read `source` as the table `table_key` of `current`, with its choices. Any new question is asked later.

    Return the tables by key. The source of a main table may also have extra tables.
    """
    choices = ImportSpec.from_dataset(current)
    if table_key:
        state = MappingState.from_dataset(design, current).with_source(table_key, source)
        output = apply_mapping(state.with_spec(table_key, choices.get_table(table_key)), progress)
        proposal, build_dataset = output.proposal, output.build_dataset
    else:
        proposal = propose_import(source, design, choices, progress)
        build_dataset = proposal.build_dataset
    if not proposal.derivation.dataset.get_table(table_key).columns:
        raise StudyError("file", proposal.derivation.error)
    dataset = build_dataset()
    return {table_key: dataset.get_table(table_key)} if table_key else {"": dataset, **dataset.extra_tables}


def _merge_tables(
    merge: Callable[[Dataset, Dataset], MergeResult], current: Dataset, new_tables: Mapping[str, Dataset]
) -> MergeResult:
    """Apply `merge` to each of `new_tables` that `current` has too, and add the others.

    The count of matched rows is that of the first table.
    """
    dataset, summaries, matched_counts = current, [], []
    for key, new_table in new_tables.items():
        if key and key not in current.extra_tables:
            dataset = dataset.with_table(key, new_table)
            continue
        update = merge(current.get_table(key), new_table)
        dataset = dataset.with_table(key, update.dataset)
        summaries.append(f"{key.capitalize()}: {update.summary}" if key else update.summary)
        matched_counts.append(update.matched_row_count)
    return MergeResult(dataset, " ".join(summaries), next(iter(matched_counts), 0))
