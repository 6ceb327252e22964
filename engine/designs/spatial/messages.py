"""The wording of spatial capture-recapture. This module loads at start-up, so it imports no SciPy."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from engine.errors import StudyError, SuggestedFix, quote_value
from engine.formatting import format_count, format_list, format_number
from engine.notes import ErrorTemplate, Note, NoteTemplate

_MAX_NAMES = 6


def format_names(noun: str, names: Iterable[str]) -> str:
    """Return the distinct `names` after `noun`, as in: traps “A1” and “B2”."""
    quoted_names = [quote_value(str(name)) for name in dict.fromkeys(names)]
    return f"{noun}{'s' if len(quoted_names) > 1 else ''} {format_list(quoted_names, _MAX_NAMES)}"


def format_distance(metres: float) -> str:
    return f"{format_number(metres)} m" if metres < 10_000 else f"{format_number(metres / 1000)} km"


@contextmanager
def locate_errors(session_name: str) -> Iterator[None]:
    """Name the session in any `StudyError`. A study without sessions has an empty `session_name`."""
    try:
        yield
    except StudyError as error:
        if not session_name:
            raise
        reason = f"Session {quote_value(session_name)}: {error.reason}"
        raise StudyError(error.field, reason, fix=error.fix, other_fixes=error.fixes[1:]) from None


# Errors in the form of an input

TRAPS_NOT_AN_OBJECT = ErrorTemplate("traps", "Give the position of each trap: [x, y] in metres, by the trap's name.")
INVALID_POSITION = ErrorTemplate("traps", "Check the position of trap {trap:quoted}. {reason}")
POSITION_NOT_A_PAIR = "It must be two numbers, [x, y]."
POSITION_TOO_LARGE = "It is past the limit of 100,000 km."
CAPTURES_NOT_A_LIST = ErrorTemplate("captures", "Give a list of captures, each as [individual, occasion, trap].")
INVALID_CAPTURE = ErrorTemplate("captures", "Capture {number:,} must be [individual, occasion, trap], with none blank.")
USAGE_NOT_AN_OBJECT = ErrorTemplate("usage", "Give each trap's usage by its name, with a number for each occasion.")
INVALID_USAGE = ErrorTemplate(
    "usage", "The usage of trap {trap:quoted} must be a number for each occasion: 0 if it was not working, 1 if it was."
)
SEX_NOT_AN_OBJECT = ErrorTemplate("sex", "Give each individual's sex as text, by the individual's name.")
SESSIONS_NOT_AN_OBJECT = ErrorTemplate("sessions", "Give an object with each session's traps and captures by its name.")
INVALID_GEOJSON = ErrorTemplate("habitat", "This is not valid GeoJSON.")
NO_POLYGONS = ErrorTemplate("habitat", "This GeoJSON has no polygons. Points and lines enclose nothing.")
TOO_MANY_VERTICES = ErrorTemplate(
    "habitat", "{count:,} vertices are past the limit of {limit:,}. Simplify the outline."
)


def describe_invalid_choice(value: object, choices: Sequence[str]) -> str:
    return f"{quote_value(value)} is not one of {', '.join(choices)}."


def describe_not_positive(value: object) -> str:
    return f"It must be from 10⁻⁶ to 10¹², not {quote_value(value)}."


def describe_excess(count: int, limit: int, plural_noun: str) -> str:
    return f"{format_number(count)} {plural_noun} are past the limit of {limit:,}."


# Errors between inputs

CAPTURES_AND_SESSIONS = ErrorTemplate("sessions", "Give either “sessions” or “captures”, not both.")
CAPTURES_AT_UNKNOWN_TRAPS = ErrorTemplate("captures", "There are captures at {traps}, which the list of traps lacks.")
USAGE_AT_UNKNOWN_TRAPS = ErrorTemplate("usage", "There is usage for {traps}, which the list of traps lacks.")
USAGE_LENGTH = ErrorTemplate(
    "usage", "The usage of trap {trap:quoted} has {length:,} entries, but there are {occasion_count:,} occasions."
)
NO_USAGE = ErrorTemplate("usage", "No trap was working on any occasion.")
OCCASION_TOO_LATE = ErrorTemplate(
    "captures", "Individual {individual:quoted} was caught on occasion {occasion:,}, but there are only {count:,}."
)
CAPTURE_AT_UNUSED_TRAP = ErrorTemplate(
    "usage",
    "Trap {trap:quoted} caught {individual:quoted} on occasion {occasion:,}, when its usage says it was not working.",
)
TWO_TRAPS_AT_ONCE = ErrorTemplate(
    "detector",
    "Individual {individual:quoted} is in traps {trap:quoted} and {other_trap:quoted} on occasion {occasion:,}, "
    "which traps that hold an animal do not allow.",
)
USE_PROXIMITY = SuggestedFix("The traps leave animals free", {"detector": "proximity"})
MASK_TOO_LARGE = ErrorTemplate(
    "captures",
    "This study is past the limit of {limit:,} distances between traps and possible activity centres. "
    "Split it into groups or sessions, or pool neighbouring traps.",
)

# Coordinates

UNIT_NOT_METRES = ErrorTemplate(
    "coordinates",
    "Neighbouring traps are about {spacing:.2g} apart, which is unlikely in metres. Say what the unit is.",
)
UNIT_FIXES = (
    SuggestedFix("Longitude and latitude", {"coordinates": "degrees"}),
    SuggestedFix("Kilometres", {"coordinates": "kilometres"}),
    SuggestedFix("Metres", {"coordinates": "metres"}),
)
SWAPPED_COORDINATES = ErrorTemplate("traps", "The two coordinates of {traps} look swapped.")
INVALID_DEGREES = ErrorTemplate("traps", "The coordinates of {traps} are not a longitude and a latitude in degrees.")
TOO_DISTANT_TO_PROJECT = ErrorTemplate(
    "traps", "The coordinates of {traps} lie over 1,000 km from the rest. They may be swapped, or lack a minus sign."
)
MISTYPED_COORDINATES = ErrorTemplate(
    "traps",
    "The coordinates of {traps} look mistyped: they lie far from the rest, and an animal would have had to move over "
    "ten times as far as usual to be caught there.",
)
REMOTE_TRAPS = NoteTemplate("remote-traps", "warning", "Check the coordinates of {traps}, far from the rest.")
LONG_MOVEMENTS = NoteTemplate(
    "long-movements",
    "warning",
    "Check the records of {individuals}, which moved up to {distance:number} m: over ten times as far as usual. "
    "A misread mark or trap would lower the density.",
)

# Habitat

OUTLINE_FAR_FROM_TRAPS = ErrorTemplate(
    "habitat",
    "The outline is nowhere near the traps. Both must be in the same coordinates: longitude and latitude, or one grid.",
)
NO_HABITAT_NEAR_TRAPS = ErrorTemplate("habitat", "The outline leaves almost no habitat near the traps.")
HABITAT_INSIDE = NoteTemplate("habitat-inside", "info", "The inside of the outline is taken as the habitat.")
HABITAT_OUTSIDE = NoteTemplate("habitat-outside", "info", "The inside of the outline is taken as non-habitat.")
TRAPS_IN_NON_HABITAT = NoteTemplate("traps-in-non-habitat", "warning", "The outline puts {traps} in non-habitat.")

# Notes on the data and the fit

TRAPS_FROM_CAPTURES = NoteTemplate(
    "traps-from-captures",
    "warning",
    "The traps are those in the captures. If others were set and caught nothing, the density is too high: "
    "add the table of traps.",
)
UNEQUAL_BUFFERS = NoteTemplate("unequal-buffers", "info", "The sessions' buffers differ, so all use the widest.")
OTHER_SEXES = NoteTemplate("other-sexes", "info", "Sex is taken as unknown where it has the {labels}.")
REPEATS_MERGED = NoteTemplate(
    "repeats-merged",
    "info",
    "Records that repeat an individual at the same trap on the same occasion count once: {count:,} are left out.",
)
_INFERRED_DETECTOR = NoteTemplate("inferred-detector", "info", "{text}")
TOO_FEW_SPATIAL_RECAPTURES = NoteTemplate(
    "too-few-spatial-recaptures",
    "warning",
    "There is no density: it takes at least {minimum} recaptures at a different trap to tell how far animals range, "
    "and these data have {count}. Set the traps closer together, or for longer.",
)
FEW_SPATIAL_RECAPTURES = NoteTemplate(
    "few-spatial-recaptures",
    "warning",
    "Only {count} recaptures were at a different trap, so the density is rough. Quote the interval with it.",
)
NO_DECLINE = NoteTemplate(
    "no-decline-with-distance",
    "warning",
    "There is no density: these recaptures do not show how detection falls with distance. "
    "The traps may cover too little ground beside a home range.",
)
SMALL_ARRAY = NoteTemplate(
    "small-array",
    "warning",
    "The traps cover less ground than one home range, so the density may be far out, even beyond its interval. "
    "Spread the traps more widely.",
)
BUFFER_TOO_NARROW = NoteTemplate(
    "buffer-too-narrow",
    "warning",
    "Animals from beyond the buffer of {buffer:number} m can reach the traps, so the density is about "
    "{bias:percent} too high.",
)
USE_AUTOMATIC_BUFFER = SuggestedFix("Find the buffer from the data", {"buffer": None})
RESPONSE = NoteTemplate(
    "trap-response",
    "info",
    "After a first capture, animals were caught {factor:number} times as readily{scope}, and the density allows "
    "for it. "
    "Unequal catchability can look the same. Without this effect the density is {density:number}.",
)
RESPONSE_SCOPES = {"response": "", "local-response": " at that trap"}

DETECTOR_NAMES = {"multi": "multi-catch traps", "proximity": "proximity detectors", "count": "count detectors"}


def build_inferred_detector_note(detector: str) -> Note:
    if detector == "multi":
        text = "No animal was at two traps on one occasion, so they are taken as traps that hold it (multi-catch)."
    else:
        text = "Some animals were at two traps on one occasion, so they are taken as leaving it free (proximity)."
    return _INFERRED_DETECTOR.build(text=text)


# Rows

AVERAGE_LABEL = "Model average"
AVERAGE_METHOD = "model average"
AVERAGE_EXPLANATION = (
    "The number seen over the effective area, which is averaged over the supported models by their AIC weights. "
    "The interval includes the differences between them."
)
FUNCTION_ROWS = {
    "half-normal": ("Half-normal", "Detection falls with distance from the activity centre as a bell curve."),
    "exponential": ("Exponential", "Detection falls steeply at first, and allows occasional long movements."),
    "hazard-half-normal": ("Hazard half-normal", "The rate of visits falls with distance as a bell curve."),
}
EFFECT_ROWS = {
    "response": ("trap response", "After its first capture, an animal is more or less catchable at every trap."),
    "local-response": ("local trap response", "An animal is more or less catchable at a trap that has caught it."),
    "by-sex": ("by sex", "Each sex has its own g0 and σ."),
    "by-session": ("by session", "Each session has its own density, and they share g0 and σ. The last is shown."),
    "separate-sessions": ("separate sessions", "Each session has its own density, g0 and σ. The last is shown."),
}
POOLED_ROW = ("one density", "All sessions have one density, so this row is their mean and is not in the average.")
UNSUPPORTED_EXPLANATION = "The data do not support this effect, so it is not in the average."
FAILED_EXPLANATION = "These data give this model no finite estimate."
DENSITY_LABEL = "Density (per hectare)"
G0_LABEL = "g0"
SIGMA_LABEL = "σ (m)"
G0_EXPLANATION = "The chance that a trap at an animal's activity centre catches it on one occasion, in the best model."
SIGMA_EXPLANATION = "The distance over which detection falls away, in the best model."
RESPONSE_ROW = ("Trap response", "The factor on the rate of capture after a first capture, in the best model.")
EFFECTIVE_AREA_ROW = ("Effective area (ha)", "The area that holds, on average, as many animals as were seen.")
REGION_AREA_LABEL = "Region (ha)"
GIVEN_REGION = "The region is the stated area of habitat."
OUTLINE_REGION = "The region is the inside of the habitat outline."
BUFFER_REGION = "The region is the habitat within {distance} of a trap."
REGION_SIZE_ROW = ("Number in the region", "The expected number of activity centres there: the density times its area.")
HEADLINE_REMARK = "The effective area is {area:number} ha."

# The methods paragraph

ASSUMPTIONS = (
    "The method assumes that, within a session, the population is closed, marks are read correctly, and each animal "
    "has a fixed activity centre, placed independently of the others and of the traps."
)
REFERENCES = (
    "Borchers, D. L. and Efford, M. G. (2008). Spatially explicit maximum likelihood methods for capture-recapture "
    "studies. Biometrics 64, 377–385.",
    "Efford, M. G., Dawson, D. K. and Borchers, D. L. (2009). Population density estimated from locations of "
    "individuals on a passive detector array. Ecology 90, 2676–2682.",
    "Burnham, K. P. and Anderson, D. R. (2004). Multimodel inference. Sociological Methods and Research 33, 261–304.",
)
PROCEDURE = "Density was estimated by maximum-likelihood spatial capture-recapture (Borchers and Efford 2008)."
AVERAGING = (
    "The effective area was averaged on the log scale with AIC weights over these models: {models}. "
    "The interval is lognormal, and includes the Poisson variance of the number seen and the variance between models."
)
MASK = (
    "In the best model, activity centres were summed over cells of {spacing} within {buffer} of a trap{habitat}, "
    "refined until the estimate was stable."
)
MASK_HABITAT = " and within the habitat"
PROJECTION = "Longitude and latitude were projected onto a local equal-area plane."
CALIBRATION = (
    "To allow for unequal home ranges, the interval was widened by an independent error in log density, with a "
    "standard deviation of {upper_sd:.2g} above the estimate and {lower_sd:.2g} below it."
)
UNSUPPORTED = "Also fitted, and not supported: {models}."


def describe_sample(seen: int, trap_count: int, session_count: int) -> str:
    text = f"{format_count(seen, 'individual')} at {format_count(trap_count, 'trap')}"
    return text if session_count == 1 else f"{text} in {session_count:,} sessions"


def describe_data(
    seen: int, detection_count: int, traps: str, occasion_counts: Sequence[int], spatial_recapture_count: int
) -> str:
    minimum, maximum = min(occasion_counts), max(occasion_counts)
    occasions = format_count(maximum, "occasion") if minimum == maximum else f"{minimum:,} to {maximum:,} occasions"
    if len(occasion_counts) > 1:
        occasions = f"{len(occasion_counts):,} sessions of {occasions}"
    return (
        f"Over {occasions}, {traps} made {format_count(detection_count, 'detection')} of "
        f"{format_count(seen, 'individual')}, with {format_count(spatial_recapture_count, 'recapture')} at a new trap."
    )
