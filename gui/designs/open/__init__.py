"""The views of open populations."""

from engine.survival.checks import AssumptionTests
from gui.figures.views import View
from gui.figures.views.catalogue import OVER_TIME, DesignViews, has_capability

VIEWS = DesignViews(
    leading=(OVER_TIME,), trailing=(View("checks", "Checks", f"{__name__}.checks", has_capability(AssumptionTests)),)
)
