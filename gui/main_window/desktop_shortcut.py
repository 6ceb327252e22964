"""Creating a desktop shortcut and the file association for `.unseen`, where no installer has done so."""

import os
import plistlib
import shlex
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from PySide6.QtCore import QFile, QSettings, QStandardPaths
from PySide6.QtWidgets import QWidget

from engine.formatting import format_list
from gui.widgets.common import show_message, show_question
from resources import RESOURCE_DIRECTORY

_MIME_TYPE = "application/x-unseen"
_WINDOWS_PROG_ID = "Unseen.Study"
_TOOL_TIMEOUT_SECONDS = 20
Location = QStandardPaths.StandardLocation


class _ToolError(Exception):
    """A system tool is missing or has failed. The message is a sentence that names the tool."""


@dataclass(frozen=True)
class _InstallPlan:
    location_text: str
    """Completes the sentence "Unseen is …"."""
    files: Mapping[Path, bytes]
    register: Callable[[], None] | None = None
    """Runs after `files` are written. Raises `_ToolError` if only the file association has failed."""
    conflicts: list[str] = field(default_factory=list)
    """Descriptions of what `register` would replace."""


def can_add_shortcut() -> bool:
    """On Windows a bundle has an installer, and on macOS it is already an application."""
    return sys.platform == "linux" or not hasattr(sys, "frozen")


def add_shortcut(parent: QWidget) -> None:
    build_plan = {"win32": _build_windows_plan, "darwin": _build_macos_plan}.get(sys.platform, _build_linux_plan)
    try:
        plan = build_plan()
        conflicts = [
            str(path) for path, content in plan.files.items() if path.exists() and path.read_bytes() != content
        ]
    except OSError as error:
        _show_error(parent, error)
        return
    conflicts += plan.conflicts
    if conflicts:
        question = f"This would replace {format_list(conflicts)}."
        show_question(parent, "Add a shortcut", question, {"Replace": partial(_execute_plan, parent, plan)})
    else:
        _execute_plan(parent, plan)


def _execute_plan(parent: QWidget, plan: _InstallPlan) -> None:
    try:
        for path, content in plan.files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
            path.chmod(0o644 if content.startswith(b"<?xml") else 0o755)
        if plan.register is not None:
            plan.register()
    except OSError as error:
        _show_error(parent, error)
    except _ToolError as error:
        message = f"Unseen is {plan.location_text}, but .unseen files may not open in it.\n\n{error}"
        show_message(parent, "File association incomplete", message)
    else:
        message = f"Unseen is {plan.location_text}, and .unseen files now open in it."
        show_message(parent, "Shortcut added", message, is_failure=False)


def _show_error(parent: QWidget, error: OSError) -> None:
    show_message(
        parent, "No shortcut added", f"The shortcut could not be written: {error.strerror} ({error.filename})."
    )


def _get_launch_command() -> list[str]:
    return [sys.executable] if hasattr(sys, "frozen") else [sys.executable, str(RESOURCE_DIRECTORY.parent / "main.py")]


def _quote_exec_argument(argument: str) -> str:
    """Quote `argument` for a desktop entry's Exec key, which is unescaped twice."""
    escaped = "".join(f"\\{character}" if character in '"`$\\' else character for character in argument)
    return '"' + escaped.replace("\\", "\\\\").replace("%", "%%") + '"'


def _build_system_environment() -> dict[str, str]:
    """Return the environment without the paths that would make a system tool load the bundle's libraries."""
    environment = dict(os.environ)
    if hasattr(sys, "frozen"):
        for name in ("LD_LIBRARY_PATH", "QT_PLUGIN_PATH", "QML2_IMPORT_PATH"):
            environment.pop(name, None)
        # PyInstaller's bootloader saves the user's own value, if there is one, under this name.
        if "LD_LIBRARY_PATH_ORIG" in environment:
            environment["LD_LIBRARY_PATH"] = environment.pop("LD_LIBRARY_PATH_ORIG")
    return environment


def _run_tool(program: str, *arguments: str) -> str:
    """Return the standard output of the system tool `program`. Raises `_ToolError` unless it exits with code 0."""
    try:
        process = subprocess.run(
            [program, *arguments],
            env=_build_system_environment(),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=_TOOL_TIMEOUT_SECONDS,
            check=False,
        )
    except FileNotFoundError:
        raise _ToolError(f"{program} is not installed.") from None
    except OSError as error:
        raise _ToolError(f"{program} could not be run: {error.strerror}.") from error
    except subprocess.TimeoutExpired as error:
        raise _ToolError(f"{program} timed out after {error.timeout:g} seconds.") from error
    if process.returncode:
        raise _ToolError(f"{program} failed with exit code {process.returncode}. {process.stderr}".strip())
    return process.stdout.strip()


