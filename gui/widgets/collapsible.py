"""A panel that collapses to its title."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QToolButton, QWidget

from gui.widgets.common import create_vbox
from gui.widgets.icons import get_icon
from gui.widgets.theme import bind_to_appearance


class CollapsiblePanel(QWidget):
    """Shows `content` while `toggle_button` is checked."""

    def __init__(self, title: str, content: QWidget) -> None:
        super().__init__()
        self._content = content
        self.toggle_button = QToolButton(autoRaise=True)
        self.toggle_button.setCheckable(True)
        self.toggle_button.setText(title)
        self.toggle_button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.toggle_button.setObjectName("fold")
        self.toggle_button.toggled.connect(self._update_content)
        self.setLayout(create_vbox(self.toggle_button, content))
        bind_to_appearance(self, self._update_content)

    @property
    def is_expanded(self) -> bool:
        return self.toggle_button.isChecked()

    def expand(self) -> None:
        self.toggle_button.setChecked(True)

    def _update_content(self) -> None:
        self.toggle_button.setIcon(get_icon("chevron-down" if self.is_expanded else "chevron-right"))
        self._content.setVisible(self.is_expanded)
