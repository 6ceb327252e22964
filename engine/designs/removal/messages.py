"""The wording of the removal design."""

from collections.abc import Sequence

from engine.formatting import format_number
from engine.notes import ErrorTemplate, NoteTemplate

# Invalid inputs.

NOT_A_LIST = "Give a list of numbers, one for each pass."
TOO_MANY_PASSES = "{count:,} passes are past the limit of {limit}."
AMOUNT_OUT_OF_RANGE = "It must be 0, or from 10⁻¹⁵ to 10¹⁵, not {value:quoted}."
TOO_FEW_PASSES = "Enter at least two passes with some effort."
NOTHING_CAUGHT = "Nothing was caught, so there is nothing to estimate from."
WRONG_EFFORT_COUNT = ErrorTemplate("effort", "Give one for each of the {expected} passes, not {actual}.")
CATCH_WITHOUT_EFFORT = ErrorTemplate(
    "effort", "Pass {pass_number} caught {catch:number} with no effort. Give its effort."
)
EFFORT_RATIO_TOO_LARGE = ErrorTemplate("effort", "The efforts differ over a billionfold. Give them all in one unit.")
MIXED_COUNTS_AND_WEIGHTS = ErrorTemplate(
    "caught",
    "Some groups' catches are weights and others' are counts. "
    'Set "weighed": true for the whole study if they all are.',
)
WEIGHTS_ARE_NOT_INDIVIDUALS = ErrorTemplate("caught", "Catches by weight cannot be drawn as individuals.")

# Notes on counts.

NO_DECLINE = NoteTemplate(
    "catch-not-declining",
    "warning",
    "The catches did not fall, so there is no estimate. At least {seen:,} were present.",
)
NO_DECLINE_PER_EFFORT = NoteTemplate(
    "catch-rate-not-declining",
    "warning",
    "The catches per unit of effort did not fall, so there is no estimate. At least {seen:,} were present.",
)
DECLINING_CATCHABILITY = NoteTemplate(
    "declining-catchability",
    "warning",
    "The easy ones seem to go first, and the estimate allows for that. It would otherwise be {mle:,.0f}.",
)
DECLINE_TOO_SLOW = NoteTemplate(
    "decline-too-slow", "warning", "The catches fell too slowly to set an upper limit. More passes would help."
)
DECLINE_TOO_IRREGULAR = NoteTemplate(
    "decline-too-irregular", "warning", "The catches fell too unevenly to set an upper limit. More passes would help."
)

# Notes on weights.

CATCH_BY_WEIGHT = NoteTemplate(
    "catch-by-weight",
    "info",
    "The catches are taken as weights, so the estimate is the starting weight, in the same unit.",
)
NO_WEIGHT_DECLINE = NoteTemplate(
    "weight-not-declining", "warning", "The catch per unit of effort did not fall, so there is no estimate."
)
DECLINE_TOO_UNCERTAIN = NoteTemplate(
    "decline-too-uncertain", "warning", "The fall is too uncertain to set an upper limit. More passes would help."
)
REGRESSION_BELOW_CATCH = NoteTemplate(
    "regression-below-catch",
    "warning",
    "Leslie's line reaches zero before the whole catch, so the estimate is the catch itself (see Checks).",
)

# The names of the headline's methods.

COUNT_CAUGHT_INTERVAL = "the number caught"
CONSTANT_MODEL = "Moran–Zippin"
OVERDISPERSED_MODEL = "Moran–Zippin with overdispersion"
EXTENDED_MODEL = "Moran–Zippin with heterogeneity"
HETEROGENEITY_MODEL = "gamma heterogeneity"
WEIGHT_CAUGHT_INTERVAL = "the weight caught"
REGRESSION_INTERVAL = "Leslie regression"

# Rows.

