"""A figure as data. Views build these on the worker thread; `gui.figures.drawing` draws them. Nothing here imports Qt.

Coordinates are always in data units, on a log axis too, and may be infinite. All text is plain text, never markup.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, IntEnum, auto
from typing import Literal

from engine.numerics.arrays import FloatArray, IndexArray, Values
from gui.figures.tables import Table

Symbol = Literal["dot", "ring", "square", "diamond", "cross", "arrow"]
_PALETTE_SIZE = 8


class ColorRole(IntEnum):
    """The role of a colour. Values from 0 up index the theme's colour-blind-safe palette."""

    PALE = -4
    ALERT = -3
    MUTED = -2
    TEXT = -1
    BLUE = 0
    ORANGE = 1
    GREEN = 2
    PURPLE = 3
    GOLD = 4
    SKY = 5
    VIOLET = 6
    BROWN = 7


class Dash(Enum):
    SOLID = auto()
    DASHED = auto()
    DOTTED = auto()
    DASH_DOT = auto()


def get_line_style(index: int) -> tuple[ColorRole, Dash]:
    """Return the colour and dash of line number `index`. The dashes shift by one whenever the colours repeat."""
    cycle, color_index = divmod(index, _PALETTE_SIZE)
    return ColorRole(color_index), list(Dash)[(index + cycle) % len(Dash)]


@dataclass(frozen=True)
class Axis:
    label: str
    low: float
    high: float
    """`low` to `high` is the range shown until the user zooms."""
    kind: Literal["number", "integer", "percent", "date"] = "number"
    """An "integer" axis has integer ticks; "percent" values are fractions of 1; "date" values are days since 1970."""
    is_log: bool = False
    categories: Sequence[str] = ()
    """For a categorical axis, the tick labels at 0, 1, 2 and so on. A vertical one runs downwards."""
    is_hidden: bool = False
    anchor: float | None = None
    """For a y axis of log-likelihood, its maximum. Each pin is shifted to have the same, and keeps the axis's range."""


NO_AXIS = Axis("", 0, 1, is_hidden=True)


@dataclass(frozen=True, kw_only=True)
class Item:
    label: str = ""
    """Drawn beside the item or, if there is no free position, in the legend."""
    color: ColorRole = ColorRole.BLUE
    dash: Dash = Dash.SOLID
    width: float = 2.0
    """The line width, in pixels."""
    is_pinnable: bool = False
    """Whether the item is also drawn for each pinned result."""
    layer: str = ""
    """Items of one layer are hidden together. It is derived from the labels unless the view sets it."""
    is_hidden: bool = False
    is_highlight: bool = False
    """Whether the item marks the selection in the window. Highlights are never exported."""


@dataclass(frozen=True)
class Curve(Item):
    """A function, resampled for the visible range. `function` must be fast, since it runs while the user drags."""

    function: Callable[[FloatArray], FloatArray]
    start: float = -math.inf
    stop: float = math.inf
    """The domain of `function` is `start` to `stop`."""
    detail_range: tuple[float, float] | None = None
    """A range of x that stays densely sampled however far the user zooms out."""
    is_discrete: bool = False
    """Whether it is defined at integers only, in which case it is drawn as dots if they fit."""
    is_shaded: bool = False
    """Whether to fill the area down to zero instead of drawing the line."""


@dataclass(frozen=True)
class Line(Item):
    """Points joined in order; NaN breaks the line."""

    x: Values
    y: Values


@dataclass(frozen=True)
class Band(Item):
    """The area between two lines; NaN breaks it."""

    x: Values
    low: Values
    high: Values


@dataclass(frozen=True)
class Polygons(Item):
    """Closed rings separated by NaN, outlined and filled by the even-odd rule, so that an inner ring is a hole."""

    x: Values
    y: Values
    opacity: float = 0.2


@dataclass(frozen=True)
class ScaleBar(Item):
    """A bar of a round length in the lower left corner of a map whose coordinates are in metres."""


@dataclass(frozen=True, kw_only=True)
class Marks(Item):
    """Separate marks that respond to the pointer."""

    tooltip: Callable[[int], str] | None = None
    """Returns the hover text for the index of a mark."""
    keys: Sequence[str] = ()
    """For each mark, the key of the table row or series that a click on it selects."""


