"""Composing the content of a report. This runs on the worker thread, so it must not import Qt."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from itertools import count

from engine.designs import DESIGNS
from engine.formatting import remove_control_characters
from engine.progress import Progress, scale_progress
from engine.reporting.headline_text import describe_subject, find_model_name
from engine.reporting.methods_text import build_methods_paragraph
from engine.results.result import Result
from engine.version import VERSION
from gui.document.style import PANEL_LETTERS
from gui.figures.description import Figure
from gui.figures.editing import apply_edits
from gui.figures.tables import Table
from gui.figures.views.result_tables import MethodTable
from gui.report.blocks import Block, FigureBlock, Paragraph, Report, TableBlock
from gui.report.inputs import build_input_blocks
from gui.report.sections import list_sections
from gui.report.tables import build_table_block, iter_result_blocks
from gui.workers.analysis_output import AnalysisOutput, draw_view
from gui.workers.figures import draw_panels
from gui.workers.output_tables import list_view_tables


def compose_report(output: AnalysisOutput, progress: Progress) -> Report:
    """The report leads with the headline and the displayed view, with that view's own tables."""
    assert output.result is not None
    included_keys = {section.key for section in list_sections(output) if section.is_included}
    result = output.result.with_coverage(progress)
    output = replace(output, result=result)
    title = _build_title(output, result)
    footer = f"Written by Unseen {VERSION} on {date.today().isoformat()}."
    figures = _draw_figure_blocks(output, included_keys, progress)
    leading_tables = _list_figure_tables(figures[0]) if figures else []
    blocks: list[Block] = [
        Paragraph(title, "title"),
        Paragraph(f"{DESIGNS[output.design].title}. {footer}", "faint"),
        *_iter_headline_blocks(result, output.group),
        *figures[:1],
        *map(build_table_block, leading_tables),
    ]
    if "notes" in included_keys:
        blocks += _add_heading("Notes", [Paragraph(note.text) for note in result.notes if note.level == "info"])
    if "results" in included_keys:
        blocks += _add_heading("Results", list(iter_result_blocks(output, leading_tables)))
    if "methods" in included_keys:
        blocks += _add_heading("Methods", list(_iter_method_blocks(result, figures)))
    blocks += _add_heading("Further figures", list(_iter_further_blocks(figures[1:])))
    blocks += _iter_missing_figure_blocks(output, figures)
    if "inputs" in included_keys:
        blocks += _add_heading("Inputs", build_input_blocks(output, result))
    return Report(remove_control_characters(title), footer, list(_finalize_blocks(blocks)))


def _build_title(output: AnalysisOutput, result: Result) -> str:
    title = result.settings.title or f"Estimate of {result.settings.measure.name.lower()}"
    if output.group is not None:
        title += f": {output.group}"
    return f"{title} (example data)" if output.is_example else title


def _iter_headline_blocks(result: Result, group_name: str | None) -> Iterator[Block]:
    subject = describe_subject(result, group_name)
    model = find_model_name(result)
    yield Paragraph(f"{subject} ({model})" if model else subject, "subject")
    yield Paragraph(f"{result.estimate_text}, {result.interval_text}", "answer")
    yield Paragraph(f"{result.other_reading_text} {result.seen_text}".strip())
    yield from (Paragraph(f"⚠ {note.text}", "warning") for note in result.notes if note.level == "warning")


def _iter_method_blocks(result: Result, figures: Sequence[FigureBlock]) -> Iterator[Block]:
    yield Paragraph(build_methods_paragraph(result))
    for number, block in enumerate(figures, 1):
        if procedure := " ".join(dict.fromkeys(panel.procedure for panel in block.panels if panel.procedure)):
            yield Paragraph(f"Figure {number}: {procedure}")
    yield from (Paragraph(reference, "faint") for reference in result.method.references)


