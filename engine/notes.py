"""Notes on a result, and the message templates from which notes and errors are made.

A package keeps its wording in its `messages` module, apart from its formulas.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from string import Formatter
from typing import Any, Literal

from engine import formatting
from engine.errors import StudyError, SuggestedFix, quote_value

Level = Literal["info", "warning"]

_FORMATS: Mapping[str, Callable[[Any], str]] = {
    "number": formatting.format_number,
    "percent": formatting.format_percent,
    "confidence": formatting.format_confidence,
    "period": formatting.format_period,
    "p_value": formatting.format_p_value,
    "interval": lambda limits: formatting.format_interval(*limits),
    "quoted": quote_value,
    "list": lambda items: formatting.format_list(list(items)),
}


class _TemplateFormatter(Formatter):
    def format_field(self, value: Any, format_spec: str) -> str:
        return _FORMATS[format_spec](value) if format_spec in _FORMATS else format(value, format_spec)


def render(template: str, /, **parameters: object) -> str:
    """Fill in `template` as `str.format` does, with the further format specs in `_FORMATS`, as in "{size:number}"."""
    return _TemplateFormatter().vformat(template, (), parameters)


@dataclass(frozen=True)
class Note:
    code: str
    """A stable name that scripts can rely on, whereas `text` may be reworded."""
    level: Level
    text: str
    fix: SuggestedFix | None = None
    other_fixes: tuple[SuggestedFix, ...] = ()
    parameters: Mapping[str, Any] = field(default_factory=dict, compare=False)

    @property
    def fixes(self) -> tuple[SuggestedFix, ...]:
        return () if self.fix is None else (self.fix, *self.other_fixes)

    @property
    def suggested_design(self) -> object:
        """The key of the design that `fix` switches to, if any."""
        return self.fix and self.fix.changes.get("design")

    def as_dict(self) -> dict[str, str]:
        return {"level": self.level, "code": self.code, "text": self.text}


@dataclass(frozen=True)
class NoteTemplate:
    code: str
    level: Level
    template: str

    def build(self, *fixes: SuggestedFix, **parameters: object) -> Note:
        text = render(self.template, **parameters)
        return Note(self.code, self.level, text, fixes[0] if fixes else None, fixes[1:], parameters)


@dataclass(frozen=True)
class ErrorTemplate:
    """A reason for which the input `field` is rejected."""

    field: str
    template: str

    def build(self, *fixes: SuggestedFix, index: int | None = None, **parameters: object) -> StudyError:
        other_fixes: Sequence[SuggestedFix] = fixes[1:]
        reason = render(self.template, **parameters)
        return StudyError(self.field, reason, index=index, fix=fixes[0] if fixes else None, other_fixes=other_fixes)
