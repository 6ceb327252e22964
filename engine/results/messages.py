"""The wording that the results of all designs share. This module loads at start-up, so it imports no SciPy."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from engine.errors import SuggestedFix
from engine.formatting import format_confidence, format_interval, format_list, format_number, format_percent
from engine.notes import NoteTemplate, render

# Notes on the inputs

IMPORT = NoteTemplate("import", "info", "{text}")
CUTOFF_MISMATCH = NoteTemplate(
    "cutoff-mismatch",
    "warning",
    "A cutoff of {cutoff:g} makes each likelihood interval one of about {implied_confidence:percent} confidence, "
    "not {confidence:confidence}.",
)
RESET_CUTOFF = SuggestedFix("Use the usual cutoff", {"cutoff": None})
ASSUMED_SIZE_TOO_SMALL = NoteTemplate(
    "assumed-size-too-small",
    "warning",
    "No coverage is shown: a population of {assumed_size:,} is too small to give samples of this size.",
)
NOT_A_COUNT = "This study estimates a {measure}, which cannot be added up or divided. Leave this out."
DIVISOR_NOT_POSITIVE = "The {name} must be more than zero."

# Notes on the data

NO_RECAPTURES = NoteTemplate(
    "no-recaptures",
    "warning",
    "With no recaptures there is no best estimate and no upper limit. Mark more, or catch more.",
)
FEW_RECAPTURES = NoteTemplate(
    "few-recaptures", "info", "With so few recaptures the estimate is rough. Quote the interval with it."
)
OVERDISPERSION = NoteTemplate(
    "overdispersion",
    "info",
    "{subject} varies about the fitted line by more than chance allows (see Checks). The interval is widened for this "
    "overdispersion.",
)
STRONG_OVERDISPERSION = replace(OVERDISPERSION, level="warning")

# Notes on the prior

IMPROPER_POSTERIOR = NoteTemplate("improper-posterior", "info", "{reason}")
USE_INVERSE_SQUARE_PRIOR = SuggestedFix("Try a 1/N² prior", {"prior.kind": "power", "prior.exponent": 2})
PRIOR_LIMIT_BELOW_DATA = NoteTemplate("prior-limit-below-data", "warning", "{reason}")
REMOVE_PRIOR_LIMIT = SuggestedFix("Remove the limit", {"prior.upper": None})
NO_POSTERIOR_MEAN = NoteTemplate(
    "no-posterior-mean",
    "info",
    "The posterior has no mean: its tail is too long. An upper limit on the prior would give it one.",
)
PRIOR_LIMIT_BOUNDS_POSTERIOR = NoteTemplate(
    "prior-limit-bounds-posterior",
    "warning",
    "The prior's upper limit of {upper:number} is all that bounds the posterior, so the Bayesian rows depend on it.",
)
PRIOR_LIMIT_TRUNCATES_POSTERIOR = NoteTemplate(
    "prior-limit-truncates-posterior",
    "warning",
    "The prior's upper limit of {upper:number} cuts off {truncated_mass:percent} of the posterior, "
    "so it shapes the Bayesian rows.",
)


def select_prior_conflict_template(*, has_finite_mle: bool, is_multimodal: bool) -> NoteTemplate:
    """The template takes `prior` (its description), `mle` and `pieces` (the highest-density intervals, as text)."""
    size = "about {mle:number}" if has_finite_mle else "a larger size"
    template = "The prior ({prior}) conflicts with the data, which point to " + size + ". Check both."
    if is_multimodal:
        template += " The most probable sizes lie in separate stretches: {pieces}."
    return NoteTemplate("prior-conflict", "warning", template)


# Rows: the label and the explanation of each, by key. Explanations are templates for `engine.notes.render`.

_ROWS = {
    "mle": ("Maximum likelihood", "The population size that makes what you saw most probable."),
    "exact": (
        "Exact interval",
        "A confidence interval: every size under which your result would not be surprising, which holds the true "
        "size in at least {confidence:confidence} of studies, whatever that size is.",
    ),
    "likelihood": (
        "Likelihood interval",
        "Every size that makes your data at least {cutoff:.4g} times as probable as the best one does.",
    ),
    "widened": (
        "Quasi-likelihood interval",
        "The likelihood interval with every variance multiplied by {dispersion:number}: the overdispersion, which is "
        "Pearson's chi-square over "
        "its degrees of freedom. On one degree of freedom it is capped at what a typical difference between "
        "occasions would cause.",
    ),
    "posterior-mode": ("Posterior mode", "The most probable size, given the data and your prior."),
    "posterior-median": ("Posterior median", "The size is as likely to be above this as below."),
    "posterior-mean": ("Posterior mean", "The average of all sizes, each weighted by its probability."),
    "credible": (
        "Credible interval",
        "Given your prior, the size is in this range with probability {confidence:confidence}; a confidence interval "
        "instead covers it in {confidence:confidence} of repeated studies.",
    ),
    "hpd": (
        "Highest-density interval",
        "The most probable sizes that together hold {confidence:confidence} of the posterior: "
        "the shortest credible interval.",
    ),
    "density": ("Density", "The population size divided by the area given."),
    "prevalence": ("Prevalence", "The population size as a share of the denominator given."),
}
DENSITY_LABEL = "Density per {unit}"
CAPTURE_PROBABILITY_LABEL = "Capture probability"


@lru_cache(maxsize=64)
def describe_row(key: str, **parameters: float) -> tuple[str, str]:
    """Return the label and the explanation of the row `key`. Cached, because every group asks for the same text."""
    label, explanation = _ROWS[key]
    return label, render(explanation, **parameters)


def format_pieces(pieces: Sequence[tuple[float, float]]) -> str:
    return format_list([format_interval(lower, upper) for lower, upper in pieces])


def describe_pieces(pieces: Sequence[tuple[float, float]]) -> str:
    return f"It is in pieces: {format_pieces(pieces)}."


# The methods paragraph

QUASI_LIKELIHOOD_PROCEDURE = "Because the catches were overdispersed, the interval is a quasi-likelihood one."
CLOSED_POPULATION_ASSUMPTIONS = "The model assumes a closed population, equal catchability and marks that are not lost."
SEBER_2002 = "Seber, G. A. F. (2002). The Estimation of Animal Abundance and Related Parameters, 2nd edition."

# The headline


def describe_estimate(estimate: float, lower: float) -> str:
    return format_number(estimate) if math.isfinite(estimate) else f"at least {format_number(lower)}"


def describe_interval(lower: float, upper: float, confidence: float, method: str) -> str:
    limits = f"from {format_number(lower)}, no upper limit" if math.isinf(upper) else format_interval(lower, upper)
    return f"{format_confidence(confidence)} interval {limits} ({method})"


def describe_group_intervals(confidence: float) -> str:
    return f"each with its own {format_confidence(confidence)} interval"


def describe_seen_by_group(seen_counts: Sequence[int], group_noun: str) -> str:
    minimum, maximum = format_number(min(seen_counts)), format_number(max(seen_counts))
    seen_range = minimum if minimum == maximum else f"{minimum} to {maximum}"
    return f"You saw {seen_range} in each {group_noun}."


def describe_weight_caught(weight: float, estimate: float) -> str:
    text = f"You caught {format_number(weight)} by weight."
    if math.isfinite(estimate):
        text += f" About {format_number(estimate - weight)} was left."
    return text


def describe_seen(seen: int, remark: str) -> str:
    return f"You saw {seen:,}. {remark}".rstrip()


def describe_seen_without_headline(seen: int) -> str:
    return f"You saw {seen:,} in all."


def describe_seen_and_unseen(seen: int, estimate: float, remark: str, *, is_total: bool) -> str:
    """`remark` follows a finite `estimate` only."""
    if not math.isfinite(estimate):
        return f"You saw {seen:,}. These data cannot say how many went unseen."
    unseen = max(round(estimate) - seen, 0)
    share_text = f", {format_percent(seen / estimate)} of the total" if is_total else ""
    unseen_text = f"About {format_number(unseen)} went unseen." if unseen else "Most likely none went unseen."
    return f"You saw {seen:,}{share_text}. {unseen_text} {remark}".rstrip()


def describe_other_reading(lower: float, upper: float, *, is_calibrated: bool) -> str:
    condition = "As field data, in which catchability differs" if is_calibrated else "If the sample was random"
    return f"{condition}: {format_interval(lower, upper)}."


def describe_period(name: str, text: str) -> str:
    return render("In {name:period}, {text}", name=name, text=text[0].lower() + text[1:])


# Calibration

CALIBRATED_METHOD = "{method}, widened for field data"
ZOU_DONNER_2008 = (
    "Zou, G. Y. and Donner, A. (2008). Construction of confidence limits about effect measures: a general approach. "
    "Statistics in Medicine 27, 1693–1702."
)


def describe_calibration(upper_sd: float, lower_sd: float, hidden_sd: float, *, is_weighed: bool) -> str:
    unseen, seen = (
        ("weight left + 0.5% of the catch", "catch") if is_weighed else ("number unseen + 0.5", "number seen")
    )
    return (
        "To allow for differences in catchability that the data cannot show, the model's interval was widened without "
        "changing the estimate. Two errors, each z standard deviations for the normal quantile z, were added in "
        "quadrature to the distances from the estimate to its limits (Zou and Donner 2008). The first was on the scale "
        f"of ln({unseen}), with sd {upper_sd:.3g} upward and {lower_sd:.3g} downward. The second, for individuals that "
        f"are almost never caught, was upward only and on the scale of N, with sd {hidden_sd:.3g} times the {seen}. "
        "These values were chosen on published studies of populations of known size, and checked by leaving out one "
        "source at a time."
    )
