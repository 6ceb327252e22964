"""The dialog for choosing a report's sections."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QDialog, QDialogButtonBox, QWidget

from gui.report.sections import list_sections
from gui.widgets import theme
from gui.widgets.common import create_hbox, create_label, create_vbox, escape_mnemonics
from gui.workers.analysis_output import AnalysisOutput


class ReportDialog(QDialog):
    def __init__(
        self, parent: QWidget, output: AnalysisOutput, on_accepted: Callable[[dict[str, bool]], object]
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Write a report")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._included = dict(output.design_state.style.sections)
        self._on_accepted = on_accepted
        text_column = create_vbox(create_label("Text and tables", theme.MUTED_TEXT))
        figure_column = create_vbox(create_label("Figures", theme.MUTED_TEXT))
        for section in list_sections(output):
            box = QCheckBox(escape_mnemonics(section.title))
            box.setChecked(section.is_included)
            box.toggled.connect(lambda is_checked, key=section.key: self._included.update({key: is_checked}))
            layout = figure_column if section.is_figure else text_column
            layout.addWidget(box)
        text_column.addStretch(1)
        figure_column.addStretch(1)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        buttons.addButton("Save as PDF, Word or a web page…", QDialogButtonBox.ButtonRole.AcceptRole).setDefault(True)
        buttons.accepted.connect(self._accept_sections)
        buttons.rejected.connect(self.reject)
        introduction = create_label("Every report opens with the answer and its warnings. What else should it hold?")
        self.setLayout(
            create_vbox(introduction, create_hbox(text_column, figure_column, spacing=24), buttons, spacing=14)
        )
        self.setContentsMargins(16, 14, 16, 12)

    def _accept_sections(self) -> None:
        self.accept()
        self._on_accepted(self._included)
