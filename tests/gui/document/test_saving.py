"""Saving, opening, undo, crash recovery and the persisted preferences."""

import errno
import json
import os
import signal
import subprocess
import sys

import pytest
from PySide6.QtCore import QMimeData, QPointF, QSettings, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QMessageBox

from engine import estimate
from engine.formatting import format_number
from engine.study.migrations import migrate_study
from gui.main_window.files import list_recent_paths
from gui.widgets import theme
from tests.support.cases import ROOT

Button = QMessageBox.StandardButton
FORMAT_1_HEADLINES = {
    "two-sample": "6,250",
    "schnabel": "264",
    "removal": "298",
    "histories": "404",
    "lists": "376",
    "serials": "81.5",
}


def save_study(user, path):
    user.window.files.save_to(path)
    user.wait_until_idle()
    return json.loads(path.read_text())


def open_study(user, path):
    user.window.open_path(path)
    user.wait_until_idle()


def remove_grids(value):
    """Format 1 also kept a grid's text, which only repeated the inputs."""
    if isinstance(value, list):
        return list(map(remove_grids, value))
    if not isinstance(value, dict):
        return value
    parts = {key: remove_grids(part) for key, part in value.items() if key != "grid"}
    return {key: part for key, part in parts.items() if part != {}}


@pytest.mark.parametrize("design", FORMAT_1_HEADLINES)
def test_format_1_files_open_without_loss(user, design, tmp_path):
    path = ROOT / "tests" / "formats" / "1" / f"{design}.unseen"
    open_study(user, path)
    # Where the headline has changed since, the one that was saved is still a row.
    average = user.page.output.result.rows.get("average")
    assert (format_number(average.estimate) if average else user.headline) == FORMAT_1_HEADLINES[design]
    assert user.window.document.design_state.pins
    assert user.figure.title.startswith("Estimates and 90% intervals")
    saved = save_study(user, tmp_path / "again.unseen")
    assert saved == migrate_study({**remove_grids(json.loads(path.read_text())), "format": 2})


@pytest.mark.parametrize("grid", [[], [["9"], ["oops"]]])
def test_a_format_1_grid_without_inputs_opens_as_the_table(user, tmp_path, grid):
    path = tmp_path / "grid.unseen"
    path.write_text(json.dumps({"format": 1, "design": "removal", "window": {"form": {"grid": grid}}}))
    open_study(user, path)
    table = user.window.document.design_state.draft.dataset.table
    assert [table.get_row(index) for index in range(table.row_count)] == grid
    assert save_study(user, path)["window"]["table"].get("rows", []) == grid


def test_a_saved_file_is_a_study_and_holds_every_tab_pin_and_view(user, tmp_path):
    user.type_text("recaptured", "oops")
    user.select_tab("German tank")
    user.click_button("Pin")
    user.type_text("serials", "12 17  33 35 50")
    user.select_view("Posterior")
    assert user.window.isWindowModified()
    saved = save_study(user, tmp_path / "work.unseen")
    assert not user.window.isWindowModified()
    assert estimate(saved).headline.estimate == 59
    user.trigger_action("New")
    assert user.headline == "81.5"
    open_study(user, list_recent_paths()[0])
    assert user.find_widget("serials").toPlainText() == "12 17  33 35 50"
    assert "Pinned: Example, 10 serials up to 75" in user.legend
    assert user.figure.title.startswith("Posterior")
    user.select_tab("Capture-recapture")
    assert user.find_widget("recaptured").text() == "oops"


def test_data_changed_by_a_script_override_the_typed_text(user, tmp_path):
    user.select_tab("German tank")
    user.type_text("serials", "12 17 33 35 50")
    path = tmp_path / "work.unseen"
    path.write_text(json.dumps({**save_study(user, path), "serials": [19, 40, 42, 60]}))
    open_study(user, path)
    assert user.headline == "74"


@pytest.mark.parametrize("command", ["New", "Stadium: 500", "Quit"])
def test_nothing_unsaved_is_discarded_without_asking(user, command):
    user.type_text("recaptured", "15")
    user.trigger_action(command)
    user.click_message_button(Button.Cancel)
    assert user.window.isVisible()
    assert user.headline == "5,000"
    user.trigger_action(command)
    user.click_message_button(Button.Discard)
    if command == "Quit":
        assert not user.window.isVisible()
    else:
        assert user.headline == "6,250"


def test_choosing_save_writes_before_continuing(user, tmp_path, monkeypatch):
    monkeypatch.setattr("gui.main_window.files.prompt_save_path", lambda *_: tmp_path / "kept.unseen")
    user.type_text("recaptured", "15")
    user.trigger_action("New")
    user.click_message_button(Button.Save)
    assert json.loads((tmp_path / "kept.unseen").read_text())["recaptured"] == 15
    assert user.headline == "6,250"


