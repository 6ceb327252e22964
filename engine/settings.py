"""The settings under which a sample is analysed, frozen and validated."""

import math
from dataclasses import dataclass, field, replace
from statistics import NormalDist

from engine.errors import StudyError, quote_value
from engine.inference.priors import Prior, parse_prior
from engine.measure import POPULATION_SIZE, Measure
from engine.units import DensityUnit
from engine.validation import RawFields, parse_flag, parse_optional_count, parse_proportion, parse_real, parse_text

_REFERENCE_CONFIDENCE = 0.95
_MIN_CONFIDENCE = 0.01
_MAX_CONFIDENCE = 0.999999
# The factor by which a cutoff's error rate may differ from 1 - confidence. It admits the textbook cutoff 0.15 at 95%.
_MAX_ERROR_RATE_RATIO = 1.25


@dataclass(frozen=True)
class Settings:
    design: str
    """The design's key."""
    description: str
    """The data in a few words, to title a figure or label a pin."""
    confidence: float = 0.95
    chosen_cutoff: float | None = None
    """The user's likelihood cutoff. If None, `cutoff` follows from the confidence level."""
    assumed_size: int | None = None
    """The true N at which coverage is computed. If None, the estimate is used."""
    prior: Prior = field(default_factory=Prior)
    title: str = ""
    adds_groups: bool = True
    """Whether the groups' estimates are summed to a total."""
    is_calibrated: bool = True
    """Whether the headline allows for the differences in catchability that field data have."""
    density_unit: DensityUnit = field(default_factory=DensityUnit)
    measure: Measure = POPULATION_SIZE

    @classmethod
    def from_fields(
        cls, design: str, description: str, fields: RawFields, measure: Measure = POPULATION_SIZE
    ) -> "Settings":
        cutoff = fields.get("cutoff")
        return cls(
            design,
            description,
            confidence=parse_confidence(fields.get("confidence")),
            chosen_cutoff=None if cutoff is None else parse_proportion(cutoff, "cutoff", "0.15"),
            assumed_size=parse_optional_count(fields.get("assumed"), "assumed", minimum=1),
            prior=parse_prior(fields.get("prior")),
            title=parse_text(fields.get("title", ""), "title"),
            adds_groups=measure.is_count if fields.get("total") is None else parse_flag(fields["total"], "total"),
            measure=measure,
            is_calibrated=_parse_calibration(fields.get("calibration")),
            density_unit=DensityUnit.from_fields(fields),
        )

    def to_reference_level(self) -> "Settings":
        """Return the settings for fits that feed a total or a trend, which must not depend on the study's level."""
        return replace(self, confidence=_REFERENCE_CONFIDENCE, chosen_cutoff=None)

    @property
    def is_at_reference_level(self) -> bool:
        return self == self.to_reference_level()

    @property
    def z(self) -> float:
        """The normal quantile of a two-sided interval."""
        return NormalDist().inv_cdf((1 + self.confidence) / 2)

    @property
    def cutoff(self) -> float:
        """The relative likelihood at the limits of the likelihood interval: by default exp(-z^2/2)."""
        return self.chosen_cutoff or math.exp(-(self.z**2) / 2)

    @property
    def cutoff_error_rate(self) -> float:
        """The approximate probability that the likelihood interval excludes the true N.

        Minus twice the log of the relative likelihood is approximately chi-square on one degree of freedom.
        """
        return math.erfc(math.sqrt(-math.log(self.cutoff)))

    @property
    def cutoff_matches_confidence(self) -> bool:
        ratio = self.cutoff_error_rate / (1 - self.confidence)
        return 1 / _MAX_ERROR_RATE_RATIO < ratio < _MAX_ERROR_RATE_RATIO


def _parse_calibration(value: object) -> bool:
    if value not in (None, "field", "none"):
        raise StudyError("calibration", f"It must be “field” or “none”, not {quote_value(value)}.")
    return value != "none"


def parse_confidence(value: object) -> float:
    confidence = 0.95 if value is None else parse_real(value, "confidence")
    if not _MIN_CONFIDENCE <= confidence <= _MAX_CONFIDENCE:
        raise StudyError("confidence", "Choose a level from 1% to 99.9999% (0.01 to 0.999999), such as 95% (0.95).")
    return confidence
