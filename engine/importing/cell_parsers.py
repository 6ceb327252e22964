"""The type of a cell, and its value as a number or a flag."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from enum import Enum, auto
from functools import lru_cache

from engine.number_parsing import parse_typed_count, parse_typed_real

MISSING = frozenset(
    ("", "-", "--", ".", "?", "??", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "nat", "null", "none", "nil", "unknown")
)
YES = frozenset(("1", "1.0", "1,0", "y", "yes", "t", "true", "x", "+", "✓", "✔", "×", "present"))
YES |= {"ja", "oui", "si", "sí", "sim", "wahr", "vrai"}
NO = frozenset(("0", "0.0", "0,0", "n", "no", "f", "false", "-", "absent"))
NO |= {"nein", "nee", "non", "não", "falsch", "faux"}

YEAR = r"(?:1[6-9]|20)\d\d"
MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\.?"
DAY = r"\d{1,2}(?:st|nd|rd|th)?"
TIME = r"[, T] ?\d{1,2}[:h]\d\d[^\x1f]*+"
# 7.35, 0735, 07-35-00 and 7am are times only after a date that has all four digits of its year.
_AFTER_FULL_DATE = r"(?:(?<=[-/.]\d{4}.)|(?<=\d{4}-\d\d-\d\d.))"
COLONLESS_TIME = rf"[ _]{_AFTER_FULL_DATE}(?:\d\d?[-.]\d\d[-.\d]*|(?<= )\d{{4}}|\d\d? ?[AaPp][Mm])"
LEADING_TIME = r"\d{1,2}:\d\d(?::\d\d)?,? "
_DATE = re.compile(
    rf"""(?-x:{LEADING_TIME})?(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\ )?
    (?: {YEAR}([-/._:])(?:[01]?\d|{MONTH})\1[0-3]?\d\.?
      | [0-3]?\d([-/._]|\.\ )[0-3]?\d\2(?:1[6-9]|20)?\d\d\.?
      | {DAY}[-/\ .]*{MONTH}(?:[-/\ ,]*\d\d(?:\d\d)?)?
      | {MONTH}[-/\ ]+{DAY}(?:(?:,?\ |[-/])\d\d(?:\d\d)?)?
      | {MONTH}[-/\ ]?\d\d(?:\d\d)? )
    (?-x:{TIME}|{COLONLESS_TIME})?""",
    re.VERBOSE | re.IGNORECASE,
)
_NUMBER = re.compile(r"[-+]?(\d[\d,.' ]*|\.\d+)([eE][-+]?\d+)?")
_FLOAT_FLAG = re.compile(r"[01]([.,]0+)?e\+00?|[01]\.00")
_PROSE = re.compile(r"[^\W\d_]{2},? [^\W\d_]{2}|[^\W\d_]{3}: |:$")
_NUMBER_WITH_UNIT = re.compile(r"(-?[\d.,]+) ?([^\W\d]+2?)\.?")
_DURATION = re.compile(r"\d{1,4}(:[0-5]\d){1,2}")
_MAX_TYPED_LENGTH = 100


class CellType(Enum):
    BLANK = auto()
    FLAG = auto()
    NUMBER = auto()
    DATE = auto()
    CODE = auto()
    """Digits mixed with other characters."""
    TEXT = auto()


@lru_cache(maxsize=16384)
def classify_cell(cell: str) -> CellType:
    lowered = cell.lower()
    if lowered in MISSING:
        return CellType.BLANK
    if lowered in YES or lowered in NO or _FLOAT_FLAG.fullmatch(lowered):
        return CellType.FLAG
    if len(cell) > _MAX_TYPED_LENGTH or not has_digit(cell):
        return CellType.TEXT
    if _DATE.fullmatch(cell):
        return CellType.DATE
    return CellType.NUMBER if _NUMBER.fullmatch(cell) else CellType.CODE


def classify_column(cells: Iterable[str]) -> CellType:
    """Return the most common type of the non-blank `cells`. Unless most are flags, 0 and 1 count as numbers."""
    counts = Counter[CellType]()
    flag_count = 0
    for cell, count in Counter(cells).items():
        cell_type = classify_cell(cell)
        if cell_type is CellType.FLAG:
            flag_count += count
            cell_type = CellType.NUMBER if cell[0].isdigit() else CellType.TEXT
        if cell_type is not CellType.BLANK:
            counts[cell_type] += count
    if not counts:
        return CellType.BLANK
    if flag_count >= 0.8 * counts.total():
        return CellType.FLAG
    return max((CellType.NUMBER, CellType.CODE, CellType.DATE, CellType.TEXT), key=counts.__getitem__)


def is_missing(cell: str) -> bool:
    return cell.lower() in MISSING


def is_blank_label(cell: str) -> bool:
    """Fewer cells than are missing as numbers, since "NA" or "None" can name a site."""
    return cell.lower() in ("", "-", "--", "?", "??", '"', "#n/a")


def has_digit(cell: str) -> bool:
    return re.search(r"\d", cell) is not None


def is_number(cell: str) -> bool:
    return cell.isdigit() or (_NUMBER.fullmatch(cell[:_MAX_TYPED_LENGTH]) is not None and not is_date(cell))


def is_date(cell: str) -> bool:
    return classify_cell(cell) is CellType.DATE


def is_yes(cell: str) -> bool:
    return cell.lower() in YES or (parse_integer(cell) or 0) > 0


def is_prose(cell: str) -> bool:
    return _PROSE.search(cell) is not None


@lru_cache(maxsize=4096)
def parse_integer(cell: str) -> int | None:
    """Also accepts a decimal comma, as in "12,0" and "1,2E+01"."""
    value = parse_typed_count(re.sub(r",(0|00|0{4,})$", "", re.sub(r",(?=\d+[eE])", ".", cell)))
    return value if isinstance(value, int) else None


def parse_real(cell: str) -> float:
    """Return NaN if `cell` is not a number."""
    value = parse_typed_real(cell)
    return value if isinstance(value, float) else math.nan


def parse_amount(cell: str) -> tuple[float, str]:
    """Return the value, or NaN, and the unit of a cell such as "3.5 min". A duration such as 12:30 is in seconds."""
    if _DURATION.fullmatch(cell):
        parts = reversed(cell.split(":"))
        return float(sum(int(part) * 60**power for power, part in enumerate(parts))), f"{cell.count(':')} colons"
    if match := _NUMBER_WITH_UNIT.fullmatch(cell):
        return parse_real(match[1]), match[2].lower().rstrip("s") or "s"
    return parse_real(cell), ""


def is_mostly(conditions: Iterable[object], min_share: float = 0.8) -> bool:
    """Return whether there are any `conditions`, and at least `min_share` of them are true."""
    values = list(map(bool, conditions))
    return bool(values) and sum(values) >= min_share * len(values)


def is_row_index(cells: Sequence[str]) -> bool:
    """Return whether `cells` count up from 0 or 1, plainly or as R prints them: "[1,]" and "1:"."""
    numbers = [parse_integer(cell.strip("[](),:")) for cell in cells[:200]]
    return len(numbers) > 1 and any(
        is_mostly(number == index for index, number in enumerate(numbers, start)) for start in (0, 1)
    )


def get_natural_sort_key(text: str) -> tuple[tuple[int, str], ...]:
    """Return a key under which "night 2" sorts before "night 10"."""
    parts = re.split(r"([0-9]{1,18})", text.casefold())
    return tuple((int(part), "") if index % 2 else (0, part) for index, part in enumerate(parts))
