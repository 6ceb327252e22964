"""The table of headings by which columns are recognized. Patterns apply to the result of `normalize_heading`."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

_MAX_HEADING_LENGTH = 80
# Brackets that change the meaning, as in "Catch (unmarked)", are not a unit.
_BRACKETED_SUFFIX = re.compile(
    r"(?i)(?<=[\w.]) ?[(\[](?![^)]*(mark|tagg|(both|one|two) tag|clipp|banded|ringed|recap|cum|%))[^()\[\]]*[)\]]$"
)


@lru_cache(maxsize=4096)
def normalize_heading(heading: str) -> str:
    """Return `heading` as lower-case words without accents, separated by single spaces: "tagID2" is "tag id 2"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})", " ", heading[:_MAX_HEADING_LENGTH])
    decomposed = unicodedata.normalize("NFKD", spaced.replace("%", " percent ").replace("#", " no "))
    unaccented = "".join(character for character in decomposed if not unicodedata.combining(character))
    return " ".join(re.findall(r"[^\W\d_]+|\d+(?:(?:st|nd|rd|th)\b)?", unaccented.casefold()))


@dataclass(frozen=True)
class Aliases:
    headings: str = ""
    """A pattern for the whole heading, with or without a unit in brackets. A match decides a column's role."""
    hints: str = ""
    """A pattern for words within a heading. A match only ranks a proposal, which the user must confirm."""
    are_parts: bool = False
    """Whether several matching columns belong together, as the parts of a name do, instead of being rivals."""

    def matches(self, heading: str) -> bool:
        return _match_heading(self.headings, heading)

    def has_hint(self, heading: str) -> bool:
        return self.matches(heading) or _search_heading(self.hints, heading)


@lru_cache(maxsize=65536)
def _match_heading(pattern: str, heading: str) -> bool:
    spellings = {normalize_heading(heading), normalize_heading(_BRACKETED_SUFFIX.sub("", heading[:200]))}
    return bool(pattern) and any(re.fullmatch(pattern, words) for words in spellings)


@lru_cache(maxsize=65536)
def _search_heading(pattern: str, heading: str) -> bool:
    return bool(pattern) and re.search(rf"\b({pattern})\b", normalize_heading(heading)) is not None


def build_label_pattern(nouns: str) -> str:
    """Return a pattern for `nouns`, alone or as in "site no." and "siteID"."""
    return rf"({nouns})( ?(id|ids|no|nr|num|number|code|name))?"


def build_count_pattern(words: str) -> str:
    """Return a pattern for `words`, alone or as in "total number of marked fish"."""
    animals = "fish|animals|individuals|birds"
    return rf"((total|number|num|no|n|count) (of )?){{0,2}}(({animals}) )?({words})( ({animals}|count|total))?"


_ORDINAL = r"\d{1,2}(st|nd|rd|th)?|first|second|third|fourth|fifth|sixth|one|two|three|four|five|i{1,3}|iv|v"
_TAG = r"(pit|ear|floy|rfid|leg|metal|colou?r|left|right) ?(tag|band|ring)"
_TAG += "|tag|ring|band|pit|rfid|chip|microchip|transponder|bague|anilla|anillo"
_ANIMAL = r"individual|indiv|ind|animal|organism|specimen|patient|person|subject|case|client|nhs|ssn"
_TAXON = r"fish|bird|whale|dolphin|shark|seal|turtle|frog|toad|snake|lizard|mouse|bat|bear|butterfly|insect|bug"
_MARKED = "(marked|tagged|clipped|banded|ringed)"
_PASS = "pass|run|sweep|haul|catch|caught|removal"

# Individuals
INDIVIDUAL = Aliases(
    build_label_pattern(f"{_TAG}|{_ANIMAL}|{_TAXON}|catalog(ue)?|id|identifier|identity|unique"),
    f"{_TAG}|{_ANIMAL}|id|name|code|mark|identifier",
)
PREVIOUS_TAG = Aliases(
    build_label_pattern(f"(previous|prev|old|former|replaced) ?({_TAG}|id)"),
    f"old|prev(ious)?|(new|re|replacement) ?({_TAG})",
)
FIRST_NAME = Aliases(r"(first|given|christian|fore) ?names?|vorname|prenoms?")
SURNAME = Aliases(r"(last|family|sur) ?names?|nachname|apellidos?")
FULL_NAME = Aliases(r"((full|patient) )?names?|nom|nombre")
NAME_PARTS = Aliases(f"{FIRST_NAME.headings}|{SURNAME.headings}|{FULL_NAME.headings}", are_parts=True)
COUNTED_ITEM = Aliases(
    build_label_pattern("((obverse|reverse) )?dies?|obv(erse)?|rev(erse)?|words?|type|otu|asv|user|plate|item|value")
    + "|row labels|var? ?1"
)
BIRTH = Aliases(r"d ?o ?b|born|birth ?(date|day|year)|(date|year) of birth|geburtsdatum|date de naissance")
HISTORY = Aliases(r"ch|eh|((capture|encounter|cap) ?)?hist(ory|ories)?|patterns?", r"hist\w*")
FREQUENCY = Aliases(
    r"freq(uency|uencies|s)?|counts?|n|how many|"
    + build_count_pattern("cases|individuals|animals|people|persons|patients"),
    r"freq\w*|counts?|number|total",
)
DETECTED = Aliases(r"detected|detection|seen|caught|captured|present|presence|observed|y")
LIST = Aliases(build_label_pattern("lists?|sources?|register|registry|data ?(set|base|source)"), "lists?|sources?")

