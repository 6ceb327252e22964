"""The main window: its tabs, and the objects that they share."""

from pathlib import Path

from PySide6.QtCore import QByteArray, QEvent, QSettings, QSize, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QResizeEvent
from PySide6.QtWidgets import QMainWindow, QMessageBox, QTabWidget

from engine.designs import DESIGNS
from gui.document.document import Document
from gui.main_window.files import FileActions
from gui.main_window.help import HelpWindow
from gui.main_window.importer import Importer
from gui.main_window.layout_manager import LayoutManager
from gui.main_window.menus import Menus
from gui.main_window.page import AnalysisPage
from gui.main_window.recovery import CrashRecovery
from gui.main_window.sharing import SharingActions
from gui.main_window.status_bar import StatusBar
from gui.widgets.common import create_vbox, wrap_layout
from gui.widgets.tab_order import move_focus
from gui.workers.worker import Worker

_WRITE_POLL_MILLISECONDS = 30
_TAB_TITLES = list(dict.fromkeys(design.tab for design in DESIGNS.values()))


class _TabWidget(QTabWidget):
    """Ignores a layout request that leaves the minimum size unchanged.

    Qt would otherwise repaint the entire page whenever a label on it changes length.
    """

    _last_minimum_size = QSize()

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest:
            minimum_size = self.minimumSizeHint()
            if minimum_size == self._last_minimum_size:
                return True
            self._last_minimum_size = minimum_size
        return super().event(event)


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.document = Document(self)
        self.worker = Worker(self)
        self.setStatusBar(StatusBar(self.worker))
        self.files = FileActions(self, self.document, self.worker)
        self.recovery = CrashRecovery(self, self.document, self.worker, self.files.digests)
        self.importer = Importer(self, self.document, self.worker, self.files)
        self.sharing = SharingActions(self, lambda: self.page, self.document, self.worker)
        self.tabs = _TabWidget()
        self.tabs.tabBar().setObjectName("studies")
        self.pages: dict[int, AnalysisPage] = {}
        """By tab index. Each is built when it is first shown, to shorten start-up."""
        for title in _TAB_TITLES:
            self.tabs.addTab(wrap_layout(create_vbox()), title)
        self.setCentralWidget(self.tabs)
        self.layout_manager = LayoutManager(self)
        self.menus = Menus(self)
        self.help_window: HelpWindow | None = None
        self._is_close_confirmed = False
        self.setAcceptDrops(True)
        self._restore_layout()
        self.recovery.message_posted.connect(self.statusBar().showMessage)
        self.tabs.currentChanged.connect(self._on_tab_changed)
        self.document.changed.connect(self._refresh)
        self.document.loaded.connect(self._show_options)
        self.menus.update_actions()
        # The first analysis loads SciPy, which would delay the first paint.
        QTimer.singleShot(0, self, self._refresh)

    @property
    def page(self) -> AnalysisPage:
        if (index := self.tabs.currentIndex()) not in self.pages:
            self._add_page(index)
        return self.pages[index]

    def _add_page(self, index: int) -> None:
        designs = [key for key, design in DESIGNS.items() if design.tab == _TAB_TITLES[index]]
        page = self.pages[index] = AnalysisPage(designs, self.document, self.worker)
        if isinstance(form_width := QSettings().value(f"layout/form_width/{index}", 0.0, float), float):
            page.form_width = form_width
        page.import_requested.connect(self.importer.handle_request)
        page.design_switch_requested.connect(self.files.switch_design)
        self.menus.register_page(page)
        self.layout_manager.register_page(page)
        self.tabs.widget(index).layout().addWidget(page)  # type: ignore[union-attr]

    def open_path(self, path: Path) -> None:
        """Open a study file, or import a data file."""
        self.importer.import_file(path)

    def show_help(self, page_name: str = "") -> None:
        self.help_window = self.help_window or HelpWindow(self, self.worker)
        self.help_window.show_page(page_name or self.document.design)

    def _on_tab_changed(self) -> None:
        if self.document.design not in self.page.designs:
            self.document.show_design(self.page.design)
        self.page.refresh(force=True)

    def _refresh(self) -> None:
        self.tabs.setCurrentIndex(_TAB_TITLES.index(DESIGNS[self.document.design].tab))
        self.page.refresh()
        self.menus.update_undo_actions()

    def _show_options(self) -> None:
        self.page.form.expand_nonempty_sections()

    def _restore_layout(self) -> None:
        settings = QSettings()
        self.resize((self.screen().availableSize() * 0.92).boundedTo(QSize(1320, 860)))
        if isinstance(geometry := settings.value("layout/window"), QByteArray):
            self.restoreGeometry(geometry)

    def _save_layout(self) -> None:
        settings = QSettings()
        settings.setValue("layout/window", self.saveGeometry())
        for index, page in self.pages.items():
            page.store_form_width()
            settings.setValue(f"layout/form_width/{index}", page.form_width)

    def focusNextPrevChild(self, forwards: bool) -> bool:
        return move_focus(self, forwards=forwards)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.layout_manager.fit_to_window()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(event.mimeData().hasUrls() or event.mimeData().hasText())

    def dropEvent(self, event: QDropEvent) -> None:
        self.importer.import_mime_data(event.mimeData())

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.sharing.is_writing:
            event.ignore()
            self.statusBar().showMessage("Unseen will close when the file has been written.")
            QTimer.singleShot(_WRITE_POLL_MILLISECONDS, self, self._close_if_written)
            return
        if self.document.is_modified and not self._is_close_confirmed:
            event.ignore()
            self.files.confirm_discard(self.close_without_asking)
            return
        self.layout_manager.present_action.setChecked(False)
        self._save_layout()
        self.worker.stop()
        self.recovery.discard()
        event.accept()

    def _close_if_written(self) -> None:
        if any(box.isVisible() for box in self.findChildren(QMessageBox)):
            # The write failed, and its error message must stay visible.
            self._is_close_confirmed = False
            self.statusBar().clearMessage()
        else:
            self.close()

    def close_without_asking(self) -> None:
        self._is_close_confirmed = True
        self.close()
