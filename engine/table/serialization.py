"""Converting a dataset to and from the "table" object of a study file, which never contains deleted text."""

import base64
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from engine.errors import StudyError
from engine.limits import MAX_BYTES
from engine.numerics.arrays import BoolArray
from engine.table.cells import Block, CellIndex, Table, check_size_limits
from engine.table.checksums import MIN_CHECKSUM_LENGTH, compute_cell_checksum, compute_heading_checksum
from engine.table.dataset import Column, Dataset, Filter, Origin
from engine.table.normalization import CELL_SEPARATOR
from engine.table.reasons import Reason
from engine.table.roles import Role

_MAX_UNCOMPRESSED_CELLS = 50_000
# One byte of the source file takes up to three bytes in UTF-8.
_MAX_DECOMPRESSED_BYTES = 3 * MAX_BYTES
# With this cache, saving after an edit compresses only the changed block.
_compressed_blocks = WeakKeyDictionary[Block, str]()


def serialize_dataset(dataset: Dataset, shared_index: int | None = None) -> dict[str, Any]:
    """Return `dataset` as a JSON-compatible object. Keys with empty values are omitted.

    With a `shared_index`, the object has that index into the file's shared cells, and no cells of its own.
    """
    table = dataset.table
    runs_by_reason = {
        reason.name.lower(): _encode_runs(dataset.stored_reasons == reason.value)
        for reason in Reason
        if reason != Reason.KEPT
    }
    deleted_runs = runs_by_reason.pop("deleted")
    content: dict[str, Any] = {
        "columns": [_serialize_column(dataset, index) for index in range(table.column_count)],
        "removed_columns": sorted(map(list, dataset.removed_columns)),
        "deleted_rows": deleted_runs,
        "marks": {name: runs for name, runs in runs_by_reason.items() if runs},
        "from_file": _encode_runs(dataset.is_from_file),
        "edited_cells": [[*cell, checksum] for cell, checksum in _redact_corrections(dataset).items()],
        "answers": dict(dataset.answers),
        "origin": dataset.origin and {"name": dataset.origin.name, "options": dict(dataset.origin.file_options)},
        "notes": list(dataset.notes),
        "extra_tables": {key: serialize_dataset(extra) for key, extra in dataset.extra_tables.items()},
    }
    if shared_index is None:
        content |= _serialize_cells(table)
    else:
        content["shared_cells"] = {"index": shared_index}
    return {key: value for key, value in content.items() if value}


def serialize_shared_cells(table: Table) -> dict[str, Any]:
    """Return the cells of a `table` that several datasets refer to, as a JSON-compatible object."""
    return {"column_count": table.column_count, **_serialize_cells(table)}


def _serialize_cells(table: Table) -> dict[str, Any]:
    if 0 < table.row_count * table.column_count <= _MAX_UNCOMPRESSED_CELLS:
        return {"rows": list(map(table.get_row, range(table.row_count)))}
    return {"blocks": [{"rows": block.row_count, "zlib": _compress_block(block)} for block in table.blocks]}


def _serialize_column(dataset: Dataset, index: int) -> dict[str, Any]:
    column = dataset.columns[index]
    content: dict[str, Any] = {"name": column.name, "role": column.role.key}
    if column.heading is None or column.heading == column.name:
        content["heading"] = column.heading
    elif isinstance(column.heading, int):
        content["heading_checksum"] = column.heading
    else:
        content["heading_checksum"] = compute_heading_checksum(column.heading)
    if column.rank:
        content["rank"] = column.rank
    row_filter = column.filter
    if row_filter is not None:
        # A value that is no longer in the column is deleted text.
        present = dataset.find_cells(index, {value.casefold() for value in row_filter.values})
        content["filter"] = {
            "values": sorted(value for value in row_filter.values if not value or value.casefold() in present),
            "keeps": row_filter.is_allow_list,
            "low": row_filter.minimum,
            "high": row_filter.maximum,
        }
    return content


def _redact_corrections(dataset: Dataset) -> dict[CellIndex, int | None]:
    """Return the corrections without their text, and with at most one checksum in each row.

    Text that is short, that repeats (as categories do) or that was cleared from a surviving row has no checksum.
    """
    counts = Counter((column, original) for (_, column), original in dataset.corrections.items())
    deleted_rows = set(np.flatnonzero(dataset.stored_reasons == Reason.DELETED.value).tolist())
    redacted: dict[CellIndex, int | None] = {cell: None for cell in dataset.corrections if cell[0] not in deleted_rows}
    checksums: dict[int, tuple[int, int]] = {}
    for (row, column), original in sorted(dataset.corrections.items()):
        if isinstance(original, int):
            checksums[row] = column, original
        elif original is not None and len(original) >= MIN_CHECKSUM_LENGTH and counts[column, original] == 1:
            is_cleared = not dataset.table.get_cell(row, column) and any(dataset.table.get_row(row))
            if not is_cleared:
                checksums.setdefault(row, (column, compute_cell_checksum(original)))
    return redacted | {(row, column): checksum for row, (column, checksum) in checksums.items()}


def _encode_runs(mask: BoolArray) -> list[int]:
    """Return the runs of true values in `mask` as a flat list: start, stop, start, stop and so on."""
    if not mask.any():
        return []
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).tolist()


def _compress_block(block: Block) -> str:
    if block not in _compressed_blocks:
        encoded = "\n".join(block.columns).encode(errors="replace")
        _compressed_blocks[block] = base64.b64encode(zlib.compress(encoded, level=1)).decode()
    return _compressed_blocks[block]


