"""Lucide icons in the theme's colours, and tool buttons that display them."""

from functools import cache
from importlib.resources import files
from zipfile import ZipFile

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QIcon, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QAbstractButton, QToolButton

from gui.widgets.theme import APPEARANCE, bind_to_appearance

_ICON_PIXELS = 64
_MARGIN = 8


@cache
def _open_icon_archive() -> ZipFile:
    return ZipFile((files("lucide") / "lucide.zip").open("rb"))


def _render_pixmap(name: str, color: str) -> QPixmap:
    svg = _open_icon_archive().read(f"{name}.svg").replace(b"currentColor", color.encode())
    pixmap = QPixmap(_ICON_PIXELS, _ICON_PIXELS)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        QSvgRenderer(svg).render(painter, pixmap.rect().toRectF().adjusted(_MARGIN, _MARGIN, -_MARGIN, -_MARGIN))
    return pixmap


@cache
def _render_icon(name: str, color: str, disabled_color: str) -> QIcon:
    # The disabled pixmap that Qt generates is lighter than the icon, which in a dark theme makes it more prominent.
    icon = QIcon(_render_pixmap(name, color))
    icon.addPixmap(_render_pixmap(name, disabled_color), QIcon.Mode.Disabled)
    return icon


def get_icon(name: str) -> QIcon:
    return _render_icon(name, APPEARANCE.theme.faint, APPEARANCE.theme.outline)


def set_themed_icon(owner: QAction | QAbstractButton, name: str) -> None:
    """Give `owner` the icon `name`, and recolour it whenever the theme changes."""
    bind_to_appearance(owner, lambda: owner.setIcon(get_icon(name)))


def create_tool_button(action: QAction, *, show_text: bool = False) -> QToolButton:
    button = QToolButton()
    button.setDefaultAction(action)
    if show_text:
        button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    bind_to_appearance(button, lambda: button.setIconSize(QSize(1, 1) * APPEARANCE.get_lines_height(1.4)))
    return button
