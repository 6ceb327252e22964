"""Positioning each label beside its item, so that it overlaps no other text and as little of the data as possible.

Arrays of points have shape (2, point_count): x in row 0 and y in row 1, in pixels from the plot's top left corner.
"""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor

from engine.numerics.arrays import BoolArray, FloatArray, IndexArray
from gui.figures.description import Curve, Item, Line, Points, Rule, Segments, Span, Text
from gui.figures.drawing.axes import PlotFrame
from gui.figures.drawing.shapes import Area, Dots, Shape, Stroke
from gui.figures.drawing.text import TextBlock, Typeface
from gui.widgets.theme import Theme

_CELL_PIXELS = 4.0
"""The resolution of the grid that records where data are drawn."""
_GAP_PIXELS = 4.0
_MAX_ANCHORS = 32
_MAX_ANNOTATION_DISTANCE = 5
"""In line heights."""
_MAX_OVERLAP = 1.2
"""The length of stroke that a label may cover, in line heights: it may cross one stroke, but not lie along it."""
_MAX_SPAN_OVERLAP = 4.5
"""A span's label has a row of its own, through which the end lines of other spans may pass."""
# From an anchor to a label, in order of preference: above, the four diagonals, either side, below.
_DIRECTIONS = np.array([(0, -1), (1, -1), (-1, -1), (1, 1), (-1, 1), (1, 0), (-1, 0), (0, 1)], dtype=float).T
_DIRECTION_COSTS = 0.02 * np.arange(_DIRECTIONS.shape[1], dtype=np.float64)
# A label below a span would seem to belong to the next span down.
_SPAN_DIRECTION_COSTS = np.where(_DIRECTIONS[1] > 0, np.inf, _DIRECTION_COSTS)
# The types with the fewest candidate positions are labelled first.
_LABEL_ORDER: tuple[type[Item], ...] = (Points, Span, Segments, Rule)


def can_label_inline(item: Item) -> bool:
    """Lines and single marks are labelled inline. Sets of marks, and areas, are clearer in the legend."""
    if isinstance(item, Points | Segments):
        return np.size(item.x) == 1
    return isinstance(item, Line | Rule | Span) or (isinstance(item, Curve) and not item.is_shaded)


def get_label_priority(item: Item) -> int:
    """Return a sort key for the order in which items are labelled."""
    return _LABEL_ORDER.index(type(item)) if type(item) in _LABEL_ORDER else len(_LABEL_ORDER)


