"""Excluding from the bundle the parts of Python and of the libraries that the application never uses."""

import re
import subprocess
import sys
from pathlib import Path

Entry = tuple[str, str, str]
"""An entry of a PyInstaller table of contents: the name in the bundle, the source path and the type code."""

_UNUSED_QT_MODULES = "DBus Designer Help Network PrintSupport Qml Quick Sql Test UiTools Xml"
_UNUSED_PACKAGES = (
    "curses readline IPython PIL PyQt5 PyQt6 hypothesis matplotlib mpmath mypy "
    "openpyxl pkg_resources pydoc_data pytest setuptools sqlite3 tkinter xlwt yaml"
)
# No part of SciPy is listed: its subpackages import one another inside functions, differently in each version.
# PyInstaller follows those imports, and omits the subpackages that nothing imports.
UNUSED_MODULES = [
    *(f"PySide6.Qt{name}" for name in _UNUSED_QT_MODULES.split()),
    *_UNUSED_PACKAGES.split(),
    *(f"lxml.{name}" for name in ("builder", "html", "isoschematron", "objectify", "sax")),
    "pyqtgraph.examples",
    "pyqtgraph.opengl",
    "pyqtgraph.jupyter",
]

_UNUSED_FILES = re.compile(
    r"translations|opengl32sw|pyqtgraph/(colors/maps|icons/peegee|examples)"
    # stdnum's lookup tables, which check digits do not need, and the unpacked copy of python-docx's template.
    r"|stdnum/(?!isbn).*\.dat$|docx/templates/default-docx-template"
    r"|Qt6?(Network|Pdf|Qml|Quick|VirtualKeyboard|EglFS|WlShell)"
    r"|plugins/(egldeviceintegrations|generic|networkinformation|tls|wayland-graphics|xcbglintegrations)"
    r"|qgtk3|qtvirtualkeyboard|(lib)?q(eglfs|linuxfb|minimal|vkkhr|vnc|wayland-egl|gif|jpeg|pdf|tga|tiff|wbmp|webp)"
)


def list_modules(root: Path, *packages: str) -> list[str]:
    """Return the dotted name of every module in `packages`, which are directories of `root`."""
    paths = (path.relative_to(root).with_suffix("") for package in packages for path in (root / package).rglob("*.py"))
    return [".".join(path.parts).removesuffix(".__init__") for path in paths]


def trim_entries(binaries: list[Entry], datas: list[Entry], work_directory: Path) -> tuple[list[Entry], list[Entry]]:
    """Return `binaries` and `datas` without the unused files. Stripped copies are written to `work_directory`."""
    binaries, datas = _drop_unused_files(binaries), _drop_unused_files(datas)
    if sys.platform == "linux":
        binaries = [_strip_symbols(entry, work_directory) for entry in _drop_orphaned_libraries(binaries)]
        # Links to dropped libraries are removed only on Linux, because macOS frameworks depend on their other links.
        binary_names = {Path(name).name for name, _, _ in binaries}
        datas = [
            (name, source, kind) for name, source, kind in datas if kind != "SYMLINK" or Path(name).name in binary_names
        ]
    return binaries, datas


def _drop_unused_files(entries: list[Entry]) -> list[Entry]:
    return [(name, source, kind) for name, source, kind in entries if not _UNUSED_FILES.search(Path(name).as_posix())]


def _strip_symbols(entry: Entry, work_directory: Path) -> Entry:
    """Strip the debugging symbols if `entry` is one of Python's libraries. Stripping a wheel's library can break it."""
    name, source, kind = entry
    if "libpython" not in name and "lib-dynload" not in name:
        return entry
    stripped_path = work_directory / Path(name).name
    subprocess.run(["strip", "--strip-unneeded", "-o", stripped_path, source], check=True)
    return name, str(stripped_path), kind


def _drop_orphaned_libraries(binaries: list[Entry]) -> list[Entry]:
    """Drop the system libraries, chiefly GTK, that only the removed plug-ins depended on."""
    from PyInstaller.depend.bindepend import get_imports  # noqa: PLC0415 - installed only for bundling

    roots = {
        (name, source, kind)
        for name, source, kind in binaries
        if kind == "EXTENSION" or "plugins" in name or "libpython" in name
    }
    dependencies = {Path(name).name for _, source, _ in roots for name, _ in get_imports(source)}
    return [entry for entry in binaries if entry in roots or Path(entry[0]).name in dependencies]
