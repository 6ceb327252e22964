"""The two forms of the export dialog: the page setup, and a figure's title, axes and layers."""

from dataclasses import replace
from datetime import date, timedelta

from msgspec import structs
from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QCheckBox, QFormLayout, QListWidget, QListWidgetItem, QWidget

from engine.errors import StudyError
from engine.number_parsing import parse_typed_real
from engine.validation import parse_count, parse_real
from gui.document.style import PAGE_PRESETS, AxisEdits, FigureEdits, PageSetup
from gui.figures.description import Axis, Figure
from gui.figures.drawing.page_layout import CM_PER_INCH
from gui.figures.editing import apply_edits, list_layers
from gui.widgets.common import create_hbox, create_label
from gui.widgets.fields import ChoiceField, CountField, RealField, TextField

_CM_PER_UNIT = {"cm": 1.0, "in": CM_PER_INCH}
_CUSTOM_PRESET = "Custom"
_EPOCH = date(1970, 1, 1)
# `date` covers years 1 to 9999.
_MAX_DAYS_FROM_EPOCH = 700_000
_MAX_AXIS_LIMIT = 1e30


def _set_names(field: QWidget, object_name: str, accessible_name: str) -> QWidget:
    field.setObjectName(object_name)
    field.setAccessibleName(accessible_name)
    return field


def _round_page_size(page: PageSetup) -> tuple[float, ...]:
    return round(page.width, 1), round(page.height, 1), page.points


class PageFields(QWidget):
    edited = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.format_field = ChoiceField({"png": "PNG image", "svg": "SVG drawing", "pdf": "PDF"})
        self._preset = ChoiceField({name: name for name in (*PAGE_PRESETS, _CUSTOM_PRESET)})
        self._units = ChoiceField({"cm": "centimetres", "in": "inches"})
        self._width = RealField()
        self._height = RealField()
        self._font_size = RealField()
        self._dpi = CountField()
        self._background = ChoiceField({"light": "White", "dark": "Dark"})
        self._title_box = QCheckBox("Include the title")
        self._adjust_box = QCheckBox("Adjust the height or font to fit")
        self._cm_per_unit = _CM_PER_UNIT["cm"]
        self._preset.edited.connect(self._apply_preset)
        self._units.edited.connect(self._convert_units)
        layout = QFormLayout(self)
        for name, label, field in (
            ("preset", "Preset", self._preset),
            ("format", "Format", self.format_field),
            ("units", "Units", self._units),
            ("width", "Width", self._width),
            ("height", "Height", self._height),
            ("points", "Font size, points", self._font_size),
            ("dpi", "Dots per inch", self._dpi),
            ("background", "Background", self._background),
        ):
            layout.addRow(label, _set_names(field, name, label))
            field.edited.connect(self._on_field_edited)
        for box in (self._title_box, self._adjust_box):
            box.setAccessibleName(box.text())
            layout.addRow(box)
            box.clicked.connect(self._on_field_edited)

    @property
    def is_png(self) -> bool:
        return bool(self.format_field.currentData() == "png")

    def _on_field_edited(self) -> None:
        self._dpi.setEnabled(self.is_png)
        self.edited.emit()

    def show_page(self, page: PageSetup) -> None:
        self._width.show_value(round(page.width / self._cm_per_unit, 2))
        self._height.show_value(round(page.height / self._cm_per_unit, 2))
        self._font_size.show_value(page.points)
        self._dpi.show_value(page.dpi)
        self._background.show_value(page.theme)
        self._title_box.setChecked(page.titled)
        self._adjust_box.setChecked(page.can_grow)
        self.show_matching_preset(page)

    def choose_printable_page(self) -> None:
        self.show_page(PAGE_PRESETS["Page"])
        self.format_field.show_value("pdf")
        self._dpi.setEnabled(False)

    def show_matching_preset(self, page: PageSetup) -> None:
        matches = (name for name, preset in PAGE_PRESETS.items() if _round_page_size(preset) == _round_page_size(page))
        self._preset.show_value(next(matches, _CUSTOM_PRESET))

    def parse_page(self) -> PageSetup:
        """Raises `StudyError` for an invalid field."""
        width, height, font_size = (
            parse_real(field.parse_text(field.text()), field.accessibleName())
            for field in (self._width, self._height, self._font_size)
        )
        dpi = parse_count(self._dpi.value, "Dots per inch", minimum=36) if self._dpi.isEnabled() else PageSetup().dpi
        return PageSetup(
            width=width * self._cm_per_unit,
            height=height * self._cm_per_unit,
            points=font_size,
            dpi=dpi,
            theme=self._background.currentData(),
            titled=self._title_box.isChecked(),
            can_grow=self._adjust_box.isChecked(),
        )

    def _apply_preset(self, name: str) -> None:
        if name in PAGE_PRESETS:
            self.show_page(structs.replace(PAGE_PRESETS[name], theme=self._background.currentData()))

    def _convert_units(self, unit: str) -> None:
        for field in (self._width, self._height):
            if isinstance(value := field.parse_text(field.text()), float):
                field.show_value(round(value * self._cm_per_unit / _CM_PER_UNIT[unit], 2))
        self._cm_per_unit = _CM_PER_UNIT[unit]


