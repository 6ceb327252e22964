"""A source of several sheets or files, loaded as one table: those with the same headings, or one list in each."""

from collections.abc import Mapping
from dataclasses import replace

from engine.errors import StudyError, quote_value
from engine.formatting import format_count, format_list
from engine.importing import header_aliases, messages, reshape
from engine.importing.capture_layouts import INDIVIDUAL_FIELD
from engine.importing.detector import detect_mapping
from engine.importing.formats.source import Source
from engine.importing.identifiers import normalize_ids
from engine.importing.layout import Confidence, Layout, RowUnit
from engine.importing.loading import LoadedTable, load_table
from engine.importing.reader import TableReader
from engine.importing.templates import get_effective_answer
from engine.notes import render
from engine.progress import NO_PROGRESS, Progress, scale_progress
from engine.table.dataset import Dataset, Question
from engine.table.roles import INDIVIDUAL, LIST

_SHARED_KEYS = ("encoding", "separator", "hidden", "formulas", "summaries", "overflow", "spare-names")
_ID_LAYOUT = Layout("", "", RowUnit.INDIVIDUAL, (INDIVIDUAL_FIELD,), default_order=(INDIVIDUAL,))


def _load_parts(
    source: Source, names: list[str], answers: Mapping[str, str], accepts_value_list: bool, progress: Progress
) -> dict[str, LoadedTable]:
    """Sheets that cannot be loaded are skipped. Raises `StudyError` for a file that cannot."""
    shared_answers = {key: answers[key] for key in _SHARED_KEYS if key in answers}
    parts = {}
    for index, name in enumerate(names):
        step = scale_progress(progress, index / len(names), (index + 1) / len(names))
        part = load_table(source, name, shared_answers, accepts_value_list, step)
        if not part.error:
            parts[name] = part
        elif source.files:
            raise StudyError("file", part.error)
    return parts


def _finish(
    source: Source, dataset: Dataset, parts: Mapping[str, LoadedTable], questions: list[Question]
) -> LoadedTable:
    """Add the notes on which `parts` were stacked, and the questions that they share."""
    shared_questions = {
        question.key: question if question.is_setting else replace(question, text=f"{name}: {question.text}")
        for name, part in list(parts.items())[::-1]
        for question in part.questions
        if (question.key in _SHARED_KEYS and question.rows is None) or question.key == "overflow"
    }
    notes = [f"Read {format_count(len(parts), 'file' if source.files else 'sheet')} as one table."]
    notes += [render(messages.PART_SKIPPED, name=name) for name in source.part_names if name not in parts]
    shared = [replace(question, rows=None, cell=None) for question in shared_questions.values()]
    return LoadedTable(replace(dataset, notes=(*notes, *dataset.notes)), (*shared, *questions))


def ask_about_unread_sheets(files: Mapping[str, Source], answers: Mapping[str, str]) -> list[Question]:
    """Return a question for each of `files` that has data in a visible sheet after its first."""
    questions = []
    for name, file in files.items():
        later_sheets = file.visible_part_names[1:]
        unread = [sheet for sheet in later_sheets if not load_table(file, sheet, {}, False, NO_PROGRESS).error]
        if unread:
            sheet_names = format_list(list(map(quote_value, unread)), 8)
            questions.append(messages.UNREAD_SHEETS.build(answers, subject=name, sheet_names=sheet_names))
    return questions


def load_similar_parts(
    source: Source, first_name: str, answers: Mapping[str, str], accepts_value_list: bool, progress: Progress
) -> LoadedTable:
    """Stack `first_name` with every visible part that has the same headings."""
    parts = _load_parts(source, source.visible_part_names, answers, accepts_value_list, progress)
    if first_name not in parts:
        raise messages.EMPTY_FILE.build(name=first_name)
    first = parts[first_name].dataset
    similar = {}
    questions = []
    for name, part in parts.items():
        dataset = part.dataset
        if dataset.column_names == first.column_names or reshape.have_similar_headings(first, dataset):
            similar[name] = part
        elif (
            source.files
            or len(dataset.columns) == len(first.columns) > 1
            or set(dataset.column_names) & set(first.column_names)
        ):
            questions.append(messages.WITHOUT_SHEET.build(answers, subject=name, first=first_name))
    datasets = {name: part.dataset for name, part in similar.items()}
    return _finish(
        source, reshape.stack_tables(datasets, "File" if source.files else "Sheet", source.name), similar, questions
    )


