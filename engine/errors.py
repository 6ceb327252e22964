"""The errors that invalid input raises, and the fixes that errors and notes can offer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class EntrySelection:
    """The entries of the list `field`, in `group`, that equal any of `values`."""

    field: str
    group: str
    values: Sequence[int]


@dataclass(frozen=True)
class SuggestedFix:
    """A one-click change to a study: each key of `changes` replaces that input."""

    label: str
    changes: Mapping[str, object]
    excluded_entries: EntrySelection | None = None
    """The entries that the change removes, so that a table can exclude their rows instead."""


class StudyError(ValueError):
    """Invalid input. `field` names the input, and `index` the entry where the input is a list."""

    def __init__(
        self,
        field: str,
        reason: str,
        *,
        index: int | None = None,
        fix: SuggestedFix | None = None,
        other_fixes: Sequence[SuggestedFix] = (),
    ) -> None:
        super().__init__(f"{field}: {reason}")
        self.field = field
        self.reason = reason
        self.index = index
        self.fix = fix
        self.fixes = () if fix is None else (fix, *other_fixes)


class InsufficientDataError(StudyError):
    """Valid data that give no estimate. The `seen` individuals still count towards a total over groups."""

    def __init__(self, field: str, reason: str, seen: int = 0, *, index: int | None = None) -> None:
        super().__init__(field, reason, index=index)
        self.seen = seen


def quote_value(value: object) -> str:
    """Return `value` as an error message shows it: in quotation marks, and truncated to 40 characters."""
    if isinstance(value, int) and abs(value) >= 10**40:
        return "a number of over 40 digits"
    if not isinstance(value, str | int | float | None):
        return "a list" if isinstance(value, list | tuple) else "an object"
    text = str(value)
    return f"“{text[:39]}…”" if len(text) > 40 else f"“{text}”"
