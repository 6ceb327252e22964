"""Parse a number typed into a field. Text that is not clearly a number is returned as is, for validation to quote."""

import re
from decimal import Decimal

_WITH_THOUSANDS_SEPARATORS = re.compile(r"\d{1,3}([, '\u00a0\u202f])\d{3}(\1\d{3})*(\.\d+)?", re.ASCII)
_DECIMAL = re.compile(r"[-+]?(\d{1,40}\.?\d{0,40}|\.\d{1,40})([eE][-+]?\d{1,2})?", re.ASCII)
# "1.000" is one thousand or one, depending on the locale.
_AMBIGUOUS = re.compile(r"[1-9]\d{0,2}\.\d{3}")


def parse_typed_count(text: str) -> int | str | None:
    """Parse an integer such as 12, 5,000,000,000 or 1e6. Return None if `text` is blank."""
    text = text.strip()
    if not text:
        return None
    value = _parse_decimal(text)
    if value is None or value != value.to_integral_value() or _AMBIGUOUS.fullmatch(text):
        return text
    return int(value)


def parse_typed_real(text: str) -> float | str | None:
    """Parse a real number. Return None if `text` is blank.

    A comma that cannot be a thousands separator is a decimal comma.
    """
    text = text.strip()
    if not text:
        return None
    value = None if text.startswith("0,") else _parse_decimal(text)
    if value is None:
        value = _parse_decimal(text.replace(",", "."))
    return text if value is None else float(value)


def _parse_decimal(text: str) -> Decimal | None:
    if match := _WITH_THOUSANDS_SEPARATORS.fullmatch(text):
        text = text.replace(match[1], "")
    return Decimal(text) if _DECIMAL.fullmatch(text) else None
