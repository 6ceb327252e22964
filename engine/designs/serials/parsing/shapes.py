"""The structure of printed serials. All serials of one shape, such as AA-0000, are parsed in the same way."""

import re
import string
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntFlag, auto
from functools import cached_property, lru_cache
from itertools import takewhile

from engine.importing.cell_parsers import is_mostly

# A shape keeps the letters that can be something else: a mistyped digit, an exponent, the x of 0x.
_DECIMAL_SHAPES = {
    **{ord(letter): "A" if letter.isupper() else "a" for letter in string.ascii_letters if letter not in "OoIlEeXx"},
    **dict.fromkeys(map(ord, string.digits), "0"),
}
_HEXADECIMAL_SHAPES = _DECIMAL_SHAPES | dict.fromkeys(map(ord, string.hexdigits), "0")
_YEAR = r"(19|20)\d\d"
_NUMBER = re.compile(r"((?<!0)0{1,3}(?:(?:,000)+|(?: 000)+|(?:'000)+|(?:\.000){2,})(?!0)|0+)")
_DECIMAL_FRACTION = re.compile(r"\+?(0+|0{1,3}(?:,000)+(?=\.))(?:\.|,(?!000$))(0*)")
_EXPONENT = re.compile(r"0([.,]0+)?[Ee][-+]0+|0\.0+[Ee]0+|0e00?")
_LOOKALIKE = re.compile(r"(?<=0)[OoIl]+|[OoIl]+(?=0)")
_ISOLATED_LOOKALIKE = re.compile(r"0[OoIl]+(?![^\W\d_])")
# An accented letter before the last three digits is a thousands separator in the wrong encoding.
_INVALID_SYMBOL = re.compile(r"^0{1,3}[^\x00-\x7f]000$|^[-+]0|[<>~?*%$€£=≈±!@\ufffd]|0[,;] |0:00")
_RANGE_OR_DATE = re.compile(r"0{1,4}([-/ .,]0+)*[-/ .,]00+|0+ 0+")
_MASK = re.compile(r"(?<=0)(?:[Xx*#]+|\?\?+)$")
_BRACKETED_REMARK = re.compile(rf"\D* [(\[].*[)\]]|[(\[]{_YEAR}[)\]]")
_MAX_LENGTH = 80


class Flag(IntFlag):
    """The irregularities of one serial."""

    NO_NUMBER = auto()
    MALFORMED = auto()
    FRACTION = auto()
    TOO_LARGE = auto()
    EXPONENT = auto()
    ROUNDED = auto()
    LOOKALIKE = auto()
    POINT = auto()
    WORDS = auto()
    SUFFIX = auto()
    MISSING = auto()
    DATE = auto()
    """Shaped like 1-Mar or Mar-01."""


@dataclass(frozen=True)
class PartRoles:
    """Part 0 of a serial is the text before its first number, part 1 that number, part 2 the next text, and so on."""

    counter_part: int = 1
    series_parts: frozenset[int] = frozenset({0})
    series_digit_count: int = 0
    """How many of the counter's first digits name the series instead."""
    check_digit_count: int = 0


@dataclass(frozen=True)
class ShapeRule:
    """The character offsets of each role in one shape."""

    flags: int = 0
    digits: Sequence[int] = ()
    series: Sequence[int] = ()
    decimals: Sequence[int] = ()
    masked_count: int = 0
    """How many of the last digits are hidden, as in 360xx."""


def to_shape(text: str, is_hexadecimal: bool) -> str:
    return text.translate(_HEXADECIMAL_SHAPES if is_hexadecimal else _DECIMAL_SHAPES)


def correct_lookalikes(serial: str, is_hexadecimal: bool = False) -> str:
    """Replace O, I and l with digits where they adjoin a digit."""
    offsets = {
        offset for match in _LOOKALIKE.finditer(to_shape(serial, is_hexadecimal)) for offset in range(*match.span())
    }
    return "".join(
        ("0" if letter in "Oo" else "1") if offset in offsets else letter for offset, letter in enumerate(serial)
    )


def split_parts(serial: str, is_hexadecimal: bool) -> list[str]:
    return [
        serial[span.start : span.stop] for span in _find_part_spans(to_shape(serial, is_hexadecimal), is_hexadecimal)
    ]


@lru_cache
def _find_part_spans(shape: str, is_hexadecimal: bool) -> Sequence[range]:
    spans = []
    start = 0
    for part in _NUMBER.split(re.sub(r"\b0[Xx](?=0)", "  ", shape) if is_hexadecimal else shape):
        spans.append(range(start, start + len(part)))
        start += len(part)
    return spans


def _merge_letters(shape: str) -> str:
    return re.sub(r"[^\W\d]", "A", shape)


def _collapse_runs(shape: str) -> str:
    return re.sub(r"(.)\1+", r"\1", _merge_letters(shape))


