"""The views of the robust design. Its sessions are periods, so Trend comes before these."""

from gui.figures.views.catalogue import OVER_TIME, DesignViews
from gui.figures.views.survival_catalogue import ASSUMPTION_TESTS, SURVIVAL

VIEWS = DesignViews(leading=(OVER_TIME, SURVIVAL), trailing=(ASSUMPTION_TESTS,))
