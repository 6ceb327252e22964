"""The wording about priors and posteriors."""

from engine.formatting import format_interval, format_number
from engine.notes import ErrorTemplate

PRIOR_NOT_AN_OBJECT = ErrorTemplate("prior", 'A prior is an object such as {{"kind": "flat", "upper": 400}}.')
UNKNOWN_PRIOR_KIND = ErrorTemplate("prior.kind", "{kind:quoted} is not a prior. Choose from {choices}.")
EXPONENT_OUT_OF_RANGE = ErrorTemplate("prior.exponent", "It must be from 0 to {maximum}, not {exponent:g}.")
MEAN_OUT_OF_RANGE = ErrorTemplate("prior.mean", "It must be from 1 to 10¹⁵, not {mean:g}.")
SD_TOO_LARGE = ErrorTemplate("prior.sd", "{sd:g} is past the limit of 10¹⁵.")
SD_TOO_SMALL = ErrorTemplate("prior.sd", "It must be more than {minimum:number}, the square root of the mean.")

PRIOR_EXCLUDES_DATA = (
    "There is no posterior: the prior stops at {upper:number}, but the data show that there are at least "
    "{min_size:number}. Raise or remove its upper limit."
)
IMPROPER_POSTERIOR = (
    "With this prior there is no posterior: very large sizes keep so much weight that the total is infinite. "
    "The prior needs an upper limit, or a shape that falls faster."
)

LOW_SENSITIVITY = "hardly matters"
MODERATE_SENSITIVITY = "matters somewhat"
HIGH_SENSITIVITY = "matters a great deal"
UNBOUNDED_SENSITIVITY = f"The prior {HIGH_SENSITIVITY} here: under some there is no upper limit at all."


def describe_sensitivity(rating: str, medians: list[float], upper_limits: list[float]) -> str:
    """`medians` and `upper_limits` have an entry for each prior."""
    return (
        f"The prior {rating} here: across {len(medians)} priors the median {_describe_range(medians)}, and the upper "
        f"end {_describe_range(upper_limits)}."
    )


def _describe_range(values: list[float]) -> str:
    if min(values) == max(values):
        return f"stays at {format_number(values[0])}"
    return f"runs from {format_interval(min(values), max(values))}"