def load_lists(source: Source, answers: Mapping[str, str], progress: Progress) -> LoadedTable:
    """Stack the parts as lists: the list's name, the ID, and any other column that all of them have."""
    parts = _load_parts(source, source.part_names, answers, False, progress)
    mappings = {name: detect_mapping(part.get_sample({}), [_ID_LAYOUT], {}) for name, part in parts.items()}
    people = {name: _read_ids(parts[name], mapping.find_columns(INDIVIDUAL)) for name, mapping in mappings.items()}
    id_columns: dict[str, list[int]] = {}
    questions = []
    for name, part in parts.items():
        dataset, proposed = part.dataset, mappings[name].find_columns(INDIVIDUAL)
        overlapping = [ids for other, ids in people.items() if other != name and not ids.isdisjoint(people[name])]
        is_certain = mappings[name].confidence == Confidence.CERTAIN or len(dataset.columns) == 1
        if not source.files and not overlapping and not (is_certain and any(dataset.column_names)):
            continue
        reason = "" if source.files else _describe_ambiguity(source, name, people[name], overlapping)
        options = {
            str(index + 1): dataset.get_column_title(index) for index in (*proposed, *range(len(dataset.columns)))
        }
        default = next(iter(options)) if is_certain and not reason else None
        question = messages.LIST_ID.build(answers, subject=name, options=options, default=default, reason=reason)
        questions.append(replace(question, is_setting=default is not None))
        if (answer := get_effective_answer(question)) != "none":
            id_columns[name] = _expand_name_parts(dataset, int(answer) - 1)
    if len(id_columns) < 2:
        raise messages.TOO_FEW_LISTS.build(name=source.name)
    lists = {name: parts[name] for name in id_columns}
    is_settled = all(question.answer for question in questions)
    dataset = _stack_lists({name: part.dataset for name, part in lists.items()}, id_columns, source.name, is_settled)
    return _finish(source, dataset, lists, questions)


def _read_ids(part: LoadedTable, columns: list[int]) -> set[str]:
    reader = TableReader(part.dataset, cache=part.cache)
    return {form for column in columns for form in normalize_ids(reader.read_column(column).values)}


def _describe_ambiguity(source: Source, name: str, ids: set[str], overlapping: list[set[str]]) -> str:
    """A workbook may also have a master list, a key or an old copy."""
    if name not in source.visible_part_names:
        return " The sheet is hidden."
    if not overlapping:
        return " The sheet names nobody who is on another."
    if len(overlapping) > 1 and ids.issuperset(set().union(*overlapping)):
        return " The sheet names everybody on the others."
    return ""


def _expand_name_parts(dataset: Dataset, column: int) -> list[int]:
    """Return `column` or, if it is part of a name, all the parts in an order that every table shares."""
    parts = [index for index, heading in enumerate(dataset.column_names) if header_aliases.NAME_PARTS.matches(heading)]
    return (
        sorted(parts, key=reshape.build_column_keys(dataset.column_names).__getitem__) if column in parts else [column]
    )


def _stack_lists(
    datasets: Mapping[str, Dataset], id_columns: Mapping[str, list[int]], source_name: str, is_settled: bool
) -> Dataset:
    id_headings = {
        name: [datasets[name].column_names[index] for index in columns] for name, columns in id_columns.items()
    }
    widest, narrowest = (extreme(id_headings, key=lambda name: len(id_headings[name])) for extreme in (max, min))
    id_count = len(id_headings[narrowest])
    if is_settled and len(id_headings[widest]) > id_count:
        first, second = (
            f"{quote_value(name)} has {format_list(list(map(quote_value, id_headings[name])))}"
            for name in (widest, narrowest)
        )
        raise messages.UNLIKE_NAMES.build(first=first, second=second)
    keys = {name: reshape.build_column_keys(dataset.column_names) for name, dataset in datasets.items()}
    other_keys = [[key for index, key in enumerate(keys[name]) if index not in id_columns[name]] for name in datasets]
    shared_keys = [key for key in other_keys[0] if key[0] and all(key in own for own in other_keys)]
    columns = [[*id_columns[name][:id_count], *map(keys[name].index, shared_keys)] for name in datasets]
    headings = [next(iter(datasets.values())).column_names[index] for index in columns[0]]
    id_keys = {reshape.build_column_keys(own)[0] for own in id_headings.values() if own[0]}
    if (id_count == 1 and len(id_keys) != 1) or not headings[0]:
        headings[0] = "ID"
    dataset = reshape.stack_columns(datasets, columns, ["List", *headings], source_name).with_column(0, role=LIST)
    for index in range(id_count):
        dataset = dataset.with_column(index + 1, role=INDIVIDUAL)
    notes = list(dataset.notes)
    for (name, part), used in zip(datasets.items(), columns, strict=True):
        if skipped := [heading for index, heading in enumerate(part.column_names) if heading and index not in used]:
            notes.append(f"Not imported from {name}: {format_list(list(map(quote_value, skipped)), 8)}.")
    return replace(dataset, notes=tuple(notes))
