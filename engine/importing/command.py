"""Importing from the command line, where every open choice is reported as options that can be pasted."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from engine.design import Design
from engine.errors import StudyError, quote_value
from engine.importing.design_matching import suggest_designs
from engine.importing.formats.source import Source
from engine.importing.pipeline import Proposal, propose_import
from engine.importing.reader import TableReader
from engine.importing.spec import ColumnReference, ImportSpec, find_referenced_columns
from engine.importing.templates import get_yes_or_no
from engine.table.dataset import Filter, Question
from engine.table.roles import Role

_MAX_LISTED_OPTIONS = 8
_MAX_LISTED_HEADINGS = 40
_MAX_LISTED_QUESTIONS = 5


def import_files(
    paths: Sequence[Path],
    design: Design,
    all_designs: Iterable[Design],
    roles: Sequence[str],
    answers: Sequence[str],
    filters: Sequence[str],
    exclusions: Sequence[str],
) -> dict[str, object]:
    """Return the inputs in `paths`, given the values of the command's options. Raises `StudyError`."""
    source = Source.from_paths(paths)
    given_answers = dict(_parse_pairs("--answer", answers))
    row_filters = _build_filters(_parse_pairs("--filter", filters), _parse_pairs("--exclude", exclusions))
    spec = replace(_build_spec(design, _parse_pairs("--role", roles), given_answers), filters=row_filters)
    proposal = propose_import(source, design, spec)
    if not proposal.tables[""].loaded.error:
        _check_columns(proposal, spec)
    # An answer may be a yes or a no, or may change a role, so it takes effect only once its question is known.
    asked_keys = {"sheet"} if source.part_names == [given_answers.get("sheet")] else set[str]()
    while True:
        asked_keys |= {question.key for question in proposal.derivation.questions}
        spec = _apply_answers(proposal, given_answers)
        if spec == proposal.choices:
            break
        proposal = propose_import(source, design, spec)
    suggestions = suggest_designs(proposal.derivation.dataset, proposal.tables[""].sample, all_designs, design)
    notes = [f"{note.text} Use --design {note.suggested_design}." for note in suggestions]
    if message := _describe_blocking_errors(proposal):
        raise StudyError("file", "\n".join([message, *notes]))
    for key in given_answers.keys() - asked_keys:
        raise StudyError(
            "--answer", f"Nothing is asked under {quote_value(key)}. This file has: {', '.join(sorted(asked_keys))}."
        )
    return replace(proposal.derivation, notes=(*notes, *proposal.derivation.notes)).get_inputs()


def _parse_pairs(flag: str, arguments: Sequence[str]) -> list[tuple[str, str]]:
    for argument in arguments:
        if "=" not in argument:
            raise StudyError(
                flag, f"{quote_value(argument)} needs an equals sign, as in --role site=group or --answer gap=zero."
            )
    # A heading may contain "=", and so may an answer.
    split = str.rpartition if flag == "--role" else str.partition
    return [split(argument, "=")[::2] for argument in arguments]


def _build_spec(design: Design, roles: list[tuple[str, str]], answers: Mapping[str, str]) -> ImportSpec:
    """A name that starts with the key of an extra table and a colon, as in traps:X, is about that table."""
    roles_by_key = {role.key: role for role in design.roles}
    table_keys = [layout.key for layout in design.import_schema.extra_tables]

    def split_name(name: str) -> tuple[str, str]:
        prefix, _, remainder = name.partition(":")
        return (prefix, remainder) if prefix in table_keys else ("", name)

    spec = ImportSpec()
    for name, role_key in roles:
        if role_key.lower() not in roles_by_key:
            known_keys = ", ".join(roles_by_key)
            raise StudyError(
                "--role", f"{quote_value(role_key)} is not a role in this design. Choose from {known_keys}."
            )
        table_key, column = split_name(name)
        own = spec.get_table(table_key)
        spec = spec.with_table(table_key, replace(own, roles={**own.roles, column: roles_by_key[role_key.lower()]}))
    for name, answer in answers.items():
        table_key, key = split_name(name)
        own = spec.get_table(table_key)
        spec = spec.with_table(table_key, replace(own, answers={**own.answers, key: answer}))
    return spec


def _build_filters(allowed: list[tuple[str, str]], excluded: list[tuple[str, str]]) -> dict[ColumnReference, Filter]:
    filters: dict[ColumnReference, Filter] = {}
    for name in dict.fromkeys(name.casefold() for name, _ in (*allowed, *excluded)):
        allowed_values, excluded_values = (
            frozenset(value.strip().casefold() for column, value in pairs if column.casefold() == name)
            for pairs in (allowed, excluded)
        )
        filters[name] = (
            Filter(allowed_values - excluded_values, is_allow_list=True) if allowed_values else Filter(excluded_values)
        )
    return filters


