"""Format numbers, intervals and lists for display."""

import math
import re

_SUPERSCRIPTS = str.maketrans("0123456789-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻")
# Above this, a float cannot represent every integer.
_MAX_EXACT_INTEGER = 2**53


def format_number(value: float) -> str:
    """Format `value` with thousands separators, to three significant digits below 100 and as an integer above."""
    if math.isnan(value):
        return "undefined"
    if math.isinf(value):
        return "unbounded"
    magnitude = abs(value)
    if magnitude >= _MAX_EXACT_INTEGER or 0 < magnitude < 1e-4:
        return format_scientific(value, 2)
    if magnitude >= 99.95 or value == int(value):
        return f"{round(value):,}"
    return f"{value:,.1f}" if magnitude >= 10 else f"{value:.3g}"


def format_scientific(value: float, decimals: int) -> str:
    mantissa, exponent = f"{value:.{decimals}e}".split("e")
    return f"{mantissa}×10{str(int(exponent)).translate(_SUPERSCRIPTS)}"


def format_upper_limit(value: float) -> str:
    return "no upper limit" if math.isinf(value) else format_number(value)


def format_interval(lower: float, upper: float) -> str:
    if math.isinf(upper):
        return f"{format_number(lower)} or more"
    return f"{format_number(lower)} to {format_number(upper)}"


def format_percent(proportion: float) -> str:
    """Format `proportion` to one decimal, never rounding it to 0% or 100%."""
    if 0 < proportion < 0.0005:
        return "<0.1%"
    if 0.9995 <= proportion < 1 - 1e-12:
        return ">99.9%"
    return f"{proportion:.1%}"


def format_p_value(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.2g}"


def format_confidence(confidence: float) -> str:
    """Format a confidence level without trailing zeros: 95%, 99.9%."""
    return f"{confidence * 100:.10g}%"


def format_list(items: list[str], max_items: int = 1000) -> str:
    """Return "a, b and c", or "a, b and 3 more" if there are more than `max_items`."""
    if len(items) > max_items:
        items = [*items[: max_items - 1], f"{len(items) - max_items + 1:,} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def format_count(count: int, singular: str, plural: str = "") -> str:
    """Return `count` with its noun. `plural` defaults to `singular` plus "s"."""
    noun = singular if count == 1 else plural or f"{singular}s"
    return f"{count:,} {noun}"


def format_period(label: str) -> str:
    """Return a period's `label` as it reads after "in": "2021" or "spring", but "period 49" and "period 2021-09-12"."""
    is_year = re.fullmatch(r"(1[89]|2\d)\d\d", label) is not None
    return f"period {label}" if label[:1].isdigit() and not is_year else label


def remove_control_characters(text: str) -> str:
    """Replace with spaces the characters that XML forbids, which a name from a script or a file may contain."""
    return re.sub("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]", " ", text)
