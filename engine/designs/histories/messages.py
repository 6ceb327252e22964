"""The wording of the capture-histories design. `schema` imports this module, so it must load no SciPy."""

from collections.abc import Sequence
from typing import NamedTuple

from engine.errors import SuggestedFix, quote_value
from engine.formatting import format_count, format_list, format_p_value
from engine.notes import ErrorTemplate, NoteTemplate


class RowText(NamedTuple):
    label: str
    explanation: str


# Invalid inputs.

_ANIMALS_REQUIRED = "Give “animals”, with one history for each animal, in place of “histories”."
HISTORIES_WITH_ANIMALS = ErrorTemplate("animals", _ANIMALS_REQUIRED)
HISTORIES_WITH_COVARIATES = ErrorTemplate("covariates", _ANIMALS_REQUIRED)
ANIMALS_NOT_A_LIST = ErrorTemplate(
    "animals", 'Give a list with one history for each animal, such as ["101", "011", "101"].'
)
NO_ANIMALS = "Enter at least one history, such as 101."
COVARIATES_NOT_AN_OBJECT = ErrorTemplate(
    "covariates", 'Give an object with a list under each name, such as {{"sex": ["f", "m", "f"]}}.'
)
WRONG_COVARIATE_LENGTH = ErrorTemplate(
    "covariates", "{name:quoted} must be a list of {animal_count:,} values, one for each animal."
)
MISSING_VALUES_NOT_ALLOWED = ErrorTemplate(
    "covariates",
    "{name:quoted} is missing for {count:,} {noun}. Fill it in, leave the covariate out, or set “fill_missing” to "
    "true to take such animals as average.",
)
FILL_MISSING_VALUES = SuggestedFix("Take them as average", {"fill_missing": True})
INVALID_COVARIATE_VALUE = ErrorTemplate(
    "covariates", "{name:quoted} has {value:quoted}. Give only numbers, or only text for categories."
)
TOO_MANY_TERMS = ErrorTemplate("covariates", "They have {count:,} effects, past the limit of {limit}.")
TOO_MANY_LEVELS = ErrorTemplate(
    "covariates", TOO_MANY_TERMS.template + " {name:quoted} has {level_count:,} categories."
)
TOO_MANY_ANIMALS = ErrorTemplate(
    "covariates", "With covariates, {count:,} animals are past the limit of {limit:,} for {occasion_count} occasions."
)
TOO_LARGE_TO_SIMULATE = ErrorTemplate("assumed", "With covariates, a population past {limit:,} cannot be simulated.")


def get_animal_noun(count: int) -> str:
    return "animal" if count == 1 else "animals"


# The sample and the headline.


def describe_sample(seen: int, occasion_count: int) -> str:
    return f"{format_count(seen, 'animal')}, {occasion_count} occasions"


METHODS_DATA = "We recorded {seen:,} distinct individuals over {occasion_count} occasions."
METHODS_PROCEDURE = (
    "Log-linear models were compared by AIC (Baillargeon and Rivest 2007). "
    "Population size was estimated with a Bayesian model Mtbh, in which the logit of capture probability has an effect "
    "for each occasion, a trap response and a normal effect for each individual, each under a prior that "
    "allows it to be negligible or strong. The posterior was found by Laplace's method, with an allowance for the "
    "shape of the heterogeneity, and its median and equal-tailed interval are given."
)
MTBH = RowText(
    "Mtbh: time, trap response, heterogeneity",
    "One model in which occasions differ, animals differ, and a first capture can change them. Each effect counts as "
    "far as the data support it, and widens the interval as far as they cannot rule it out.",
)
MTBH_METHOD = "Mtbh"
MTBH_WITH_COVARIATES_METHOD = "Mtbh with covariates"
HUGGINS_METHOD = "Huggins Mt"
WIDER_INTERVAL_REASON = "Mtbh also allows for trap response and heterogeneity that these data cannot rule out."
CAPTURE_PROBABILITY_EXPLANATION = (
    "The average over animals and occasions, with binomial limits taken at the ends of N's interval."
)
FREQUENCY_LABELS = ("Caught {}×", "Caught {}× or more")
ADD_OCCASION_LABEL = "One more occasion"

