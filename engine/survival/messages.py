"""The wording that the designs with survival share."""

import math
from collections.abc import Sequence

from engine.errors import SuggestedFix
from engine.formatting import format_interval, format_list, format_number
from engine.notes import ErrorTemplate, NoteTemplate
from engine.results.estimates import Row
from engine.survival.formulas import GROUP, TIME, Formula, ModelFormula

# Invalid inputs.

LOST_NOT_AN_OBJECT = ErrorTemplate("lost", 'Give how many with each history were not released, such as {{"110": 2}}.')
TOO_MANY_LOST = ErrorTemplate(
    "lost", "{count:,} had the history {history:quoted}, so {lost_count:,} of them cannot have been kept."
)
INTERVALS_NOT_A_LIST = ErrorTemplate("intervals", "Give a list of the times from each occasion to the next.")
TOO_MANY_INTERVALS = ErrorTemplate("intervals", "{count:,} intervals are past the limit of {limit}.")
WRONG_INTERVAL_COUNT = ErrorTemplate(
    "intervals", "The histories have {occasion_count} occasions, so give {expected} intervals, not {actual:,}."
)
INTERVAL_NOT_POSITIVE = ErrorTemplate("intervals", "The interval {value:quoted} is not above zero.")
INTERVAL_OUT_OF_RANGE = ErrorTemplate(
    "intervals", "The interval {value:quoted} is out of range. Use another unit of time."
)
INTERVALS_TOO_UNEQUAL = ErrorTemplate(
    "intervals", "One interval is over a million times another. Pool the closest occasions."
)
COVARIATES_NOT_AN_OBJECT = ErrorTemplate(
    "occasion_covariates", "Give each covariate a name and a value for each interval, such as flood: 0 1 1 0."
)
TOO_MANY_COVARIATES = ErrorTemplate("occasion_covariates", "{count:,} covariates are past the limit of {limit}.")
RESERVED_COVARIATE_NAME = ErrorTemplate(
    "occasion_covariates", "{name:quoted} cannot name a covariate, since the models' names use it or its signs."
)
TOO_MANY_COVARIATE_VALUES = ErrorTemplate(
    "occasion_covariates", "{name:quoted} has {count:,} values, past the limit of {limit}."
)
WRONG_COVARIATE_LENGTH = ErrorTemplate(
    "occasion_covariates", "{name:quoted} needs {expected} values, one for each interval, not {actual:,}."
)
COMPARE_NOT_AN_OBJECT = ErrorTemplate(
    "compare", 'Give the terms for each parameter, such as {{"survival": ["group", "time"], "capture": []}}.'
)
UNKNOWN_TERM = ErrorTemplate("compare", "{term:quoted} is not a term of this study. Choose from {terms:list}.")
TOO_LARGE_TO_SIMULATE = ErrorTemplate(
    "True N", "With {occasion_count} occasions, up to {max_size:,} animals in all can be simulated."
)
NO_MODEL_TO_SIMULATE = ErrorTemplate("True N", "There is no fitted model to simulate from.")
RESET_COMPARISON = SuggestedFix("Use the default comparison", {"compare": None})

# Notes on timing, and the labels of their fixes.

GIVEN_TIME_UNIT = "unit of time"
INTERVALS_FROM_NAMES = NoteTemplate(
    "intervals-from-names", "info", "From the dates or names, the intervals are {intervals} {unit}s."
)
AMBIGUOUS_DATES = NoteTemplate(
    "ambiguous-occasion-dates",
    "warning",
    "The occasions are taken as equally spaced, since their dates can be read in more than one way.",
)
UNEVEN_OCCASION_NUMBERS = NoteTemplate(
    "uneven-occasion-numbers", "warning", "The occasions are taken as equally spaced, though their numbers are not."
)
EMPTY_OCCASIONS = NoteTemplate(
    "empty-occasions", "info", "Nothing was caught on {occasions}: taken as not sampled, though the time counts."
)
USE_EQUAL_INTERVALS = "Take them as equal"
USE_NUMBERS_AS_TIMES = "Use the numbers as times"
USE_DATE_READING = "They span {day_count:,.0f} days"

# Notes on the assumptions.

TRANSIENTS = NoteTemplate(
    "transients",
    "warning",
    "Newly marked animals are seen again too seldom ({p_value:p_value}): some may be passing through, or be harder "
    "to catch. Survival is then too low, and sizes may be off either way.",
)
TRAP_HAPPY = NoteTemplate(
    "trap-happy",
    "warning",
    "Animals just caught are more likely to be caught next time ({p_value:p_value}): they may be trap-happy, "
    "unequally easy to catch or away at times. Sizes are then too low.",
)
TRAP_SHY = NoteTemplate(
    "trap-shy",
    "warning",
    "Animals just caught are less likely to be caught next time ({p_value:p_value}): they may be trap-shy. Sizes are "
    "then too high.",
)
TRANSIENTS_SUBJECT = "transients"
TRAP_RESPONSE_SUBJECT = "trap response"
UNTESTABLE = "There are too few recaptures to test for {subject}."
ONE_SIDED = "one-sided "
NO_EVIDENCE = "There was no sign of {subject} (z = {z:.2f}, {sides}{p_value:p_value})."
WEAK_EVIDENCE = "There was a weak sign of {subject} (z = {z:.2f}, {sides}{p_value:p_value})."
CLEAR_EVIDENCE = "There was a clear sign of {subject} (z = {z:.2f}, {sides}{p_value:p_value})."

