"""The views of repeated samples."""

from engine.results.goodness_of_fit import CatchLine
from gui.figures.views.catalogue import DesignViews, build_catch_checks, has_capability

VIEWS = DesignViews(trailing=(build_catch_checks(has_capability(CatchLine)),))
