"""`unseen estimate --plot`, `--report` and the `--table` of a view: figures and tables without a window."""

import difflib
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from PySide6.QtWidgets import QApplication

from engine.cache import Cache
from engine.designs import DESIGNS
from engine.errors import StudyError, quote_value
from engine.formatting import format_list
from engine.progress import NO_PROGRESS
from engine.reporting.spreadsheet import write_cells
from engine.reporting.tables import HEADLINE_KEY
from engine.results.result import Result
from gui.designs import list_views
from gui.document import drafts
from gui.document.serialization import decode_design_state
from gui.figures import views
from gui.figures.description import Figure
from gui.figures.drawing import export
from gui.figures.editing import apply_edits
from gui.figures.views.catalogue import INTERVALS
from gui.figures.views.context import Control, NothingToDrawError, ViewContext
from gui.report import writer
from gui.report.content import compose_report
from gui.workers.analysis_job import analyse_pins
from gui.workers.analysis_output import AnalysisOutput, label_as_example, select_view
from gui.workers.figures import draw_panels, select_result
from gui.workers.output_tables import iter_spreadsheet_rows

ViewSettings = Mapping[str, object]

_MAX_LISTED_ROWS = 30


def write_outputs(
    study_result: Result,
    study: Mapping[str, object],
    view_settings: ViewSettings,
    plot_requests: Sequence[str],
    report_path: Path | None,
    table_path: Path | None = None,
) -> None:
    """Write the figure for each "VIEW=FILE" in `plot_requests`, the report, and the tables of the chosen view.

    They use the pins, settings and style saved in `study`, overridden by `view_settings`. Every figure is drawn before
    any file is written. Raises `StudyError`.
    """
    output = _build_output(study_result, study, view_settings)
    _validate_row_and_view_names(view_settings, output)
    plots = [_draw_request(output, request, view_settings) for request in plot_requests]
    report = None
    if report_path:
        writer.check_extension(report_path)
        report = compose_report(output, NO_PROGRESS)
    if table_path:
        figure = _draw_view(output, output.view, view_settings, "--table")
        write_cells(table_path, iter_spreadsheet_rows(output, figure))
    _ensure_application()
    page = output.design_state.style.page
    for figures, path in plots:
        labelled_figures = label_as_example(figures, page) if output.is_example else figures
        recording = export.record_figures(labelled_figures, page, output.design_state.style.layout)
        export.save_recording(recording, path, labelled_figures[0].title)
    if report_path and report:
        recordings = {picture: writer.record_figure(picture) for picture in report.figure_blocks}
        writer.write_report(report, recordings, report_path, NO_PROGRESS)


def _ensure_application() -> None:
    if QApplication.instance() is None:
        # The offscreen platform needs no display, but on Windows it has no fonts.
        if sys.platform != "win32":
            os.environ["QT_QPA_PLATFORM"] = "offscreen"
        QApplication(["unseen"])


def _build_output(study_result: Result, study: Mapping[str, object], view_settings: ViewSettings) -> AnalysisOutput:
    """The group that was open when `study` was saved is ignored; only `view_settings` can select one."""
    design = study_result.settings.design
    state = decode_design_state(study, drafts.from_study(study))
    saved_settings = {key: value for key, value in state.settings.items() if key != "group"}
    state = replace(state, settings={**saved_settings, **view_settings})
    result = study_result
    if "group" in view_settings:
        result = select_result(study_result, state.settings, NO_PROGRESS)
        if study_result.groups is None or result.groups is study_result.groups:
            name = quote_value(view_settings["group"])
            raise StudyError("view.group", f"This study has no group called {name} that can be opened.")
    available_views = list_views(DESIGNS[design], result)
    return AnalysisOutput(
        design,
        state,
        study_result,
        result,
        pins=analyse_pins(state.pins, NO_PROGRESS, Cache()),
        views=available_views,
        view=select_view(available_views, state),
    )


