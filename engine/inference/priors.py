"""Prior distributions for N, and their parsing from a study."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from engine.formatting import format_number
from engine.inference import messages
from engine.limits import MAX_COUNT
from engine.numerics.arrays import FloatArray, Numbers
from engine.validation import RawFields, parse_optional_count, parse_real

PRIOR_FIELDS = ("kind", "upper", "exponent", "mean", "sd")
_KINDS = ("flat", "power", "negative-binomial")
_MAX_EXPONENT = 100


@dataclass(frozen=True)
class Prior:
    """The flat prior, and the base of the others. Every prior is zero above `upper`, which `n` must not exceed."""

    upper: float = math.inf

    @property
    def tail_power(self) -> float:
        """p, where the prior decays as N^-p."""
        return 0.0

    @property
    def is_flat(self) -> bool:
        return self.tail_power == 0

    @property
    def mode(self) -> float:
        """An N beyond which the prior never increases."""
        return 0.0

    def log_weight(self, n: Numbers) -> FloatArray:
        """Return log prior(n), up to a constant, in the shape of `n`."""
        return np.zeros(np.shape(n))

    def log_relative_density(self, n: float) -> float:
        """Return the log density of log N at `n`, less its maximum; 0 for a prior that has no location."""
        return 0.0

    def log_step(self, n: Numbers) -> FloatArray:
        """Return log prior(n) - log prior(n - 1), in the shape of `n`."""
        return np.zeros(np.shape(n))

    def describe(self) -> str:
        if self.upper < math.inf:
            return f"{self._describe_shape()} up to {format_number(self.upper)}"
        return self._describe_shape()

    def _describe_shape(self) -> str:
        return "flat"


@dataclass(frozen=True)
class PowerPrior(Prior):
    """Proportional to N^-exponent."""

    exponent: float = 1.0

    @property
    def tail_power(self) -> float:
        return self.exponent

    def log_weight(self, n: Numbers) -> FloatArray:
        return np.asarray(-self.exponent * np.log(n))

    def log_step(self, n: Numbers) -> FloatArray:
        return np.asarray(self.exponent * np.log1p(-1 / n))

    def _describe_shape(self) -> str:
        return {1.0: "1/N", 2.0: "1/N²", 3.0: "1/N³"}.get(self.exponent, f"1/N^{self.exponent:g}")


@dataclass(frozen=True)
class NegativeBinomialPrior(Prior):
    """C(N + r - 1, N) p^r (1 - p)^N, with r and p chosen to give `mean` and `sd`."""

    mean: float = 1.0
    sd: float = 2.0

    @property
    def tail_power(self) -> float:
        return math.inf

    @property
    def mode(self) -> float:
        return math.ceil(self.mean)

    @property
    def _parameters(self) -> tuple[float, float, float]:
        """r, p and q = 1 - p."""
        variance = self.sd**2
        return self.mean**2 / (variance - self.mean), self.mean / variance, (variance - self.mean) / variance

    def log_weight(self, n: Numbers) -> FloatArray:
        from engine.numerics.factorials import log_binomial_probability  # noqa: PLC0415 - keeps SciPy out of start-up

        r, p, q = self._parameters
        return np.asarray(log_binomial_probability(r, n, p, q) + np.log(r / (n + r)))

    def log_relative_density(self, n: float) -> float:
        return float(self.log_weight(n) - self.log_weight(self.mean)) + math.log(n / self.mean)

    def log_step(self, n: Numbers) -> FloatArray:
        r, p, q = self._parameters
        return np.asarray(np.log1p(((r - 1) * q - p * n) / n))

    def _describe_shape(self) -> str:
        return f"about {format_number(self.mean)} ± {format_number(self.sd)}"


def parse_prior(value: object) -> Prior:
    """Return the prior that a study's `prior` field describes, which is flat if it is None. Raises `StudyError`."""
    if value is None:
        return Prior()
    if not isinstance(value, Mapping):
        raise messages.PRIOR_NOT_AN_OBJECT.build()
    upper = parse_optional_count(value.get("upper"), "prior.upper", minimum=1) or math.inf
    kind = value.get("kind", "flat")
    if kind == "flat":
        return Prior(upper)
    if kind == "power":
        return _parse_power_prior(value, upper)
    if kind == "negative-binomial":
        return _parse_negative_binomial_prior(value, upper)
    raise messages.UNKNOWN_PRIOR_KIND.build(kind=kind, choices=", ".join(_KINDS))


def _parse_power_prior(fields: RawFields, upper: float) -> PowerPrior:
    exponent = parse_real(fields.get("exponent", 1), "prior.exponent")
    if not 0 <= exponent <= _MAX_EXPONENT:
        raise messages.EXPONENT_OUT_OF_RANGE.build(maximum=_MAX_EXPONENT, exponent=exponent)
    return PowerPrior(upper, exponent)


def _parse_negative_binomial_prior(fields: RawFields, upper: float) -> NegativeBinomialPrior:
    mean = parse_real(fields.get("mean"), "prior.mean")
    sd = parse_real(fields.get("sd"), "prior.sd")
    if not 1 <= mean <= MAX_COUNT:
        raise messages.MEAN_OUT_OF_RANGE.build(mean=mean)
    if sd > MAX_COUNT:
        raise messages.SD_TOO_LARGE.build(sd=sd)
    if sd <= 0 or sd**2 <= mean:
        raise messages.SD_TOO_SMALL.build(minimum=math.sqrt(mean))
    return NegativeBinomialPrior(upper, mean, sd)
