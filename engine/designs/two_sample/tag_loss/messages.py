"""The wording of two samples with lost tags."""

from engine.formatting import format_number
from engine.notes import ErrorTemplate, NoteTemplate
from engine.results.messages import SEBER_2002, ZOU_DONNER_2008
from engine.results.result import MethodDescription

TOO_MANY_DOUBLE_MARKED = ErrorTemplate(
    "double_marked", "{double_marked:,} with two tags is more than the {marked:,} that were marked."
)
MISSING_COUNT = "Enter a whole number, or 0. Double tagging needs all three of its counts."
TOO_MANY_DOUBLE_RECAPTURED = ErrorTemplate(
    "recaptured_one_tag",
    "{both:,} with both tags and {one:,} with one of two add up to more than the {count:,} that were {description}.",
)
TOO_MANY_SINGLE_RECAPTURED = ErrorTemplate(
    "recaptured_one_tag",
    "That leaves {recaptured:,} recaptured that were given a single tag, but {marked:,} were given one.",
)
INVALID_RETENTION = ErrorTemplate(
    "retention", "It must be more than 0 and at most 1, such as 0.85 for 85%, not {retention:g}."
)
MISSING_RETENTION = ErrorTemplate("retention", "Enter the retention rate that the standard error belongs to.")
MISSING_RETENTION_SE = ErrorTemplate(
    "retention_se", "Enter the standard error of the retention rate, or 0 to take the rate as exact."
)
INVALID_RETENTION_SE = ErrorTemplate(
    "retention_se",
    "For a retention rate of {retention:g} the standard error must be from 0 to {maximum:.2g}, not {se:g}.",
)

NO_DOUBLE_RECAPTURES = NoteTemplate(
    "no-double-recaptures",
    "warning",
    "No individual that was given two tags was recaptured, so these data say little about retention. "
    "A rate known from another study would help.",
)
NO_TAG_PAIRS = NoteTemplate(
    "no-tag-pairs",
    "warning",
    "No recaptured individual had both its tags, so retention may be near zero and the estimate is unreliable.",
)
LOSS_IGNORED = NoteTemplate(
    "tag-loss-ignored",
    "warning",
    "This group has no double tags, so it is taken to have lost none, although other groups allow for lost tags. "
    "Its estimate is probably too high.",
)
PRIOR_UNUSED = NoteTemplate(
    "prior-unused", "info", "With lost tags there are no Bayesian rows, so the prior is unused."
)

HEADLINE_METHOD = "allowing for lost tags"
TAG_LOSS_COMBINED = (
    "Tag loss, combined interval",
    "Lincoln–Petersen with only the marked that still have a tag. The exact interval is widened by the uncertainty in "
    "how many those are.",
)
TAG_LOSS = (
    "Tag loss, lognormal interval",
    "The same estimate, give or take its standard error on the log scale.",
)
RETENTION = (
    "Tag retention",
    "The probability that a tag stays on until the second sample, with its likelihood interval.",
)
SEEN_IS_ESTIMATED = "Some were caught twice, having lost every tag."
IGNORING_LOSS = "{label} (no tags lost)"


def describe_method(
    counts: str, double_tags: tuple[int, int, int], known_retention: tuple[float, float] | None
) -> MethodDescription:
    """`counts` is the sentence on the two samples. `double_tags` has the marked, and the recaptured with 2 and 1."""
    sentences, sources, references = [counts], [], [SEBER_2002, ZOU_DONNER_2008]
    double_marked, both_tags, one_tag = double_tags
    if double_marked:
        sentences.append(
            f"Of the marked, {double_marked:,} were given two tags; {both_tags:,} of these were recaptured with both "
            f"and {one_tag:,} with one."
        )
        sources.append("estimated from the double tags by maximum likelihood (Hyun et al. 2012)")
        references.append(
            "Hyun, S.-Y., Reynolds, J. H. and Galbreath, P. F. (2012). Accounting for tag loss and its uncertainty in "
            "a mark–recapture study with a mixture of single and double tags. Transactions of the American Fisheries "
            "Society 141, 11–25."
        )
    if known_retention is not None:
        rate, se = map(format_number, known_retention)
        estimate = f"an independent estimate of {rate} (SE {se})"
        sources.append(f"together with {estimate}" if double_marked else f"taken from {estimate}")
    return MethodDescription(
        " ".join(sentences),
        f"Tag retention was {', '.join(sources)}. Population size was estimated by the Lincoln–Petersen method (Seber "
        "2002) from the expected number of marked individuals that retained a tag. The exact hypergeometric interval "
        "was combined with the uncertainty in that number by adding errors in squares on the log scale (Zou and "
        "Donner 2008).",
        "The method assumes a closed population, equal catchability, and tags that are lost independently and at one "
        "rate.",
        tuple(references),
    )
