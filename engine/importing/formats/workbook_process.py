"""A subprocess that reads one sheet of a workbook.

Calamine allocates every cell up to the farthest, and aborts its process if it cannot, so it never runs in the process
that holds the user's work. This module imports nothing from `engine`, so that it starts quickly.

It reads a pickled (content, sheet name or None, max_bytes), and writes pickled replies: ("sheets", names, visible
count), ("metadata", the fields of `Metadata`, first column), and then ("rows", rows, fraction done) repeatedly.
At any point it may write ("error", code, detail).
"""

import io
import pickle
import posixpath
import re
import sys
import zipfile
from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import islice
from xml.etree import ElementTree
from xml.parsers import expat

from python_calamine import CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

MAX_SPANNED_CELLS = 12_500_000
_MAX_MEMORY_BYTES = 2 * 1024**3
_CELLS_PER_REPLY = 20_000
# The stream in which an encrypted Office Open XML file keeps its content (MS-OFFCRYPTO 2.3.4.4).
_ENCRYPTED_PACKAGE = "EncryptedPackage".encode("utf-16-le")
_HIDDEN_ROW = re.compile(rb'<(?:\w+:)?row (?=[^>]*hidden="(?:1|true)")[^>]*?\br="(\d+)"[^>]*(?<!/)>')
_FILLED_CELL = re.compile(rb' r="([A-Z]{1,3})(\d+)"[^>]*(?<!/)>')
_FILLED_CELL_AFTER_Z = re.compile(rb' r="([A-Z]{2,3})(\d+)"[^>]*(?<!/)>')
_FORMULA_AND_VALUE = re.compile(rb"<(?:\w+:)?f\b[^>]*(?:/>|>[^<]*</(?:\w+:)?f>)(?:<(?:\w+:)?v>([^<]*))?")
# An aggregate of a range in the cell's own column, or of a table's column, as in SUBTOTAL(109,[Catch]).
_AGGREGATE_FORMULA = re.compile(
    rb' r="([A-Z]+)\d+"[^>]*><(?:\w+:)?f\b[^>]*>(?:SUM|SUBTOTAL|COUNTA?|MAX|MIN|AVERAGE|MEDIAN|STDEV)'
    rb"\((?:\d+,)?(?:\$?\1\$?\d+:\$?\1\$?\d+|[\w.]*\[[^@#\[\]<]+\])\)<"
)
_FORMULA_CELL = re.compile(rb' r="([A-Z]{1,3})(\d+)"[^>]*><(?:\w+:)?f\b(?:[^>]*? (si="\d+"))?[^>]*>([^<]*)')

CellAddress = tuple[int, int]
"""A row and a column, both numbered from 1."""
Metadata = tuple[list[int], list[CellAddress], list[CellAddress]]
"""What calamine does not report: the hidden rows, the formulas without a value, and the aggregate formulas."""


class _RefusedError(Exception):
    """Its arguments are an error code and a detail."""


def _parse_address(match: re.Match[bytes]) -> CellAddress:
    return int(match[2]), sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(match[1])))


def _check_span(row: int, column: int) -> None:
    if row * column > MAX_SPANNED_CELLS:
        from xlsxwriter.utility import xl_rowcol_to_cell  # noqa: PLC0415 - slow to load

        raise _RefusedError("span", xl_rowcol_to_cell(row - 1, column - 1))