# Time
OCCASION = Aliases(
    build_label_pattern(
        r"((sampling|trapping|trap|capture|survey|secondary) ?)?"
        r"(occasion|occ|visit|pass|night|sample|event|round|survey|run|sweep|haul|durchgang)|sampling|census|secondary"
    ),
    r"occ\w*|visits?|pass\w*|nights?|sampl(e|ing)|events?|rounds?|surveys?|runs?|census|days?|weeks?|trips?",
)
DATE = Aliases(
    r"((capture|cap|sampling|sample|survey|event|trap|sighting|observation|obs|visit) ?)?(date|date ?time)|"
    r"date (of capture|caught|captured|seen|time)|datum|fecha|when|timestamp",
    r"dates?|datum|fecha|timestamp",
)
TIME_STEP = Aliases(build_label_pattern("day|week|month|trip|hour|time|t|i"))
YEAR = Aliases(r"((capture|sampling|sample|survey|study) ?)?(year|yr)|jahr|annee|ano")
MONTH = Aliases(r"month|mon|mo|monat|mois|mes")
DAY = Aliases(r"day|jour|dia")
CALENDAR_PARTS = Aliases(f"{YEAR.headings}|{MONTH.headings}|{DAY.headings}", are_parts=True)
PERIOD = Aliases(
    YEAR.headings + "|" + build_label_pattern("((trapping|sampling|primary) )?(session|season|period)|primary"),
    r"years?|yr|seasons?|sessions?|periods?",
)

# Groups
STRATUM = Aliases(build_label_pattern("((time|release|marking) )?(stratum|strata)"), "stratum|strata")
SITE = Aliases(
    build_label_pattern(
        r"(study )?(site|area)|grid|plot|group|lake|pond|stream|river|creek|reach|section|station|pool|water ?body|"
        r"location|locality|region|county|district|province|state|country|city|town|island|stratum|zone|colony|sheet|file"
    ),
    r"sites?|grids?|plots?|groups?|lakes?|streams?|rivers?|locations?",
)
SPECIES = Aliases(
    build_label_pattern("species|spp?|taxon|taxa|scientific|common|especie|espece|art"), r"species|spp?|taxon"
)
CATEGORY = Aliases(r"sex|gender|(life ?)?stage|(age|size|length) (class|group)|class|category|cohort", "sex|stage|age")
AREA = Aliases(
    r"((site|wetted|surface|sampled) )?area( (in )?((sq|100) )?(m|km|ha|hectares|acres)( 2)?)?|hectares|acres"
)
DENOMINATOR = Aliases(r"denominator|inhabitants|residents|population( size)?")