def is_likely_hexadecimal(sample: Sequence[str]) -> bool:
    if not is_mostly((re.fullmatch(r"(0[xX])?[0-9A-Fa-f]+", cell) for cell in sample), 0.95):
        return False
    shapes = [shape for cell in sample if not _EXPONENT.fullmatch(shape := to_shape(cell, False))]
    return len(set(map(_collapse_runs, shapes))) > 2 and is_mostly(
        ("0A" in _merge_letters(shape) for shape in shapes), 0.3
    )


def detect_part_roles(sample: Sequence[str], is_hexadecimal: bool) -> tuple[PartRoles, str]:
    """Return the roles and a typical serial. The last number is the counter, unless it is something else."""
    shapes = {cell: to_shape(cell, is_hexadecimal) for cell in sample if len(cell) <= _MAX_LENGTH}
    shapes = {cell: shape for cell, shape in shapes.items() if "0" in shape and not _ISOLATED_LOOKALIKE.search(shape)}
    parts_by_cell = {
        cell: split_parts(cell, is_hexadecimal) for cell, shape in shapes.items() if not _EXPONENT.fullmatch(shape)
    }
    serials = [parts for cell, parts in parts_by_cell.items() if not _DECIMAL_FRACTION.fullmatch(shapes[cell])]
    numbers = {
        index: [parts[index] for parts in serials if index < len(parts)]
        for index in range(1, max(map(len, serials), default=0), 2)
    }
    common_indices = (index for index, values in numbers.items() if 2 * len(values) > len(shapes))
    numbers = {
        index: numbers[index] for index in takewhile(lambda index: not _is_in_remark(index, serials), common_indices)
    }
    series_parts = {index for index, values in numbers.items() if all(re.fullmatch(_YEAR, value) for value in values)}
    counter = max(numbers, default=1)
    while counter > 1:
        values, previous_values = numbers[counter], numbers[counter - 2]
        long_serials = [parts for parts in serials if counter < len(parts)]
        is_check_digit = (
            max(map(len, values)) == 1
            and min(map(len, previous_values)) > 2
            and len(set(previous_values)) >= len(set(values))
        )
        varies_less = len(set(values)) < max(len(set(numbers[index])) for index in range(1, counter, 2))
        # In 17/250 and 17/2024, the last number is the size of the run, or its year.
        is_after_slash = all(parts[counter - 1].strip().lower() in ("/", "of") for parts in long_serials)
        is_run_size = (
            is_after_slash
            and varies_less
            and all(_is_at_most(parts[counter - 2], parts[counter]) for parts in long_serials)
        )
        if is_run_size:
            series_parts |= {counter, counter + 1}
        is_constant_or_year = (counter in series_parts and (is_after_slash or varies_less)) or (
            varies_less and len(set(values)) == 1
        )
        if not (is_check_digit or is_constant_or_year):
            break
        counter -= 2
    example = max(parts_by_cell, key=lambda cell: sum(map(bool, parts_by_cell[cell])), default="")
    return PartRoles(counter, frozenset({*range(counter), *series_parts} - {counter})), example


def _is_at_most(digits: str, limit_digits: str) -> bool:
    return digits.zfill(_MAX_LENGTH) <= limit_digits.zfill(_MAX_LENGTH)


def _is_in_remark(index: int, serials: list[list[str]]) -> bool:
    """Return whether part `index` is the first number in a final bracket, as in 417 (5 May) or 417(2019)."""
    endings = ("".join(parts[index - 1 :]) for parts in serials if index < len(parts))
    return index > 1 and all(map(_BRACKETED_REMARK.fullmatch, endings))


