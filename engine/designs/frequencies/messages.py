"""The wording of the frequencies design."""

from engine.notes import ErrorTemplate, NoteTemplate

# Invalid inputs.

NOT_AN_OBJECT = ErrorTemplate(
    "frequencies", 'Give how many were seen each number of times, such as {{"1": 412, "2": 61}}.'
)
TOO_MANY_ENTRIES = ErrorTemplate("frequencies", "{count:,} different counts are past the limit of {limit:,}.")
INVALID_TIMES = ErrorTemplate("frequencies", "{key:quoted} is not a number of times, such as 1 or 2.")
ZERO_TIMES = ErrorTemplate("frequencies", "Those seen 0 times are what is being estimated. Leave them out.")
TOO_MANY_SEEN = ErrorTemplate("frequencies", "The number seen is past the limit of 10¹⁵.")
NONE_SEEN = "Nobody was seen, so there is nothing to estimate from."

# Notes.

NO_REPEATS = NoteTemplate(
    "no-repeats", "warning", "Nobody was seen twice, so there is no estimate and no upper limit. Sample more."
)
FEW_REPEATS = NoteTemplate(
    "few-repeats", "info", "With so few seen again the estimate is rough. Quote the interval with it."
)
EXTREME_HETEROGENEITY = NoteTemplate(
    "extreme-heterogeneity",
    "warning",
    "Some are far easier to see than others, and many may hardly ever be seen. Read the estimate as only a lower "
    "bound.",
)
HETEROGENEITY = NoteTemplate(
    "chao-is-lower-bound",
    "info",
    "Some are easier to see than others, so Chao's {chao_estimate:number} is only a lower bound. So is the estimate, "
    "if some can hardly be seen at all.",
)

# The names of the headline's intervals.

HETEROGENEITY_INTERVAL = "gamma–Poisson"
NO_REPEATS_INTERVAL = "no repeats"

# Rows: the label and the explanation of each, by key.

_JACKKNIFE_EXPLANATION = (
    "Corrects the number seen by how many were seen only a few times. Higher orders reach further and are noisier, "
    "and all fall short when most went unseen."
)
_ROWS = {
    "uneven": (
        "Gamma–Poisson mixture",
        "Lets individuals differ in how easily they are seen, with a prior probability of a half that they do not. "
        "It is "
        "the posterior median for moderate heterogeneity. Its interval allows for more, and includes Chao's.",
    ),
    "chao": (
        "Chao",
        "From those seen once and twice. It is right if all are equally easy to see, and a lower bound however they "
        "differ.",
    ),
    "zelterman": (
        "Zelterman",
        "Takes the rate of sighting from those seen once and twice, and applies it to all. It can run high.",
    ),
    "ace": (
        "ACE",
        "From the share of sightings that were repeats, and how much the counts vary, among those seen up to ten "
        "times.",
    ),
    "poisson": ("Truncated Poisson", "Everyone is equally easy to see. It is too low if they differ."),
    "geometric": (
        "Truncated geometric",
        "Individuals differ widely: their rates of sighting are exponentially distributed.",
    ),
    "negative-binomial": (
        "Truncated negative binomial",
        "Rates of sighting are gamma distributed, and the data say how widely. Its interval is from the profile "
        "likelihood.",
    ),
    "sample-coverage": (
        "Sample coverage",
        "The share of the population that the sample represents, with each individual weighted by how often it turns "
        "up: the probability that the next sighting is of one already seen (Good and Turing).",
    ),
    "completeness": ("Share seen", "The number seen as a share of N, at its estimate and at its limits."),
    "new-if-doubled": ("New if sampling doubled", "How many new ones as much sampling again would find."),
}
BELOW_SEEN_EXPLANATION = "No estimate: for these data the formula gives fewer than were seen."
TOO_FEW_REPEATS_EXPLANATION = "No estimate: too few were seen again."
DIVERGENT_EXPLANATION = (
    "No estimate: ever larger populations, with ever more that are hardly ever seen, fit ever better."
)
DISTRIBUTION_NAMES = {"poisson": "Poisson", "geometric": "geometric", "negative-binomial": "negative binomial"}
"""As they are written inside a sentence."""


def describe_row(key: str) -> tuple[str, str]:
    """Return the label and the explanation."""
    if key.startswith("jackknife-"):
        return f"Jackknife, order {key.removeprefix('jackknife-')}", _JACKKNIFE_EXPLANATION
    return _ROWS[key]


# The data and the methods paragraph.

CHAO_REFERENCE = (
    "Chao, A. (1987). Estimating the population size for capture-recapture data with unequal catchability. "
    "Biometrics 43, 783–791."
)
PROCEDURE = (
    "Population size was estimated by the posterior median of a gamma mixture of Poisson rates, fitted to the counts "
    "from 1 to 10, with a coefficient of variation of at most 1. The credible interval allowed up to 2, and was "
    "extended to that of Chao's (1987) estimator."
)
ASSUMPTIONS = (
    "The method assumes a closed population, that repeats are recognised, and that one sighting does not bring on "
    "another. It is a lower bound if some individuals can hardly be seen at all."
)


def describe_sample(seen: int, f1: int, f2: int) -> str:
    return f"{seen:,} seen, {f1:,} of them once and {f2:,} twice"


def describe_data(sightings: int, seen: int, f1: int, f2: int) -> str:
    return (
        f"We recorded {sightings:,} sightings of {seen:,} individuals, of which {f1:,} were seen once and {f2:,} twice."
    )