def _draw_request(output: AnalysisOutput, request: str, view_settings: ViewSettings) -> tuple[list[Figure], Path]:
    """Return the figures and the path for a `request` of the form "VIEW=FILE"."""
    views_by_key = {view.key: view for view in output.views}
    if "series" in views_by_key:
        views_by_key["groups"] = replace(views_by_key["series"], key="groups")
    if output.result is not None and output.result.rows:
        # The window has no tab for a single interval, but a script may still plot it.
        views_by_key.setdefault(INTERVALS.key, INTERVALS)
    valid_keys = list(views_by_key)
    if output.design_state.style.panels:
        valid_keys.append("panels")
    view_key, _, file_name = request.partition("=")
    if view_key not in valid_keys or not file_name:
        raise StudyError(
            "--plot", f"{quote_value(request)} should be VIEW=FILE. This study's views are {', '.join(valid_keys)}."
        )
    path = Path(file_name)
    # This raises for an unsupported suffix.
    export.get_file_format(path)
    if view_key == "panels":
        return draw_panels(output, NO_PROGRESS), path
    figure = _draw_view(output, views_by_key[view_key], view_settings, "--plot")
    return [apply_edits(figure, output.design_state.style.get_edits(view_key))], path


def _draw_view(output: AnalysisOutput, view: views.View, view_settings: ViewSettings, flag: str) -> Figure:
    """`flag` is the option that an error is attributed to."""
    context = output.build_view_context()
    try:
        figure = views.draw(view, context)
    except NothingToDrawError as error:
        raise StudyError(flag, str(error)) from error
    _validate_control_settings(view_settings, context)
    return figure


def _validate_row_and_view_names(view_settings: ViewSettings, output: AnalysisOutput) -> None:
    """Reject an unknown row or a misspelt view, for which the default figure would be drawn silently."""
    assert output.result is not None
    row_keys = [row.key for row in output.result.table_rows]
    selected = view_settings.get("selected")
    if selected is not None and selected not in (*row_keys, HEADLINE_KEY):
        listed = format_list(row_keys, _MAX_LISTED_ROWS)
        raise StudyError("view.selected", f"This study has no row {quote_value(selected)}. Its rows are {listed}.")
    view_keys = [view.key for view in output.views]
    if view_settings.get("view", output.view.key) != output.view.key:
        name = quote_value(view_settings["view"])
        raise StudyError("view.view", f"This study has no view {name}. Its views are {', '.join(view_keys)}.")
    for setting in view_settings:
        view_key = setting.partition(".")[0]
        # A name with no close match may be a view of another design.
        if view_key not in (*view_keys, "view", "group") and (match := _find_close_match(view_key, view_keys)):
            raise StudyError(f"view.{setting}", f"There is no such view. Did you mean “{match}”?")


def _validate_control_settings(view_settings: ViewSettings, context: ViewContext) -> None:
    """Reject a setting that the view drawn with `context` ignored, for which it would silently use a default."""
    controls = {
        control.setting_key.removeprefix(f"{context.view_key}."): control
        for control in context.controls
        if control.kind != "action"
    }
    for setting, value in view_settings.items():
        view_key, _, name = setting.partition(".")
        if view_key != context.view_key or value is None:
            continue
        if name not in controls:
            # A name with no close match may be a control of another design or mode.
            if match := _find_close_match(name, controls):
                raise StudyError(f"view.{setting}", f"This view has no such control. Did you mean “{match}”?")
        elif controls[name].value not in (value, str(value)):
            allowed = _describe_allowed_values(controls[name])
            raise StudyError(f"view.{setting}", f"It must be {allowed}, not {quote_value(value)}.")


def _describe_allowed_values(control: Control) -> str:
    if control.kind == "toggle":
        return "true or false"
    if control.kind == "slider":
        return "a whole number from {} to {}".format(*control.limits)
    return f"one of {', '.join(key for key, _ in control.options)}"


def _find_close_match(name: str, candidates: Iterable[str]) -> str | None:
    matches = difflib.get_close_matches(name, candidates, n=1, cutoff=0.75)
    return matches[0] if matches else None
