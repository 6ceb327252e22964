"""The views of overlapping lists."""

from engine.designs.lists.analysis import ListsDetails
from gui.figures.views import View
from gui.figures.views.catalogue import CONFIDENCE_CURVE, DesignViews, has_capability
from gui.figures.views.loglinear import LEADING_MODEL_VIEWS, MODEL_CHECKS, MODELS

VIEWS = DesignViews(
    leading=(CONFIDENCE_CURVE, *LEADING_MODEL_VIEWS),
    trailing=(
        MODELS,
        View("overlaps", "Overlaps", f"{__name__}.overlaps", has_capability(ListsDetails)),
        MODEL_CHECKS,
        View("sensitivity", "Sensitivity", f"{__name__}.sensitivity", has_capability(ListsDetails)),
    ),
)
