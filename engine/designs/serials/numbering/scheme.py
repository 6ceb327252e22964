"""The record of how a study's numbering was interpreted.

A reading with conclusive evidence is applied, and a note offers to undo it. One whose evidence is only suggestive
becomes an `Ambiguity`. Together the two thresholds affect under 1% of uniform samples.
"""

from dataclasses import dataclass, field

from engine.designs.serials.decisions import Decisions
from engine.errors import SuggestedFix
from engine.notes import Note

CONCLUSIVE_P_VALUE = 1e-4
SUGGESTIVE_P_VALUE = 1.5e-3


@dataclass(frozen=True)
class Ambiguity:
    """A reading that was not applied but may be right."""

    note: Note
    """Its two fixes accept and reject the reading."""
    run_name: str | None = None
    """Set if the reading concerns the gaps in one run."""

    @property
    def accept(self) -> SuggestedFix:
        return self.note.fixes[0]

    @property
    def reject(self) -> SuggestedFix:
        return self.note.fixes[1]


@dataclass
class NumberingScheme:
    """The user's `decisions`, and the conclusions that the stages of `resolve_numbering` append."""

    decisions: Decisions
    clauses: list[str] = field(default_factory=list)
    """The readings that were applied, for the methods paragraph."""
    notes: list[Note] = field(default_factory=list)
    ambiguities: list[Ambiguity] = field(default_factory=list)
    offers: list[Note] = field(default_factory=list)
    """Readings that the data fit, but that do not affect the interval. The first fix of each applies it."""
    has_multiyear_run: bool = False
    """Whether `by_year` is set and a run of numbering still spans several years."""

    def add_reading(self, note: Note) -> None:
        """Record that the reading which `note` states in one sentence was applied."""
        self.notes.append(note)
        self.clauses.append(note.text[0].lower() + note.text[1:].removesuffix("."))