def test_undo_and_redo_work_from_inside_a_field(user):
    user.type_text("recaptured", "15")
    user.type_text("marked", "600")
    field = user.find_widget("marked")
    for key, headline in ((Qt.Key.Key_Z, "5,000"), (Qt.Key.Key_Z, "6,250"), (Qt.Key.Key_Y, "5,000")):
        user.qtbot.keyClick(field, key, Qt.KeyboardModifier.ControlModifier)
        user.wait_until_idle()
        assert user.headline == headline


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [
        ('{"design": "two-sample", "marked": 3', "damaged"),
        ('{"format": 4, "design": "two-sample"}', "newer Unseen"),
        ('{"design": "two-sample", "markd": 3}', "Did you mean “marked”"),
        ('{"design": "two-sample", "prior": {"uper": 3}}', "Did you mean “upper”"),
        ('{"design": "two-sample", "marked": 3, "marked": 4}', "given twice"),
        ('{"design": "removal", "window": {"pins": [1]}}', "damaged"),
        ('{"format": 1, "design": "removal", "window": {"form": {"grid": [[1]]}}}', "“form” part"),
        ('{"design": "removal", "window": {"style": {"page": {"widht": 9}}}}', "“style” part"),
        ('{"design": "removal", "window": {"style": {"page": {"width": 1}}}}', "“style” part"),
        ('{"design": "removal", "window": {"style": {"edits": {"a": {"axes": {"N": {"low": NaN}}}}}}}', "“style” part"),
        ('{"design": "removal", "window": {"pin": []}}', "Did you mean “pins”"),
        ("[" * 200_000, "nested too deeply"),
        ('{"design": "removal", "caught": ' + "[" * 600 + "]" * 600 + "}", "nested too deeply"),
        ("[]", "JSON object"),
    ],
    ids=lambda value: value[:20],
)
def test_an_invalid_file_is_reported_and_changes_nothing(user, tmp_path, content, expected_message):
    user.type_text("recaptured", "15")
    path = tmp_path / "bad.unseen"
    path.write_text(content)
    open_study(user, path)
    assert expected_message in user.message_box.text()
    assert (user.headline, path.read_text()) == ("5,000", content)


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS])
def test_a_failed_write_preserves_the_old_file_and_the_document(user, tmp_path, monkeypatch, code):
    def raise_os_error(_descriptor):
        raise OSError(code, os.strerror(code))

    directory = tmp_path / "studies"
    directory.mkdir()
    before = save_study(user, directory / "work.unseen")
    user.type_text("recaptured", "15")
    monkeypatch.setattr(os, "fsync", raise_os_error)
    assert save_study(user, directory / "work.unseen") == before
    assert os.strerror(code) in user.message_box.text()
    assert user.window.isWindowModified()
    assert [path.name for path in directory.iterdir()] == ["work.unseen"]


def test_a_dropped_study_opens(user):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(ROOT / "tests" / "formats" / "1" / "removal.unseen")])
    user.window.dropEvent(
        QDropEvent(QPointF(), Qt.DropAction.CopyAction, data, Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier)
    )
    user.wait_until_idle()
    assert user.window.windowTitle().startswith("removal.unseen")


CRASH_SCRIPT = """
import os, pathlib, signal, time
from PySide6.QtWidgets import QApplication
from gui.document.edits import ValueEdit
from gui.main_window.app import prepare_application
from gui.main_window.window import MainWindow
application = QApplication([])
prepare_application(application)
window = MainWindow()
window.document.edit(ValueEdit({"recaptured": 15}))
while not list(pathlib.Path.home().rglob("*.unseen")):
    application.processEvents()
    time.sleep(0.01)
os.kill(os.getpid(), signal.SIGKILL)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="sets the data directory through the environment")
def test_unsaved_changes_are_recovered_after_sigkill(user, home):
    process = subprocess.run([sys.executable, "-c", CRASH_SCRIPT], cwd=ROOT, timeout=120, check=False)
    assert process.returncode == -signal.SIGKILL
    user.window.recovery.restore(lambda: None)
    user.wait_until_idle()
    assert user.headline == "5,000"
    assert user.window.isWindowModified()
    user.window.close_without_asking()
    assert not list(home.rglob("*.unseen"))


def test_the_theme_and_layout_persist(user):
    user.trigger_action("Dark")
    assert user.page.panel.plot.render_options.theme is theme.load_theme("dark")
    assert QSettings().value("theme") == "dark"
    user.trigger_action("Light")
    user.page.setSizes([400, 870])
    sizes = user.page.sizes()
    user.window.close()
    second_user = type(user)(user.qtbot)
    assert second_user.page.sizes()[0] == sizes[0]
    second_user.window.close()


@pytest.mark.skipif(sys.platform != "linux", reason="a freedesktop.org entry")
def test_the_desktop_shortcut_launches_this_installation_and_associates_study_files(user, home):
    user.trigger_action("Add a desktop shortcut")
    entry = (home / "data" / "applications" / "unseen.desktop").read_text()
    assert f'Exec="{sys.executable}" "{ROOT / "main.py"}" %f' in entry
    assert "*.unseen" in (home / "data" / "mime" / "packages" / "unseen.xml").read_text()