def _read_xlsx_metadata(archive: zipfile.ZipFile, sheet_name: str) -> Metadata:
    book = archive.read("xl/workbook.xml")
    sheet = next(
        item for item in ElementTree.fromstring(book).iterfind(".//{*}sheet") if item.get("name") == sheet_name
    )
    relationship_id = next(value for key, value in sheet.items() if key.endswith("}id"))
    relationships = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(item.get("Target", "") for item in relationships if item.get("Id") == relationship_id)
    xml = archive.read(posixpath.join("/xl", target).lstrip("/"))
    # Cells end here. Drop-down lists, sparklines and data bars follow, with <f> elements that are not cell formulas.
    xml = xml[: xml.rfind(b"sheetData>")]

    def find_cell_before(offset: int) -> CellAddress:
        match = _FILLED_CELL.match(xml, max(xml.rfind(b' r="', 0, offset), 0))
        return _parse_address(match) if match else (0, 0)

    last_row, last_column = find_cell_before(max(xml.rfind(tag) for tag in (b"v>", b"is>")))
    _check_span(last_row, max([last_column, *(_parse_address(cell)[1] for cell in _FILLED_CELL_AFTER_Z.finditer(xml))]))
    hidden_rows = list(map(int, _HIDDEN_ROW.findall(xml))) if b"hidden=" in xml else []
    if b"f>" not in xml:
        return hidden_rows, [], []
    # A program that cannot calculate writes 0 for each value, and requests a full calculation on load.
    placeholders = (None, b"", b"0") if b'fullCalcOnLoad="1"' in book else (None,)
    offsets = (formula.start() for formula in _FORMULA_AND_VALUE.finditer(xml) if formula[1] in placeholders)
    uncomputed = [
        find_cell_before(offset) for offset in offsets if b't="str"' not in xml[xml.rfind(b' r="', 0, offset) : offset]
    ]
    aggregates = _find_aggregate_formulas(xml)
    return hidden_rows, sorted({*uncomputed} - {*aggregates}), aggregates


def _find_aggregate_formulas(xml: bytes) -> list[CellAddress]:
    """Include their copies, which have the same shared index, and the formulas in the same column that use them."""
    if (first := _AGGREGATE_FORMULA.search(xml)) is None:
        return []
    addresses = []
    known_names = set[bytes]()
    for cell in _FORMULA_CELL.finditer(xml, first.start()):
        column, row, shared_index, formula = cell.groups()
        references = {name for name in re.findall(rb"[A-Z]+\d+", formula.replace(b"$", b"")) if name.startswith(column)}
        if _AGGREGATE_FORMULA.match(xml, cell.start()) or shared_index in known_names or known_names & references:
            addresses.append(_parse_address(cell))
            known_names.update(filter(None, (column + row, shared_index)))
    return addresses


