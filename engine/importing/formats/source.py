"""The origin of data: a file or pasted text."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import chardet
from chardet.registry import REGISTRY

from engine.cache import Cache
from engine.importing import messages
from engine.importing.formats.text import TextFile
from engine.storage import read_bytes

if TYPE_CHECKING:
    from engine.importing.formats.workbook import Workbook

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# A few accented names cannot distinguish the Latin code pages, so only the most common of them is a candidate.
_DETECTED_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "mac-roman", "cp1251", "cp932", "cp949", "gb18030"),
)


class Source:
    """Caches what it has parsed, so that a change of mapping does not read the file again."""

    def __init__(self, name: str, content: bytes, encoding: str | None = None) -> None:
        self.name = name
        self.encodings = [encoding] if encoding else list(REGISTRY)
        self.paths: tuple[Path, ...] = ()
        """Absolute. Empty unless it was created by `from_paths`."""
        self.files: dict[str, Source] = {}
        """If the source is several files, each of them by a short name."""
        self.workbook: Workbook | None = None
        self.cache = Cache()
        self._content = content
        self._text_file: TextFile | None = None
        # Exported files often have the wrong suffix.
        if content.startswith(_WORKBOOK_SIGNATURES):
            from engine.importing.formats import workbook  # noqa: PLC0415 - not needed for text

            self.workbook = workbook.Workbook(name, content)

    @classmethod
    def from_paths(cls, paths: Sequence[Path]) -> "Source":
        sources = [cls(path.name, read_bytes(path)) for path in paths]
        source = sources[0] if len(sources) == 1 else cls(", ".join(path.name for path in paths), b"")
        source.paths = tuple(map(Path.absolute, paths))
        if len(sources) == 1:
            return source
        for names in ([path.stem for path in paths], [f"{path.parent.name} {path.name}" for path in paths]):
            if len({name.casefold() for name in names}) == len(paths):
                source.files = dict(zip(names, sources, strict=True))
                return source
        raise messages.DUPLICATE_FILE.build()

    @classmethod
    def from_text(cls, text: str) -> "Source":
        return cls("the pasted text", text.encode(errors="replace"), "utf-8")

    @property
    def part_names(self) -> list[str]:
        """The names of its files or sheets, with any hidden sheets last. Empty for one text file."""
        return self.workbook.sheet_names if self.workbook else list(self.files)

    @property
    def visible_part_names(self) -> list[str]:
        return self.part_names[: self.workbook.visible_count] if self.workbook else self.part_names

    @cached_property
    def detected_encoding(self) -> str:
        if len(self.encodings) == 1:
            return self.encodings[0]
        # The first accent may come late, so every byte is examined.
        guesses = chardet.detect_all(
            self._content,
            ignore_threshold=True,
            max_bytes=max(len(self._content), 1),
            compat_names=False,
            include_encodings=_DETECTED_ENCODINGS,
        )
        encoding = max(guesses, key=lambda guess: (guess["confidence"], guess["encoding"] == "cp1252"))["encoding"]
        if encoding is None:
            raise messages.BINARY_FILE.build(name=self.name)
        return encoding

    def decode(self, encoding: str) -> TextFile:
        if self._text_file is None or self._text_file.encoding != encoding:
            self._text_file = TextFile(self.name, self._content, encoding)
        return self._text_file
