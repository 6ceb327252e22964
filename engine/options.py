"""The fields of a form, as a design declares them, and those that several designs share."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from engine.table.roles import Role
from engine.units import UNIT_LABELS


@dataclass(frozen=True)
class Option:
    """One field of the form, bound to one key of the study."""

    key: str
    label: str
    kind: Literal[
        "count",
        "real",
        "text",
        "names",
        "counts",
        "named lists",
        "choice",
        "flag",
        "count or choice",
        "each",
        "json file",
    ]
    tooltip: str = ""
    placeholder: str = ""
    """The default that applies while the field is empty."""
    choices: Mapping[str, str] = field(default_factory=dict)
    section: str = "More options"
    """The title of the collapsible section that contains the field, or "" for none."""
    visible_if: tuple[str, object] | None = None
    """A key and a value: the field is shown only while that key has that value."""
    required_role: Role | None = None
    """The field is shown only while the table has a column with this role."""
    list_names: Callable[[Mapping[str, Any]], list[str]] | None = None
    """For the kind "each": given the study, returns the names that can be excluded (None) or merged into another."""
    file_filter: str = ""
    """For the kind "json file", whose value is the content of a file: the files to offer."""


_PRIOR_LABELS = {"flat": "Flat", "power": "Power of N", "negative-binomial": "Best guess ± sd"}
_IS_NEGATIVE_BINOMIAL = "prior.kind", "negative-binomial"
PRIOR = (
    Option(
        "prior.kind",
        "Shape",
        "choice",
        "What you believe before the data. Only the Bayesian rows use it.",
        choices=_PRIOR_LABELS,
        section="Prior",
    ),
    Option(
        "prior.exponent",
        "Exponent",
        "real",
        "The prior is 1/N to this power.",
        "1",
        section="Prior",
        visible_if=("prior.kind", "power"),
    ),
    Option("prior.mean", "Best guess (mean)", "real", section="Prior", visible_if=_IS_NEGATIVE_BINOMIAL),
    Option("prior.sd", "Give or take (sd)", "real", section="Prior", visible_if=_IS_NEGATIVE_BINOMIAL),
    Option("prior.upper", "Upper limit", "count", "A size that the population cannot exceed.", "none", section="Prior"),
)
CALIBRATION = Option(
    "calibration",
    "The sample is",
    "choice",
    "In real populations some individuals are harder to catch than others, which widens the interval.",
    choices={"field": "Field data", "none": "Random: all equally likely"},
    section="",
)
CUTOFF = Option(
    "cutoff",
    "Likelihood cutoff",
    "real",
    "The relative likelihood at the ends of the likelihood interval. Many courses use 0.15.",
    "automatic",
)
ASSUMED = Option(
    "assumed",
    "Coverage at true N",
    "count",
    "The size at which coverage is worked out.",
    "the estimate",
)
CONFIDENCE = Option("confidence", "Confidence", "real", "How often the interval should hold the true size.", section="")
TITLE = Option("title", "Title", "text", "A name for this study, for the report.")
DIVISOR_OPTIONS = (
    Option("area", "Area", "real", "Gives the density, for each unit of it. A column of areas takes its place."),
    Option(
        "area_unit", "Unit of area", "choice", "The unit of the areas given.", choices={"": "Not stated", **UNIT_LABELS}
    ),
    Option(
        "density_unit",
        "Density per",
        "choice",
        "The unit in which to report density.",
        choices={"": "Unit of area", **UNIT_LABELS},
    ),
    Option("denominator", "Denominator", "real", "Gives the prevalence: N as a share of this many."),
)