# Counts
CAUGHT = Aliases(
    build_count_pattern(
        r"caught( later)?|catch(es)?|captured|captures|examined|trapped|sampled|sample size|removed|removals?|"
        rf"gefangen|fang|capturados|((caught|catch) )?{_MARKED} and un{_MARKED}"
    ),
    r"caught|catch\w*|captur\w*|total|count|n|number",
)
RECAPTURED = Aliases(
    build_count_pattern(
        rf"((marks|marked) )?re ?cap(s|tured?|tures)?|recaught|re ?sight(ed|ings)|re ?traps|wiederfange?|"
        rf"(already|previously|of those|of which|found|caught) {_MARKED}|with (a )?(marks?|tags?)|(in )?both"
    ),
    r"re ?cap\w*|recaught|already|previously|marked",
)
UNMARKED = Aliases(
    build_count_pattern(
        rf"(catch )?((un|non|not( previously)?) ?{_MARKED}|no (mark|tag|clip))( (catch|caught|recaptures))?|"
        r"without (a )?(mark|tag)s?|new|first captures"
    ),
    rf"(un|non|not) ?{_MARKED}|new",
)
NEWLY_MARKED = Aliases(build_count_pattern(rf"newly {_MARKED}|new ?(marks|tags)|(marks|tags) (added|applied)"))
MARKED = Aliases(
    build_count_pattern(rf"({_MARKED}|marks?)( (at first|before|at large))?|at large|markiert|marques|marcados"),
    rf"{_MARKED}|marks?",
)
RELEASED = Aliases(
    build_count_pattern(r"(marked and )?released?( alive)?|returned|ret ?marks?"), r"releas\w*|return\w*"
)
LOST = Aliases(
    build_count_pattern(r"deaths?|dead|died|morts?|mortalit(y|ies)|killed|loss(es)?|lost|not released"),
    r"deaths?|dead|died|mort\w*|killed|lost|fate",
)
TOTAL = Aliases(r"totals?|sum", r"totals?|sum")
NUMBERED_PASS = Aliases(
    rf"(({_PASS}|[cprnx]|day|night|hour) (no )?){{0,2}}({_ORDINAL})( ({_PASS}))?", _ORDINAL, are_parts=True
)
PASS_COUNT = Aliases(hints=r"passes|runs|sweeps|npass\w*|n pass")
_EFFORT = (
    r"effort|aufwand|esfuerzo|duration|(trap|net|boat|person|man|angler|rod|diver|vessel) ?(nights|days|hours)|"
    r"(shock\w*|fishing|search|soak|ef) (time|seconds)|seconds|secs|minutes|hours"
)
EFFORT = Aliases(
    rf"(total |fishing )?({_EFFORT})( (in )?(s|sec|seconds|min|minutes|h|hours))?",
    rf"{_EFFORT}|time|traps|nets|pots|hooks|hauls|tows|trips|boats|anglers|hunters|divers",
)
NUMBERED_EFFORT = Aliases(rf"({_EFFORT}|e) (pass )?({_ORDINAL})|pass ({_ORDINAL}) ({_EFFORT})", are_parts=True)
WEIGHT = Aliases(
    r"biomass|landings?|landed|yield|harvest|catch weight|weight caught",
    r"weight|wt|biomass|mass|kg|kilos|kilograms|grams|lbs?|pounds|tonnes|tons",
)
SERIAL = Aliases(
    build_label_pattern(
        r"serials?|s ?n|ser|imei|bibs?|chassis|vin|invoice|ticket|receipt|order|cheque|tank|cable|frame|hull"
    )
    + r"|seriennummer|(no?|numero) (de |di )?serie",
    r"seri\w*|number|numero|nummer|no|nr|id|code|ref",
)

# Columns that describe a record, or are computed from other columns. They are never counts of individuals.
TRAIT = Aliases(
    r"sex|gender|(fe)?male|age|(life ?)?stage|adult|juvenile|fat|svl|[ft]l|"
    r"((body|wing|tarsus|forearm|fork|total) )?(weight|wt|mass|length|len)( (g|kg|mm|cm))?|wing|tarsus|forearm"
)
MEASUREMENT = Aliases(
    hints=r"weight|wt|mass|length|len|height|size|age|price|cost|temp\w*|depth|lat\w*|lon\w*|time|width|svl|[ft]l|"
    r"mm|cm|kg|elev\w*|altitude|flow|conduct\w*|volt\w*|amps|[xy]|easting|northing|utm|axis|pregnant|trap|detector"
)
DERIVED = Aliases(
    hints=r"percent\w*|pct|proportion|rate|ratio|cpue|estimated?|est|density|se|sd|[lu]c[il]|rank|"
    r"cum\w*|running|so far|previous catch"
)
REMARK = Aliases(hints=r"notes?|comments?|remarks?|weather|observers?|crew|initials|middle name")
PROPERTY = Aliases(hints=r"^(is|has|was|had)|pregnant|adult|juvenile|alive|verified|checked")
ROW_NUMBER = Aliases(r"(row|record|index|line)( (id|no|number))?|no")
NOT_A_RECORD = Aliases(hints=r"shed|test|exclude\w*|omit\w*|(in)?valid|error$|duplicate\w*|ghost|ignore|discard\w*")

_ALL_ALIASES = [value for value in list(globals().values()) if isinstance(value, Aliases)]


def is_recognized(heading: str) -> bool:
    """Return whether `heading` is a whole alias, or names a measurement, a derived value or a remark."""
    has_alias = any(aliases.matches(heading) for aliases in _ALL_ALIASES)
    return has_alias or is_descriptive(heading)


def is_descriptive(heading: str) -> bool:
    return any(aliases.has_hint(heading) for aliases in (MEASUREMENT, DERIVED, REMARK, TRAIT, ROW_NUMBER))


@lru_cache(maxsize=4096)
def has_known_word(text: str) -> bool:
    """Return whether `text` resembles a heading. It helps to find the header row."""
    return any(aliases.has_hint(text) for aliases in _ALL_ALIASES if aliases is not NUMBERED_PASS)


def is_list_heading(text: str) -> bool:
    """Return whether the first line of a list of names is a heading, and not a name such as "Whale" or "Rock dove"."""
    is_alias = text == "x" or any(aliases.matches(text) for aliases in _ALL_ALIASES)
    return is_alias and not re.fullmatch(_TAXON, text.lower())
