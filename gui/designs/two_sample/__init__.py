"""The views of two samples."""

from gui.figures.views import View
from gui.figures.views.catalogue import DesignViews, is_ungrouped

VIEWS = DesignViews(
    leading=(
        View(
            "lost-tags",
            "Lost tags",
            ".lost_tags",
            lambda result: is_ungrouped(result) and "retention" in result.quantities,
        ),
    ),
    plan=View("plan", "Plan", f"{__name__}.plan", is_ungrouped, needs_data=False),
)
