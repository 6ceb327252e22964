"""The Inputs section of a report: a table of the data, and one of the settings."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from engine.design import Design
from engine.designs import DESIGNS
from engine.formatting import format_confidence, format_list
from engine.options import CUTOFF, DIVISOR_OPTIONS, PRIOR, Option
from engine.results.likelihood_rows import PosteriorSummary
from engine.results.result import Result
from engine.table.roles import INDIVIDUAL
from gui.document import drafts
from gui.report.blocks import TableBlock
from gui.report.tables import describe_truncation
from gui.workers.analysis_output import AnalysisOutput

_MAX_ROWS = 1000
_MAX_LISTED_VALUES = 40
# A narrow table is split into parts of at least this many rows, which are placed side by side.
_MIN_ROWS_PER_PART = 5
_LINE_CHARACTERS = 105
_COLUMN_GAP_CHARACTERS = 4


def build_input_blocks(output: AnalysisOutput, result: Result) -> list[TableBlock]:
    """The data are tabulated from the study, since the other columns of the user's own table may name people."""
    design, draft = DESIGNS[output.design], output.design_state.draft
    study = drafts.to_study(design, draft)
    groups = design.get_groups(study) or {}
    if output.group is not None and output.group in groups:
        study = {**study, "groups": None, **groups[output.group]}
    source = draft.get_file_name()
    caption = f"The data, from {source}." if source else "The data."
    settings = TableBlock("The settings.", [["Setting", "Value"], *_iter_setting_rows(design, study, result)])
    return [_build_data_table(design, study, caption), settings]


def _build_data_table(design: Design, study: Mapping[str, Any], caption: str) -> TableBlock:
    dataset = design.tabulate(study)
    row_count = dataset.table.row_count
    rows = [list(dataset.table.get_row(index)) for index in range(min(row_count, _MAX_ROWS))]
    for index, column in enumerate(dataset.columns):
        if column.role == INDIVIDUAL:
            _replace_ids_with_numbers(rows, index)
            caption += " Individuals are numbered in place of their IDs."
    cells = _fold_rows(dataset.column_names, rows)
    if len(cells) <= len(rows):
        caption += " The rows continue from the foot of one column to the head of the next."
    return TableBlock(caption + describe_truncation(len(rows), row_count), cells)


def _replace_ids_with_numbers(rows: Sequence[list[str]], column_index: int) -> None:
    numbers = {"": ""}
    for row in rows:
        row[column_index] = numbers.setdefault(row[column_index], str(len(numbers)))


def _fold_rows(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> list[list[str]]:
    """Return the headings and the rows in as many parts as fit side by side."""
    width = sum(max(map(len, column)) + _COLUMN_GAP_CHARACTERS for column in zip(headings, *rows, strict=True))
    max_part_count = max(min(_LINE_CHARACTERS // max(width, 1), len(rows) // _MIN_ROWS_PER_PART), 1)
    part_length = max(math.ceil(len(rows) / max_part_count), 1)
    part_count = max(math.ceil(len(rows) / part_length), 1)
    padded_rows = [*rows, *[[""] * len(headings)] * (part_count * part_length - len(rows))]
    folded_rows = [[cell for row in padded_rows[start::part_length] for cell in row] for start in range(part_length)]
    return [list(headings) * part_count, *folded_rows]


def _iter_setting_rows(design: Design, study: Mapping[str, Any], result: Result) -> Iterator[list[str]]:
    settings = result.settings
    yield ["Confidence", format_confidence(settings.confidence)]
    if "likelihood" in result.rows:
        yield [CUTOFF.label, f"{settings.cutoff:.4g}"]
    if result.find_capability(PosteriorSummary) is not None:
        yield ["Prior", settings.prior.describe()]
    for option in (*design.options, *DIVISOR_OPTIONS):
        value = study.get(option.key)
        if value is None and option.kind == "choice" and not option.section:
            # A choice that the form always shows is stated even at its default.
            value = next(iter(option.choices))
        if value is not None and option not in (CUTOFF, *PRIOR):
            yield [option.label, _format_value(option, value)]


def _format_value(option: Option, value: object) -> str:
    if option.kind == "json file":
        return "Given"
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if isinstance(value, float):
        return f"{value:,.10g}"
    if isinstance(value, Mapping):
        return "; ".join(f"{key}: {_format_value(option, item)}" for key, item in value.items())
    if isinstance(value, list | tuple):
        return format_list([_format_value(option, item) for item in value], _MAX_LISTED_VALUES)
    return "left out" if value is None else option.choices.get(str(value), str(value))
