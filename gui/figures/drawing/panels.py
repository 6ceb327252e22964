"""The parts of a figure of several panels: their grid, the alignment of their axes, and their shared legend."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from PySide6.QtCore import QMarginsF

from gui.document.style import PANEL_LETTERS, PanelLayout
from gui.figures.description import Figure, Item, Points, Rule, Span
from gui.figures.drawing.figure_layout import list_drawn_items
from gui.figures.drawing.legend_keys import LegendKey, build_key
from gui.figures.drawing.options import RenderOptions
from gui.figures.drawing.scales import Scale
from gui.figures.drawing.shapes import build_shapes

# By the number of panels. Each word is a row, and each letter a cell of the panel that has that letter.
_MOSAICS: dict[int, dict[PanelLayout, str]] = {
    1: {"column": "a"},
    2: {"row": "ab", "column": "a b"},
    3: {"one-above-two": "aa bc", "two-above-one": "ab cc", "row": "abc", "column": "a b c", "grid": "ab c"},
    4: {"grid": "ab cd", "row": "abcd", "column": "a b c d"},
}


@dataclass(frozen=True)
class Cell:
    """The position of a panel: in `row`, from column `start_column` up to but not including `end_column`."""

    row: int
    start_column: int
    end_column: int


@dataclass(frozen=True)
class PanelGrid:
    cells: Sequence[Cell]
    row_count: int
    column_count: int


def list_layouts(panel_count: int) -> list[PanelLayout]:
    """Return the layouts that suit `panel_count` panels, except "automatic"."""
    return list(_MOSAICS[panel_count])


def build_grid(layout: PanelLayout, panel_count: int, *, fits_two_columns: bool) -> PanelGrid:
    """An automatic layout is the first that suits `panel_count` if `fits_two_columns`, and otherwise a column."""
    mosaics = _MOSAICS[panel_count]
    if layout not in mosaics:
        layout = next(iter(mosaics)) if fits_two_columns else "column"
    rows = mosaics[layout].split()
    cells = [
        Cell(row_index, row.index(letter), row.rindex(letter) + 1)
        for row_index, row in enumerate(rows)
        for letter in dict.fromkeys(row)
    ]
    return PanelGrid(cells, len(rows), len(rows[0]))


def align_margins(figures: Sequence[Figure], cells: Sequence[Cell], margins: Sequence[QMarginsF]) -> list[QMarginsF]:
    """Widen the `margins` of each panel's plot, so that plots line up along every row and column.

    Unless a panel has row labels, which are wide, all columns have the same margins and so plots of equal width.
    """
    has_row_labels = any(figure.y.categories for figure in figures)
    aligned_margins = []
    for cell in cells:
        left = top = right = bottom = 0.0
        for other_cell, other_margins in zip(cells, margins, strict=True):
            if other_cell.start_column == cell.start_column or not has_row_labels:
                left = max(left, other_margins.left())
            if other_cell.row == cell.row:
                top = max(top, other_margins.top())
                bottom = max(bottom, other_margins.bottom())
            right = max(right, other_margins.right())
        aligned_margins.append(QMarginsF(left, top, right, bottom))
    return aligned_margins


def list_shared_legend_items(figures: Sequence[Figure], options: RenderOptions) -> list[Item]:
    """Return one item for each distinct label and key in view in `figures`.

    If items with different labels have similar keys, each label is followed by the letters of its panels.
    """
    items_by_entry: dict[tuple[str, LegendKey], Item] = {}
    letters_by_entry: dict[tuple[str, LegendKey], dict[str, None]] = {}
    for letter, figure in zip(PANEL_LETTERS, figures, strict=False):
        for item in list_drawn_items(figure, options):
            if item.label and _is_in_view(item, figure):
                entry = item.label, build_key(item)
                items_by_entry.setdefault(entry, item)
                letters_by_entry.setdefault(entry, {})[letter] = None
    pattern_counts = Counter(key.pattern for _, key in items_by_entry)
    items = []
    for (label, key), item in items_by_entry.items():
        letters = ", ".join(letters_by_entry[label, key])
        items.append(replace(item, label=f"{label} ({letters})") if pattern_counts[key.pattern] > 1 else item)
    return items


def _is_in_view(item: Item, figure: Figure) -> bool:
    """Return False for a rule, span or set of points that is outside the axes of `figure`."""
    match item:
        case Rule():
            axis = figure.x if item.is_vertical else figure.y
            return axis.low <= item.value <= axis.high
        case Span():
            return item.lower <= figure.x.high and item.upper >= figure.x.low
        case Points():
            return any(
                shape.x.size for shape in build_shapes(item, Scale.from_axis(figure.x), Scale.from_axis(figure.y))
            )
    return True
