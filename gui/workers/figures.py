"""The panels of a multi-panel figure, for the export dialog, the report and the command. No Qt."""

from collections.abc import Mapping
from dataclasses import replace

from engine.designs import DESIGNS
from engine.errors import StudyError
from engine.progress import Progress
from engine.results.result import Result
from gui.designs import list_views
from gui.document.style import PANEL_LETTERS
from gui.figures import views
from gui.figures.description import Figure
from gui.figures.editing import apply_edits
from gui.figures.views.context import NothingToDrawError
from gui.workers.analysis_output import AnalysisOutput, select_pins


def select_result(study_result: Result, view_settings: Mapping[str, object], progress: Progress) -> Result:
    """Return the complete result of the group that `view_settings` name, or otherwise of the study."""
    if study_result.groups is not None and "group" in view_settings:
        group = study_result.groups.by_name.get(str(view_settings["group"]))
        if group is not None and group.analyse is not None:
            return group.analyse(progress).with_coverage(progress)
    return study_result.with_coverage(progress)


def draw_panels(output: AnalysisOutput, progress: Progress, *, with_edits: bool = True) -> list[Figure]:
    """Draw each panel of the style in `output`. Raises `StudyError` if one cannot be drawn."""
    figures = []
    for letter, panel in zip(PANEL_LETTERS, output.design_state.style.panels, strict=False):
        if output.study_result is None:
            raise StudyError("panels", "There is nothing to draw until the input is mended.")
        result = select_result(output.study_result, panel.settings, progress)
        views_by_key = {view.key: view for view in list_views(DESIGNS[output.design], result)}
        if panel.view not in views_by_key:
            raise StudyError("panels", f"Panel ({letter}) shows a view that these data do not have. Remove it.")
        pins = output.study_pins if panel.has_pins else ()
        if result.groups is None and output.study_result.groups is not None:
            pins = select_pins(pins, panel.settings["group"], progress)
        context = replace(
            output.build_view_context(progress), optional_result=result, settings=panel.settings, pins=pins
        )
        try:
            figure = views.draw(views_by_key[panel.view], context)
        except (NothingToDrawError, StudyError) as error:
            raise StudyError("panels", f"Panel ({letter}) cannot be drawn. {error}") from error
        figures.append(apply_edits(figure, panel.edits) if with_edits else figure)
    return figures
