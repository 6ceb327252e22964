"""Short checksums, which a study file stores in place of deleted text so that reload can recognise it.

Any digest lets a reader test guesses, and a salt stored beside it does not prevent that. These are therefore too short
to single out a value, and are omitted where only a few values are possible.
"""

from collections.abc import Iterable
from zlib import crc32

MIN_CHECKSUM_LENGTH = 4
"""About 35 four-digit numbers share each cell checksum. Shorter text could be recovered by enumeration."""


def compute_cell_checksum(text: str) -> int:
    """Return an 8-bit checksum of `text`."""
    return crc32(text.encode(errors="replace")) & 0xFF


def normalize_heading(heading: str) -> str:
    return " ".join(heading.casefold().split())


def compute_heading_checksum(heading: str) -> int:
    """Return a 16-bit checksum of `heading` that ignores case and spacing."""
    return crc32(normalize_heading(heading).encode(errors="replace")) & 0xFFFF


ColumnKey = tuple[int, int]
"""A file column's heading checksum, and how many earlier columns have the same checksum."""


def compute_column_keys(headings: Iterable[str | int], skipped: Iterable[ColumnKey] = ()) -> list[ColumnKey]:
    """Return a key for each heading (text or checksum), numbering duplicates around the `skipped` keys."""
    keys = []
    used_keys = set(skipped)
    for heading in headings:
        checksum = heading if isinstance(heading, int) else compute_heading_checksum(heading)
        occurrence = 0
        while (checksum, occurrence) in used_keys:
            occurrence += 1
        keys.append((checksum, occurrence))
        used_keys.add((checksum, occurrence))
    return keys
