"""File dialogs that open in the directory where the last dialog of the same type was accepted."""

import os
from collections.abc import Mapping
from pathlib import Path

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

DATA_FILE_FILTERS = "Data (*.csv *.tsv *.txt *.dat *.inp *.xlsx *.xlsm *.xls *.ods);;All files (*)"

_OPEN_DIRECTORY_KEY = "folder/open"
_SAVE_DIRECTORY_KEY = "folder/save"


def _get_last_directory(settings_key: str) -> Path:
    return Path(str(QSettings().value(settings_key, str(Path.home()))))


def prompt_open_path(parent: QWidget, title: str, filters: str) -> Path | None:
    name, _ = QFileDialog.getOpenFileName(parent, title, str(_get_last_directory(_OPEN_DIRECTORY_KEY)), filters)
    if not name:
        return None
    QSettings().setValue(_OPEN_DIRECTORY_KEY, str(Path(name).parent))
    return Path(name)


def prompt_open_paths(parent: QWidget, title: str, filters: str) -> tuple[Path, ...]:
    names, _ = QFileDialog.getOpenFileNames(parent, title, str(_get_last_directory(_OPEN_DIRECTORY_KEY)), filters)
    paths = tuple(map(Path, names))
    if paths:
        QSettings().setValue(_OPEN_DIRECTORY_KEY, str(paths[0].parent))
    return paths


def prompt_save_path(parent: QWidget, title: str, stem: str, formats: Mapping[str, str]) -> Path | None:
    """Return a path with an extension from `formats`, or None if the user cancels.

    `formats` maps each extension, without its dot, to the name of the format.
    """
    extension_by_filter = {f"{name} (*.{extension})": extension for extension, name in formats.items()}
    default_extension = next(iter(formats))
    default_name = stem if len(formats) > 1 else f"{stem}.{default_extension}"
    default_path = _get_last_directory(_SAVE_DIRECTORY_KEY) / default_name
    name, chosen_filter = QFileDialog.getSaveFileName(parent, title, str(default_path), ";;".join(extension_by_filter))
    if not name:
        return None
    path = Path(name)
    QSettings().setValue(_SAVE_DIRECTORY_KEY, str(path.parent))
    if path.suffix.lower().removeprefix(".") in formats:
        return path
    # The dialog's overwrite check applied to the name without the extension.
    path = path.with_name(f"{path.name}.{extension_by_filter.get(chosen_filter, default_extension)}")
    if os.path.exists(path):  # noqa: PTH110 - Path.exists raises in a directory that cannot be read
        reply = QMessageBox.question(parent, title, "A file with that name and ending exists. Replace it?")
        if reply != QMessageBox.StandardButton.Yes:
            return None
    return path