def _check_columns(proposal: Proposal, spec: ImportSpec) -> None:
    """Refuse a column, or a value to filter by, that is not in the table, since a misspelling would have no effect."""
    for key, table in proposal.tables.items():
        dataset, own = table.loaded.dataset, spec.get_table(key)
        for reference in (*own.roles, *own.filters):
            row_filter = own.filters.get(reference)
            flag = "--role" if row_filter is None else "--filter" if row_filter.is_allow_list else "--exclude"
            if not (columns := find_referenced_columns(reference, dataset.column_names)):
                raise StudyError(flag, f"No column is called {quote_value(reference)}. {_list_columns(proposal, key)}")
            if row_filter is not None:
                present = set(map(str.casefold, TableReader(dataset).read_column(columns[0]).values))
                if absent := row_filter.values - present:
                    name = quote_value(dataset.get_column_title(columns[0]))
                    raise StudyError(flag, f"No row has {quote_value(min(absent))} under {name}.")


def _apply_answers(proposal: Proposal, answers: Mapping[str, str]) -> ImportSpec:
    """Return the proposal's choices with those of `answers` that have not taken effect."""
    spec = proposal.choices
    for question in proposal.derivation.questions:
        if (answer := answers.get(question.key)) is None:
            continue
        option_by_word = {word: option for option, word in get_yes_or_no(question).items()}
        option = answer if answer in question.options else option_by_word.get(answer.lower())
        if option is None:
            advice = _format_answers(proposal, question)
            raise StudyError("--answer", f"{quote_value(answer)} is not an answer to {question.key}. {advice}")
        if option != question.answer:
            spec = spec.with_answer(question, option)
    return spec


def _describe_blocking_errors(proposal: Proposal) -> str:
    """Return a line for the mapping to confirm, for each open question about a column, and for the first other one."""
    derivation = proposal.derivation
    first_question = derivation.open_question
    open_questions = [question for question in derivation.questions if question.answer is None]
    lines = []
    # The columns of another sheet would need another mapping.
    if first_question is not None and first_question.key in ("sheet", "header"):
        open_questions = [first_question]
    elif proposal.confirmation:
        options = " ".join(_format_roles(proposal, key, table.mapping.roles) for key, table in proposal.tables.items())
        lines += [f"{proposal.confirmation} {_list_columns(proposal, '')} If this mapping is right, add:", options]
    for question in open_questions[:_MAX_LISTED_QUESTIONS]:
        lines.append(" ".join(filter(None, [question.text, question.fix, _format_answers(proposal, question)])))
        if not question.roles_by_option:
            break
    if derivation.error and not open_questions:
        advice = [
            f"Add --role {key}{':' if key else ''}COLUMN={field.role.key}. {_list_columns(proposal, key)}"
            for key, table in proposal.tables.items()
            for field in table.mapping.missing_fields[:1]
            if table.sample.columns
        ]
        lines.append(" ".join([derivation.error, *advice]))
    return "\n".join(lines)


def _list_columns(proposal: Proposal, table_key: str) -> str:
    headings = proposal.tables[table_key].loaded.dataset.column_names[:_MAX_LISTED_HEADINGS]
    return f"The columns are: {', '.join(heading or str(number) for number, heading in enumerate(headings, 1))}."


def _format_option(flag: str, name: str, value: str) -> str:
    argument = f"{name}={value}"
    return f'{flag} "{argument}"' if re.search(r"[^\w=./:+-]", argument) else f"{flag} {argument}"


def _format_column(proposal: Proposal, table_key: str, column: int) -> str:
    """Return the column's heading or, if that is ambiguous or would not survive a shell, its number."""
    headings = proposal.tables[table_key].loaded.dataset.column_names
    is_usable = find_referenced_columns(headings[column], headings) == [column] and re.fullmatch(
        r'(?!-)[^"$`\\!=]+', headings[column]
    )
    name = headings[column] if is_usable else str(column + 1)
    return f"{table_key}:{name}" if table_key else name


def _format_roles(proposal: Proposal, table_key: str, roles: Mapping[int, Role]) -> str:
    return " ".join(
        _format_option("--role", _format_column(proposal, table_key, column), role.key)
        for column, role in roles.items()
    )


def _format_answers(proposal: Proposal, question: Question) -> str:
    alternatives = []
    for option, label in question.options.items():
        if option in question.filters_by_option:
            arguments = " ".join(
                _format_option("--exclude", _format_column(proposal, question.table_key, column), value)
                for column, row_filter in question.filters_by_option[option].items()
                for value in sorted(row_filter.values)
            )
        elif question.roles_by_option:
            arguments = _format_roles(proposal, question.table_key, question.roles_by_option[option])
        else:
            arguments = _format_option("--answer", question.key, get_yes_or_no(question).get(option, option))
        alternatives.append(f"{arguments} ({label})")
    suffix = " and so on" if len(alternatives) > _MAX_LISTED_OPTIONS else ""
    return f"To answer, add {' or '.join(alternatives[:_MAX_LISTED_OPTIONS])}{suffix}."
