"""The views of spatial capture-recapture."""

from engine.designs.spatial.sample import SpatialData
from engine.designs.spatial.selection import ModelSet
from gui.figures.views import View
from gui.figures.views.catalogue import DesignViews, has_capability, is_ungrouped

VIEWS = DesignViews(
    leading=(
        View("map", "Map", f"{__name__}.map", has_capability(SpatialData), handles_pins=True),
        View("detection", "Detection", f"{__name__}.detection", has_capability(ModelSet)),
    ),
    trailing=(View("checks", "Checks", f"{__name__}.checks", has_capability(ModelSet), handles_pins=True),),
    plan=View("plan", "Plan", f"{__name__}.plan", is_ungrouped, needs_data=False, handles_pins=True),
)
