"""Study files: one JSON object, in which a list may have millions of entries.

The window is unresponsive while a C call holds the GIL, so no single call here processes a whole list of numbers.
"""

import io
import json
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from engine.errors import StudyError
from engine.limits import MAX_BYTES
from engine.storage import read_bytes
from engine.study import messages
from engine.study.migrations import migrate_study
from engine.study.outline import check_outline
from engine.validation import iter_chunks, try_convert_counts

SUFFIXES = (".unseen", ".json")
_MAX_DEPTH = 20
_LONG_LIST_KEYS = ("serials", "dates")


def read_study_file(path: Path, content: bytes | None = None) -> dict[str, Any]:
    """Return the study at `path`, in the current format. Pass `content` if the file has already been read.

    The outline is validated, but not the values, since unfinished work can be saved. Raises `StudyError`.
    """
    study = read_json_file(path, content)
    check_outline(study)
    return migrate_study(study)


def read_json_file(path: Path, content: bytes | None = None) -> Any:
    """Raises `StudyError`."""
    if content is None:
        content = read_bytes(path)
    try:
        # Unlike the built-in `int`, a Python callback lets the parser release the GIL.
        value = json.loads(content, object_pairs_hook=_build_object, parse_int=lambda digits: int(digits))  # noqa: PLW0108
        _check_depth(value, _MAX_DEPTH)
    except json.JSONDecodeError as error:
        raise messages.INVALID_JSON.build(
            name=path.name, reason=error.msg, line=error.lineno, column=error.colno
        ) from error
    except RecursionError as error:
        raise messages.NESTED_TOO_DEEPLY.build(name=path.name) from error
    except StudyError:
        raise
    except ValueError as error:
        raise messages.UNREADABLE_JSON.build(name=path.name) from error
    return value


def _check_depth(value: object, max_depth: int) -> None:
    """The parser accepts depths at which later recursion over the study would fail."""
    if not isinstance(value, dict | list):
        return
    if max_depth == 0:
        raise RecursionError(f"The nesting exceeds {_MAX_DEPTH} levels.")
    children = list(value.values()) if isinstance(value, dict) else value
    for chunk in iter_chunks(children):
        if not {dict, list}.isdisjoint(map(type, chunk)):
            for child in chunk:
                _check_depth(child, max_depth - 1)


def _build_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Reject duplicate keys. JSON parsers keep the last, which would silently drop a series or a history."""
    members: dict[str, Any] = {}
    for key, value in pairs:
        if key in members:
            raise messages.DUPLICATE_KEY.build(key=key)
        members[key] = _pack_lists(value) if key in _LONG_LIST_KEYS else value
    return members


def _pack_lists(values: object) -> object:
    """Convert valid serials to arrays, as the importer gives them, and intern dates.

    Millions of separate objects would be slow to garbage-collect and to free.
    """
    if isinstance(values, dict):
        return {name: _pack_lists(series) for name, series in values.items()}
    if not isinstance(values, list):
        return values
    if (array := try_convert_counts(values)) is not None:
        return array
    for index, value in enumerate(values):
        if type(value) is str:
            values[index] = sys.intern(value)
    return values


def encode_study(study: Mapping[str, object]) -> bytes:
    """Return the content of a study file, with one line for each key of `study`."""
    # Unlike `str.join`, `bytes.join` releases the GIL.
    lines = b",".join(f"\n {json.dumps(key)}: {to_json(value)}".encode() for key, value in study.items())
    content = b"".join([b"{", lines, b"\n}\n"])
    if len(content) > MAX_BYTES:
        raise messages.FILE_TOO_LARGE.build(max_megabytes=MAX_BYTES // 1024**2)
    return content


def to_json(value: object) -> str:
    """Return `json.dumps(value)` for a study's inputs, which may hold NumPy arrays and any `Mapping`.

    Saved checksums are computed from this text, so its spacing and escapes must not change.
    """
    stream = io.StringIO()
    # Unlike `dumps`, `dump` encodes in Python, and so releases the GIL.
    json.dump(value, stream, default=_convert_to_builtin)
    return stream.getvalue()


def _convert_to_builtin(value: object) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    if not isinstance(value, np.ndarray):
        raise TypeError(f"A study cannot hold a {type(value).__name__}.")
    if value.dtype.kind == "M":
        unique_dates, date_indices = np.unique(value, return_inverse=True)
        return unique_dates.astype(str).astype(object)[date_indices].tolist()
    return value.tolist()