class _OdsMetadataParser:
    """Parses every sheet, since calamine reads them all when it opens the file."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.sheets: dict[str, Metadata] = {}
        self._metadata: Metadata = [], [], []
        self._rows = range(1)
        self._column = self._max_column = 0
        self._is_hidden = False
        parser = expat.ParserCreate()
        parser.StartElementHandler = self._on_element
        parser.Parse(archive.read("content.xml"), True)

    def _on_element(self, tag: str, attributes: dict[str, str]) -> None:
        hidden_rows, uncomputed_formulas, _ = self._metadata
        if tag == "table:table":
            self._metadata = self.sheets[attributes.get("table:name", "")] = [], [], []
            self._rows, self._max_column = range(1), 0
        elif tag == "table:table-row":
            self._rows = range(self._rows.stop, self._rows.stop + int(attributes.get("table:number-rows-repeated", 1)))
            self._column = 0
            self._is_hidden = attributes.get("table:visibility", "visible") != "visible"
        elif tag.endswith("table-cell"):
            self._column += int(attributes.get("table:number-columns-repeated", 1))
            if "office:value-type" in attributes:
                self._max_column = max(self._max_column, self._column)
                _check_span(self._rows[-1], self._max_column)
                if self._is_hidden:
                    hidden_rows += self._rows
                self._is_hidden = False
            elif "table:formula" in attributes:
                uncomputed_formulas.append((self._rows[0], self._column))


def _read_xls_metadata(content: bytes, sheet_name: str) -> Metadata:
    import xlrd  # noqa: PLC0415 - only this format needs it

    try:
        book = xlrd.open_workbook(file_contents=content, formatting_info=True, on_demand=True, logfile=io.StringIO())
        rows = book.sheet_by_name(sheet_name).rowinfo_map
    except Exception:
        # xlrd rejects some files that calamine reads, with exceptions of many types. Hidden rows are then unknown.
        return [], [], []
    return sorted(row + 1 for row, properties in rows.items() if properties.hidden), [], []


def _format_value(value: object) -> str:
    if isinstance(value, timedelta):
        # `str` would give "1 day, 3:00:00".
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    if not isinstance(value, float):
        return str(getattr(value, "value", value))
    if value.is_integer() and abs(value) <= 1e15:
        return str(int(value))
    # A spreadsheet shows 15 digits, and a formula's rounding error is in the digits after those.
    text = f"{value:.15g}"
    # With a fourth decimal, the point in 1.234 cannot be mistaken for a thousands separator.
    return f"{text}0" if re.fullmatch(r"\d+\.\d{3}", text) else text


def _iter_replies(content: bytes, sheet_name: str | None, max_bytes: int) -> Iterator[tuple[object, ...]]:
    archive = zipfile.ZipFile(io.BytesIO(content)) if content.startswith(b"PK") else None
    if archive is None and _ENCRYPTED_PACKAGE in content:
        raise _RefusedError("password", "")
    if archive and sum(member.file_size for member in archive.infolist()) > max_bytes:
        raise _RefusedError("size", max_bytes // 1024**2)
    metadata = {}
    if archive and "content.xml" in archive.namelist():
        if b"encryption-data" in archive.read("META-INF/manifest.xml"):
            raise _RefusedError("password", "")
        metadata = _OdsMetadataParser(archive).sheets
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    visible_names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    names = visible_names + [sheet.name for sheet in sheets if sheet.name not in visible_names]
    yield "sheets", names, len(visible_names)
    sheet_name = names[0] if sheet_name is None else sheet_name
    if archive is None:
        metadata[sheet_name] = _read_xls_metadata(content, sheet_name)
    elif "xl/workbook.xml" in archive.namelist():
        metadata[sheet_name] = _read_xlsx_metadata(archive, sheet_name)
    sheet = book.get_sheet_by_name(sheet_name, load_merged_cells=False)
    yield "metadata", *metadata.get(sheet_name, ([], [], [])), 0 if sheet.start is None else sheet.start[1]
    if sheet.start is None:
        return
    rows: Iterator[Sequence[object]] = sheet.iter_rows(preserve_errors=True)
    row_count = 0
    while chunk := [list(map(_format_value, row)) for row in islice(rows, _CELLS_PER_REPLY // max(sheet.width, 1) + 1)]:
        row_count += len(chunk)
        yield "rows", chunk, row_count / (sheet.total_height + 1)


def main() -> int:
    if sys.platform == "linux":
        import resource  # noqa: PLC0415 - not available on Windows

        hard_limit = resource.getrlimit(resource.RLIMIT_DATA)[1]
        soft_limit = _MAX_MEMORY_BYTES if hard_limit < 0 else min(_MAX_MEMORY_BYTES, hard_limit)
        resource.setrlimit(resource.RLIMIT_DATA, (soft_limit, hard_limit))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    output = sys.stdout.buffer
    try:
        for reply in _iter_replies(*pickle.load(sys.stdin.buffer)):
            pickle.dump(reply, output)
    except _RefusedError as error:
        pickle.dump(("error", *error.args), output)
    except PasswordError:
        pickle.dump(("error", "password", ""), output)
    # On some damaged files calamine's Rust code panics, which raises a `BaseException`.
    except BaseException as error:
        code = "memory" if isinstance(error, MemoryError) or "limit" in str(error) else "damaged"
        pickle.dump(("error", code, ""), output)
    output.flush()
    return 0


if __name__ == "__main__":
    sys.exit(main())
