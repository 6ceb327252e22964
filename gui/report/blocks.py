"""The format-independent content of a report: paragraphs, tables and figures."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

from gui.document.style import PanelLayout
from gui.figures.description import Figure

TEXT_COLOR = "#1b2230"
ACCENT_COLOR = "#0067b1"
MUTED_COLOR = "#5a6577"
WARNING_COLOR = "#fff4dc"
BORDER_COLOR = "#dde2ea"
_MAX_UNSPLIT_ROWS = 30

ParagraphStyle = Literal["title", "subject", "answer", "heading", "body", "faint", "warning"]


@dataclass(frozen=True)
class Paragraph:
    text: str
    style: ParagraphStyle = "body"


@dataclass(frozen=True)
class TableBlock:
    caption: str
    cells: Sequence[Sequence[str]]
    """The rows, of which the first holds the headings."""
    number_columns: Collection[int] = ()
    """The indices of the columns that are aligned right."""

    @property
    def is_short(self) -> bool:
        """Whether the table should not be split across pages."""
        return len(self.cells) - 1 <= _MAX_UNSPLIT_ROWS


@dataclass(frozen=True, eq=False)
class FigureBlock:
    view_key: str
    """The key of the view, or "panels" for the lettered panels."""
    caption: str
    panels: Sequence[Figure]
    layout: PanelLayout = "automatic"


Block = Paragraph | TableBlock | FigureBlock


@dataclass(frozen=True)
class Report:
    title: str
    footer: str
    blocks: Sequence[Block]

    @property
    def figure_blocks(self) -> list[FigureBlock]:
        return [block for block in self.blocks if isinstance(block, FigureBlock)]
