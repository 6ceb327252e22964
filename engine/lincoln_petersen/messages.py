"""The wording of the two-sample model's rows and methods text."""

from engine.results.messages import CLOSED_POPULATION_ASSUMPTIONS, SEBER_2002
from engine.results.result import MethodDescription

# The label and the explanation of each row.
WALD = "Wald interval", "Treats the log-likelihood as a parabola, so it is symmetric where the evidence is not."
PETERSEN = "Lincoln–Petersen", "Assumes that the marked share of the catch is the marked share of the population."
CHAPMAN = "Chapman", "Lincoln–Petersen adjusted to remove nearly all its bias."
NORMAL = (
    "Normal interval",
    "Chapman's estimate give or take its standard error: common, but too low when recaptures are few.",
)
CAPTURE_PROBABILITY = "The share of the marked that were caught again, with Clopper and Pearson's exact interval."


def describe_bailey(*, is_raised: bool) -> tuple[str, str]:
    """Return the label and the explanation. `is_raised` says that the formula gave less than the number seen."""
    explanation = "The adjustment to use when one animal can be counted twice in the second sample."
    if is_raised:
        explanation += " Here its formula gives fewer than were seen, so it is raised to that number."
    return "Bailey", explanation


def describe_method(marked: int, caught: int, recaptured: int) -> MethodDescription:
    return MethodDescription(
        f"We marked {marked:,} individuals and later caught {caught:,}, of which {recaptured:,} were marked.",
        "Population size was estimated by maximum likelihood under the hypergeometric model (Seber 2002), "
        "with an exact interval from inverting its two tail probabilities.",
        CLOSED_POPULATION_ASSUMPTIONS,
        (SEBER_2002,),
    )
