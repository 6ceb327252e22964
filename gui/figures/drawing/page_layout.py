"""Laying one figure, or several as lettered panels, out on a page at its printed size."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

from msgspec import structs
from PySide6.QtCore import QMarginsF, QPoint, QRectF, QSize
from PySide6.QtGui import QColor, QFontInfo, QPainter
from PySide6.QtWidgets import QApplication

from gui.document.style import MIN_PAGE_HEIGHT, PANEL_LETTERS, PageSetup, PanelLayout
from gui.figures.description import Figure, Item
from gui.figures.drawing.figure_layout import MARGINS
from gui.figures.drawing.legend import Legend, layout_legend
from gui.figures.drawing.legend_keys import build_key, paint_key
from gui.figures.drawing.options import RenderOptions
from gui.figures.drawing.panels import PanelGrid, align_margins, build_grid, list_shared_legend_items
from gui.figures.drawing.recording import Recording
from gui.figures.drawing.text import get_typeface, paint_text
from gui.figures.drawing.widget import FigureWidget
from gui.widgets import theme as themes

CM_PER_INCH = 2.54
# The layout unit is 1/12 of the font size, so that line widths and symbols scale with the font.
_FONT_SIZE_UNITS = 12
_MIN_FONT_POINTS = 6
_MIN_PANEL_FONT_POINTS = 10
"""A larger font, as on a slide, shrinks towards this size before the page grows."""
_MIN_PANEL_WIDTH_UNITS = 255
_MIN_PANEL_HEIGHT_UNITS = 200
_MAX_AUTOMATIC_HEIGHT_CM = 23.5
# Aligning the axes may change their ticks, and hence the margins that they need.
_ALIGNMENT_PASS_COUNT = 2


@dataclass(frozen=True)
class _PagePlan:
    """The division of a page between the shared title and legend, and the panels. Lengths are in layout units."""

    page: PageSetup
    size: QSize
    options: RenderOptions
    grid: PanelGrid
    legend: Legend
    legend_items: Sequence[Item]
    panel_titles: Sequence[str]
    panels_top: int

    @property
    def cell_size(self) -> QSize:
        height = (self.size.height() - self.panels_top) // self.grid.row_count
        return QSize(self.size.width() // self.grid.column_count, max(height, 1))


@cache
def _get_offscreen_widget() -> FigureWidget:
    return FigureWidget()


def record_figures(figures: Sequence[Figure], page: PageSetup, layout: PanelLayout = "automatic") -> Recording:
    """Lay `figures` out on `page`, as lettered panels if there are several. This must run on the GUI thread.

    If `page.can_grow`, the height and font size may be adjusted; the recording's `page` has the final values.
    """
    if page.can_grow and len(figures) > 1:
        page = _shrink_font_to_fit(figures, page, layout)
        page = _shorten_narrow_panels(_plan_page(figures, page, layout))
    while True:
        plan = _plan_page(figures, page, layout)
        recording, missing_height = _record_page(figures, plan)
        extra_height = plan.grid.row_count * missing_height / _compute_units_per_cm(page.points)
        required_height = math.ceil((page.height + extra_height) * 10 + 1) / 10
        if not (missing_height and page.can_grow and required_height <= _MAX_AUTOMATIC_HEIGHT_CM):
            recording.has_overflow = bool(missing_height)
            return recording
        page = structs.replace(page, height=required_height)


def _compute_units_per_cm(font_points: float) -> float:
    return _FONT_SIZE_UNITS * 72 / CM_PER_INCH / font_points


def _shrink_font_to_fit(figures: Sequence[Figure], page: PageSetup, layout: PanelLayout) -> PageSetup:
    """Return `page` with the largest font at which the panels have their minimum size, or else the smallest font."""
    while page.points > _MIN_PANEL_FONT_POINTS:
        cell_size = _plan_page(figures, page, layout).cell_size
        if cell_size.width() >= _MIN_PANEL_WIDTH_UNITS and cell_size.height() >= _MIN_PANEL_HEIGHT_UNITS:
            break
        page = structs.replace(page, points=float(math.ceil(page.points) - 1))
    return page


def _shorten_narrow_panels(plan: _PagePlan) -> PageSetup:
    """Return the page of `plan`, less tall if its panels would be thin strips."""
    if plan.cell_size.width() >= _MIN_PANEL_WIDTH_UNITS or plan.cell_size.height() <= _MIN_PANEL_WIDTH_UNITS:
        return plan.page
    height = plan.panels_top + plan.grid.row_count * _MIN_PANEL_HEIGHT_UNITS
    return structs.replace(
        plan.page, height=max(round(height / _compute_units_per_cm(plan.page.points), 1), MIN_PAGE_HEIGHT)
    )


def _plan_page(figures: Sequence[Figure], page: PageSetup, layout: PanelLayout) -> _PagePlan:
    units_per_cm = _compute_units_per_cm(page.points)
    size = QSize(round(page.width * units_per_cm), round(page.height * units_per_cm))
    typeface = get_typeface(QFontInfo(QApplication.font()).family(), _FONT_SIZE_UNITS, is_bold=False, is_hinted=False)
    min_font_scale = min(max(_MIN_FONT_POINTS / page.points, 0.6), 1)
    has_panels = len(figures) > 1
    options = RenderOptions(
        themes.load_theme(page.theme), typeface, min_font_scale, is_export=True, is_panel=has_panels
    )
    grid = build_grid(layout, len(figures), fits_two_columns=size.width() >= 2 * _MIN_PANEL_WIDTH_UNITS)

    titles = [figure.title if page.titled else "" for figure in figures]
    shared_title = ""
    legend_items = []
    if has_panels:
        if len(set(titles)) == 1:
            shared_title, titles = titles[0], [""] * len(figures)
        titles = [f"({letter}) {title}" for letter, title in zip(PANEL_LETTERS, titles, strict=False)]
        legend_items = list_shared_legend_items(figures, options)
    area = QRectF(0, 0, size.width(), size.height()).marginsRemoved(MARGINS)
    legend = layout_legend(shared_title, legend_items, area, options)
    panels_top = round(legend.bottom) if shared_title or legend_items else 0
    return _PagePlan(page, size, options, grid, legend, legend_items, titles, panels_top)


def _record_page(figures: Sequence[Figure], plan: _PagePlan) -> tuple[Recording, float]:
    """Return the recording, and the largest extra height that any panel needs, in layout units."""
    margins = [QMarginsF() for _ in figures]
    if plan.options.is_panel:
        for _ in range(_ALIGNMENT_PASS_COUNT):
            required_margins = [
                _layout_panel(figure, index, plan, margins[index]).figure_layout.plot_margins
                for index, figure in enumerate(figures)
            ]
            margins = align_margins(figures, plan.grid.cells, required_margins)

    recording = Recording(plan.size, plan.page)
    missing_height = 0.0
    with QPainter(recording) as painter:
        painter.fillRect(0, 0, plan.size.width(), plan.size.height(), QColor(plan.options.theme.base))
        for index, (figure, cell) in enumerate(zip(figures, plan.grid.cells, strict=True)):
            widget = _layout_panel(figure, index, plan, margins[index])
            origin = QPoint(cell.start_column * plan.cell_size.width(), plan.panels_top + cell.row * widget.height())
            widget.scene().render(painter, QRectF(widget.rect().translated(origin)), QRectF(widget.rect()))
            missing_height = max(missing_height, widget.figure_layout.missing_height)
        for item, box in zip(plan.legend_items, plan.legend.key_boxes, strict=True):
            paint_key(painter, build_key(item), box, plan.options)
        for block in plan.legend.text_blocks:
            paint_text(painter, block)
    return recording, missing_height


def _layout_panel(figure: Figure, index: int, plan: _PagePlan, min_margins: QMarginsF) -> FigureWidget:
    """Return the offscreen widget, showing `figure` as panel number `index` of `plan`."""
    cell = plan.grid.cells[index]
    widget = _get_offscreen_widget()
    widget.export_options = replace(plan.options, min_plot_margins=min_margins)
    widget.resize(plan.cell_size.width() * (cell.end_column - cell.start_column), plan.cell_size.height())
    widget.title = plan.panel_titles[index]
    widget.show_figure(figure)
    return widget