class ShapeRules(dict[str, ShapeRule]):
    """The rule for each shape, which is judged against the shapes that are common in a sample."""

    def __init__(
        self,
        sample: Sequence[str],
        roles: PartRoles,
        *,
        is_hexadecimal: bool,
        corrects_lookalikes: bool,
        has_point_thousands: bool,
    ) -> None:
        super().__init__()
        self.is_hexadecimal = is_hexadecimal
        self._sample = sample
        self._roles = roles
        self._corrects_lookalikes = corrects_lookalikes
        self._has_point_thousands = has_point_thousands

    def __missing__(self, shape: str) -> ShapeRule:
        if len(shape) > _MAX_LENGTH:
            rule = ShapeRule(Flag.MALFORMED)
        elif (mask := _MASK.search(shape)) and self._is_masked(shape, mask[0]):
            rule = self._build_rule(shape[: mask.start()] + "0" * len(mask[0]))
            rule = replace(rule, masked_count=max(len(mask[0]) - self._roles.check_digit_count, 0))
        else:
            rule = self._build_rule(shape)
        self[shape] = rule
        return rule

    def _is_masked(self, shape: str, mask: str) -> bool:
        """A single X may be a check digit or a hidden digit, but after a complete serial it is a letter."""
        if self.is_hexadecimal or len(mask) > 1:
            return not self.is_hexadecimal
        unmasked = _merge_letters(shape[:-1] + "0")
        if self._shape_counts[unmasked] > self._shape_counts[unmasked[:-1]]:
            return True
        return mask != "X" and is_mostly((cell.endswith(mask) for cell in self._sample), 0.3)

    @cached_property
    def _shape_counts(self) -> Counter[str]:
        """Among the serials that have no letter which could be a digit."""
        shapes = (to_shape(cell[: _MAX_LENGTH + 1], self.is_hexadecimal) for cell in self._sample)
        return Counter(_merge_letters(shape) for shape in shapes if not _LOOKALIKE.search(shape))

    @cached_property
    def _structure_counts(self) -> Counter[str]:
        return Counter(map(_collapse_runs, self._shape_counts.elements()))

    def _is_mistyped(self, shape: str, corrected_shape: str) -> bool:
        if self._shape_counts[_merge_letters(corrected_shape)] > self._shape_counts[_merge_letters(shape)]:
            return True
        return bool(_ISOLATED_LOOKALIKE.search(shape)) and not self._structure_counts[_collapse_runs(shape)]

    def _build_rule(self, shape: str) -> ShapeRule:
        if "0" not in shape:
            return ShapeRule(Flag.NO_NUMBER)
        if _EXPONENT.fullmatch(shape):
            return ShapeRule(Flag.EXPONENT)
        flags = 0
        corrected_shape = _LOOKALIKE.sub(lambda match: "0" * len(match[0]), shape)
        if corrected_shape != shape and self._is_mistyped(shape, corrected_shape):
            flags = Flag.LOOKALIKE
            shape = corrected_shape if self._corrects_lookalikes else shape
        if self._roles.counter_part == 1 and (fraction := _DECIMAL_FRACTION.fullmatch(shape)):
            if re.fullmatch(r"0{1,3}\.000", shape):
                flags |= Flag.POINT
                if self._has_point_thousands:
                    return self._split_counter(shape, flags, range(len(shape)), [])
            return self._split_counter(shape, flags, range(*fraction.span(1)), [], range(*fraction.span(2)))
        return self._build_compound_rule(shape, flags)

    def _build_compound_rule(self, shape: str, flags: int) -> ShapeRule:
        roles, spans = self._roles, _find_part_spans(shape, self.is_hexadecimal)
        counter = roles.counter_part if len(spans) > 3 else 1
        is_rare = 2 * self._structure_counts[_collapse_runs(shape)] < len(self._sample)
        is_range = (
            roles.counter_part == 1
            and roles.series_parts <= {0}
            and len(spans) > 3
            and is_rare
            and _RANGE_OR_DATE.fullmatch(shape)
        )
        is_list = any(shape[span.start : span.stop] in (",", ";") for span in spans[2:-1])
        if is_range or is_list or counter >= len(spans) or _INVALID_SYMBOL.search(shape):
            return ShapeRule(Flag.MALFORMED)
        series_parts = roles.series_parts if counter == roles.counter_part else {0}
        if re.search(r"[aeolx]{2}\.? .*0|0 \(?[aeolx]{2}", shape):
            flags |= Flag.WORDS
        if re.fullmatch(r"00?-[AO][aeol]{2}(-0+)?|[AO][aeol]{2}-00", shape):
            flags |= Flag.DATE
        texts = [shape[span.start : span.stop] for span in spans]
        if any(
            any(map(str.isalnum, text))
            for index, text in enumerate(texts)
            if index > counter and index not in series_parts
        ):
            flags |= Flag.SUFFIX
        # The punctuation between parts is kept, so that 1-23 and 12-3 are different series.
        punctuation_parts = {index for index in range(2, len(spans), 2) if not any(map(str.isalpha, texts[index]))}
        series = [
            offset for index, span in enumerate(spans) if index in series_parts | punctuation_parts for offset in span
        ]
        if self.is_hexadecimal:
            base_prefix = {offset for match in re.finditer("0[Xx](?=0)", shape) for offset in range(*match.span())}
            series = [offset for offset in series if offset not in base_prefix]
        return self._split_counter(shape, flags, spans[counter], series)

    def _split_counter(
        self, shape: str, flags: int, counter: range, series: list[int], decimals: Sequence[int] = ()
    ) -> ShapeRule:
        digits = [offset for offset in counter if shape[offset] == "0"]
        start, stop = self._roles.series_digit_count, len(digits) - self._roles.check_digit_count
        if stop <= start:
            return ShapeRule(Flag.MALFORMED)
        return ShapeRule(flags, digits[start:stop], sorted(series + digits[:start]), decimals)
