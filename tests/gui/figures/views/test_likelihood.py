"""The Likelihood view with pins, and with a calibrated headline."""

import numpy as np
import pytest

from engine import estimate
from gui.document.style import AxisEdits, FigureEdits
from gui.figures import views
from gui.figures.description import Curve, Span
from gui.figures.editing import apply_edits
from gui.figures.views.catalogue import ESTIMATE_VIEWS
from gui.figures.views.context import PinnedResult, ViewContext

LIKELIHOOD_VIEW = next(view for view in ESTIMATE_VIEWS if view.key == "likelihood")


def estimate_stadium(marked=300, recaptured=12, calibration="none"):
    study = {"marked": marked, "caught": 250, "recaptured": recaptured, "calibration": calibration}
    return estimate({"design": "two-sample", **study})


def draw_likelihood(result, pins=(), **controls):
    settings = {f"likelihood.{name}": value for name, value in controls.items()}
    return views.draw(LIKELIHOOD_VIEW, ViewContext(result, 0.95, settings=settings, pins=pins))


@pytest.mark.parametrize("scale", ["log", "log-relative", "log-bare"])
@pytest.mark.parametrize("x_limits", [AxisEdits(), AxisEdits(low=3000, high=9000)])
def test_a_pin_does_not_change_the_log_axis_and_peaks_at_the_same_height(scale, x_limits):
    edits = FigureEdits(axes={"Population size N": x_limits})
    pins = [PinnedResult("Other", estimate_stadium(2500, 100))]
    plain, pinned = (apply_edits(draw_likelihood(estimate_stadium(), each, scale=scale), edits) for each in ((), pins))
    assert (pinned.y.low, pinned.y.high) == pytest.approx((plain.y.low, plain.y.high), abs=1e-3)
    pin_curve, main_curve = (item for item in pinned.items if isinstance(item, Curve))
    assert pin_curve.function(np.array([6250.0])) == pytest.approx(main_curve.function(np.array([6250.0])))
    assert ("shifted by" in pin_curve.label) == (scale != "log-relative")


def test_a_shifted_pin_states_its_offset_and_its_interval_still_meets_its_curve():
    figure = draw_likelihood(estimate_stadium(500, 20), [PinnedResult("First", estimate_stadium())], scale="log-bare")
    curve, span = figure.items[:2]
    # The maxima are -193.58 and -116.35.
    assert curve.label == "Pinned: First, shifted by −77.23"
    assert span.end_heights == pytest.approx(curve.function(np.array([span.lower, span.upper])))


def test_a_calibrated_interval_is_shown_with_the_models_and_is_not_joined_to_the_curve():
    result = estimate_stadium(calibration="field")
    figure = draw_likelihood(result)
    field_span, model_span = (item for item in figure.items if isinstance(item, Span))
    assert (field_span.lower, field_span.upper) == (result.headline.lower, result.headline.upper)
    assert model_span.label == "95% interval of the model 3,696 to 11,882"
    assert field_span.end_heights == -np.inf and all(model_span.end_heights > 0)
    assert figure.x.low < field_span.lower < field_span.upper < figure.x.high


def test_a_much_wider_calibrated_interval_does_not_compress_the_curve():
    plain, calibrated = (draw_likelihood(estimate_stadium(300, 150, name)) for name in ("none", "field"))
    assert calibrated.x.high - calibrated.x.low < 2.5 * (plain.x.high - plain.x.low)
