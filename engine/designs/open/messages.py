"""The wording of the open-population design."""

from engine.formatting import format_count
from engine.notes import NoteTemplate, render
from engine.results.estimates import Row
from engine.survival.messages import format_estimate

# Invalid inputs.

TOO_FEW_OCCASIONS = "It takes catches on at least three occasions to tell those that died from those that were missed."

# Import.

SESSIONS_POOLED = "The file's intervals of 0 pool its {occasion_count} occasions into {session_count}."

# Notes on the fit.

MERGED_PRIORS = NoteTemplate(
    "merged-priors",
    "info",
    "With more than {limit:,} groups, each is averaged over 4 models instead of 36. A group that you open gets all 36, "
    "so its numbers change slightly.",
)
POPAN_FAILED = NoteTemplate(
    "popan-failed",
    "warning",
    "The POPAN models could not be fitted to these counts, so there is no estimate of the total.",
)

# Rows and series.

AVERAGE_LABEL = "POPAN, averaged"
AVERAGE_EXPLANATION = (
    "All that were present on at least one occasion. It is averaged over POPAN models in which survival, capture and "
    "arrivals vary little or much, each counting as far as the data support it."
)
JOLLY_SEBER_LABEL = "Jolly–Seber"
JOLLY_SEBER_EXPLANATION = (
    "The classic formulas for the size on each occasion but the first and last. They give no total, and nothing keeps "
    "their survival below 1."
)
CJS_FAMILY = "CJS"
POPAN_EXPLANATION = (
    "Maximum likelihood, with arrivals free in every interval. Compare its AIC with the other POPAN rows."
)
TOTAL_NOT_IDENTIFIABLE = "With capture free on the first and last occasions, the total cannot be estimated."

AVERAGE_SIZE_LABEL = "Size at one time"
AVERAGE_SIZE_EXPLANATION = "The number present on an occasion, averaged over them."
CAPTURE_EXPLANATION = "The chance that an animal which is present is caught, averaged over the occasions."

# The headline and the methods paragraph.

HEADLINE_METHOD = "total ever present"
HEADLINE_REMARK = "About {size:number} were there at one time."
PROCEDURE = (
    "We estimated the total number present on at least one occasion with the POPAN form of the Jolly–Seber model "
    "(Schwarz and Arnason 1996). The logits of survival and of capture probability, and the logarithm of arrivals, "
    "were taken as normal across occasions. Models that differ in those priors were fitted by Laplace's method and "
    "averaged by their posterior probabilities, and the total's posterior median and equal-tailed interval are given."
)
MERGED_PRIORS_PROCEDURE = "With so many groups, the priors of each were merged into four, by matching their moments."
ASSUMPTIONS = (
    "The method assumes that marks are not lost or misread, that animals which leave do not return, and that all those "
    "present on an occasion are equally likely to be caught and to survive."
)
REFERENCES = (
    "Schwarz, C. J. and Arnason, A. N. (1996). A general methodology for the analysis of capture-recapture experiments "
    "in open populations. Biometrics 52, 860–873.",
)


def describe_sample(seen: int, occasion_count: int) -> str:
    return f"{format_count(seen, 'animal')}, {occasion_count} occasions"


def describe_data(seen: int, occasion_count: int, has_unequal_intervals: bool, lost_count: int) -> str:
    text = f"We recorded {seen:,} distinct individuals over {occasion_count} occasions"
    if has_unequal_intervals:
        text += ", at unequal intervals"
    if lost_count:
        text += f"; {lost_count:,} were not released"
    return f"{text}."


def describe_findings(size: Row, survival: Row) -> str:
    """The interval of `size` is the model's own."""
    return render(
        "On average {size:number} were present at one time ({limits:interval} under the model), and apparent {label} "
        "was {survival}.",
        size=size.estimate,
        limits=(size.lower, size.upper),
        label=survival.label.lower(),
        survival=format_estimate(survival),
    )
