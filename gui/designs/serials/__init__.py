"""The views of serial numbers."""

from engine.designs.serials.bootstrap import Bootstrap
from engine.designs.serials.production import Production
from engine.designs.serials.replicates import Replicates
from engine.designs.serials.series import SeriesDetails
from engine.designs.serials.single import SerialDetails
from gui.designs.serials import extensions  # noqa: F401 - registers its additions to the shared views
from gui.figures.views import View
from gui.figures.views.catalogue import DesignViews, has_capability, is_ungrouped

VIEWS = DesignViews(
    leading=(
        View("replicates", "Replicates", f"{__name__}.replicates", has_capability(Replicates), handles_pins=True),
    ),
    trailing=(
        View("bootstrap", "Bootstrap", f"{__name__}.bootstrap", has_capability(Bootstrap)),
        View("checks", "Checks", f"{__name__}.checks", has_capability(SerialDetails, SeriesDetails)),
        View("dates", "Dates", f"{__name__}.dates", has_capability(Production)),
    ),
    plan=View("plan", "Plan", f"{__name__}.plan", is_ungrouped, needs_data=False),
)