CARLE_STRUB_LABEL = "Carle–Strub"
CARLE_STRUB_EXPLANATION = (
    "Averages over the capture probability, so it gives a number even when the catches do not fall. Its interval comes "
    "from the standard error alone."
)
HETEROGENEITY_LABEL = "Gamma heterogeneity"
HETEROGENEITY_EXPLANATION = (
    "Lets animals differ, so that the easy ones go first and catchability falls. It is the posterior median and "
    "interval, with a prior probability of a half that they do not differ at all."
)
LESLIE_LABEL = "Leslie regression"
LESLIE_EXPLANATION = "Catch per unit of effort falls along a line against the cumulative catch, and reaches zero at N."
DELURY_LABEL = "DeLury regression"
DELURY_EXPLANATION = (
    "The log of catch per unit of effort falls along a line against the cumulative effort. It runs low unless each "
    "pass "
    "takes only a small share."
)
REGRESSION_UNDEFINED_EXPLANATION = "No estimate: with a catch of nothing, no line can be fitted."
REGRESSION_NO_DECLINE_EXPLANATION = "No estimate: the catch per unit of effort did not fall."
BELOW_CATCH_REMARK = "Here it is below the catch, so too low."
OVERDISPERSION_SUBJECT = "The catch"


def describe_capture_probability(*, has_equal_effort: bool) -> str:
    subject = "one pass" if has_equal_effort else "a pass of average effort"
    return (
        f"The probability that {subject} catches an animal that is still there, with its profile-likelihood interval."
    )


# The plots of the catches.

PASS = "Pass"
CATCH_AXIS = "Catch"
SCALED_CATCH_AXIS = "Catch, scaled to the average effort"
CATCH_RATE_AXIS = "Catch per unit of effort"
LOG_CATCH_RATE_AXIS = "Log of catch per unit of effort"
PREVIOUS_CATCH_AXIS = "Cumulative catch before the pass"
PREVIOUS_EFFORT_AXIS = "Cumulative effort before the pass"
MODEL_LINE_CAPTION = "Catches should fall along a line that reaches zero at N."
LESLIE_LINE_CAPTION = "The line reaches zero at N."
DELURY_LINE_CAPTION = "The line starts at log(qN), and its slope is −q."

# Descriptions of the data.

_MAX_LISTED_CATCHES = 5


def describe_counts(catches: Sequence[int], *, has_equal_effort: bool) -> str:
    text = "catches " + _format_first_catches([f"{catch:,}" for catch in catches])
    return text if has_equal_effort else f"{text} with unequal effort"


def describe_weights(catches: Sequence[float]) -> str:
    return "weights " + _format_first_catches([format_number(catch) for catch in catches])


def _format_first_catches(catches: list[str]) -> str:
    text = ", ".join(catches[:_MAX_LISTED_CATCHES])
    return f"{text}…" if len(catches) > _MAX_LISTED_CATCHES else text


# The methods paragraph.

MORAN_REFERENCE = "Moran, P. A. P. (1951). A mathematical theory of animal trapping. Biometrika 38, 307–311."
LESLIE_REFERENCE = (
    "Leslie, P. H. and Davis, D. H. S. (1939). An attempt to determine the absolute number of rats on a given area. "
    "Journal of Animal Ecology 8, 94–113."
)
HETEROGENEITY_HEADLINE_PROCEDURE = "Because catchability clearly fell, the estimate is that model's posterior median."
WEIGHT_PROCEDURE = (
    "The starting weight was estimated by regressing catch per unit of effort on the earlier catch (Leslie and "
    "Davis 1939). Fieller's interval was extended to that of DeLury's regression."
)
WEIGHT_ASSUMPTIONS = "The model assumes a closed stock that does not grow, and constant catchability."


def describe_weight_data(total: float, pass_count: int) -> str:
    return f"We removed a weight of {format_number(total)} in {pass_count} passes."


def describe_count_data(total: int, pass_count: int, *, has_equal_effort: bool) -> str:
    effort = "equal" if has_equal_effort else "unequal"
    return f"We removed {total:,} individuals in {pass_count} passes of {effort} effort."


def describe_count_procedure(*, has_equal_effort: bool, allows_heterogeneity: bool) -> str:
    text = (
        "Population size was estimated by maximum likelihood under the removal model (Moran 1951), with a "
        "profile-likelihood interval."
    )
    if not has_equal_effort:
        text += " A pass of effort e was taken to catch each remaining individual with probability 1 − exp(−qe)."
    if allows_heterogeneity:
        text += " The interval was extended to that of a Bayesian model with gamma-distributed catchability."
    return text


def describe_count_assumptions(*, has_equal_effort: bool, allows_heterogeneity: bool) -> str:
    if allows_heterogeneity:
        return "The method assumes a closed population."
    if has_equal_effort:
        return "The model assumes a closed population and one capture probability."
    return "The model assumes a closed population and one capture probability for each unit of effort."
