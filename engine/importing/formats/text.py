"""Text files and pasted text, as tables."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from itertools import chain

from engine.importing import messages
from engine.importing.formats import mark
from engine.importing.formats.aligned import Alignment, detect_alignment
from engine.importing.formats.blocks import build_table, iter_blocks
from engine.importing.formats.separators import Separator, detect_separator
from engine.importing.formats.value_list import R_COMMAND, iter_value_blocks
from engine.progress import Progress
from engine.table.cells import Table, check_size_limits
from engine.table.normalization import CELL_SEPARATOR, normalize_text

# Comments, Markdown fences, R commands, and the footer of a pandas series.
_NON_DATA_LINE = re.compile(rf"# |```|{R_COMMAND}|Name: .*dtype: ")
_DOS_END_OF_FILE = b"\x1a"
_SAMPLE_CHARACTERS = 30_000
_SAMPLE_LINES = 60
_CHUNK_CHARACTERS = 60_000
_CHUNK_BYTES = 4_000_000


class TextFile:
    def __init__(self, name: str, content: bytes, encoding: str) -> None:
        self.encoding = encoding
        self._content = content.removesuffix(_DOS_END_OF_FILE) if not encoding.startswith("utf-16") else content
        chunks = [(start, start + _CHUNK_BYTES) for start in range(0, len(content), _CHUNK_BYTES)]
        line_counts = [content.count(b"\n", *chunk) or content.count(b"\r", *chunk) for chunk in chunks]
        check_size_limits(sum(line_counts), 0, 0)
        self._has_overlong_line = 0 in line_counts[:-1]
        self._first_lines = self._read_first_lines()
        self.detect_separator = cache(partial(detect_separator, self._first_lines))
        self._tables: dict[Separator, Table] = {}
        self.is_mark_format = name.lower().endswith(".inp") or mark.is_mark_format(self._first_lines)

    def _read_first_lines(self) -> list[str]:
        text = self._content[: 4 * _SAMPLE_CHARACTERS].decode(self.encoding, "replace")[:_SAMPLE_CHARACTERS]
        lines = re.split("\r\n?|\n", normalize_text(text))
        if len(text) == _SAMPLE_CHARACTERS and len(lines) > 1:
            lines.pop()
        return [line for line in lines if line.strip() and not _NON_DATA_LINE.match(line)][:_SAMPLE_LINES]

    def has_short_header(self, separator: Separator) -> bool:
        """Return whether the first line has one cell fewer than the second, as when R writes row names."""
        counts = [line.count(separator.value) for line in self._first_lines[:2]]
        return separator in (Separator.TAB, Separator.SEMICOLON) and len(counts) == 2 and counts[0] + 1 == counts[1]

    def read_table(self, separator: Separator, progress: Progress) -> Table:
        """The last two tables are cached, since designs may differ on whether the text is a table or a list."""
        if separator not in self._tables:
            try:
                table = self._parse(separator, progress)
            except UnicodeError as error:
                raise messages.WRONG_ENCODING.build(encoding=self.encoding) from error
            self._tables = {**dict(list(self._tables.items())[-1:]), separator: table}
        return self._tables[separator]

    def _parse(self, separator: Separator, progress: Progress) -> Table:
        content = io.BytesIO(self._content)
        stream = io.TextIOWrapper(content, self.encoding, errors="replace")

        def report_progress() -> None:
            progress(content.tell() / max(len(self._content), 1))

        if separator is Separator.LOOSE:
            return build_table(iter_value_blocks(_iter_chunks(stream, report_progress)))
        if self._has_overlong_line:
            raise messages.OVERLONG_LINE.build()
        if self.is_mark_format:
            return build_table(iter_blocks(mark.iter_rows(stream), report_progress))
        if separator is Separator.ALIGNED:
            alignment = detect_alignment(self._first_lines) or Alignment()
            return build_table(iter_blocks(map(alignment.split_line, stream), report_progress))
        return _parse_delimited(stream, separator, report_progress)


def _iter_chunks(stream: io.TextIOWrapper, on_chunk: Callable[[], object]) -> Iterator[str]:
    """Yield the text in chunks that end between two values."""
    remainder = ""
    while text := stream.read(_CHUNK_CHARACTERS):
        on_chunk()
        text = remainder + text
        end = text.rfind("\n") + 1 or text.rfind(", ") + 1 or max(map(text.rfind, " ,;\t")) + 1 or len(text)
        remainder = text[end:] if len(text) >= _CHUNK_CHARACTERS else ""
        yield text[: len(text) - len(remainder)]
    yield remainder


def _parse_delimited(lines: Iterable[str], separator: Separator, on_block: Callable[[], object]) -> Table:
    if separator is Separator.SPACE:
        lines = (line.replace("\t", " ").strip(" \n") + "\n" for line in lines)
    # The appended line gives an empty last row, unless it is inside an unclosed quotation.
    rows = csv.reader(chain(lines, "\n"), delimiter=separator.value or CELL_SEPARATOR, skipinitialspace=True)
    try:
        table = build_table(iter_blocks(rows, on_block, has_multiline_cells=True))
    except csv.Error as error:
        raise messages.OVERLONG_CELL.build(line=rows.line_num) from error
    if any(table.get_row(table.row_count - 1)):
        raise messages.UNCLOSED_QUOTE.build(row=table.describe_row(table.row_count - 1))
    return table.drop_last_row()
