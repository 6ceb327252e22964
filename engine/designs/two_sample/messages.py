"""The wording of the two-sample design."""

from engine.notes import ErrorTemplate

TOO_MANY_RECAPTURES = ErrorTemplate(
    "recaptured", "{recaptured:,} recaptured is more than the {count:,} that were {field}."
)


def describe_empty_sample(field: str, seen: int) -> str:
    text = f"With none {field} there is nothing to compare."
    return f"{text} All that can be said is that there are at least {seen:,}." if seen else text
