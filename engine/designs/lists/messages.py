"""The wording of the overlapping-lists design."""

from engine.errors import SuggestedFix
from engine.notes import ErrorTemplate, NoteTemplate

# Invalid inputs.

USE_EVERY_LIST = SuggestedFix("Use every list", {"recode": None})
DUPLICATE_NAME = ErrorTemplate("names", "Two lists are called {name:quoted}. Give each its own name.")
RECODE_NOT_AN_OBJECT = ErrorTemplate("recode", 'Give an object such as {{"Clinic": "Hospital", "Survey": null}}.')
UNKNOWN_LIST = ErrorTemplate("recode", "No list is called {name:quoted}.")
INVALID_MERGE_TARGET = ErrorTemplate(
    "recode", "{name:quoted} cannot join {target:quoted}, which is itself merged or left out."
)
TOO_FEW_LISTS = ErrorTemplate("recode", "It takes at least two lists to tell how many were missed.")
REMAINING_LISTS_EMPTY = "Nobody is on the lists that remain."

# Notes.

EMPTY_LIST = NoteTemplate("empty-list", "warning", "Nobody is on {name:quoted}, so that list adds nothing.")
TWO_LISTS = NoteTemplate(
    "two-lists-assumed-independent",
    "info",
    "The estimate assumes that the two lists are independent. It takes a third to check that.",
)
LISTS_RECODED = NoteTemplate("lists-recoded", "info", "Of the {given_count} lists given, we used {quoted_names:list}.")
ORDER_LIMITED = NoteTemplate(
    "interaction-order-limited", "info", "The models in the table join at most {max_order} {noun} in a term."
)
ORDER_LIMITED_IN_TABLE_ONLY = NoteTemplate(
    "interaction-order-limited-in-table",
    "info",
    ORDER_LIMITED.template + " The Bayesian log-linear model allows for more.",
)
_STEPWISE = "There are too many models to fit them all. These {model_count:,} come from a stepwise search"
STEPWISE_SEARCH = NoteTemplate("stepwise-search", "info", _STEPWISE + ".")
STEPWISE_SEARCH_TRUNCATED = NoteTemplate(
    "stepwise-search-truncated", "info", _STEPWISE + " that was still improving when stopped after {step_count} steps."
)
WIDER_INTERVAL_REASON = "The Bayesian log-linear model also allows for dependence that these data cannot measure."

# The rows of models.

FULL_MODEL_LABEL = "Bayesian log-linear"
FULL_MODEL_EXPLANATION = (
    "Keeps every two- and three-way interaction between the lists. What the data cannot measure keeps the "
    "uncertainty that "
    "real registers show, instead of being set to zero."
)
INDEPENDENCE_LABEL = "Independent lists"
INDEPENDENCE_NAME = "independent lists"
INDEPENDENCE_EXPLANATION = "Being on one list makes no difference to the probability of being on another."
DEPENDENCE_EXPLANATION = "Allows dependence between the lists joined by ×, and no other."
NOT_FITTED_EXPLANATION = "No estimate: the fit of this model did not converge."
UNBOUNDED_EXPLANATION = (
    "No finite estimate: an overlap that this model needs is empty, so any larger population fits as well."
)
UNDEFINED_EXPLANATION = (
    "No estimate: an empty overlap drives this model's number unseen to zero, whatever the other counts."
)

# Other rows, as templates for `str.format`.

CELL_LABEL = "{names} only"
PAIR_EXPLANATION = "{first_size:,} and {second_size:,}, with {overlap:,} on both"
ANY_LIST = "any list"
COMPLETENESS_LABEL = "Completeness of {name}"
COMPLETENESS_EXPLANATION = "The share of the population that is on {name}, at the estimate of N and at its limits."
ODDS_RATIO_LABEL = "Odds ratio, {names}"
ODDS_RATIO_EXPLANATION = (
    "How many times greater the odds of being on one of these lists are for those on the other, among people on no "
    "third list. Above 1, the two tend to find the same people."
)

# The headline's method and the methods paragraph.

HEADLINE_METHOD = "Bayesian log-linear"
PROCEDURE = (
    "Hierarchical log-linear models were compared by AIC (Baillargeon and Rivest 2007). "
    "Population size was estimated with a Bayesian Poisson log-linear model holding every two- and three-way "
    "interaction between the lists, under a hierarchical normal prior that expects mild positive dependence, and with "
    "an allowance for dependence among all the lists at once. The posterior was found by Laplace's method, and its "
    "median and equal-tailed interval are given."
)
TWO_LISTS_ASSUMPTIONS = (
    "The model assumes a closed population, independent lists and that individuals are matched without error."
)


def describe_two_lists(list_sizes: list[int], seen: int) -> str:
    first_size, second_size = list_sizes
    return (
        f"One list held {first_size:,} and another {second_size:,}, with {first_size + second_size - seen:,} on both."
    )


def describe_sample(seen: int, list_count: int) -> str:
    return f"{seen:,} on {list_count} lists"


def describe_data(seen: int, list_count: int) -> str:
    return f"We recorded {seen:,} distinct individuals on {list_count} overlapping lists."