# Series.

CAPTURE_LABEL = "Capture probability"
SURVIVAL_EXPLANATION = "The chance of staying alive and in the study area, averaged over the study."
SIZE_LABEL = "Size"
INTERVAL_SURVIVAL_LABEL = "Survival to the next"
RECRUITS_LABEL = "Recruits by the next"
EMIGRATION_LABEL = "Leaving by the next"
STAYING_AWAY_LABEL = "Staying away"
ARRIVALS_LABEL = "Arrivals by the next"


def format_survival_label(time_unit: str) -> str:
    return f"Survival per {time_unit or 'interval'}"


def format_estimate(row: Row) -> str:
    return f"{format_number(row.estimate or 0)} ({format_interval(row.lower or 0, row.upper or 0)})"


# The comparison of models.

ALL_GROUPS = "All groups"
TOO_MANY_GROUPS_TO_COMPARE = NoteTemplate(
    "too-many-groups-to-compare", "warning", "Survival is compared by group for up to {limit} groups, not {count:,}."
)
TOO_MANY_INTERACTIONS = NoteTemplate(
    "too-many-interactions", "warning", "There are too many groups and occasions to fit their interactions."
)
NOT_CONVERGED_EXPLANATION = "The search for this model's maximum did not settle."
EFFECT_EXPLANATION = (
    "The log odds ratio between two groups, or for one unit of a covariate, under {model}. 0 is no effect."
)
EFFECT_NOT_ESTIMABLE = "{model} cannot estimate this effect from these data."
BEST_MODEL = "{model} had the lowest AIC."
LEBRETON_1992 = (
    "Lebreton, J.-D., Burnham, K. P., Clobert, J. and Anderson, D. R. (1992). Modeling survival and testing biological "
    "hypotheses using marked animals. Ecological Monographs 62, 67–118."
)
# A term has support if it lowers the AIC by more than this.
_MIN_AIC_GAIN = 2
_MAX_LOG_ODDS_RATIO = 30


def describe_formula(formula: ModelFormula) -> str:
    return f"Survival {_describe_terms(formula.survival)}, and capture {_describe_terms(formula.capture)}."


def _describe_terms(formula: Formula) -> str:
    terms = [term for term in (GROUP, TIME, *formula.covariates) if formula.has_term(term)]
    if not terms:
        return "is constant"
    if formula.has_interaction:
        return f"depends on {format_list(terms[1:])} in its own way in each group"
    return f"depends on {format_list(terms)}"


def describe_model(model_family: str, formula: ModelFormula) -> str:
    return (
        f"{describe_formula(formula)} It follows only the marked, so it gives no size. Compare its AIC with the other "
        f"{model_family} rows."
    )


def format_effect_label(parameter: str, term: str, group_name: str, first_group_name: str) -> str:
    if term == GROUP:
        return f"Effect on {parameter}: {group_name} vs {first_group_name}"
    label = f"Effect on {parameter}: {term}"
    return f"{label}, {group_name}" if group_name else label


def describe_comparison(model_family: str, model_count: int) -> str:
    return (
        f"We compared {model_count} {model_family} models, in which the logits of survival φ and of capture "
        "probability p were linear in their terms, by AIC (Lebreton et al. 1992)."
    )


def describe_support(term: str, aic_gain: float, effect: Row | None, group_names: Sequence[str]) -> str:
    """`aic_gain` is the lowest AIC without `term` minus the lowest with it. `effect` is its only effect, if any."""
    if aic_gain > _MIN_AIC_GAIN:
        verdict = "There was evidence"
    elif aic_gain > 0:
        verdict = "There was weak evidence"
    else:
        verdict = "There was no evidence"
    direction = "lowered" if aic_gain > 0 else "raised"
    text = f"{verdict} that survival depended on {term}, which {direction} the AIC by {abs(aic_gain):,.1f}"
    if effect is None:
        return f"{text}."
    log_odds_ratios = [value or 0 for value in (effect.estimate, effect.lower, effect.upper)]
    if max(map(abs, log_odds_ratios)) > _MAX_LOG_ODDS_RATIO:
        return f"{text}."
    ratio, lower, upper = map(math.exp, log_odds_ratios)
    contrast = f"of {group_names[1]} to {group_names[0]}" if group_names else "per unit"
    return f"{text} (odds ratio {contrast} {format_number(ratio)}, {format_interval(lower, upper)})."
