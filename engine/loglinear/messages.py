"""The wording that capture histories and overlapping lists share."""

from engine.errors import SuggestedFix, quote_value
from engine.formatting import format_number
from engine.notes import ErrorTemplate, NoteTemplate
from engine.results.estimates import Row

# Invalid inputs.

HISTORIES_NOT_AN_OBJECT = 'Give each history with its count, such as {"101": 17, "011": 18}.'
NO_HISTORIES = "Enter at least one history, such as 101, with how many had it."
ALL_ZERO_HISTORY = "A history of all zeros cannot be observed: it is the number to be estimated. Remove it."
ALL_COUNTS_ZERO = "Every count is zero, so there is nothing to estimate from."
TOO_MANY_HISTORIES = ErrorTemplate("histories", "{count:,} histories are past the limit of {limit:,}.")
NAMES_NOT_A_LIST = ErrorTemplate("names", "Give a list of names, one for each {noun}.")
NAME_NOT_TEXT = ErrorTemplate("names", "A name must be text, not {name:quoted}.")
WRONG_NAME_COUNT = ErrorTemplate(
    "names", "The histories have {expected} {noun}s, so give {expected} names, not {actual:,}."
)
UNKNOWN_MODEL = ErrorTemplate("model", "{key:quoted} is not among the models for these data.")
TOO_LARGE_TO_SIMULATE = ErrorTemplate("assumed", "A population past 10¹⁵ cannot be simulated.")
TOO_MANY_HISTORIES_TO_DRAW = ErrorTemplate(
    "True N", "So large a study has too many different histories to draw one by one."
)


def describe_history_fault(history: object, width: int, noun: str, max_width: int) -> str | None:
    """Return why `history` is not a string of `width` binary digits, one per `noun`, or None if it is."""
    if not isinstance(history, str):
        return f"Write the history {quote_value(history)} as text, so that it keeps its leading zeros."
    if not history or history.strip("01"):
        return f"{quote_value(history)} is not a history. Use one digit for each {noun}: 1 for seen and 0 for not."
    if len(history) != width:
        return f"{quote_value(history)} has a length of {len(history):,}, where the first history has {width:,}."
    if width > max_width:
        return f"{width:,} {noun}s are past the limit of {max_width}."
    if width < 2:
        return f"It takes at least two {noun}s to tell how many were missed."
    return None


# Notes.

USE_DEFAULT_HEADLINE = SuggestedFix("Use the default model", {"model": None})
FEW_SEEN_AGAIN = NoteTemplate("few-seen-again", "info", "With so few seen more than once the estimate is rough.")
FULL_MODEL_FAILED = NoteTemplate(
    "full-model-failed",
    "warning",
    "The default model could not be fitted to these counts, so the estimate is the model average.",
)
NO_RECAPTURES_WITH_ESTIMATE = NoteTemplate(
    "estimate-from-first-captures",
    "warning",
    "Nobody was seen twice. The estimate rests only on the fall in first captures, and has no upper limit.",
)
NO_RECAPTURES_WITHOUT_ESTIMATE = NoteTemplate(
    "nobody-seen-twice",
    "warning",
    "Nobody was seen twice, so no model has a finite estimate. The lower limit assumes that being seen "
    "once does not change the probability of being seen again.",
)
CHOSEN_MODEL = NoteTemplate(
    "chosen-model",
    "info",
    "You chose to report {model}, whose own interval allows for no effect that it leaves out. The default "
    "({default}) gives {estimate}.",
)
CHOSEN_MODEL_HAS_NO_INTERVAL = NoteTemplate(
    "chosen-model-has-no-interval",
    "warning",
    "The model that you chose, {model}, has no interval for these data, so the default model is reported.",
)
MODELS_DISAGREE = NoteTemplate(
    "models-disagree",
    "warning",
    "Models that fit about equally well give from {limits:interval}. Quote the interval, not the estimate alone.",
)
BEST_MODEL_HAS_NO_ESTIMATE = NoteTemplate(
    "best-model-has-no-estimate", "info", "The model that fits best, {model}, has no estimate."
)
WIDER_THAN_BEST_MODEL = NoteTemplate(
    "wider-than-best-model",
    "info",
    "The best model by AIC has a narrower interval ({model}: {limits:interval}), which holds only if that model is "
    "exactly right. {reason}",
)

# Rows.

AVERAGE_LABEL = "Model average"
AVERAGE_NAME = "the model average"
AVERAGE_EXPLANATION = (
    "Weights the log-linear models by their AIC, and allows for the choice between them. Each model sets the terms "
    "that it omits to zero."
)
PROFILE_FAILED = "Its profile likelihood could not be followed, so it has no interval."

# The headline's method and the methods paragraph.

AVERAGE_METHOD = "model average"
AVERAGE_PROCEDURE = (
    "Poisson log-linear models (Baillargeon and Rivest 2007) were averaged with AIC weights, and the interval was "
    "taken from model-averaged tail areas (Fletcher and Turek 2011)."
)
CLOSED_POPULATION_ASSUMPTIONS = "The method assumes a closed population and that individuals are matched without error."
RCAPTURE_REFERENCE = (
    "Baillargeon, S. and Rivest, L.-P. (2007). Rcapture: loglinear models for capture-recapture in R. "
    "Journal of Statistical Software 19(5)."
)
TAIL_AREA_REFERENCE = (
    "Fletcher, D. and Turek, D. (2011). Model-averaged profile likelihood intervals. "
    "Journal of Agricultural, Biological, and Environmental Statistics 17, 38–51."
)


def describe_chosen_model(row: Row) -> str:
    interval_kind = "lognormal" if row.weight is None else "profile-likelihood"
    text = f"Population size was estimated under one chosen model ({row.label}), with a {interval_kind} interval."
    if row.deviance is not None:
        text += f" Its deviance was {row.deviance:,.2f} on {format_number(row.df or 0)} degrees of freedom"
        text += f" (AIC {row.aic:,.1f}, ΔAIC {row.delta_aic:,.1f})."
    return text
