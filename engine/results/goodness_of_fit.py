"""The goodness of fit of a sequence of catches, and the straight line that a model predicts for them."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from scipy.special import chdtrc

from engine.notes import Note
from engine.numerics.arrays import FloatArray, IndexArray, Numbers
from engine.results import messages
from engine.results.estimates import Row
from engine.results.likelihood_rows import build_interval_row

# The significance levels at which the interval is widened, and at which its note becomes a warning.
_WIDENING_LEVEL = 0.05
_WARNING_LEVEL = 0.005
# The chi-square approximation fails for a count with a smaller variance than this.
_MIN_VARIANCE = 1.0
# The typical standard deviation of logit p between occasions in field studies.
_OCCASION_SD = 0.4
QUASI_LIKELIHOOD_PROCEDURE = messages.QUASI_LIKELIHOOD_PROCEDURE


@dataclass(frozen=True)
class GoodnessOfFit:
    """A chi-square test of a model's fit. Each field is a scalar, or has one entry for each sample."""

    statistic: FloatArray
    degrees_of_freedom: Numbers
    max_dispersion: Numbers = math.inf

    @classmethod
    def from_pearson(
        cls, observed: FloatArray, expected: FloatArray, variance: FloatArray, parameter_count: int
    ) -> "GoodnessOfFit":
        """Return Pearson's statistic, the sum of (observed - expected)^2 / variance.

        The arrays have shape (..., occasions), and `parameter_count` is the number of estimated parameters.
        Occasions with a variance below `_MIN_VARIANCE` are omitted.

        One degree of freedom can show that binomial counts are overdispersed, but not by how much. The dispersion is
        then at most 1 + sd^2 n p (1 - p), which is what a typical sd of logit p between occasions would cause.
        """
        is_included = variance >= _MIN_VARIANCE
        included_count = is_included.sum(axis=-1)
        squared_residuals = (observed - expected) ** 2 / np.maximum(variance, _MIN_VARIANCE)
        statistic = np.where(is_included, squared_residuals, 0).sum(axis=-1)
        degrees_of_freedom = included_count - parameter_count
        mean_variance = np.where(is_included, variance, 0).sum(axis=-1) / np.maximum(included_count, 1)
        max_dispersion = np.where(degrees_of_freedom == 1, 1 + _OCCASION_SD**2 * mean_variance, np.inf)
        return cls(statistic, degrees_of_freedom, max_dispersion)

    @cached_property
    def p_value(self) -> FloatArray:
        """NaN where there are no degrees of freedom."""
        upper_tail = chdtrc(np.maximum(self.degrees_of_freedom, 1), np.maximum(self.statistic, 0))
        return np.where(self.degrees_of_freedom > 0, upper_tail, np.nan)

    @cached_property
    def dispersion(self) -> FloatArray:
        """The variance inflation factor: chi-square over its degrees of freedom if that is significant, else 1."""
        dispersion = np.minimum(self.statistic / np.maximum(self.degrees_of_freedom, 1), self.max_dispersion)
        return np.where(self.p_value < _WIDENING_LEVEL, dispersion, 1.0)


def build_overdispersion_row(
    subject: str, limits: tuple[float, float], p_value: float, dispersion: float
) -> tuple[Row, Note]:
    """Return the row of the quasi-likelihood interval `limits`, and the note that explains it.

    `subject` names the overdispersed quantity, as the start of a sentence.
    """
    row = build_interval_row("widened", *messages.describe_row("widened", dispersion=dispersion), limits)
    template = messages.STRONG_OVERDISPERSION if p_value < _WARNING_LEVEL else messages.OVERDISPERSION
    return row, template.build(subject=subject, p_value=p_value, dispersion=dispersion)


@dataclass(frozen=True)
class CatchLineLabels:
    """The text and the y axis of a `CatchLine`'s plot."""

    occasion: str
    """The design's word for an occasion, such as "Visit"."""
    x: str
    y: str
    y_kind: Literal["integer", "percent", "number"]
    expected_pattern: str
    """The pattern that the points follow if the model holds."""
    name: str = "The model"
    has_zero_baseline: bool = True
    """Whether y = 0 is meaningful, which it is not on a log scale."""


@dataclass(frozen=True)
class CatchLine:
    """One point for each occasion, and the line y = intercept + slope x on which they should lie."""

    labels: CatchLineLabels
    occasions: IndexArray
    """The number of each point's occasion, counted from 1."""
    x: FloatArray
    y: FloatArray
    intercept: float
    slope: float
    p_value: float = math.nan
    """Of the goodness-of-fit test; NaN if there is none."""
    regression_estimate: float | None = None
    """The N that the line gives, if it is a regression and not the fitted model's."""
    alternative_lines: tuple["CatchLine", ...] = ()
    """Other lines through the same catches."""

    @property
    def is_overdispersed(self) -> bool:
        return self.p_value < _WIDENING_LEVEL
