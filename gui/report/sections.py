"""The sections that a report can include."""

from dataclasses import dataclass

from gui.workers.analysis_output import AnalysisOutput

_TEXT_SECTIONS = ("notes", "results", "methods", "inputs")
# These views are simulations or lessons, not findings. By default, one is included only while it is displayed.
_OPTIONAL_VIEWS = ("population", "working", "bootstrap", "coverage", "what-if", "plan")


@dataclass(frozen=True)
class ReportSection:
    key: str
    title: str
    is_included: bool
    is_figure: bool


def list_sections(output: AnalysisOutput) -> list[ReportSection]:
    """Return every section that is available for `output`. The user's saved choices override the defaults."""
    assert output.result is not None
    choices = output.design_state.style.sections
    available = [
        ReportSection(key, key.capitalize(), choices.get(key, True), is_figure=False) for key in _TEXT_SECTIONS
    ]
    for view in output.views:
        is_default = view.key == output.view.key or view.key not in _OPTIONAL_VIEWS
        available.append(ReportSection(view.key, view.title, choices.get(view.key, is_default), is_figure=True))
    if output.design_state.style.panels:
        available.append(ReportSection("panels", "Your lettered panels", choices.get("panels", True), is_figure=True))
    return available
