"""Everything that a tab displays for a `DesignState`. No Qt."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from engine.errors import StudyError
from engine.notes import Note
from engine.progress import NO_PROGRESS, Cancelled, Progress
from engine.results.result import Result
from engine.settings import parse_confidence
from gui.document.state import DesignState, has_example_data
from gui.document.style import PageSetup
from gui.figures import views
from gui.figures.description import Figure
from gui.figures.views import View
from gui.figures.views.context import Control, NothingToDrawError, PinnedResult, ViewContext

if TYPE_CHECKING:
    from engine.importing.derivation import Derivation

PLACEHOLDER_VIEW = View("intervals", "Intervals", "gui.figures.views.intervals", bool)
"""Used until the views of a design's first result are known."""


@dataclass(frozen=True)
class ViewOutput:
    figure: Figure | None
    controls: Sequence[Control] = ()
    message: str = ""
    """Why there is no figure."""
    is_preview: bool = False
    """Whether the final figure is still being computed."""

    @property
    def is_pending(self) -> bool:
        return self.is_preview and self.figure is None


@dataclass(frozen=True)
class AnalysisOutput:
    design: str
    design_state: DesignState
    study_result: Result | None = None
    """The study's result, or None if its inputs are invalid."""
    result: Result | None = None
    """The displayed result: the study's, or the open group's."""
    error: StudyError | None = None
    study_pins: Sequence[PinnedResult] = ()
    pins: Sequence[PinnedResult] = ()
    """`study_pins` as they compare with `result`: see `select_pins`."""
    views: Sequence[View] = ()
    view: View = PLACEHOLDER_VIEW
    view_output: ViewOutput | None = None
    """None if the inputs are invalid and the view needs them."""
    derivation: "Derivation | None" = None
    """How the table was read, if the inputs are derived from one."""
    suggestions: Sequence[Note] = ()
    """Each offers another design that suits that table."""
    study: Mapping[str, Any] = field(default_factory=dict)
    """The last inputs that could be parsed."""

    @property
    def group(self) -> str | None:
        """The name of the open group."""
        return None if self.result is self.study_result else str(self.design_state.settings["group"])

    @property
    def figure(self) -> Figure | None:
        """The view's figure without the user's edits, if there is one."""
        return None if self.view_output is None else self.view_output.figure

    @property
    def is_example(self) -> bool:
        return has_example_data(self.design, self.design_state.draft)

    def build_view_context(self, progress: Progress = NO_PROGRESS) -> ViewContext:
        try:
            confidence = parse_confidence(self.design_state.draft.options.get("confidence"))
        except StudyError:
            confidence = 0.95
        return ViewContext(self.result, confidence, "", self.design_state.settings, self.pins, progress)


def select_pins(pins: Sequence[PinnedResult], group_name: str, progress: Progress) -> list[PinnedResult]:
    """Return each pin's result for `group_name`. A pin without groups is kept, and one with only others is omitted."""
    selected = []
    for pin in pins:
        if pin.result.groups is None:
            selected.append(pin)
        elif (group := pin.result.groups.by_name.get(group_name)) is not None and group.analyse is not None:
            selected.append(PinnedResult(f"{pin.label}, {group_name}", group.analyse(progress).with_coverage(progress)))
    return selected


def label_as_example(figures: Sequence[Figure], page: PageSetup) -> list[Figure]:
    """Return `figures` with "example data" in the title or, if `page` omits titles, in the label of the last x axis."""
    if page.titled:
        return [replace(figure, title=f"{figure.title} (example data)".strip()) for figure in figures]
    *others, last = figures
    return [*others, replace(last, x=replace(last.x, label=f"{last.x.label} (example data)".strip()))]


def select_view(available: Sequence[View], state: DesignState) -> View:
    """Return the view that `state` names, or otherwise the first."""
    return next((view for view in available if view.key == state.settings.get("view")), available[0])


def draw_view(view: View, context: ViewContext) -> ViewOutput:
    """Draw `view`. A failure becomes the output's `message`, so that the result is still displayed."""
    try:
        return ViewOutput(views.draw(view, context), context.controls)
    except (NothingToDrawError, StudyError) as error:
        return ViewOutput(None, context.controls, str(error))
    except Cancelled:
        raise
    except Exception as error:
        logging.getLogger(__name__).exception("The %s view failed", view.key)
        return ViewOutput(None, context.controls, f"This view could not be drawn ({type(error).__name__}: {error}).")
