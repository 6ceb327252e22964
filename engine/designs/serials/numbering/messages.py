"""The wording of the numbering scheme."""

from dataclasses import dataclass, replace

from engine.designs.serials.decisions import Selection
from engine.errors import SuggestedFix, quote_value
from engine.formatting import format_interval, format_list
from engine.notes import ErrorTemplate, Note, NoteTemplate

_MAX_LISTED_SERIALS = 8
_MAX_LISTED_SERIES = 5
_MAX_LISTED_LAYOUTS = 3
MAX_LISTED_BLOCKS = 5

# Message parameters, which hold raw values and format themselves


class SerialList(tuple[tuple[str, int], ...]):
    """Pairs of a run's name and a printed serial."""

    @classmethod
    def from_selection(cls, selection: Selection) -> "SerialList":
        return cls((run.name, serial) for run, serials in selection for serial in serials)

    def __str__(self) -> str:
        labels = [f"{name} {serial:,}".strip() for name, serial in self[:_MAX_LISTED_SERIALS]]
        # There may be millions, and `format_list` only counts those that it omits.
        return format_list(labels + [""] * (len(self) - len(labels)), _MAX_LISTED_SERIALS)


class SeriesList(tuple[str, ...]):
    def __str__(self) -> str:
        return format_list([quote_value(name) for name in self], _MAX_LISTED_SERIES)


@dataclass(frozen=True)
class BlockLayout:
    run_name: str
    block_count: int
    extents: list[list[int]]
    """The smallest and largest printed serial in each of the first `MAX_LISTED_BLOCKS` blocks."""

    def __str__(self) -> str:
        extents = [format_interval(*extent) for extent in self.extents]
        if self.block_count > len(extents):
            extents.append("…")
        location = f" in {quote_value(self.run_name)}" if self.run_name else ""
        return f"{self.block_count} blocks{location} (seen: {', '.join(extents)})"


class BlockLayoutList(tuple[BlockLayout, ...]):
    def __str__(self) -> str:
        return format_list([str(layout) for layout in self], _MAX_LISTED_LAYOUTS)


# Excluded serials

RESTORE_LABEL = "Put back"
EXCLUDED = NoteTemplate("excluded-serials", "info", "Left out at your request: {serials}.")

# Check digits and steps

CHECK_DESCRIPTIONS = {
    "luhn": "a Luhn check digit",
    "3-1": "a check digit weighted 3, 1",
    "1-3": "a check digit weighted 1, 3",
    "mod-11": "a mod 11 check digit",
    "mod-11-cyclic": "a mod 11 check digit weighted 2 to 7",
    "mod-11-2": "an ISO 7064 mod 11-2 check digit",
    "mod-11-10": "an ISO 7064 mod 11,10 check digit",
    "mod-97": "two mod 97 check digits",
    "mod-10": "a check digit weighted by place",
    "mod-7": "a mod 7 check digit",
    "mod-9": "a mod 9 check digit",
    "sum": "a check digit that sums the others",
    "verhoeff": "a Verhoeff check digit",
    "damm": "a Damm check digit",
    "other": "a check digit of some other kind",
}
CHECK_DIGIT = NoteTemplate("check-digit", "info", "Each serial ends in {description}, which is not counted.")
POSSIBLE_CHECK_DIGIT = NoteTemplate(
    "possible-check-digit", "warning", "It may be that each serial ends in {description}."
)
ACCEPT_CHECK_LABEL = "Drop it"
REJECT_CHECK = SuggestedFix("There is none", {"check": "none"})
FAILED_CHECK_DIGIT = NoteTemplate(
    "failed-check-digit", "warning", "Left out for failing the check digit, as likely slips: {serials}."
)
ALL_FAIL_CHECK_DIGIT = ErrorTemplate(
    "check", "Every serial of a series is left out for failing the check digit. Choose another rule."
)

STEP = NoteTemplate("step", "info", "The serials go up in steps of {step:,}, so only those numbers are counted.")
POSSIBLE_STEP = NoteTemplate("possible-step", "warning", "It may be that the serials go up in steps of {step:,}.")
ACCEPT_STEP_LABEL = "Count the steps"
REJECT_STEP = SuggestedFix("Count every number", {"step": 1})
OFF_STEP = NoteTemplate("off-step", "warning", "Left out for lying between the steps, as likely slips: {serials}.")
ALL_OFF_STEP = ErrorTemplate(
    "check", "Every serial of a series is left out for lying between the steps. Choose another rule."
)

