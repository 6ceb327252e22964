"""The panel under the plot, which displays the view's table and explains the selected row."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from engine.errors import SuggestedFix
from engine.results.result import HeadlineChoices, Result
from gui.figures.tables import Table
from gui.figures.views.result_tables import PIN_SEPARATOR, GroupTable, MethodTable
from gui.results.table_view import TableView
from gui.widgets import theme
from gui.widgets.common import create_button, create_hbox, create_label, create_scroll_area, create_vbox
from gui.widgets.fix_buttons import FixButtons
from gui.widgets.segmented_buttons import SegmentedButtons
from gui.workers.analysis_output import AnalysisOutput
from gui.workers.output_tables import list_default_tables, list_view_tables


class TablePanel(QWidget):
    setting_changed = Signal(object)
    """The changed view settings, by key."""
    fix_chosen = Signal(object)
    """The `SuggestedFix` of a button that applies to the selected rows."""
    table_chosen = Signal()
    """The user has switched to another of the view's tables."""

    def __init__(self) -> None:
        super().__init__()
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        # Separate widgets, so that the methods and the groups keep their order and scroll position.
        self.methods_table = TableView("methods")
        self._groups_table = TableView("groups")
        self._other_table = TableView("view-table")
        self.current_table = self.methods_table
        table_views = self.methods_table, self._groups_table, self._other_table
        for table_view in table_views:
            table_view.row_selected.connect(partial(self._on_row_selected, table_view))
            table_view.selectionModel().selectionChanged.connect(self._update_fix_buttons)

        self._table_choice = SegmentedButtons("Table")
        self._table_choice.chosen.connect(self._show_table)
        self._table_choice.chosen.connect(self.table_chosen)
        self._explanation_label = create_label(role=theme.MUTED_TEXT)
        self._explanation_label.setObjectName("explanation")
        explanation_area = create_scroll_area(create_vbox(self._explanation_label))
        self._explanation_label.parentWidget().setBackgroundRole(theme.PANEL_BACKGROUND)  # type: ignore[union-attr]
        theme.bind_to_appearance(self, lambda: explanation_area.setFixedHeight(theme.APPEARANCE.get_lines_height(2)))
        self._fix_buttons = FixButtons()
        self._fix_buttons.fix_chosen.connect(self.fix_chosen)
        copy_button = create_button("Copy table", lambda: self.current_table.copy_rows(all_rows=True))
        copy_button.setFlat(True)
        footer = create_hbox(self._table_choice, explanation_area, self._fix_buttons, copy_button, spacing=10)
        self.setLayout(create_vbox(*table_views, footer, spacing=4))
        for widget in (self._table_choice, self._groups_table, self._other_table, self._fix_buttons):
            widget.hide()

        self._output: AnalysisOutput | None = None
        self._tables: Sequence[Table] = ()
        self._table_index = 0
        self._default_tables: Sequence[Table] = ()
        self._default_sources: tuple[Result, ...] = ()
        """The result and the pinned results from which `_default_tables` were built."""

    def compute_fitting_height(self, max_height: int) -> int:
        """Return the height nearest `max_height` at which the current table has no partial row and no spare room."""
        table_view = self.current_table
        content_height = self.sizeHint().height() - table_view.sizeHint().height() + table_view.get_content_height()
        hidden_row_count = max(round((content_height - max_height) / table_view.row_height), 0)
        return content_height - hidden_row_count * table_view.row_height

    def select_key(self, key: str) -> None:
        """Select `key`, which belongs to a mark of the plot, as if its row had been clicked."""
        tables = (self.current_table.table, *self._tables)
        setting_key = next((table.setting_key for table in tables if table.find_row(key) is not None), None)
        self.setting_changed.emit({setting_key or "selected": key})

    def show_output(self, output: AnalysisOutput) -> None:
        previous, self._output = self._output, output
        is_same_view = previous is not None and (previous.design, previous.view.key) == (output.design, output.view.key)
        is_pending = output.view_output is not None and output.view_output.is_pending
        # A view's own tables stay displayed until it has drawn new ones.
        if not (is_same_view and is_pending and self._tables is not self._default_tables):
            self._tables = list_view_tables(output.figure) or self._get_default_tables(output)
        self._show_table(self._table_index if is_same_view and self._table_index < len(self._tables) else 0)

    def _get_default_tables(self, output: AnalysisOutput) -> Sequence[Table]:
        assert output.result is not None
        sources = (output.result, *(pin.result for pin in output.pins))
        if list(map(id, sources)) != list(map(id, self._default_sources)):
            self._default_sources = sources
            self._default_tables = list_default_tables(output)
        return self._default_tables

    def _show_table(self, index: int) -> None:
        assert self._output is not None
        self._table_index = index
        self._table_choice.show_labels([table.name for table in self._tables], index)
        self._table_choice.setVisible(len(self._tables) > 1)
        table = self._tables[index]
        table_view = self._get_table_view(table)
        table_view.is_example = self._output.is_example
        table_view.show_table(table)
        if table_view is not self.current_table:
            self.current_table.hide()
            self.current_table = table_view
            table_view.show()
        key = table_view.selected_key if table.setting_key is None else self._get_setting(table.setting_key)
        is_pinned_row_selected = table_view.selected_key.startswith(key + PIN_SEPARATOR)
        if not is_pinned_row_selected:
            table_view.select_row(key)
        self._show_explanation(table, key)
        self._update_fix_buttons()

    def _get_table_view(self, table: Table) -> TableView:
        if isinstance(table, GroupTable):
            return self._groups_table
        return self.methods_table if isinstance(table, MethodTable) else self._other_table

    def _get_setting(self, setting_key: str) -> str:
        return "" if self._output is None else str(self._output.design_state.settings.get(setting_key, ""))

    def _show_explanation(self, table: Table, key: str) -> None:
        row_index = table.find_row(key)
        explanation = "" if row_index is None else table.describe_row(row_index)
        self._explanation_label.setText(explanation or f"{table.caption} {table.hint}".strip())

    def _update_fix_buttons(self) -> None:
        """Offer the table's actions that apply to the selected rows, and to report the selected model."""
        if self._output is None or self._output.result is None:
            return
        fixes = [_build_headline_fix(self._output.result, self._get_setting("selected"))]
        if (actions := self.current_table.table.actions) and self._output.group is None:
            row_indices = sorted(self.current_table.list_selected_rows())
            fixes += [action.build_labelled_fix(row_indices) for action in actions]
        self._fix_buttons.show_fixes([fix for fix in fixes if fix is not None])

    def _on_row_selected(self, table_view: TableView, key: str) -> None:
        table = table_view.table
        if table.setting_key is None:
            self._show_explanation(table, key)
        else:
            self.setting_changed.emit({table.setting_key: key.partition(PIN_SEPARATOR)[0]})


def _build_headline_fix(result: Result, key: str) -> SuggestedFix | None:
    """Return the fix that makes the model `key` the headline, or None if it is not eligible or already is."""
    choices = result.find_capability(HeadlineChoices)
    if choices is None or key not in choices.keys or key == choices.current:
        return None
    return SuggestedFix("Report this model", {"model": None if key == choices.default else key})
