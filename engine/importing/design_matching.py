"""Which design a table belongs to, and mapping the same table to another design."""

import math
from collections.abc import Iterable
from dataclasses import replace

from engine.design import Design
from engine.errors import SuggestedFix
from engine.importing.detector import ColumnMapping, detect_common_roles, detect_mapping
from engine.importing.formats.source import Source
from engine.importing.layout import Confidence
from engine.importing.pipeline import Proposal, detect_tables, propose_import
from engine.importing.reader import TableReader
from engine.importing.sample import TableSample
from engine.importing.selection import ALL_LISTS, Candidate, select_table
from engine.importing.spec import ImportSpec
from engine.notes import Note
from engine.progress import NO_PROGRESS, Progress, scale_progress
from engine.table.dataset import Dataset
from engine.table.roles import UNUSED


def propose_best_design(source: Source, designs: Iterable[Design], current: Design, progress: Progress) -> Proposal:
    """Import `source` as the `current` design, unless its table plainly belongs to another of `designs`."""
    designs = list(designs)
    for design in designs:
        if _has_all_tables(source, design):
            return propose_import(source, design, progress=progress)
    proposal = propose_import(source, current, progress=scale_progress(progress, 0, 0.7))
    table = proposal.tables[""]
    is_readable = table.mapping.confidence == Confidence.CERTAIN and not proposal.derivation.error
    is_settled = _is_settled(proposal)
    if is_settled and not table.sample.is_complete:
        return proposal
    tables = {design: select_table(source, design.import_schema, ImportSpec(), NO_PROGRESS) for design in designs}
    tables = {design: other for design, other in tables.items() if _is_candidate(design, other)}
    if not tables:
        return proposal
    best = max(tables, key=lambda design: _rank_table(tables[design]))
    has_more_evidence = _measure_evidence(tables[best]) > _measure_evidence(table)
    if is_settled:
        is_better = has_more_evidence and _suits(tables[best])
    else:
        is_misfit = table.mapping.layout.is_borrowed and not is_readable
        is_better = has_more_evidence or is_misfit or (_suits(tables[best]) and not _suits(table))
    is_named = tables[best].mapping.named_count > 0 or _measure_evidence(tables[best]) >= Confidence.CERTAIN
    if is_better and is_named and best is not current:
        proposal = propose_import(source, best, progress=scale_progress(progress, 0.7, 1))
    if not _is_settled(proposal):
        offered = [design for design, table in tables.items() if table.mapping.layout.suggestion and _suits(table)]
        return next(filter(_is_settled, (propose_import(source, design) for design in offered)), proposal)
    return proposal


def _is_candidate(design: Design, table: Candidate) -> bool:
    """The types of the cells alone are no reason to change to `design`, and any numbers can be read as a list."""
    is_any_list = design.import_schema.accepts_value_list and not _suits(table)
    return table.mapping.confidence > Confidence.TYPE and not is_any_list


def _is_settled(proposal: Proposal) -> bool:
    """Return whether the proposal's design can read the table, with no doubt about the role of any column."""
    derivation = proposal.derivation
    is_readable = proposal.tables[""].mapping.confidence == Confidence.CERTAIN and not derivation.error
    return is_readable and not any(question.roles_by_option for question in derivation.questions)


def _has_all_tables(source: Source, design: Design) -> bool:
    """Return whether `design` has extra tables, and `source` plainly has both them and the main one."""
    extra_count = len(design.import_schema.extra_tables)
    if not 0 < extra_count < len(source.part_names):
        return False
    tables = detect_tables(source, design, ImportSpec(), NO_PROGRESS).values()
    return len(tables) > extra_count and all(table.mapping.confidence == Confidence.CERTAIN for table in tables)


def _measure_evidence(table: Candidate) -> float:
    mapping = table.mapping
    if table.part_name == ALL_LISTS and not table.loaded.error:
        # A sheet with an open question may only hold a key, or the entries of a drop-down list.
        is_ambiguous = any(question.answer is None for question in table.loaded.questions)
        return mapping.confidence if is_ambiguous else math.inf
    if mapping.missing_fields or not table.sample.has_header:
        return mapping.confidence
    return mapping.evidence if mapping.is_plausible else mapping.evidence / 3


def _suits(table: Candidate) -> bool:
    mapping = table.mapping
    return mapping.confidence > Confidence.NONE and mapping.layout.suits(table.sample, mapping.roles)


def _rank_table(table: Candidate) -> tuple[float, bool, bool]:
    layout = table.mapping.layout
    # A design that has a suggestion is offered, and never chosen unasked over another that can read the table.
    if layout.suggestion:
        return min(_measure_evidence(table), Confidence.CERTAIN), False, False
    return _measure_evidence(table), not layout.is_borrowed, _suits(table)


def _map_to_design(dataset: Dataset, sample: TableSample, design: Design) -> ColumnMapping:
    """Keep the roles that `design` has, unless starting afresh fits better."""
    layouts = design.import_schema.layouts
    roles = {index: column.role for index, column in enumerate(dataset.columns) if column.role in design.roles[1:]}
    kept, fresh = detect_mapping(sample, layouts, roles), detect_mapping(sample, layouts, {})
    if kept.layout.accepts_roles(roles.values()) and kept.confidence >= fresh.confidence:
        return kept
    detect_common_roles(sample, fresh, design.roles)
    return fresh


def adapt_dataset(dataset: Dataset, design: Design) -> Dataset:
    """Return `dataset` with roles for `design`. The cells stay shared."""
    roles = _map_to_design(dataset, TableSample(dataset, TableReader(dataset).is_included), design).roles
    columns = tuple(replace(column, role=roles.get(index, UNUSED)) for index, column in enumerate(dataset.columns))
    keys = {layout.key for layout in design.import_schema.extra_tables}
    return replace(
        dataset,
        columns=columns,
        extra_tables={key: table for key, table in dataset.extra_tables.items() if key in keys},
    )


def suggest_designs(dataset: Dataset, sample: TableSample, designs: Iterable[Design], current: Design) -> list[Note]:
    """Return a note, with a fix that switches the design, for each other design that the table suits."""
    notes = []
    for design in designs:
        if design is not current and any(layout.suggestion for layout in design.import_schema.layouts):
            mapping = _map_to_design(dataset, sample, design)
            layout = mapping.layout
            if layout.suggestion and mapping.confidence == Confidence.CERTAIN and layout.suits(sample, mapping.roles):
                notes.append(
                    Note("suits-design", "info", layout.suggestion, SuggestedFix(design.title, {"design": design.key}))
                )
    return notes
