"""The views of removal passes."""

from engine.results.goodness_of_fit import CatchLine
from gui.figures.views.catalogue import CONFIDENCE_CURVE, DesignViews, build_catch_checks, has_capability

_has_catch_line = has_capability(CatchLine)
VIEWS = DesignViews(
    # A catch by weight has no likelihood view, so its regression comes first.
    leading=(
        CONFIDENCE_CURVE,
        build_catch_checks(lambda result: result.is_weighed and _has_catch_line(result)),
    ),
    trailing=(build_catch_checks(_has_catch_line),),
)