def _register_mime_type(data_directory: Path) -> None:
    """Run every tool, even after one has failed, and raise one `_ToolError` with a line for each failure."""
    commands = [
        ["update-mime-database", str(data_directory / "mime")],
        ["xdg-mime", "default", "unseen.desktop", _MIME_TYPE],
    ]
    # This tool is optional: it refreshes the cache behind "Open with", which the default association does not need.
    if shutil.which("update-desktop-database"):
        commands.append(["update-desktop-database", str(data_directory / "applications")])
    failures = []
    for command in commands:
        try:
            _run_tool(*command)
        except _ToolError as error:
            failures.append(str(error))
    if failures:
        raise _ToolError("\n".join(failures))


def _list_handler_conflicts() -> list[str]:
    if not shutil.which("xdg-mime"):
        return []
    try:
        handler = _run_tool("xdg-mime", "query", "default", _MIME_TYPE)
    except _ToolError:
        return ["any other program for .unseen files (xdg-mime could not say whether there is one)"]
    return [] if handler in ("", "unseen.desktop") else [f"{handler} as the program for .unseen files"]


def _build_linux_plan() -> _InstallPlan:
    data_directory = Path(QStandardPaths.writableLocation(Location.GenericDataLocation))
    desktop_directory = Path(QStandardPaths.writableLocation(Location.DesktopLocation))
    template = (RESOURCE_DIRECTORY / "packaging" / "unseen.desktop").read_text(encoding="utf-8")
    command = " ".join(map(_quote_exec_argument, _get_launch_command()))
    entry = template.format(command=command, icon=RESOURCE_DIRECTORY / "icon.png").encode()
    files = {
        data_directory / "applications" / "unseen.desktop": entry,
        data_directory / "mime" / "packages" / "unseen.xml": (
            RESOURCE_DIRECTORY / "packaging" / "unseen-mime.xml"
        ).read_bytes(),
    }
    location_text = "in the applications menu"
    if desktop_directory.is_dir():
        files[desktop_directory / "unseen.desktop"] = entry
        location_text += " and on the desktop"
    return _InstallPlan(location_text, files, partial(_register_mime_type, data_directory), _list_handler_conflicts())


def _build_windows_plan() -> _InstallPlan:
    # `QFile.link` takes no arguments for the target, so it points to the launcher that pip installed.
    launcher = Path(sysconfig.get_path("scripts")) / "unseen-window.exe"
    if not launcher.exists():
        raise OSError(0, "its launcher is missing, so run “pip install -e .” first", str(launcher))
    link = Path(QStandardPaths.writableLocation(Location.DesktopLocation)) / "Unseen.lnk"
    registry = QSettings(r"HKEY_CURRENT_USER\Software\Classes", QSettings.Format.NativeFormat)
    association = {
        ".unseen/Default": _WINDOWS_PROG_ID,
        f"{_WINDOWS_PROG_ID}/shell/open/command/Default": f'"{launcher}" "%1"',
    }

    def register() -> None:
        link.unlink(missing_ok=True)
        if not QFile.link(str(launcher), str(link)):
            raise OSError(0, "Windows refused", str(link))
        for key, value in {**association, f"{_WINDOWS_PROG_ID}/Default": "Unseen study"}.items():
            registry.setValue(key, value)

    conflicts = []
    if link.exists() and Path(QFile.symLinkTarget(str(link))) != launcher:
        conflicts.append(str(link))
    if any(registry.value(key) not in (None, "", value) for key, value in association.items()):
        conflicts.append("the program for .unseen files")
    return _InstallPlan("on the desktop", {}, register, conflicts)


def _build_macos_plan() -> _InstallPlan:
    contents = Path.home() / "Applications" / "Unseen.app" / "Contents"
    properties = plistlib.loads((RESOURCE_DIRECTORY / "packaging" / "Info.plist").read_bytes())
    # Without LSArchitecturePriority, an application that is only a script runs under Rosetta.
    properties |= {"CFBundleExecutable": "unseen", "LSArchitecturePriority": ["arm64", "x86_64"]}
    script = f'#!/bin/sh\nexec {shlex.join(_get_launch_command())} "$@"\n'.encode()
    files = {contents / "Info.plist": plistlib.dumps(properties), contents / "MacOS" / "unseen": script}
    return _InstallPlan("in your Applications folder", files)