# The closure test.

DEPARTURES_VERDICT = "Animals seem to come and go (closure test, {p_value:p_value})."
ARRIVALS_VERDICT = "Either animals immigrated or they turn trap-happy (closure test, {p_value:p_value})."
UNTESTABLE_VERDICT = "There are too few occasions or recaptures to test closure."
WEAK_EVIDENCE_VERDICT = "The closure test finds only a weak sign that animals came and went ({p_value:p_value})."
NO_EVIDENCE_VERDICT = "The closure test finds no sign that animals came and went ({p_value:p_value})."
_CLOSURE_ASSUMED = " These models assume they do not, so do not trust the estimate."
DEPARTURES = NoteTemplate("closure-departures", "warning", DEPARTURES_VERDICT + _CLOSURE_ASSUMED)
LONG_STUDY = NoteTemplate(
    "closure-long-study",
    "warning",
    "The study spans {years:,} {noun}, in which animals come and go." + _CLOSURE_ASSUMED,
)
ARRIVALS = NoteTemplate(
    "closure-arrivals",
    "warning",
    "New animals keep turning up, as when they come and go (closure test, {p_value:p_value})." + _CLOSURE_ASSUMED,
)
ARRIVALS_OR_TRAP_RESPONSE = NoteTemplate(
    "closure-arrivals-or-trap-response",
    "info",
    ARRIVALS_VERDICT + " The models allow for the second, but not for the first.",
)
SWITCH_TO_OPEN = SuggestedFix("Estimate as an open population", {"design": "open"})


def get_year_noun(count: int) -> str:
    return "year" if count == 1 else "years"


# The models without covariates.

M0 = RowText("M0: constant catchability", "Every animal has the same capture probability on every occasion.")
MT = RowText(
    "Mt: time variation",
    "Some occasions are better than others, but on each every animal is equally likely to be caught.",
)
_HETEROGENEITY_DESCRIPTIONS = {
    "chao": "in any way at all, which makes this estimate a lower bound",
    "poisson": "with few that are very hard to catch, so the correction is mild",
    "darroch": "along a bell curve on the logit scale, so the correction is moderate",
    "gamma": "with many that are very hard to catch, so the correction is strong",
}
NO_RECAPTURES = "No finite estimate: with no recaptures, ever larger populations fit ever better."
NOT_IDENTIFIABLE = "No estimate: the histories show too little variety for this model to fix the number unseen."


def describe_mh(form_name: str) -> RowText:
    return RowText(
        f"Mh {form_name.title()}: heterogeneity",
        f"Animals differ in catchability {_HETEROGENEITY_DESCRIPTIONS[form_name]}.",
    )


def describe_mth(form_name: str) -> RowText:
    return RowText(
        f"Mth {form_name.title()}: time, heterogeneity",
        f"Occasions differ, and animals differ in catchability {_HETEROGENEITY_DESCRIPTIONS[form_name]}.",
    )


MB = RowText(
    "Mb: trap response",
    "Animals turn trap-shy or trap-happy once caught, so only the fall in first captures tells how many there are.",
)
MBH = RowText(
    "Mbh: trap response, heterogeneity",
    "As Mb, but the first occasion may take the easiest animals, so the fall is measured from the second.",
)
FIRST_CAPTURES_DO_NOT_DECLINE = "No finite estimate: first captures do not fall as the study goes on."
TOO_FEW_FIRST_CAPTURES = "No estimate: there are too few first captures after the first occasion."
MTB = RowText(
    "Mtb: time, trap response",
    "Occasions differ, and a first capture multiplies an animal's odds of capture by one factor. Its interval is "
    "lognormal in the number unseen, and it takes no weight in the average.",
)

