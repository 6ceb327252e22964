"""Cases in which changes could be lost, or an error hidden."""

import json
import os
import subprocess
import sys
import threading
from xml.etree import ElementTree

import pytest
from PySide6.QtCore import QStandardPaths, QTimer
from PySide6.QtWidgets import QApplication, QDialogButtonBox

from engine import StudyError, estimate
from engine.storage import write_atomically
from gui.cli import write_outputs
from gui.document import drafts
from tests.support.cases import ROOT

STUDY = {"design": "two-sample", "marked": 300, "caught": 250, "recaptured": 15}


def save_study(user, path):
    user.window.files.save_to(path)
    user.wait_until_idle()
    return json.loads(path.read_bytes())


def test_saving_over_a_file_that_changed_on_disk_asks(user, tmp_path):
    path = tmp_path / "work.unseen"
    save_study(user, path)
    other_user = type(user)(user.qtbot)
    other_user.window.open_path(path)
    other_user.wait_until_idle()
    other_user.type_text("recaptured", "20")
    assert save_study(other_user, path)["recaptured"] == 20
    other_user.window.close()
    user.window.activateWindow()
    user.type_text("marked", "400")
    assert save_study(user, path)["recaptured"] == 20 and "changed by another window" in user.message_box.text()
    assert user.window.isWindowModified()
    user.click_button("Replace it", user.message_box)
    assert json.loads(path.read_bytes())["marked"] == 400 and not user.window.isWindowModified()
    user.type_text("marked", "500")
    assert save_study(user, path)["marked"] == 500 and user.message_box is None


@pytest.mark.parametrize("step", ["fsync", "replace"])
def test_a_cancelled_save_reports_whether_the_file_was_replaced(user, tmp_path, monkeypatch, step):
    path = tmp_path / "work.unseen"
    save_study(user, path)
    user.type_text("marked", "400")
    reached = threading.Event()
    cancelled = threading.Event()
    original_function = getattr(os, step)

    def pause(*arguments):
        reached.set()
        cancelled.wait(10)
        return original_function(*arguments)

    user.window.recovery._timer.stop()
    monkeypatch.setattr(os, step, pause)
    user.window.files.save_to(path)
    assert reached.wait(10)
    user.window.worker.cancel()
    cancelled.set()
    user.wait_until_idle()
    is_cancelled_in_time = step == "fsync"
    assert json.loads(path.read_bytes())["marked"] == (300 if is_cancelled_in_time else 400)
    assert (user.message_box is not None) == user.window.isWindowModified() == is_cancelled_in_time
    assert not list(tmp_path.glob(".*"))


@pytest.fixture
def recovery_directory(user):
    directory = user.window.recovery._directory
    assert directory.is_relative_to(
        QStandardPaths.writableLocation(QStandardPaths.StandardLocation.AppLocalDataLocation)
    )
    directory.mkdir(parents=True, exist_ok=True)
    (directory / "good.unseen").write_text(json.dumps(STUDY))
    os.utime(directory / "good.unseen", (1, 1))
    yield directory
    for path in (*directory.glob("good.*"), *directory.glob("bad.*")):
        if path.suffix != ".lock":
            path.unlink()


@pytest.mark.parametrize("name", ["bad.unseen", "good.origin", "good.lock"])
def test_an_empty_file_does_not_hide_a_valid_recovery_file(user, recovery_directory, name):
    (recovery_directory / name).write_bytes(b"")
    user.window.recovery.restore(lambda: None)
    user.wait_until_idle()
    assert user.headline == "5,000"
    assert not (recovery_directory / "bad.unseen").exists() and (recovery_directory / "bad.damaged").exists() == (
        name == "bad.unseen"
    )


def test_a_recovered_document_does_not_overwrite_a_file_that_has_changed(user, recovery_directory, tmp_path):
    path = tmp_path / "work.unseen"
    path.write_text(json.dumps(STUDY | {"marked": 999}))
    (recovery_directory / "good.origin").write_text(json.dumps({"path": str(path), "sha256": "of an earlier file"}))
    user.window.recovery.restore(lambda: None)
    user.wait_until_idle()
    user.trigger_action("Save")
    assert json.loads(path.read_bytes())["marked"] == 999 and "changed by another" in user.message_box.text()


def test_quitting_waits_for_a_report(user, tmp_path, monkeypatch):
    monkeypatch.setattr("gui.main_window.sharing.prompt_save_path", lambda *_: tmp_path / "report.pdf")
    user.window.sharing.write_report()
    QApplication.activeModalWidget().findChild(QDialogButtonBox).accepted.emit()
    user.window.close()
    assert user.window.isVisible()
    user.qtbot.waitUntil(lambda: not user.window.isVisible(), timeout=60_000)
    assert (tmp_path / "report.pdf").read_bytes().startswith(b"%PDF")


