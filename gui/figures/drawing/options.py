"""The settings that differ between drawing on screen and drawing for export."""

from dataclasses import dataclass, field

from PySide6.QtCore import QMarginsF

from gui.figures.drawing.text import Typeface
from gui.widgets.theme import Theme


@dataclass(frozen=True)
class RenderOptions:
    theme: Theme
    typeface: Typeface
    min_font_scale: float
    """The fraction of the font size to which text may shrink."""
    is_export: bool
    mark_scale: float = 1.0
    """The factor for symbol sizes and line widths, which grow with the font."""
    pixel_ratio: float = 1.0
    is_panel: bool = False
    """Whether the figure is one of several, whose labels are all in a shared legend."""
    min_plot_margins: QMarginsF = field(default_factory=QMarginsF)
    """The least distances from the plot to the edges of the figure, by which the axes of panels are aligned."""