@dataclass(frozen=True)
class Points(Marks):
    x: Values
    y: Values
    symbol: Symbol = "dot"
    size: float = 8.0


@dataclass(frozen=True)
class Segments(Marks):
    """Horizontal or vertical strokes from (x, y) to (x_end, y_end)."""

    x: Values
    y: Values
    x_end: Values
    y_end: Values


@dataclass(frozen=True)
class Bars(Marks):
    """Rectangles centred on `x`, from `base` to `y`."""

    x: Values
    y: Values
    bar_width: Values = 0.8
    base: Values = 0.0
    opacity: float = 0.65
    texts: Sequence[str] = ()
    """A text above each bar, rotated if it is too wide. The bars must be at consecutive integers."""


@dataclass(frozen=True)
class Span(Item):
    """An interval, drawn as a horizontal bar just above the x axis. Several spans are stacked."""

    lower: float
    upper: float
    end_heights: Values = -math.inf
    """The y values up to which the vertical lines at the two ends extend."""


@dataclass(frozen=True)
class Cells(Marks):
    """The cells at `indices` of a grid of `cell_count` cells, which fills the plot row by row."""

    indices: IndexArray
    cell_count: int
    symbol: Symbol = "dot"
    size: float = 0.85
    """The size of the symbol, as a fraction of the cell."""
    format_index: Callable[[int], str] | None = None
    """Returns the text for a grid index, which is drawn on the cell if it fits."""


@dataclass(frozen=True)
class Rule(Item):
    """A reference line across the plot, at x = `value` if it is vertical and otherwise at y = `value`."""

    value: float
    is_vertical: bool = True


@dataclass(frozen=True)
class Rug(Item):
    """Sorted values, drawn as ticks along the bottom of the plot."""

    x: FloatArray


@dataclass(frozen=True)
class Text(Item):
    """An annotation just above a point. It is moved if it would overlap other text."""

    x: float
    y: float
    text: str


@dataclass(frozen=True)
class Probe:
    """A vertical line that the user drags. On release its x value is stored in the view setting `setting_key`."""

    value: float
    format_readout: Callable[[float], str]
    setting_key: str
    decimals: int | None = None
    """The stored value is rounded to this many decimals, or by default to an integer."""


@dataclass(frozen=True)
class Formula:
    """A typeset formula. `width`, `ascent` and `descent` are in ems."""

    svg: str
    width: float
    ascent: float
    descent: float
    latex: str


@dataclass(frozen=True)
class FormulaStep:
    text: str
    formulas: Sequence[Formula]
    """One line of mathematics, split into the fragments between which it may wrap."""


@dataclass(frozen=True)
class Slip:
    """One piece of a sheet that is printed and cut up."""

    heading: str
    text: str
    prompt: str


@dataclass(frozen=True)
class FigureHeadline:
    """Shown in the window in place of the study's headline while the figure is displayed. It is never exported."""

    estimate: str
    """The large number."""
    label: str
    """What it estimates, and how."""
    detail: str = ""


@dataclass(frozen=True)
class Figure:
    title: str
    x: Axis
    y: Axis
    items: Sequence[Item]
    caption: str = ""
    """One or two sentences, shown under the figure in the window and the report."""
    probe: Probe | None = None
    hint: str = ""
    """A description of the mouse actions, shown after the caption in the window only."""
    can_zoom_y: bool = False
    steps: Sequence[FormulaStep] = ()
    slips: Sequence[Slip] = ()
    tables: Sequence[Table] = ()
    """The numbers behind the figure. Without any, it is accompanied by the result's methods or groups."""
    procedure: str = ""
    """How the figure's numbers were computed, for a report's Methods, if the result's own text does not say."""
    headline: FigureHeadline | None = None
    is_equal_scale: bool = False
    """Whether it is a map, on which a unit of x is as long as a unit of y. All its labels are in the legend."""

    @property
    def is_y_zoomable(self) -> bool:
        return self.can_zoom_y or self.is_equal_scale
