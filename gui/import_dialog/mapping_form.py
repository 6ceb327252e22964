"""The form that maps one table: a row for each field of its layout, and one for its filters."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QGridLayout, QWidget

from engine.design import Design
from engine.formatting import format_list
from engine.importing.layout import ANY_NUMBER, Field, Layout, RowUnit
from engine.importing.sample import has_values
from engine.importing.selection import Candidate
from engine.table import roles
from engine.table.dataset import Dataset
from gui.import_dialog.column_fields import ColumnChecklist, ColumnMenus
from gui.import_dialog.filter_field import FilterField
from gui.widgets import theme
from gui.widgets.common import create_expand_button, create_hbox, create_label, create_vbox
from gui.widgets.theme import APPEARANCE

_LABEL_WIDTH_DIGITS = 26

_COMMON_FIELDS = (
    Field(roles.PERIOD, has_values, min_columns=0, max_columns=3, label="Period"),
    Field(roles.GROUP, has_values, min_columns=0, max_columns=ANY_NUMBER, label="Split by"),
    Field(roles.AREA, has_values, min_columns=0, label="Area"),
    Field(roles.DENOMINATOR, has_values, min_columns=0, label="Denominator"),
)
_HINT_BY_COMMON_ROLE_KEY = {
    "period": "An estimate per year or season",
    "group": "An estimate per site or species",
    "area": "Gives the density",
    "denominator": "Gives the prevalence",
}
_PRIMARY_ROLE_KEYS = ("occasion", "date", "period", "group", "frequency", "covariate", "effort")
"""Optional fields with other roles are collapsed while they have no column."""
_HINT_BY_ROLE_KEY = {
    "individual": "Its tag, ring, code or name",
    "previous-tag": "The tag that was replaced",
    "occasion": "The date, night, visit or pass",
    "period": "The year, season or trip",
    "group": "Such as the factory or model",
    "covariate": "Traits, such as sex or weight",
    "frequency": "How many the row stands for",
    "presence": "Yes or no, or 1 or 0",
    "history": "A digit for each occasion",
    "members": "Each lists who was seen",
    "list": "The source of the entry",
    "marked": "Marked before this catch",
    "caught": "How many were caught in all",
    "recaptured": "Caught with a mark",
    "unmarked": "Caught without a mark",
    "effort": "Such as seconds or trap nights",
}


class FieldLabel(QWidget):
    """The `title` of a row, with a `hint` below it."""

    def __init__(self, title: str, hint: str = "") -> None:
        super().__init__()
        self.guess_label = create_label("a guess", theme.ERROR_TEXT, wrap=False)
        self.guess_label.setObjectName("caption")
        self.guess_label.hide()
        title_row = create_hbox(create_label(title), self.guess_label)
        title_row.setStretch(0, 1)
        layout = create_vbox(title_row, spacing=0)
        if hint:
            hint_label = create_label(hint, theme.MUTED_TEXT)
            hint_label.setObjectName("caption")
            layout.addWidget(hint_label)
        self.setLayout(layout)
        self.setFixedWidth(APPEARANCE.get_digits_width(_LABEL_WIDTH_DIGITS))
        if not hint:
            layout.setContentsMargins(0, 5, 0, 0)


def _list_fields(design: Design, layout: Layout) -> list[Field]:
    """Return the fields of `layout` and the common ones, in order of importance. An extra table has only its own."""
    common_fields = [target for target in _COMMON_FIELDS if target.role in set(design.roles) - layout.roles]
    fields = [*layout.fields, *common_fields] if layout.read is not None else list(layout.fields)
    return sorted(fields, key=lambda target: (not _is_primary(target, layout), target.role == roles.COVARIATE))


def _is_primary(target: Field, layout: Layout) -> bool:
    if target.min_columns or layout.read is None:
        return True
    if target.role == roles.PERIOD and roles.PERIOD not in layout.roles:
        return not layout.spans_periods
    if target.role == roles.INDIVIDUAL:
        return layout.row_unit is RowUnit.INDIVIDUAL
    return target.role.key in _PRIMARY_ROLE_KEYS


class _FieldRow:
    def __init__(self, target: Field, table: Candidate) -> None:
        self.target = target
        hints = _HINT_BY_COMMON_ROLE_KEY if target in _COMMON_FIELDS else _HINT_BY_ROLE_KEY
        self.label = FieldLabel(target.title, hints.get(target.role.key, ""))
        columns = table.sample.columns
        self.editor: ColumnChecklist | ColumnMenus
        if target.max_columns == ANY_NUMBER and target.role != roles.GROUP:
            self.editor = ColumnChecklist(target.title, columns)
        else:
            self.editor = ColumnMenus(target.title, columns, target.max_columns)
        self.is_pinned = _is_primary(target, table.mapping.layout)
        """Whether the row is visible even while the other fields are collapsed."""

    def show_mapping(self, table: Candidate) -> None:
        columns = table.mapping.find_columns(*self.target.roles)
        self.editor.show_columns(columns, is_missing=self.target in table.mapping.missing_fields)
        self.is_pinned = self.is_pinned or bool(columns)
        self.label.guess_label.setVisible(not table.mapping.guessed_columns.isdisjoint(columns))


class MappingForm(QWidget):
    """Its rows are fixed. Another design, layout or set of columns needs a new form."""

    columns_chosen = Signal(object, object)
    """A `Field`, and the list of its column indices."""
    filter_chosen = Signal(int, object)
    """The index of a column, and its `Filter` or None."""

    def __init__(self, design: Design, table: Candidate) -> None:
        super().__init__()
        self._design = design
        self._table = table
        self._rows = [_FieldRow(target, table) for target in _list_fields(design, table.mapping.layout)]
        self._filter_field = FilterField()
        self._filter_field.edited.connect(self.filter_chosen)
        self._more_button = create_expand_button()
        self._more_button.setAutoDefault(False)
        self._more_button.setObjectName("more-fields")
        self._more_button.toggled.connect(self._update_visibility)
        grid = QGridLayout()
        grid.setSpacing(6)
        grid.setColumnStretch(1, 1)
        for row in self._rows:
            row.editor.edited.connect(partial(self.columns_chosen.emit, row.target))
        filter_label = FieldLabel("Rows", "Keep or leave out by value")
        widgets = [*((row.label, row.editor) for row in self._rows), (filter_label, self._filter_field)]
        for index, (label, editor) in enumerate(widgets):
            grid.addWidget(label, index, 0, Qt.AlignmentFlag.AlignTop)
            grid.addWidget(editor, index, 1, Qt.AlignmentFlag.AlignTop)
        self.setLayout(create_vbox(grid, create_hbox(self._more_button, None), spacing=2))

    def can_show(self, design: Design, table: Candidate) -> bool:
        is_same_layout = design is self._design and table.mapping.layout is self._table.mapping.layout
        dataset, own_dataset = table.loaded.dataset, self._table.loaded.dataset
        return (
            is_same_layout
            and dataset.column_names == own_dataset.column_names
            and dataset.table.is_equal(own_dataset.table)
        )

    def show_mapping(self, table: Candidate, dataset: Dataset) -> None:
        for row in self._rows:
            row.show_mapping(table)
        self._filter_field.show_dataset(dataset)
        self._update_visibility()

    def _update_visibility(self) -> None:
        is_expanded = self._more_button.isChecked()
        for row in self._rows:
            row.label.setVisible(row.is_pinned or is_expanded)
            row.editor.setVisible(row.is_pinned or is_expanded)
        titles = [row.target.title.lower() for row in self._rows if not row.is_pinned]
        self._more_button.setText("Fewer fields" if is_expanded else f"More fields: {format_list(titles, 3)}")
        self._more_button.setVisible(bool(titles))
