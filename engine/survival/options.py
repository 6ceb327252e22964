"""The keys of a study that say how survival and capture are compared."""

from engine.options import Option

COMPARISON_OPTIONS = (
    Option(
        "occasion_covariates",
        "Interval covariates",
        "named lists",
        "What survival may depend on: a name, a colon and a number for each interval. Put a semicolon before the next.",
        "such as flood: 0 1 1 0",
    ),
)
COMPARISON_KEYS = ("compare",)
"""Those that have no field in the form."""
