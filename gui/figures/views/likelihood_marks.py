"""The range, y scale and marks that the likelihood view and the profile likelihood view share."""

import math
from dataclasses import dataclass

import numpy as np

from engine.formatting import format_number
from engine.numerics.arrays import FloatArray, Numbers
from engine.results.estimates import Row
from gui.figures.description import Axis, ColorRole, Dash, Item, Points, Rule
from gui.figures.views.common import build_interval_span, replace_infinite

_MAX_DISPLAY_CUTOFF = 0.004


def choose_display_cutoff(cutoff: float) -> float:
    """Return the relative likelihood above which the curve is in view, given the `cutoff` of the interval."""
    return min(_MAX_DISPLAY_CUTOFF, cutoff / 4)


def truncate_right_tail(high: float, reference: float, upper_limit: float, is_log: bool) -> float:
    """Return the right end of the x range, so that a long tail does not compress the peak.

    An infinite `high` is replaced by a multiple of `reference`. On a linear axis the result is also limited to a
    multiple of `upper_limit`, the finite end of the interval.
    """
    high = replace_infinite(high, reference, 60)
    return high if is_log else min(high, 2.5 * upper_limit)


@dataclass(frozen=True)
class LikelihoodScale:
    """Maps a log relative likelihood to a y value: the relative likelihood, or the log plus `max_log_likelihood`."""

    is_relative: bool
    max_log_likelihood: float = 0.0

    def to_y(self, log_relative: Numbers) -> FloatArray:
        return np.asarray(np.exp(log_relative) if self.is_relative else log_relative + self.max_log_likelihood)

    def build_axis(self, label: str, min_log_relative: float, *, starts_at_zero: bool = True) -> Axis:
        """`starts_at_zero` applies only to the relative likelihood."""
        low = 0.0 if self.is_relative and starts_at_zero else float(self.to_y(min_log_relative))
        high = float(self.to_y(0))
        return Axis(label, low, high + (high - low) * 0.12, anchor=None if self.is_relative else high)

    def build_maximum_point(self, mle: float) -> Points:
        label = f"Maximum {format_number(mle)}"
        if self.max_log_likelihood:
            label += ", log-likelihood " + f"{self.max_log_likelihood:,.2f}".replace("-", "−")
        return Points([mle], [float(self.to_y(0))], label=label, layer="Maximum", color=ColorRole.TEXT)

    def build_cutoff_items(self, interval: Row, cutoff: float) -> list[Item]:
        """Return a likelihood interval, and a horizontal line at the relative likelihood `cutoff` that defines it."""
        y = float(self.to_y(math.log(cutoff)))
        label = f"Cutoff {cutoff:.4g}"
        rule = Rule(y, is_vertical=False, label=label, color=ColorRole.MUTED, dash=Dash.DOTTED, width=1.2)
        return [build_interval_span(interval, y, ColorRole.GREEN), rule]
