"""A tab order that follows position on screen. Qt's default is the order in which the widgets were created."""

from collections.abc import Iterator
from functools import cmp_to_key

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget


def _compare_positions(first: QWidget, second: QWidget) -> int:
    """Order two sibling widgets from top to bottom and, within a row, from left to right."""
    vertical_overlap = min(first.geometry().bottom(), second.geometry().bottom()) - max(first.y(), second.y())
    is_same_row = 2 * vertical_overlap > min(first.height(), second.height())
    return first.x() - second.x() if is_same_row else first.y() - second.y()


def _iter_tab_stops(container: QWidget) -> Iterator[QWidget]:
    children = container.findChildren(QWidget, options=Qt.FindChildOption.FindDirectChildrenOnly)
    usable = (child for child in children if child.isVisible() and child.isEnabled() and not child.isWindow())
    for child in sorted(usable, key=cmp_to_key(_compare_positions)):
        if child.focusPolicy() & Qt.FocusPolicy.TabFocus and child.focusProxy() is None:
            yield child
        else:
            yield from _iter_tab_stops(child)


def move_focus(window: QWidget, *, forwards: bool) -> bool:
    """Focus the next or the previous tab stop of `window`. Return False if it has no tab stop."""
    stops = list(_iter_tab_stops(window))
    if not stops:
        return False
    if not forwards:
        stops.reverse()
    focused_index = next(
        (index for index, stop in enumerate(stops) if stop.hasFocus() or stop.isAncestorOf(window.focusWidget())), -1
    )
    reason = Qt.FocusReason.TabFocusReason if forwards else Qt.FocusReason.BacktabFocusReason
    stops[(focused_index + 1) % len(stops)].setFocus(reason)
    return True
