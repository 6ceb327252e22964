"""The views that the designs with survival share."""

from engine.survival.checks import AssumptionTests
from engine.survival.comparison import SurvivalComparison
from gui.figures.views import View
from gui.figures.views.catalogue import has_capability

SURVIVAL = View("survival", "Survival", f"{__package__}.survival", has_capability(SurvivalComparison))
ASSUMPTION_TESTS = View("checks", "Checks", f"{__package__}.assumption_tests", has_capability(AssumptionTests))
