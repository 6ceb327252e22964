"""A result as plain text for a terminal."""

from collections.abc import Sequence

from engine.notes import Note, render
from engine.reporting import messages
from engine.reporting.tables import (
    build_occasion_rows,
    build_period_rows,
    describe_coverage,
    find_series_row,
    select_columns,
)
from engine.results.estimates import Row
from engine.results.result import Result


def format_result(result: Result) -> str:
    """Return `result` as plain text for a terminal."""
    headline_lines = f"{result.estimate_text}    {result.interval_text}", result.other_reading_text, result.seen_text
    sections = ["\n".join(filter(None, headline_lines))]
    if result.notes:
        sections.append("\n".join(map(_format_note, result.notes)))
    if result.table_rows:
        sections.append(_format_table(result.table_rows, "Method"))
    if (series_row := find_series_row(result)) is not None:
        table = _format_table(build_occasion_rows(series_row), series_row.label)
        sections.append(f"{table}\n{messages.MODEL_INTERVALS}" if result.headline.is_calibrated else table)
    if result.periods is not None:
        sections.append(_format_table(build_period_rows(result.periods), "Period"))
    if result.has_coverage:
        sections.append(describe_coverage(result))
    if result.groups is not None:
        sections.append(_format_table(result.groups.rows, result.groups.singular.capitalize()))
    return "\n\n".join(sections)


def _format_note(note: Note) -> str:
    text = f"{messages.NOTE_PREFIXES[note.level]}: {note.text}"
    if note.suggested_design:
        return f"{text} {render(messages.SWITCH_DESIGN, design=note.suggested_design)}"
    return text


def _format_table(rows: Sequence[Row], first_heading: str) -> str:
    """Return `rows` in fixed-width columns, with labels aligned left and numbers aligned right."""
    columns = select_columns(rows)
    cells = [[_replace_unprintable(first_heading), *(column.heading for column in columns)]]
    cells += [[_replace_unprintable(row.label), *(column.format_cell(row) for column in columns)] for row in rows]
    label_width, *value_widths = (max(map(len, column_cells)) for column_cells in zip(*cells, strict=True))
    lines = ["  ".join([label.ljust(label_width), *map(str.rjust, values, value_widths)]) for label, *values in cells]
    return "\n".join(line.rstrip() for line in lines)


def _replace_unprintable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)
