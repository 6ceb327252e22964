"""The wording of the repeated-samples design."""

from engine.errors import StudyError
from engine.formatting import format_count
from engine.notes import ErrorTemplate, NoteTemplate
from engine.results.goodness_of_fit import CatchLineLabels
from engine.results.messages import CLOSED_POPULATION_ASSUMPTIONS, SEBER_2002
from engine.results.result import MethodDescription

# Errors

RECAPTURES_EXCEED_CATCH = ErrorTemplate(
    "recaptured", "Visit {visit} has {recaptures}, but only {caught:,} were caught."
)
RECAPTURES_EXCEED_MARKS = ErrorTemplate(
    "recaptured", "Visit {visit} has {recaptures}, but only {marked:,} were marked by then."
)
RECAPTURES_WITHOUT_MARKS = ErrorTemplate("recaptured", "Visit {visit} has {recaptures}, but none were marked by then.")
RELEASES_EXCEED_CATCH = ErrorTemplate(
    "released", "Visit {visit} released {released:,}, but only {caught:,} were caught."
)
NO_INFORMATIVE_VISIT = "Nothing was caught while marked animals were at large, so there is nothing to compare."


def build_length_error(field: str, length: int, visit_count: int) -> StudyError:
    template = ErrorTemplate(field, "There are {visit_count} catches but {length} counts of {field}.")
    return template.build(field=field, length=length, visit_count=visit_count)


# Notes

LOSSES_ON_CAPTURE = NoteTemplate(
    "losses-on-capture",
    "info",
    "Some animals were not released with a mark. These methods take the population as unchanged by that.",
)
OVERDISPERSED_QUANTITY = "The share marked"

# The names of the headline's methods

MODEL = "Schnabel likelihood"
OVERDISPERSED_MODEL = "Schnabel likelihood with overdispersion"

# Rows: the label and the explanation

SCHNABEL = "Schnabel", "A weighted average of the visits' own estimates, with limits that treat recaptures as Poisson."
SCHUMACHER = (
    "Schumacher–Eschmeyer",
    "Fits a line to the share marked against the marks at large, and takes its limits from the scatter.",
)
CAPTURE_PROBABILITY = (
    "The share of the marked at large that a visit caught, over all visits, with an exact binomial interval."
)

CATCH_LINE_LABELS = CatchLineLabels(
    "Visit",
    "Marked animals at large",
    "Share of the catch marked",
    "percent",
    "The share marked should rise along a line from zero.",
)

# The methods paragraph

_SCHNABEL_1938 = (
    "Schnabel, Z. E. (1938). The estimation of the total fish population of a lake. "
    "American Mathematical Monthly 45, 348–352."
)


def format_recaptures(recapture_count: int) -> str:
    return format_count(recapture_count, "recapture")


def describe_sample(visit_count: int, recapture_count: int) -> str:
    return f"{visit_count} visits, {format_recaptures(recapture_count)}"


def describe_method(visit_count: int, capture_count: int, recapture_count: int) -> MethodDescription:
    return MethodDescription(
        f"Over {visit_count} visits we made {capture_count:,} captures, of which {recapture_count:,} were recaptures.",
        "Population size was estimated by maximizing the product of the visits' hypergeometric likelihoods "
        "(Schnabel 1938; Seber 2002), with a likelihood-ratio interval.",
        CLOSED_POPULATION_ASSUMPTIONS,
        (_SCHNABEL_1938, SEBER_2002),
    )
