"""A field for lists of numbers by name, typed as "flood: 0 1 1; rain: 31 12.5 40"."""

import re
from collections.abc import Mapping

from engine.number_parsing import parse_typed_real
from gui.widgets.fields import TextField, format_field_value

# Commas separate the entries, unless spaces do, in which case a comma between digits is part of a number.
_SPACE_SEPARATOR = re.compile(r",?\s+")


class NamedListsField(TextField):
    def parse_text(self, text: str) -> object:
        """Return the lists by name, or `text` itself if a name is missing or repeated."""
        lists = {}
        for part in filter(str.strip, text.split(";")):
            name, _, entries = (piece.strip() for piece in part.rpartition(":"))
            if not name or name in lists:
                return text
            tokens = _SPACE_SEPARATOR.split(entries) if _SPACE_SEPARATOR.search(entries) else entries.split(",")
            lists[name] = [parse_typed_real(token.strip(",")) for token in tokens if token.strip(",")]
        return lists or None

    def format_value(self, value: object) -> str:
        if not isinstance(value, Mapping) or not all(isinstance(entries, list) for entries in value.values()):
            return format_field_value(value)
        return "; ".join(f"{name}: {' '.join(map(format_field_value, entries))}" for name, entries in value.items())
