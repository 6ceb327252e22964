"""Pinned results of a study in groups."""

from dataclasses import replace

from engine.progress import NO_PROGRESS
from gui.document.drafts import Draft, InputData
from gui.document.state import DesignState, Pin
from gui.document.style import FigureEdits, Panel, Style
from gui.workers.analysis_job import AnalysisCache, run_analysis
from gui.workers.figures import draw_panels


def build_draft(factor):
    groups = {
        f"{site} {year}": {
            "caught": [factor * first, factor * 20, factor * 7],
            "period": year,
            "labels": {"site": site},
        }
        for site, first in (("Weir", 60), ("Ford", 80))
        for year in (2021, 2022, 2023)
    }
    return Draft(InputData({"groups": groups}))


STATE = DesignState(build_draft(1), pins=(Pin("Before", "removal", build_draft(10)),))


def analyse_state(state, **settings):
    return run_analysis("removal", replace(state, settings=settings), AnalysisCache(), NO_PROGRESS, lambda _: None)


def test_an_open_group_is_compared_with_the_same_group_of_a_pin():
    (pin,) = analyse_state(STATE, group="Weir 2022").pins
    assert (pin.label, pin.result.seen) == ("Before, Weir 2022", 870)


def test_a_panel_is_compared_with_its_own_group_of_a_pin():
    panel = Panel("likelihood", {"group": "Ford 2021"}, FigureEdits(), has_pins=True)
    (figure,) = draw_panels(analyse_state(replace(STATE, style=Style(panels=(panel,))), group="Weir 2022"), NO_PROGRESS)
    assert figure.items[0].label == "Pinned: Before, Ford 2021"


def test_each_pinned_line_is_named_after_its_group():
    figure = analyse_state(STATE, **{"view": "trend", "trend.by": "site"}).figure
    assert [item.label for item in figure.items[:2]] == ["Pinned: Before, Weir", "Pinned: Before, Ford"]


def test_the_axis_of_the_groups_includes_the_pinned_estimates():
    assert analyse_state(STATE, view="groups").figure.x.high > 1070