class _AxisFields:
    def __init__(self, layout: QFormLayout, name: str, title: str) -> None:
        self._label = TextField()
        self._low = TextField()
        self._high = TextField()
        self.fields = self._label, self._low, self._high
        self._axis = Axis("", 0, 1)
        self._title = title
        _set_names(self._low, f"{name}-from", f"{title}, from")
        _set_names(self._high, f"{name}-to", f"{title}, to")
        layout.addRow(title, _set_names(self._label, f"{name}-label", f"{title}, label"))
        layout.addRow("from", create_hbox(self._low, create_label("to", wrap=False), self._high))

    def show_axis(self, axis: Axis, edits: FigureEdits) -> None:
        self._axis = axis
        axis_edits = edits.axes.get(axis.label, AxisEdits())
        self._label.setPlaceholderText(axis.label)
        self._label.show_value(axis_edits.label)
        self._label.setEnabled(not axis.is_hidden)
        self.show_default_limits(axis)
        for field, limit in ((self._low, axis_edits.low), (self._high, axis_edits.high)):
            field.setEnabled(not (axis.is_hidden or axis.categories))
            field.show_value(None if limit is None else self._format_limit(limit, 15))

    def show_default_limits(self, axis: Axis) -> None:
        self._axis = replace(self._axis, low=axis.low, high=axis.high)
        for field, limit in ((self._low, axis.low), (self._high, axis.high)):
            field.setPlaceholderText("" if axis.is_hidden or axis.categories else self._format_limit(limit, 6))

    def _format_limit(self, limit: float, significant_digits: int) -> str:
        if self._axis.kind == "date":
            days = min(max(round(limit), -_MAX_DAYS_FROM_EPOCH), _MAX_DAYS_FROM_EPOCH)
            return (_EPOCH + timedelta(days=days)).isoformat()
        if self._axis.kind == "percent":
            return f"{limit * 100:.{significant_digits}g}%"
        rounded = float(f"{limit:.{significant_digits}g}")
        return f"{rounded:.15g}"

    def _parse_limit(self, field: TextField) -> float | None:
        text = field.text().strip().replace("−", "-")
        if not text:
            return None
        if self._axis.kind == "date":
            try:
                return (date.fromisoformat(text) - _EPOCH).days
            except ValueError:
                raise StudyError(self._title, f"Write the date as {field.placeholderText()}.") from None
        limit = parse_real(parse_typed_real(text.removesuffix("%")), self._title)
        return limit / 100 if self._axis.kind == "percent" else limit

    def parse_edits(self) -> dict[str, AxisEdits]:
        """Return the edits under the axis's default label. Raises `StudyError` for invalid limits."""
        axis = self._axis
        edits = AxisEdits(self._label.text() or None, self._parse_limit(self._low), self._parse_limit(self._high))
        if edits.low is not None or edits.high is not None:
            low = axis.low if edits.low is None else edits.low
            high = axis.high if edits.high is None else edits.high
            if not -_MAX_AXIS_LIMIT < low < high < _MAX_AXIS_LIMIT:
                raise StudyError(self._title, "It must run from a lower number to a higher one.")
            if axis.is_log and low <= 0:
                raise StudyError(self._title, "A log axis must start above 0.")
        return {axis.label: edits}


class FigureFields(QWidget):
    """The title, axes and layers of a figure. Each text field's placeholder is the view's default."""

    edited = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._edits = FigureEdits()
        self._title = TextField()
        layout = QFormLayout(self)
        layout.addRow("Title", _set_names(self._title, "plot-title", "Title"))
        self._x_fields = _AxisFields(layout, "x", "X axis")
        self._y_fields = _AxisFields(layout, "y", "Y axis")
        for field in (self._title, *self._x_fields.fields, *self._y_fields.fields):
            field.edited.connect(self.edited)
        self._layer_list = QListWidget()
        self._layer_list.setWordWrap(True)
        self._layer_list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._layer_list.itemChanged.connect(self._on_layer_toggled)
        layout.addRow(create_label("Layers"))
        layout.addRow(_set_names(self._layer_list, "layers", "Layers"))

    def show_figure(self, figure: Figure, edits: FigureEdits) -> None:
        self._figure = figure
        self._edits = edits
        self._title.setPlaceholderText(figure.title)
        with QSignalBlocker(self):
            self._title.show_value(edits.title)
            self._x_fields.show_axis(figure.x, edits)
            self._y_fields.show_axis(figure.y, edits)
        self._layer_list.clear()
        for layer, label in list_layers(figure).items():
            item = QListWidgetItem(label)
            item.setData(Qt.ItemDataRole.UserRole, layer)
            item.setCheckState(Qt.CheckState.Unchecked if layer in edits.hidden else Qt.CheckState.Checked)
            self._layer_list.addItem(item)

    def _on_layer_toggled(self, item: QListWidgetItem) -> None:
        self._edits = self._edits.toggle_layer(item.data(Qt.ItemDataRole.UserRole))
        self.edited.emit()

    def parse_edits(self) -> FigureEdits:
        """Raises `StudyError` for an invalid field."""
        x_edits = self._x_fields.parse_edits()
        # The default limits of y depend on the limits of x.
        self._y_fields.show_default_limits(apply_edits(self._figure, FigureEdits(axes=x_edits)).y)
        axes = self._edits.axes | self._y_fields.parse_edits() | x_edits
        changed_axes = {label: axis_edits for label, axis_edits in axes.items() if axis_edits != AxisEdits()}
        return FigureEdits(self._title.text() or None, changed_axes, self._edits.hidden)
