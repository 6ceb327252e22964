"""Importing a source as one design: detect what the user has not chosen, apply the choices, and validate the study."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from engine.cache import Cache
from engine.design import Design
from engine.errors import quote_value
from engine.formatting import format_list
from engine.importing import header_aliases, messages
from engine.importing.derivation import Derivation, derive, with_table_key
from engine.importing.detector import detect_common_roles
from engine.importing.formats.source import Source
from engine.importing.parts import ask_about_unread_sheets
from engine.importing.reader import TableReader
from engine.importing.selection import Candidate, report_unused_parts, select_extra_table, select_table
from engine.importing.spec import ImportSpec, resolve_columns
from engine.importing.validators import ValidationContext, find_unknown_columns, validate
from engine.notes import render
from engine.progress import NO_PROGRESS, Progress, scale_progress
from engine.table.dataset import Dataset, Origin, Question
from engine.table.reasons import Reason
from engine.table.roles import DATE, OCCASION, UNUSED

_LOADING_SHARE = 0.6


@dataclass(frozen=True, eq=False)
class Proposal:
    """All that the mapping screen shows."""

    design: Design
    choices: ImportSpec
    """What the user has chosen, with every column referred to by its index."""
    tables: Mapping[str, Candidate]
    """By the key of the table. The main table's key is ""."""
    derivation: Derivation
    """It has every question and note of the import. The file's titles and header are still among its rows."""
    confirmation: str = ""
    """Why the mapping must be confirmed, or "" if it need not be."""

    @property
    def is_clean(self) -> bool:
        """Whether there is nothing to decide, nothing was left out, and every heading is known."""
        derivation = self.derivation
        if self.confirmation or derivation.error or any(not question.is_setting for question in derivation.questions):
            return False
        unused_names = [column.name for column in derivation.dataset.columns if column.role == UNUSED and column.name]
        has_notes = any(not note.startswith(messages.NOT_USED_PREFIX) for note in derivation.notes)
        return not has_notes and all(map(header_aliases.is_recognized, unused_names))

    def build_dataset(self) -> Dataset:
        """Return the table to keep: without titles and headers, and with answers about rows stored in those rows."""
        dataset = self.derivation.dataset
        for question in self.derivation.questions:
            if question.rows is not None and question.answer is not None:
                dataset = dataset.with_answer(question, question.answer)
        for key, reasons in self.derivation.reasons.items():
            table = dataset.get_table(key)
            is_non_data_row = table.is_non_data_row
            non_data_reasons = np.where(is_non_data_row, table.stored_reasons, Reason.KEPT).astype(np.uint8)
            unfiltered_columns = tuple(replace(column, filter=None) for column in table.columns)
            notes = TableReader(
                replace(table, columns=unfiltered_columns, stored_reasons=non_data_reasons)
            ).describe_exclusions()
            stored_reasons = np.where(reasons == Reason.TOTAL, reasons, table.stored_reasons)
            table = replace(table, stored_reasons=stored_reasons, notes=(*table.notes, *notes))
            dataset = dataset.with_table(key, table.select_rows(~is_non_data_row))
        return dataset


def detect_tables(source: Source, design: Design, choices: ImportSpec, progress: Progress) -> dict[str, Candidate]:
    """Return the main table and any extra ones, with `choices` followed and everything else detected."""
    schema = design.import_schema
    main = select_table(source, schema, choices, progress)
    detect_common_roles(main.sample, main.mapping, design.roles)
    tables = {"": main}
    for layout in schema.extra_tables if len(source.part_names) > 1 and main.mapping.layout.takes_extra_tables else ():
        used_names = [table.part_name for table in tables.values()]
        question, table = select_extra_table(source, layout, choices, used_names)
        tables[""] = replace(tables[""], part_questions=(*tables[""].part_questions, question))
        if table is not None:
            tables[layout.key] = table
    used_files = source.files
    if main.part_name in source.part_names:
        used_names = [table.part_name for table in tables.values()]
        tables[""] = report_unused_parts(tables[""], source, schema, choices, used_names)
        used_files = {name: file for name, file in source.files.items() if name in used_names}
    questions = ask_about_unread_sheets(used_files, choices.answers)
    tables[""] = replace(tables[""], part_questions=(*tables[""].part_questions, *questions))
    return tables