# Series that share one sequence

SHARED_SEQUENCE = NoteTemplate(
    "shared-sequence", "info", "The series {names} share one sequence, so they are not added up."
)
POSSIBLE_SHARED_SEQUENCE = NoteTemplate(
    "possible-shared-sequence",
    "warning",
    "The prefixes {names} end near each other and never share a number. Are they on one sequence?",
)
ACCEPT_SHARED_SEQUENCE = SuggestedFix("One sequence", {"sequence": "shared"})
REJECT_SHARED_SEQUENCE = SuggestedFix("Each has its own", {"sequence": "separate"})
FITS_SHARED_SEQUENCE = NoteTemplate(
    "fits-shared-sequence",
    "info",
    "The series {names} are counted separately, but never share a number and could be on one sequence.",
)
FAVORS_SHARED_SEQUENCE = replace(FITS_SHARED_SEQUENCE, level="warning")

# Series that are samples of one population

FITS_REPLICATES = NoteTemplate(
    "fits-replicates", "info", "The series {names} are counted separately, but could be samples of one population."
)
LIKELY_REPLICATES = NoteTemplate(
    "likely-replicates", "warning", "These {count:,} series are added, but look like samples of one population."
)
ACCEPT_REPLICATES = SuggestedFix("Pool and compare them", {"replicates": True})
REJECT_REPLICATES = SuggestedFix("They are separate", {"replicates": False})

# Dates and years

DATE_OUTLIERS = NoteTemplate(
    "date-outliers",
    "warning",
    "The date is far from those of neighbouring serials, and is set aside, for {serials}. Check it.",
)
USE_DATE_LABEL = "Use it"
YEARS_NEED_DATES = ErrorTemplate("by_year", "Splitting by year needs dates.")
DO_NOT_SPLIT = SuggestedFix("Do not split", {"by_year": None})
UNDATED_SERIALS = NoteTemplate(
    "undated-serials", "warning", "Left out for having no date, and so no year: {count:,} {noun}."
)
CONTINUOUS_NUMBERING = NoteTemplate(
    "continuous-numbering", "info", "The numbering runs on from year to year, so it is split only where it restarts."
)


def build_undated_note(count: int) -> Note:
    return UNDATED_SERIALS.build(count=count, noun="serial" if count == 1 else "serials")


# Blocks and outliers

FIRST_BLOCK_NAME = "below {:,}"
BLOCK_NAME = "from {:,}"
STATED_BLOCKS = NoteTemplate("stated-blocks", "info", "The blocks are counted apart, without the numbers between them.")
JOIN_BLOCKS = SuggestedFix("Join them again", {"breaks": None})
INFERRED_BLOCKS = NoteTemplate(
    "inferred-blocks", "info", "The numbering is in {layouts}, and the numbers between are not counted."
)
POSSIBLE_BLOCKS = NoteTemplate(
    "possible-blocks", "warning", "The gaps are so wide that the numbering may be in {layout}."
)
POSSIBLE_BLOCKS_AND_OUTLIERS = NoteTemplate(
    "possible-blocks", "warning", "The gaps are so wide that the numbering may be in {layout}, with {serials} astray."
)
ACCEPT_BLOCKS_LABEL = "Count the blocks apart"
REJECT_BLOCKS_LABEL = "Count one run"
REJECT_OUTLIERS_LABEL = "No, keep all"
_OUTLIERS = "{serials} {verb} far {preposition} the rest and would set the answer alone."
OUTLIERS = NoteTemplate("outliers", "warning", f"{_OUTLIERS} As likely slips, such serials are left out.")
POSSIBLE_OUTLIERS = NoteTemplate("possible-outliers", "warning", f"{_OUTLIERS} Is that a slip?")


def build_outlier_note(template: NoteTemplate, serials: SerialList, *fixes: SuggestedFix, are_above: bool) -> Note:
    """`are_above` is whether every outlier is larger than all the other serials of its run."""
    verb = "is" if len(serials) == 1 else "are"
    return template.build(*fixes, serials=serials, verb=verb, preposition="beyond" if are_above else "from")