JACKKNIFE_LABEL = "Jackknife, order {order}"
JACKKNIFE_EXPLANATION = (
    "Corrects the number seen by how many were caught only a few times; higher orders have less bias and more "
    "noise, and none counts in the average."
)
JACKKNIFE_BELOW_SEEN = "No estimate: for these data the formula gives fewer than were seen."

# Huggins's models.

HUGGINS_REFERENCE = "Huggins, R. M. (1989). On the statistical analysis of capture experiments. Biometrika 76, 133–140."
HUGGINS_LABELS = {
    "huggins-0": "Huggins M0: covariates",
    "huggins-t": "Huggins Mt: covariates, time",
    "huggins-b": "Huggins Mb: covariates, trap response",
    "huggins-tb": "Huggins Mtb: covariates, time, trap response",
}
HUGGINS_EXPLANATION = (
    "Each animal stands for 1/P like it, where P is its probability of being caught at all. The interval is "
    "lognormal in "
    "the number unseen, and holds only if animals differ by nothing but their covariates."
)
UNBOUNDED_FIT = "No finite estimate: ever larger populations fit ever better."
UNCONVERGED_FIT = "No estimate: the fit of this model did not converge."
TOO_FEW_OCCASIONS = "It takes three occasions with a catch to fit this model."

LEVEL_EFFECT_LABEL = "Effect of {name}, {level} against {reference_level}"
UNIT_EFFECT_LABEL = "Effect of {name}, for each unit"
EFFECT_EXPLANATION = "The change in the log odds of capture under {model}. Zero is no effect."
UNBOUNDED_EFFECT = "These data set no limit to it, under {model}."

MISSING_LEVEL = "(missing)"
CATEGORY_SIZE_LABEL = "Number with {name} {level}"
HUGGINS_CATEGORY_SIZE = "Under {model}, the sum of 1/P over the animals seen in this category."
MTBH_CATEGORY_SIZE = "Its part of the estimate of N, allowing each category its own capture probability."

# Covariates.

CONSTANT_COVARIATE = NoteTemplate("covariate-constant", "info", "{name:quoted} does not vary, so it is not used.")
COLLINEAR_COVARIATE = NoteTemplate(
    "covariate-collinear",
    "info",
    "{name:quoted} follows, wholly or in part, from the other covariates, so it is not used.",
)
MISSING_MEASUREMENTS = NoteTemplate(
    "covariate-missing-measurements", "info", "{name:quoted} is missing for {count:,} {noun}, each taken as average."
)
MISSING_CATEGORIES = NoteTemplate(
    "covariate-missing-categories", "info", MISSING_MEASUREMENTS.template + " Its categories count only the others."
)
COVARIATE_OUTLIER = NoteTemplate(
    "covariate-outlier",
    "warning",
    "{name:quoted} has the value {value:number}, far from the rest. Check it: Huggins's models are swayed by it.",
)
# These two also carry the parameters `names` and `p_value`, from which `verdict` is worded.
COVARIATES_IN_HEADLINE = NoteTemplate("covariates-in-headline", "info", "{verdict} The estimate allows for that.")
COVARIATES_NOT_IN_HEADLINE = NoteTemplate(
    "covariates-not-in-headline", "info", "{verdict} The estimate is from the histories alone."
)
METHODS_HUGGINS = (
    "Huggins's (1989) conditional-likelihood models were fitted, with the logit of capture probability linear in "
    "{names:list}. {verdict}"
)
METHODS_STRATIFIED_MTBH = "They were therefore included in model Mtbh, over strata of similar individuals."
METHODS_TWO_OCCASIONS = (
    "Population size was estimated under the model with an effect for each occasion, with a lognormal interval."
)


def describe_covariate_test(names: Sequence[str], p_value: float, *, is_significant: bool) -> str:
    finding = "depends on" if is_significant else "shows no clear link to"
    quoted_names = format_list([quote_value(name) for name in names], max_items=6)
    test = "likelihood-ratio test of them together" if len(names) > 1 else "likelihood-ratio test"
    return f"Capture probability {finding} {quoted_names} ({test}, {format_p_value(p_value)})."
