"""The sentences of the methods paragraph, the tables and the terminal output that do not depend on the design."""

from engine.notes import ErrorTemplate

NO_FINITE_ESTIMATE = "The data gave no finite estimate, only that the population was {estimate}."
ESTIMATE = "The estimate{period} was {estimate} ({level} interval {limits:interval})."
TOTAL_ESTIMATE = "The estimated total{period} was {estimate} ({level} interval {limits:interval})."
MODEL_INTERVAL = "Before widening, the interval was {limits:interval}."
FOR_PERIOD = " for {period}"
CUTOFF_LEVEL = "relative-likelihood {cutoff:g}"
POSTERIOR = (
    "For comparison, the posterior median (prior: {prior}) was {median:number}, "
    "with an equal-tailed credible interval of {limits:interval}."
)
SOFTWARE = "Calculations were made with Unseen {version}."

COVERAGE = "Coverage is how often each interval would hold a true N of {assumed_size:number}."
BIOMASS = "Biomass"
SUBJECT_OF_GROUP = "{subject} of {group:quoted}"
SUBJECT_IN_PERIOD = "{subject} in {period:period}"
CALIBRATED_ROW = "{model}, widened for field data"
MODEL_INTERVALS = "These intervals are the model's own, not widened for field data."
NOTE_PREFIXES = {"info": "Note", "warning": "Warning"}
SWITCH_DESIGN = "To switch, use the design “{design}”."

UNKNOWN_FILE_TYPE = ErrorTemplate("table", "{file_name:quoted} should end in .csv or .xlsx.")
