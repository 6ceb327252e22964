"""The views of two samples in strata."""

from engine.results.result import Result
from gui.figures.views import View
from gui.figures.views.catalogue import DesignViews, is_ungrouped


def _has_run(result: Result) -> bool:
    return "hierarchical" in result.rows and is_ungrouped(result)


VIEWS = DesignViews(
    leading=(
        View("run", "Run", ".run", _has_run),
        View("efficiency", "Efficiency", ".efficiency", _has_run),
        View("pooling", "Pooling", ".pooling", _has_run, handles_pins=True),
    )
)
