"""The colour themes and the text size. Qt's colour schemes have no effect on bare X11, so the palettes are set here."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cache
from string import Template

from PySide6.QtCore import QDir, QEvent, QObject, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPalette
from PySide6.QtWidgets import QApplication

from resources import RESOURCE_DIRECTORY

THEME_CHOICES = {"system": "Match the system", "light": "Light", "dark": "Dark"}
TEXT_SCALES = (0.8, 0.9, 1.0, 1.1, 1.25, 1.5, 1.75, 2.0)

PaletteRole = QPalette.ColorRole
# These colours are stored under palette roles that no standard widget here uses, so that Qt updates every label
# when the theme changes.
ERROR_TEXT = PaletteRole.LinkVisited
WARNING_BACKGROUND = PaletteRole.Shadow
MUTED_TEXT = PaletteRole.PlaceholderText
PANEL_BACKGROUND = PaletteRole.AlternateBase

_RELATIVE_FONT_SIZES = {"small": 0.92, "large": 1.2, "display": 2.6}


@dataclass(frozen=True)
class Theme:
    """One entry of `resources/themes.json`. Each field is also a variable of `resources/style.qss`."""

    window: str
    base: str
    field: str
    text: str
    faint: str
    disabled: str
    border: str
    outline: str
    grid: str
    hover: str
    accent: str
    selection: str
    alert: str
    caution: str
    series_colors: list[str]
    """The colours of a figure's data series."""

    def get_color(self, index: int) -> QColor:
        """Return the series colour `index`. The indices -1 to -4 give `text`, `faint`, `alert` and `outline`."""
        return QColor([*self.series_colors, self.outline, self.alert, self.faint, self.text][index])

    def get_text_color(self, index: int) -> QColor:
        """Return `get_color(index)` blended with `text`, because thin glyphs need more contrast than a line."""
        color, text_color = self.get_color(index), QColor(self.text)
        channels = (QColor.redF, QColor.greenF, QColor.blueF)
        return QColor.fromRgbF(*(0.75 * channel(color) + 0.25 * channel(text_color) for channel in channels))

    def build_palette(self) -> QPalette:
        palette = QPalette(QColor(self.field), QColor(self.window))
        text_roles = (
            PaletteRole.WindowText,
            PaletteRole.Text,
            PaletteRole.ButtonText,
            PaletteRole.ToolTipText,
            PaletteRole.HighlightedText,
        )
        colors = {
            **dict.fromkeys(text_roles, self.text),
            PaletteRole.Base: self.base,
            PaletteRole.Accent: self.accent,
            PaletteRole.Link: self.accent,
            PaletteRole.Highlight: self.selection,
            PaletteRole.Mid: self.border,
            ERROR_TEXT: self.alert,
            WARNING_BACKGROUND: self.caution,
            MUTED_TEXT: self.faint,
            PANEL_BACKGROUND: self.base,
        }
        for role, color in colors.items():
            palette.setColor(role, QColor(color))
        for role in (*text_roles, MUTED_TEXT):
            palette.setColor(QPalette.ColorGroup.Disabled, role, QColor(self.disabled))
        return palette


@cache
def load_theme(name: str) -> Theme:
    return Theme(**json.loads((RESOURCE_DIRECTORY / "themes.json").read_text(encoding="utf-8"))[name])


class Appearance(QObject):
    """The application's current theme and text scale."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.theme_choice = "system"
        """A key of `THEME_CHOICES`."""
        self.scale = 1.0
        self.theme = load_theme("light")

    def initialize(self, application: QApplication, theme_choice: str, scale: float) -> None:
        self._application = application
        self._system_font = QFont(application.font())
        self._font_metrics = QFontMetrics(self._system_font)
        QDir.setSearchPaths("glyphs", [str(RESOURCE_DIRECTORY / "glyphs")])
        application.setAttribute(Qt.ApplicationAttribute.AA_UseStyleSheetPropagationInWidgetStyles)
        application.setStyle("Fusion")
        application.styleHints().colorSchemeChanged.connect(self._on_system_scheme_changed)
        self._is_system_dark = application.styleHints().colorScheme() == Qt.ColorScheme.Dark
        self.apply(theme_choice, scale)

    def _on_system_scheme_changed(self, scheme: Qt.ColorScheme) -> None:
        self._is_system_dark = scheme == Qt.ColorScheme.Dark
        self.apply()

    def apply(self, theme_choice: str | None = None, scale: float | None = None) -> None:
        """Restyle the application. An argument that is None keeps its current value."""
        self.theme_choice = theme_choice or self.theme_choice
        self.scale = scale or self.scale
        is_dark = self.theme_choice == "dark" or (self.theme_choice != "light" and self._is_system_dark)
        self.theme = load_theme("dark" if is_dark else "light")
        font = QFont(self._system_font)
        font.setPointSizeF(font.pointSizeF() * self.scale)
        self._application.setPalette(self.theme.build_palette())
        self._application.setFont(font)
        self._application.setStyleSheet(self._build_style_sheet(font.pointSizeF()))
        # Until this event is delivered, an observer would measure its text in the previous font.
        self._application.sendPostedEvents(None, QEvent.Type.ApplicationFontChange)
        self.changed.emit()

    def _build_style_sheet(self, point_size: float) -> str:
        font_sizes = {name: f"{point_size * ratio:.1f}pt" for name, ratio in _RELATIVE_FONT_SIZES.items()}
        return Template((RESOURCE_DIRECTORY / "style.qss").read_text(encoding="utf-8")).substitute(
            asdict(self.theme),
            box=f"{self.get_lines_height(0.9)}px",
            arrow=f"{self.get_lines_height(0.6)}px",
            fill=load_theme("light").accent,
            **font_sizes,
        )

    def get_lines_height(self, line_count: float) -> int:
        """Return the height in pixels of `line_count` lines of text."""
        return round(self._font_metrics.height() * self.scale * line_count)

    def get_digits_width(self, digit_count: float) -> int:
        """Return the width in pixels of `digit_count` digits."""
        return round(self._font_metrics.horizontalAdvance("0") * self.scale * digit_count)


APPEARANCE = Appearance()


class _AppearanceObserver(QObject):
    """A child of `owner`, so that Qt disconnects `callback` when `owner` is destroyed."""

    def __init__(self, owner: QObject, callback: Callable[[], object]) -> None:
        super().__init__(owner)
        self._callback = callback
        APPEARANCE.changed.connect(self._run_callback)

    def _run_callback(self) -> None:
        self._callback()


def bind_to_appearance(owner: QObject, callback: Callable[[], object]) -> None:
    """Call `callback` now, and after every change of theme or text size until `owner` is destroyed."""
    _AppearanceObserver(owner, callback)
    callback()