class LabelPlacer:
    """Adds labels to `text_blocks` one at a time, each at the free position of lowest cost."""

    def __init__(self, frame: PlotFrame, shapes: Sequence[Shape], typeface: Typeface, theme: Theme) -> None:
        self._frame = frame
        self._typeface = typeface
        self._theme = theme
        self._plot_size = np.array([[frame.box.width()], [frame.box.height()]])
        shapes = [shape for shape in shapes if shape.x.size and not _is_faint_area(shape)]
        self._shape_labels = [shape.item.label for shape in shapes]
        self._points, self._shape_indices = self._sample_shapes(shapes)
        # A summed-area table counts the occupied cells of any rectangle in four lookups.
        occupied = np.zeros((self._plot_size[:, 0] // _CELL_PIXELS + 2).astype(int), dtype=np.int32)
        columns, rows = (self._points / _CELL_PIXELS).astype(int) + 1
        occupied[columns, rows] = 1
        self._summed_area = occupied.cumsum(axis=0, dtype=np.int32).cumsum(axis=1, dtype=np.int32)
        self._reserved_boxes = np.empty((4, 0, 1))
        """The left, top, right and bottom of each box, with a last axis that broadcasts against the candidates."""
        self.text_blocks: list[TextBlock] = []

    def reserve_box(self, box: QRectF) -> None:
        """Keep later labels out of `box`, which is in widget coordinates."""
        padded_box = box.translated(-self._frame.box.topLeft()).adjusted(-4, -1, 4, 1)
        self._reserved_boxes = np.hstack([self._reserved_boxes, np.array(padded_box.getCoords()).reshape(4, 1, 1)])

    def add_label(self, item: Item) -> bool:
        """Label `item`, unless it is out of view. Returns False if there is no free position."""
        is_item_shape = np.array([label == item.label for label in self._shape_labels], dtype=bool)
        point_indices = np.flatnonzero(is_item_shape[self._shape_indices])
        if not point_indices.size:
            return True
        anchor_count = min(_MAX_ANCHORS, point_indices.size)
        anchors = self._points[:, point_indices[np.linspace(0, point_indices.size - 1, anchor_count).astype(int)]]
        x, y = anchors / self._plot_size
        if isinstance(item, Rule):
            # Prefer the top of a vertical rule and the right end of a horizontal one.
            anchor_costs = y if item.is_vertical else 1 - x
        else:
            anchor_costs = np.abs(x - x.mean()) + np.abs(y - (y.min() * 0.6 + y.max() * 0.4))
        direction_costs, max_overlap = _DIRECTION_COSTS, _MAX_OVERLAP
        if isinstance(item, Span):
            direction_costs, max_overlap = _SPAN_DIRECTION_COSTS, _MAX_SPAN_OVERLAP
        block = self._add_text_block(
            self._typeface.wrap(item.label, self._frame.box.width() * 0.95),
            self._theme.get_text_color(item.color),
            anchors,
            anchor_costs[:, None] + direction_costs,
            gap=_GAP_PIXELS + (item.size if isinstance(item, Points) else item.width) / 2,
            max_covered_cells=max_overlap * self._typeface.line_height / _CELL_PIXELS,
        )
        if block is None:
            return False
        block.layer = item.layer
        return True

    def add_annotation(self, text: Text) -> bool:
        """Add `text` near its point, or farther off with a leader line. Returns False if there is no free position."""
        frame = self._frame
        point = frame.to_pixel(float(frame.x.to_positions(text.x)), float(frame.y.to_positions(text.y)))
        if not frame.box.adjusted(-1, -1, 1, 1).contains(point):
            return True
        anchor = np.array([(point - frame.box.topLeft()).toTuple()]).T
        color = self._theme.get_text_color(text.color)
        lines = self._typeface.wrap(text.text, frame.box.width() * 0.6)
        for distance in range(_MAX_ANNOTATION_DISTANCE + 1):
            gap = _GAP_PIXELS + 2 + distance * self._typeface.line_height
            if block := self._add_text_block(lines, color, anchor, _DIRECTION_COSTS, gap, max_covered_cells=np.inf):
                block.leader_target = point if distance else None
                return True
        return False

    def _sample_shapes(self, shapes: Sequence[Shape]) -> tuple[FloatArray, IndexArray]:
        """Return visible points about one cell apart along `shapes`, and the index of each point's shape."""
        if not shapes:
            return np.empty((2, 0)), np.empty(0, dtype=np.intp)
        x_positions, y_positions = np.concatenate([(shape.x, shape.y) for shape in shapes], axis=1)
        x_fractions = self._frame.x.to_fractions(x_positions)
        y_fractions = self._frame.y.to_fractions(y_positions)
        if not self._frame.y.axis.categories:
            y_fractions = 1 - y_fractions
        vertices = np.array([x_fractions, y_fractions]).clip(-1, 2) * self._plot_size

        # Each vertex starts an edge, which has zero length and one point if the vertex is not joined to the next.
        is_joined = np.concatenate([_is_joined_to_next(shape) for shape in shapes])
        edges = np.where(is_joined, np.roll(vertices, -1, axis=1) - vertices, 0)
        point_counts = np.ceil(np.fmax(np.abs(edges).max(axis=0), 0) / _CELL_PIXELS).astype(int)
        point_counts[~is_joined] = 1
        edge_indices = np.repeat(np.arange(point_counts.size), point_counts)
        edge_starts = point_counts.cumsum() - point_counts
        edge_fractions = (np.arange(edge_indices.size) - edge_starts[edge_indices]) / point_counts[edge_indices]
        points = vertices.take(edge_indices, axis=1) + edges.take(edge_indices, axis=1) * edge_fractions

        is_visible = ((points > -0.5) & (points < self._plot_size + 0.5)).all(axis=0)
        shape_indices = np.repeat(np.arange(len(shapes)), [shape.x.size for shape in shapes])
        return points.compress(is_visible, axis=1).clip(0, self._plot_size), shape_indices[edge_indices[is_visible]]

    def _add_text_block(
        self,
        lines: list[str],
        color: QColor,
        anchors: FloatArray,
        base_costs: FloatArray,
        gap: float,
        max_covered_cells: float,
    ) -> TextBlock | None:
        """Try each of `_DIRECTIONS` from each of `anchors`, and add the candidate of lowest cost, if any is allowed.

        `base_costs` has a row for each anchor and a column for each direction.
        """
        size = np.array([[self._typeface.measure_max_width(lines)], [self._typeface.line_height * len(lines)]])
        if (size > self._plot_size).any():
            return None
        offsets = _DIRECTIONS * (size / 2 + gap) - size / 2
        unclamped_top_lefts = (anchors[..., None] + offsets[:, None]).reshape(2, -1)
        top_lefts = np.maximum(np.minimum(unclamped_top_lefts, self._plot_size - size), 0)
        bottom_rights = top_lefts + size
        # A label may shift to stay inside the plot by up to half its size, which keeps it next to its anchor.
        shifts = (np.abs(top_lefts - unclamped_top_lefts) / size).max(axis=0)
        covered_cells = self._count_occupied_cells(top_lefts, bottom_rights)
        reserved = self._reserved_boxes
        overlaps = (top_lefts[:, None] < reserved[2:]) & (bottom_rights[:, None] > reserved[:2])
        has_collision = overlaps.all(axis=0).any(axis=0)

        costs = covered_cells + shifts + base_costs.ravel()
        costs[has_collision | (covered_cells > max_covered_cells) | (shifts > 0.5)] = np.inf
        best_index = int(costs.argmin())
        if np.isinf(costs[best_index]):
            return None
        box = QRectF(*top_lefts[:, best_index].tolist(), *size[:, 0].tolist()).translated(self._frame.box.topLeft())
        self.reserve_box(box)
        background_opacity = 0.75 if covered_cells[best_index] else 0.0
        block = TextBlock(lines, self._typeface, color, box, background_opacity=background_opacity)
        self.text_blocks.append(block)
        return block

    def _count_occupied_cells(self, top_lefts: FloatArray, bottom_rights: FloatArray) -> IndexArray:
        left, top = (top_lefts / _CELL_PIXELS).astype(int)
        right, bottom = (np.minimum(bottom_rights, self._plot_size) / _CELL_PIXELS).astype(int) + 1
        table = self._summed_area
        return np.asarray(table[right, bottom] - table[left, bottom] - table[right, top] + table[left, top])


def _is_joined_to_next(shape: Shape) -> BoolArray:
    """Return, for each vertex of `shape`, whether a line joins it to the next."""
    is_joined = np.zeros(shape.x.size, dtype=bool)
    if isinstance(shape, Stroke) and shape.is_paired:
        is_joined[:-1:2] = True
    elif not isinstance(shape, Dots):
        is_joined[:-1] = True
    return is_joined


def _is_faint_area(shape: Shape) -> bool:
    return isinstance(shape, Area) and shape.opacity < 0.5