def deserialize_dataset(content: Any, roles: Sequence[Role], shared_tables: Sequence[Table] = ()) -> Dataset:
    """Invert `serialize_dataset`. Raises `StudyError` if `content` is malformed or names a role not in `roles`."""
    with _report_malformed_content():
        return _parse_dataset(content, {role.key: role for role in roles}, shared_tables)


def deserialize_shared_cells(content: Any) -> Table:
    """Invert `serialize_shared_cells`. Raises `StudyError` if `content` is malformed."""
    with _report_malformed_content():
        return _parse_table(content, int(content["column_count"]))


@contextmanager
def _report_malformed_content() -> Iterator[None]:
    try:
        yield
    except (AttributeError, IndexError, KeyError, OverflowError, TypeError, ValueError, zlib.error) as error:
        raise StudyError("table", "The “table” part of this study file is damaged.") from error


def _parse_dataset(content: Mapping[str, Any], roles: Mapping[str, Role], shared_tables: Sequence[Table]) -> Dataset:
    columns = tuple(_parse_column(column, roles) for column in content["columns"])
    if "shared_cells" in content:
        table = shared_tables[content["shared_cells"]["index"]]
        _check_column_count(table, len(columns))
    else:
        table = _parse_table(content, len(columns))
    stored_reasons = np.zeros(table.row_count, np.uint8)
    for name, runs in content.get("marks", {}).items():
        _fill_runs(stored_reasons, runs, Reason[name.upper()])
    _fill_runs(stored_reasons, content.get("deleted_rows", ()), Reason.DELETED)
    is_from_file = np.zeros(table.row_count, bool)
    _fill_runs(is_from_file, content.get("from_file", ()), True)
    origin = None
    if "origin" in content:
        origin = Origin(_require_string(content["origin"]["name"]), _require_strings(content["origin"]["options"]))
    removed_columns = frozenset(
        (int(checksum), int(occurrence)) for checksum, occurrence in content.get("removed_columns", ())
    )
    return Dataset(
        table,
        columns,
        stored_reasons,
        is_from_file,
        corrections=_parse_corrections(content, table),
        answers=_require_strings(content.get("answers", {})),
        origin=origin,
        notes=tuple(map(_require_string, content.get("notes", ()))),
        removed_columns=removed_columns,
        extra_tables={key: _parse_dataset(extra, roles, ()) for key, extra in content.get("extra_tables", {}).items()},
    )


def _parse_column(content: Mapping[str, Any], roles: Mapping[str, Role]) -> Column:
    heading: str | int | None = None
    if "heading_checksum" in content:
        heading = int(content["heading_checksum"])
    elif content.get("heading") is not None:
        heading = _require_string(content["heading"])
    row_filter = _parse_filter(content["filter"]) if "filter" in content else None
    return Column(
        _require_string(content["name"]), roles[content["role"]], heading, row_filter, int(content.get("rank", 0))
    )


def _parse_filter(content: Mapping[str, Any]) -> Filter:
    minimum, maximum = (None if content[key] is None else float(content[key]) for key in ("low", "high"))
    return Filter(frozenset(map(_require_string, content["values"])), bool(content["keeps"]), minimum, maximum)


def _parse_table(content: Mapping[str, Any], column_count: int) -> Table:
    if "rows" in content:
        table = Table.from_columns(list(zip(*content["rows"], strict=True)))
    else:
        table = Table(_decompress_blocks(content.get("blocks", ())), column_count)
    check_size_limits(table.row_count, table.column_count, table.row_count * table.column_count)
    _check_column_count(table, column_count)
    for block in table.blocks:
        if any(text.count(CELL_SEPARATOR) != block.row_count - 1 for text in block.columns):
            raise ValueError(f"a column of a block does not have the declared {block.row_count} cells")
    return table


def _check_column_count(table: Table, column_count: int) -> None:
    if column_count == 0 or table.column_count != column_count:
        raise ValueError(f"the table has {table.column_count} columns, and {column_count} are declared")


def _parse_corrections(content: Mapping[str, Any], table: Table) -> dict[CellIndex, str | int | None]:
    corrections: dict[CellIndex, str | int | None] = {}
    for row, column, original in content.get("edited_cells", ()):
        # The original is text only in a study that was migrated from format 2. It is saved again as a checksum.
        corrections[int(row), int(column)] = original if isinstance(original, str | None) else int(np.uint8(original))
    for row, column in corrections:
        if not (0 <= row < table.row_count and 0 <= column < table.column_count):
            raise ValueError(f"the edited cell ({row}, {column}) is outside the table")
    return corrections


def _fill_runs(array: NDArray[Any], runs: Sequence[int], value: int) -> None:
    for start, stop in zip(runs[::2], runs[1::2], strict=True):
        array[start:stop] = value


def _decompress_blocks(items: Sequence[Mapping[str, Any]]) -> list[Block]:
    blocks = []
    remaining_bytes = _MAX_DECOMPRESSED_BYTES
    for item in items:
        stream = zlib.decompressobj()
        encoded = stream.decompress(base64.b64decode(item["zlib"]), remaining_bytes)
        remaining_bytes -= len(encoded)
        if not stream.eof or remaining_bytes <= 0:
            raise ValueError(f"the blocks are truncated or exceed {_MAX_DECOMPRESSED_BYTES} bytes")
        if item["rows"] < 1:
            raise ValueError(f"a block has {item['rows']} rows")
        columns = tuple(encoded.decode().split("\n")) if encoded else ()
        blocks.append(Block(int(item["rows"]), columns))
    return blocks


def _require_string(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(f"expected a string, got {type(value).__name__}")
    return value


def _require_strings(values: Mapping[str, object]) -> dict[str, str]:
    return {key: _require_string(value) for key, value in values.items()}