def _apply_choices(table: Candidate, choices: ImportSpec, source_name: str) -> Dataset:
    """Return the loaded table with the roles of its mapping, and with the filters and answers of `choices`."""
    dataset, roles = table.loaded.dataset, table.mapping.roles
    time_columns = table.mapping.find_columns(OCCASION, DATE)
    columns = tuple(
        replace(
            column,
            role=roles.get(index, UNUSED),
            filter=choices.filters.get(index),
            rank=time_columns.index(index) if index in time_columns else 0,
        )
        for index, column in enumerate(dataset.columns)
    )
    all_answers, file_keys = {**choices.answers, **table.shape_answers}, {question.key for question in table.questions}
    file_options = {key: answer for key, answer in all_answers.items() if key in file_keys}
    answers = {key: answer for key, answer in all_answers.items() if key not in file_keys}
    origin = Origin(source_name, file_options)
    notes = (*table.part_notes, *dataset.notes)
    return replace(dataset, columns=columns, answers={**dataset.answers, **answers}, origin=origin, notes=notes)


def propose_import(
    source: Source, design: Design, choices: ImportSpec | None = None, progress: Progress = NO_PROGRESS
) -> Proposal:
    choices = choices or ImportSpec()
    tables = detect_tables(source, design, choices, scale_progress(progress, 0, _LOADING_SHARE))
    return build_proposal(design, choices, tables, source.name, scale_progress(progress, _LOADING_SHARE, 1))


def build_proposal(
    design: Design,
    choices: ImportSpec,
    tables: Mapping[str, Candidate],
    source_name: str,
    progress: Progress,
    *,
    needs_validation: bool = True,
) -> Proposal:
    """Apply the mappings of `tables` and the other `choices` and, if `needs_validation`, validate the result."""
    main = tables[""]
    dataset = main.loaded.dataset
    questions: list[Question] = []
    for key, table in tables.items():
        own_choices = choices.get_table(key)
        headings = table.loaded.dataset.column_names
        roles, filters = resolve_columns(own_choices.roles, headings), resolve_columns(own_choices.filters, headings)
        own_choices = replace(own_choices, roles=dict(roles.items()), filters=dict(filters.items()))
        choices = choices.with_table(key, own_choices)
        dataset = dataset.with_table(key, _apply_choices(table, own_choices, source_name))
        questions += [with_table_key(question, key) if key else question for question in table.questions]
    if error := next((table.loaded.error for table in tables.values() if table.loaded.error), ""):
        reasons = {key: dataset.get_table(key).stored_reasons for key in tables}
        return Proposal(design, choices, tables, Derivation(dataset, reasons, tuple(questions), error=error))

    derivation = _derive_with_answers(design, dataset, progress, main.loaded.cache)
    reader = TableReader(dataset, cache=main.loaded.cache)
    reader.reasons = derivation.reasons[""]
    decided_columns = {column for column in (*choices.roles, *choices.filters) if isinstance(column, int)}
    context = ValidationContext(design, main.sample, main.mapping, derivation, reader, decided_columns)
    issues = validate(context) if needs_validation and main.sample.row_count and not main.mapping.missing_fields else []
    questions += issues
    questions += [replace(item, answer=None) if item.is_answer_implied else item for item in derivation.questions]
    derivation = replace(derivation, questions=tuple(questions), notes=(*derivation.notes, *reader.notes))
    progress(1.0)
    return Proposal(design, choices, tables, derivation, _describe_uncertainty(tables, context))


def _derive_with_answers(design: Design, dataset: Dataset, progress: Progress, cache: Cache) -> Derivation:
    """Derive the study without the rows that the answers leave out.

    A reader learns of such a row only when it comes to the faulty cell, and may by then have counted the row's other
    cells. So the table is read again with those rows excluded from the start, as it is once it has been imported.
    Unlike `Dataset.with_answer`, this keeps each answer, since the next pass may find more rows to which it applies.
    """
    remaining = dataset
    applied_questions: list[Question] = []
    while True:
        derivation = derive(design, remaining, progress, cache)
        previous = remaining
        for question in derivation.questions:
            table = remaining.get_table(question.table_key)
            reason = question.reason_by_option.get(question.answer or "")
            if (
                reason == Reason.UNREADABLE
                and question.rows is not None
                and (table.stored_reasons[question.rows] != reason).any()
            ):
                applied_questions.append(question)
                remaining = remaining.with_table(question.table_key, table.with_reason(question.rows, reason))
        if remaining is previous:
            return replace(derivation, dataset=dataset, questions=(*applied_questions, *derivation.questions))


def _describe_uncertainty(tables: Mapping[str, Candidate], context: ValidationContext) -> str:
    names = [
        quote_value(table.loaded.dataset.get_column_title(column))
        for table in tables.values()
        for column in sorted(table.mapping.guessed_columns)
    ]
    if names:
        return render(messages.GUESSED_ROLES, names=format_list(names, 6), verb="holds" if len(names) == 1 else "hold")
    if unknown_columns := find_unknown_columns(context):
        names = list(map(context.reader.quote_name, unknown_columns))
        noun, pronoun = ("heading", "it") if len(names) == 1 else ("headings", "them")
        return render(messages.UNKNOWN_COLUMNS, names=format_list(names, 6), noun=noun, pronoun=pronoun)
    return ""