def _list_figure_tables(block: FigureBlock) -> Sequence[Table]:
    """Lettered panels have no tables, and a figure of formula steps includes its own."""
    figure = block.panels[0]
    if block.view_key == "panels" or figure.steps:
        return ()
    return [table for table in list_view_tables(figure) if table.is_in_report]


def _iter_further_blocks(figures: Sequence[FigureBlock]) -> Iterator[Block]:
    """Yield each figure with its own tables, except any of methods, which Results already has."""
    for block in figures:
        yield block
        tables = _list_figure_tables(block)
        yield from (build_table_block(table) for table in tables if not isinstance(table, MethodTable))


def _iter_missing_figure_blocks(output: AnalysisOutput, figures: Sequence[FigureBlock]) -> Iterator[Block]:
    """Mention each view that the user asked for explicitly, but that has no figure."""
    drawn_keys = {block.view_key for block in figures}
    for view in output.views:
        if output.design_state.style.sections.get(view.key) and view.key not in drawn_keys:
            yield Paragraph(f"{view.title} has no figure for these data.", "faint")


def _add_heading(heading: str, blocks: Sequence[Block]) -> list[Block]:
    """An empty section has no heading."""
    return [Paragraph(heading, "heading"), *blocks] if blocks else []


def _finalize_blocks(blocks: Sequence[Block]) -> Iterator[Block]:
    """Number the tables and figures, omit repeated tables, and remove the characters that no output format accepts."""
    table_numbers, figure_numbers = count(1), count(1)
    previous_cells = []
    for block in blocks:
        if isinstance(block, TableBlock):
            if block.cells in previous_cells:
                continue
            previous_cells.append(block.cells)
            caption = remove_control_characters(f"Table {next(table_numbers)}. {block.caption}")
            cells = [list(map(remove_control_characters, row)) for row in block.cells]
            yield replace(block, caption=caption, cells=cells)
        elif isinstance(block, FigureBlock):
            caption = remove_control_characters(f"Figure {next(figure_numbers)}. {block.caption}")
            yield replace(block, caption=caption, panels=list(map(_hide_map_axes, block.panels)))
        else:
            yield replace(block, text=remove_control_characters(block.text))


def _hide_map_axes(figure: Figure) -> Figure:
    """The tick labels of a map would disclose where the animals live. Its scale bar remains."""
    if not figure.is_equal_scale:
        return figure
    return replace(figure, x=replace(figure.x, is_hidden=True), y=replace(figure.y, is_hidden=True))


def _draw_figure_blocks(output: AnalysisOutput, included_keys: set[str], progress: Progress) -> list[FigureBlock]:
    """Return the displayed view's figure, then the user's lettered panels, then the other views' figures."""
    views = [view for view in output.views if view.key in included_keys]
    views.sort(key=lambda view: view.key != output.view.key)
    blocks = []
    for index, view in enumerate(views):
        context = output.build_view_context(scale_progress(progress, index / len(views), (index + 1) / len(views)))
        if (figure := draw_view(view, context).figure) is not None:
            figure = apply_edits(figure, output.design_state.style.get_edits(view.key))
            blocks.append(FigureBlock(view.key, _format_caption(figure), [figure]))
    if "panels" in included_keys:
        panels = draw_panels(output, progress)
        layout = output.design_state.style.layout
        blocks.insert(1, FigureBlock("panels", _format_panel_captions(panels), panels, layout))
    return blocks


def _format_caption(figure: Figure) -> str:
    return f"{figure.title.removesuffix('.')}. {figure.caption}"


def _format_panel_captions(panels: Sequence[Figure]) -> str:
    """Join the captions of `panels`, each after its letter. Panels with equal captions share one."""
    letters_by_caption: dict[str, list[str]] = {}
    for letter, panel in zip(PANEL_LETTERS, panels, strict=False):
        letters_by_caption.setdefault(_format_caption(panel), []).append(letter)
    return " ".join(f"({', '.join(letters)}) {caption}" for caption, letters in letters_by_caption.items())
