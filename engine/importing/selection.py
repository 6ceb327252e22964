"""Selecting the table to import from a source: its sheet or sheets, its orientation, and its mapping."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from engine.errors import StudyError, quote_value
from engine.formatting import format_list
from engine.importing import messages, parts, reshape
from engine.importing.detector import ColumnMapping, detect_mapping
from engine.importing.formats.source import Source
from engine.importing.header_aliases import is_recognized
from engine.importing.layout import Confidence, ImportSchema, Layout
from engine.importing.loading import LoadedTable, load_table
from engine.importing.sample import TableSample
from engine.importing.spec import ImportSpec, find_referenced_columns, resolve_columns
from engine.notes import render
from engine.progress import NO_PROGRESS, Progress
from engine.table.dataset import Dataset, Question
from engine.table.roles import LIST, UNUSED

ALL_LISTS = "*"
"""As the option "sheet": each part is one list. No sheet can have this name."""
WITH_SIMILAR = "/"
"""Before the name of a part: it and all that have the same headings. No name can contain it."""

_MAX_COMPARED_PARTS = 12
_MAX_AUTO_TRANSPOSED_ROWS = 30
_MIN_RIVAL_ROWS = 20


@dataclass(frozen=True)
class Candidate:
    """One way to load a table, with the mapping that fits it best."""

    loaded: LoadedTable
    sample: TableSample
    mapping: ColumnMapping
    reference_count: int
    """How many of the columns that the user named are in this table."""
    part_name: str = ""
    part_questions: tuple[Question, ...] = ()
    part_notes: tuple[str, ...] = ()

    @property
    def questions(self) -> tuple[Question, ...]:
        return *self.part_questions, *self.loaded.questions

    @property
    def shape_answers(self) -> dict[str, str]:
        """The options that also apply to a newer file, unlike the encoding, separator and header."""
        shape_questions = [question for question in self.loaded.questions if question.key in ("sideways", "blocks")]
        return {item.key: item.answer for item in (*self.part_questions, *shape_questions) if item.answer is not None}

    @property
    def is_certain(self) -> bool:
        """Whether headings, and not only positions, settle the mapping."""
        return self.mapping.confidence == Confidence.CERTAIN and self.sample.has_header

    @property
    def rank(self) -> tuple[object, ...]:
        return (
            not self.loaded.error,
            self.reference_count,
            self.is_certain,
            self.mapping.confidence,
            self.sample.total_row_count,
        )


def map_table(loaded: LoadedTable, layouts: Sequence[Layout], spec: ImportSpec) -> Candidate:
    headings = loaded.dataset.column_names
    preset_roles = {index: column.role for index, column in enumerate(loaded.dataset.columns) if column.role != UNUSED}
    sample = loaded.get_sample(resolve_columns(spec.filters, headings))
    layouts = [layout for layout in layouts if layout.key == spec.layout] or layouts
    mapping = detect_mapping(sample, layouts, preset_roles | resolve_columns(spec.roles, headings))
    reference_count = sum(bool(find_referenced_columns(name, headings)) for name in spec.roles if isinstance(name, str))
    return Candidate(loaded, sample, mapping, reference_count)


def _select_shape(source: Source, name: str, schema: ImportSchema, spec: ImportSpec, progress: Progress) -> Candidate:
    """The table is transposed, or its blocks stacked, only if that makes an uncertain mapping certain."""

    def load(answers: Mapping[str, str], progress: Progress) -> Candidate:
        return map_table(load_table(source, name, answers, schema.accepts_value_list, progress), schema.layouts, spec)

    upright = load(spec.answers, progress)
    candidates = [upright]
    is_settled = upright.mapping.confidence == Confidence.CERTAIN and upright.reference_count == len(spec.roles)
    is_small = upright.loaded.dataset.table.row_count <= _MAX_AUTO_TRANSPOSED_ROWS
    if not is_settled and all(isinstance(column, str) for column in spec.roles):
        for key in ("blocks", "sideways") if is_small else ("blocks",):
            if key not in spec.answers and upright.loaded.get_answer(key) is not None:
                candidate = load({**spec.answers, key: "yes"}, NO_PROGRESS)
                if key == "blocks" or _is_better_transposed(upright, candidate):
                    candidates.append(candidate)
    best = max(candidates, key=lambda item: (item.reference_count, item.mapping.confidence == Confidence.CERTAIN))
    return replace(best, part_name=name)


def _count_known_headings(sample: TableSample) -> int:
    return sum(is_recognized(column.heading) and any(map(str.isalpha, column.heading)) for column in sample.columns)


def _is_better_transposed(upright: Candidate, transposed: Candidate) -> bool:
    sample = transposed.sample
    if not sample.has_header:
        # Without headings, only a list or a tall table is evidence for the other orientation.
        return not upright.sample.has_header and (sample.row_count == 1 or sample.row_count >= len(sample.columns))
    has_more_headings = _count_known_headings(sample) > _count_known_headings(upright.sample)
    return transposed.mapping.named_count > 0 and (has_more_headings or not upright.sample.has_header)


def select_table(source: Source, schema: ImportSchema, spec: ImportSpec, progress: Progress) -> Candidate:
    names = source.part_names
    if len(names) < 2:
        return _select_shape(source, "", schema, spec, progress)
    choice, question_text = spec.answers.get("sheet", ""), ""
    if choice.removeprefix(WITH_SIMILAR) not in names and not (choice == ALL_LISTS and LIST in schema.roles):
        detected, question_text = _detect_part(source, schema, spec, progress)
        # The sheets of a newer file may have other names.
        is_stacked = choice.startswith(WITH_SIMILAR) and detected in names
        choice, question_text = (WITH_SIMILAR + detected, "") if is_stacked else (detected, question_text)
    name = choice.removeprefix(WITH_SIMILAR)
    if choice in names:
        candidate = _select_shape(source, name, schema, spec, progress)
        if not source.files:
            candidate = replace(candidate, part_notes=(render(messages.SHEET_USED, name=name, count=len(names)),))
    else:
        candidate = map_table(_load_stacked(source, choice, schema, spec, progress), schema.layouts, spec)
    options = {part_name: part_name for part_name in names}
    if name in source.visible_part_names and len(source.visible_part_names) > 1:
        options[WITH_SIMILAR + name] = f"{name} and all with the same headings"
    if LIST in schema.roles:
        options[ALL_LISTS] = "One list in each"
    question = messages.SHEET.build({}, options=options, default=choice)
    if question_text:
        question = replace(question, text=question_text, answer=None, is_setting=False)
    elif source.files:
        question = replace(question, text="File")
    return replace(candidate, part_name=choice, part_questions=(question,))


def _load_stacked(
    source: Source, choice: str, schema: ImportSchema, spec: ImportSpec, progress: Progress
) -> LoadedTable:
    def load() -> LoadedTable:
        try:
            if choice == ALL_LISTS:
                return parts.load_lists(source, spec.answers, progress)
            return parts.load_similar_parts(source, choice[1:], spec.answers, schema.accepts_value_list, progress)
        except StudyError as error:
            return LoadedTable(Dataset.from_columns([]), error=error.reason)

    return source.cache.get_value(f"stacked {choice} {schema.accepts_value_list}", dict(spec.answers), load)


def _detect_part(source: Source, schema: ImportSchema, spec: ImportSpec, progress: Progress) -> tuple[str, str]:
    """Return the likely value of the option "sheet", and the question to ask if there is a rival."""
    if source.files and not schema.extra_tables:
        return ALL_LISTS if LIST in schema.roles else WITH_SIMILAR + source.part_names[0], ""
    names = (source.visible_part_names or source.part_names)[:_MAX_COMPARED_PARTS]
    candidates = [_select_shape(source, name, schema, spec, progress) for name in names]
    best = max(candidates, key=lambda candidate: candidate.rank)
    may_be_lists = LIST in schema.roles and not best.is_certain
    if may_be_lists and not _load_stacked(source, ALL_LISTS, schema, spec, progress).error:
        return ALL_LISTS, ""

    def is_extra_table(candidate: Candidate) -> bool:
        mappings = (detect_mapping(candidate.sample, [layout], {}) for layout in schema.extra_tables)
        return not candidate.is_certain and any(mapping.confidence == Confidence.CERTAIN for mapping in mappings)

    candidates = [candidate for candidate in candidates if candidate is best or not is_extra_table(candidate)]
    similar = [item for item in candidates if reshape.have_similar_headings(best.loaded.dataset, item.loaded.dataset)]
    if len(similar) > 1:
        return similar[0].part_name, messages.SIMILAR_SHEETS

    def is_rival(candidate: Candidate) -> bool:
        sample = candidate.sample
        is_larger = len(sample.columns) > 1 and sample.total_row_count >= max(
            best.sample.total_row_count, _MIN_RIVAL_ROWS
        )
        is_readable = candidate.mapping.confidence > Confidence.NONE and candidate.rank[:3] == best.rank[:3]
        return is_larger or (is_readable and (best.is_certain or sample.total_row_count > 2))

    has_rival = any(is_rival(candidate) for candidate in candidates if candidate is not best)
    return best.part_name, messages.WHICH_SHEET if has_rival else ""


def select_extra_table(
    source: Source, layout: Layout, spec: ImportSpec, used_names: Sequence[str]
) -> tuple[Question, Candidate | None]:
    """Return the setting that says which part is the extra table with `layout`, and that table if there is one."""
    names = [name for name in source.part_names if name not in used_names][:_MAX_COMPARED_PARTS]
    schema, own_spec = ImportSchema((layout,)), spec.get_table(layout.key)
    candidates = {name: _select_shape(source, name, schema, own_spec, NO_PROGRESS) for name in names}
    best = max(candidates.values(), key=lambda candidate: candidate.rank, default=None)
    # A file is given for a reason, whereas a workbook has sheets of all kinds.
    is_likely = best is not None and (bool(source.files) or best.mapping.confidence >= Confidence.HINT)
    default = best.part_name if best is not None and is_likely else "none"
    options = {name: name for name in candidates}
    question = messages.EXTRA_TABLE.build(
        spec.answers, subject=layout.key, title=layout.title, options=options, default=default
    )
    return question, candidates.get(question.answer or "")


def report_unused_parts(
    main: Candidate, source: Source, schema: ImportSchema, spec: ImportSpec, used_names: Sequence[str]
) -> Candidate:
    """Return `main` with a question about each unused file, and each unused sheet that would add to an extra table."""
    names = [name for name in source.visible_part_names if name not in used_names]
    if not source.files:
        names = [name for name in names[:_MAX_COMPARED_PARTS] if _has_optional_fields(source, name, schema)]
    quoted_names = format_list(list(map(quote_value, used_names)))
    # Without extra tables, a file is unused only if the user has chosen another one.
    questions = [
        messages.UNUSED_PART.build(spec.answers, subject=name, used_names=quoted_names)
        for name in names
        if schema.extra_tables
    ]
    notes = [render(messages.PART_SKIPPED, name=name) for name in names]
    return replace(main, part_questions=(*main.part_questions, *questions), part_notes=(*main.part_notes, *notes))


def _has_optional_fields(source: Source, name: str, schema: ImportSchema) -> bool:
    """Return whether the sheet `name` has the key of an extra table and an optional field, such as trap usage."""
    for layout in schema.extra_tables:
        mapping = _select_shape(source, name, ImportSchema((layout,)), ImportSpec(), NO_PROGRESS).mapping
        roles = {role for column, role in mapping.roles.items() if column not in mapping.guessed_columns}
        optional_roles = {field.role for field in layout.fields if not field.min_columns}
        if layout.fields[0].role in roles and not roles.isdisjoint(optional_roles):
            return True
    return False
