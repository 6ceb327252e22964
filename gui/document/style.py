"""The user's choices about figures and the report. They are saved with the study and do not affect any estimate.

The names of the fields are keys of the study file.
"""

import sys
from typing import Annotated, Any, Literal

import msgspec
from msgspec.structs import replace

from engine.errors import StudyError

PANEL_LETTERS = "abcd"
"""One for each panel that a figure may have."""
MIN_PAGE_HEIGHT = 4
"""In centimetres."""

PanelLayout = Literal["automatic", "one-above-two", "two-above-one", "row", "column", "grid"]

_FiniteFloat = Annotated[float, msgspec.Meta(ge=-sys.float_info.max, le=sys.float_info.max)]


class AxisEdits(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    label: str | None = None
    low: _FiniteFloat | None = None
    high: _FiniteFloat | None = None


class FigureEdits(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Overrides for one figure. None keeps the view's value."""

    title: str | None = None
    axes: dict[str, AxisEdits] = msgspec.field(default_factory=dict)
    """By the axis's default label, so that limits for one quantity are never applied to another."""
    hidden: tuple[str, ...] = ()
    """The names of the hidden layers."""

    def toggle_layer(self, layer: str) -> "FigureEdits":
        return replace(self, hidden=tuple(sorted({*self.hidden} ^ {layer})))

    def clear_limits(self) -> "FigureEdits":
        return replace(self, axes={name: AxisEdits(axis.label) for name, axis in self.axes.items() if axis.label})


class Panel(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One view of a multi-panel figure. It is drawn from the current data, with the settings that it was added with."""

    view: str
    settings: dict[str, Any]
    edits: FigureEdits
    has_pins: bool


class PageSetup(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The page on which a figure is exported. `width` and `height` are in centimetres; `points` is the font size."""

    width: float = 16.0
    height: float = 10.0
    points: float = 9.0
    dpi: int = 300
    theme: Literal["light", "dark"] = "light"
    titled: bool = True
    can_grow: bool = True
    """Whether `height` may change to suit the text and the panels, and `points` be lowered to fit the panels."""

    def __post_init__(self) -> None:
        for label, value, minimum, maximum, unit in (
            ("Width", self.width, 5, 100, "cm (2 to 39 inches)"),
            ("Height", self.height, MIN_PAGE_HEIGHT, 100, "cm (1.6 to 39 inches)"),
            ("Font size", self.points, 5, 48, "points"),
            ("Dots per inch", self.dpi, 1, 10_000, "dots"),
        ):
            if not minimum <= value <= maximum:
                raise StudyError(label, f"Choose from {minimum} to {maximum:,} {unit}.")


PAGE_PRESETS = {
    "Journal column": PageSetup(8.5, 6.0, 7.0, titled=False),
    "Page": PageSetup(),
    "Slide": PageSetup(25.4, 14.3, 16.0),
}


class Style(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    edits: dict[str, FigureEdits] = msgspec.field(default_factory=dict)
    """By view key."""
    page: PageSetup = PageSetup()
    panels: tuple[Panel, ...] = ()
    layout: PanelLayout = "automatic"
    """The arrangement of `panels`. One that does not suit their number acts as "automatic"."""
    sections: dict[str, bool] = msgspec.field(default_factory=dict)
    """The report's sections that the user has included (True) or excluded (False)."""

    def __post_init__(self) -> None:
        if len(self.panels) > len(PANEL_LETTERS):
            raise StudyError("panels", f"A figure has at most {len(PANEL_LETTERS)} panels.")

    def get_edits(self, view_key: str) -> FigureEdits:
        return self.edits.get(view_key, FigureEdits())

    def with_edits(self, view_key: str, edits: FigureEdits) -> "Style":
        merged = {**self.edits, view_key: edits}
        return replace(self, edits={key: value for key, value in merged.items() if value != FigureEdits()})

    def clear_titles_and_limits(self) -> "Style":
        """Return the style without the edits that apply only to the current data."""
        edits = {key: replace(value.clear_limits(), title=None) for key, value in self.edits.items()}
        return replace(self, edits=edits)
