"""Adding a Linux shortcut, with stub system tools on PATH."""

import sys

import pytest
from PySide6.QtWidgets import QMessageBox, QWidget

from gui.main_window import desktop_shortcut

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="a freedesktop.org entry")

TOOL_NAMES = ("update-mime-database", "update-desktop-database", "xdg-mime")


@pytest.fixture
def tool_directory(tmp_path, monkeypatch):
    """The only directory on PATH. Each stub in it writes its LD_LIBRARY_PATH to NAME.log."""
    directory = tmp_path / "bin"
    directory.mkdir()
    for name in TOOL_NAMES:
        write_stub(directory / name, 'echo "${LD_LIBRARY_PATH-unset}" >"$0.log"')
    monkeypatch.setenv("PATH", str(directory))
    return directory


@pytest.fixture
def add_shortcut(application, qtbot, home, tool_directory):
    """A function that adds the shortcut and returns the text of the resulting message box."""
    parent = QWidget()
    qtbot.addWidget(parent)

    def add_and_read_message():
        desktop_shortcut.add_shortcut(parent)
        return parent.findChild(QMessageBox).text()

    return add_and_read_message


def write_stub(path, script):
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


@pytest.mark.parametrize("original_path", [None, "/opt/lib"])
def test_a_bundle_runs_the_tools_without_its_library_path(add_shortcut, tool_directory, monkeypatch, original_path):
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    monkeypatch.setenv("LD_LIBRARY_PATH", "/bundle/_internal")
    monkeypatch.delenv("LD_LIBRARY_PATH_ORIG", raising=False)
    if original_path:
        monkeypatch.setenv("LD_LIBRARY_PATH_ORIG", original_path)
    assert "now open in it" in add_shortcut()
    for name in TOOL_NAMES:
        assert (tool_directory / f"{name}.log").read_text().strip() == (original_path or "unset")


def test_a_nonzero_exit_code_is_reported_and_the_other_tools_still_run(add_shortcut, tool_directory, home):
    write_stub(tool_directory / "update-mime-database", "echo 'read-only database' >&2; exit 3")
    message = add_shortcut()
    assert "may not open" in message
    assert "update-mime-database failed with exit code 3. read-only database" in message
    assert (tool_directory / "update-desktop-database.log").exists()
    assert (home / "data" / "applications" / "unseen.desktop").exists()


def test_a_missing_required_tool_is_reported(add_shortcut, tool_directory):
    (tool_directory / "xdg-mime").unlink()
    assert "xdg-mime is not installed" in add_shortcut()


def test_the_desktop_database_tool_is_optional(add_shortcut, tool_directory):
    (tool_directory / "update-desktop-database").unlink()
    assert "now open in it" in add_shortcut()


def test_a_timeout_is_reported(add_shortcut, tool_directory, monkeypatch):
    monkeypatch.setattr(desktop_shortcut, "_TOOL_TIMEOUT_SECONDS", 1)
    write_stub(tool_directory / "update-mime-database", "exec /bin/sleep 30")
    assert "update-mime-database timed out" in add_shortcut()


def test_another_default_handler_is_not_replaced_without_confirmation(add_shortcut, tool_directory, home):
    write_stub(tool_directory / "xdg-mime", "echo other.desktop")
    assert "would replace other.desktop" in add_shortcut()
    assert not (home / "data" / "applications" / "unseen.desktop").exists()
