"""The schema of "window", the application's own part of a study file, in the current format."""

from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec import UNSET, UnsetType

from engine.errors import StudyError
from engine.validation import reject_unknown_keys
from gui.document.style import Style


class SavedForm(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The parts of a draft that are saved but are not inputs of the study."""

    typed: str | UnsetType = UNSET
    """The text of a typed list."""
    source: str | UnsetType = UNSET
    """The name of the file that the data came from."""
    # The settings for simulating a sample, which are saved even if invalid.
    draw_truth: Any = msgspec.field(default=UNSET, name="draw.truth")
    draw_size: Any = msgspec.field(default=UNSET, name="draw.size")
    draw_count: Any = msgspec.field(default=UNSET, name="draw.count")
    draw_seed: Any = msgspec.field(default=UNSET, name="draw.seed")


class SavedPin(msgspec.Struct, frozen=True):
    label: str
    study: Any


class DerivedInputs(msgspec.Struct, frozen=True):
    """Which of the study's inputs were derived from the table, and their checksum at that time."""

    keys: tuple[str, ...] = ()
    sha256: str = ""


class SavedWindow(msgspec.Struct, frozen=True):
    pins: tuple[SavedPin, ...] = ()
    settings: dict[str, Any] = msgspec.field(default_factory=dict)
    form: SavedForm = SavedForm()
    style: Style = msgspec.field(default_factory=Style)
    table: dict[str, Any] | None = None
    """As `engine.table.serialization` encodes it."""
    derived: DerivedInputs | None = None
    shared_cells: tuple[Any, ...] = ()
    """The cells of each table that several designs read. Their `table` has an index into this in place of cells."""
    others: tuple[Any, ...] = ()
    """The studies of the inactive designs."""


def decode_window(study: Mapping[str, Any]) -> SavedWindow:
    """Return the "window" of `study`. Raises a `StudyError` that names the malformed part."""
    window = study.get("window", {})
    if not isinstance(window, Mapping):
        raise build_damaged_error("window")
    part_types = {field.name: field.type for field in msgspec.structs.fields(SavedWindow)}
    reject_unknown_keys(window, part_types, "window.")
    parts = {}
    for name, part in window.items():
        try:
            parts[name] = msgspec.convert(part, part_types[name])
        except (msgspec.ValidationError, UnicodeError) as error:
            raise build_damaged_error(name) from error
    return SavedWindow(**parts)


def encode_window(window: SavedWindow) -> dict[str, Any]:
    """Return the JSON object for `window`, without the parts that have their default value.

    The studies and the table are not copied, because they may have millions of entries.
    """
    default_style = msgspec.to_builtins(Style())
    # A panel's settings may hold NumPy scalars.
    style = msgspec.to_builtins(window.style, enc_hook=lambda scalar: scalar.item())
    parts = {
        "pins": [msgspec.structs.asdict(pin) for pin in window.pins],
        "settings": window.settings,
        "form": msgspec.to_builtins(window.form),
        "style": {name: value for name, value in style.items() if value != default_style[name]},
        "table": window.table,
        "derived": msgspec.to_builtins(window.derived),
        "shared_cells": window.shared_cells,
        "others": window.others,
    }
    return {name: part for name, part in parts.items() if part}


def build_damaged_error(part_name: str) -> StudyError:
    return StudyError(part_name, f"The “{part_name}” part of this study file is damaged.")
