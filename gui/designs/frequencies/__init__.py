"""The views of frequencies."""

from engine.designs.frequencies.analysis import FrequencyDetails
from engine.designs.frequencies.discovery import AccumulationCurve
from gui.figures.views import View
from gui.figures.views.catalogue import CONFIDENCE_CURVE, DesignViews, has_capability

VIEWS = DesignViews(
    leading=(
        CONFIDENCE_CURVE,
        View("discovery", "More sampling", f"{__name__}.discovery", has_capability(AccumulationCurve)),
    ),
    trailing=(View("checks", "Checks", f"{__name__}.checks", has_capability(FrequencyDetails)),),
)
