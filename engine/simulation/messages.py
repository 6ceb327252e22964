"""The errors of simulations. Each `field` is the label of the control that sets the value."""

from engine.notes import ErrorTemplate

TRUE_SIZE_TOO_SMALL = ErrorTemplate(
    "True N", "A population of {true_size:,} is too small for a catch of {catch_size:,}."
)
TOO_MANY_RUNS = ErrorTemplate("Runs", "Ask for at most {max_runs:,}.")