def test_quitting_does_not_wait_for_a_report_that_was_superseded(user, tmp_path, monkeypatch):
    monkeypatch.setattr("gui.main_window.sharing.prompt_save_path", lambda *_: tmp_path / "report.html")
    for _ in range(2):
        user.window.sharing.write_report()
        QApplication.activeModalWidget().findChild(QDialogButtonBox).accepted.emit()
    user.window.close()
    user.qtbot.waitUntil(lambda: not user.window.isVisible(), timeout=60_000)
    assert "6,250" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_the_temporary_file_of_a_killed_save_is_removed(tmp_path):
    script = "import os, sys, pathlib, engine.storage as s; os.fsync = lambda _: os._exit(9); "
    script += "s.write_atomically(pathlib.Path(sys.argv[1]), b'x')"
    subprocess.run([sys.executable, "-c", script, tmp_path / "a.unseen"], cwd=ROOT, check=False)
    assert len(list(tmp_path.iterdir())) == 1
    write_atomically(tmp_path / "b.unseen", b"y")
    assert [path.name for path in tmp_path.iterdir()] == ["b.unseen"]


def test_an_inaccessible_directory_is_reported(tmp_path, monkeypatch):
    def raise_permission_error(*_, **__):
        raise PermissionError(13, "Permission denied")

    with monkeypatch.context() as patch:
        for name in ("stat", "scandir", "unlink"):
            patch.setattr(os, name, raise_permission_error)
        patch.setattr("pathlib.Path.open", raise_permission_error)
        with pytest.raises(StudyError, match=r"a\.unseen could not be written: Permission denied"):
            write_atomically(tmp_path / "a.unseen", b"x")


def test_a_control_character_in_a_name_leaves_the_svg_valid(application, tmp_path):
    study = json.loads((ROOT / "tests" / "faults" / "control-character-svg.json").read_bytes())
    write_outputs(estimate(study), study, {}, [f"series={tmp_path / 'a.svg'}"], None)
    drawing = ElementTree.parse(tmp_path / "a.svg").getroot()
    assert "a b" in drawing.itertext()
    assert all(
        element.get("font-family").endswith(", sans-serif") for element in drawing.iterfind(".//*[@font-family]")
    )


LONG_NAME = "W" * 300


@pytest.mark.parametrize(
    "study",
    [
        {"design": "serials", "serials": {LONG_NAME: [3, 9, 20, 21, 22, 23, 24, 9000], "b": [4, 30, 41]}},
        {"design": "removal", "groups": {LONG_NAME: {"caught": [9, 9, 9]}, "b": {"caught": [30, 9, 3]}}},
        {
            "design": "lists",
            "names": [LONG_NAME, "b", "c"],
            "histories": dict.fromkeys(["100", "010", "001", "110", "011"], 9),
        },
    ],
    ids=lambda study: study["design"],
)
def test_a_long_name_does_not_widen_the_window(user, study):
    user.window.document.set_draft(study["design"], drafts.from_study(study), "test")
    for settings in ({}, {"group": LONG_NAME}, {"view": "overlaps", "overlaps.show": "pairs"}, {"view": "sensitivity"}):
        user.window.document.set_settings(settings)
        user.wait_until_idle()
        assert user.window.width() == 1280


def test_collapsing_a_section_does_not_hide_its_error(user):
    user.click_button("More options")
    user.type_text("cutoff", "7")
    user.click_button("More options")
    assert user.error.startswith("cutoff")


def test_saving_very_many_points_can_be_cancelled(user, tmp_path, monkeypatch):
    def generate_endless_rows(*_):
        while True:
            yield [1, 2]

    monkeypatch.setattr("gui.main_window.sharing.prompt_save_path", lambda *_: tmp_path / "points.csv")
    monkeypatch.setattr("gui.main_window.sharing.iter_coordinate_rows", generate_endless_rows)
    user.window.sharing.save_points()
    QTimer.singleShot(50, user.window.worker.cancel)
    user.wait_until_idle()
    QApplication.processEvents()
    assert "Cancelled" in user.message_box.text() and not list(tmp_path.glob("*.csv"))


@pytest.mark.skipif(sys.platform != "linux", reason="a freedesktop.org entry")
def test_a_shortcut_replaces_nothing_without_confirmation(user, home):
    entry = home / "data" / "applications" / "unseen.desktop"
    entry.parent.mkdir(parents=True)
    entry.write_text("another program's")
    user.trigger_action("Add a desktop shortcut")
    assert entry.read_text() == "another program's" and str(entry) in user.message_box.text()
    user.click_button("Replace", user.message_box)
    assert "Exec=" in entry.read_text()
