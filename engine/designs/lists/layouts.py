"""Overlapping lists in a table. They are capture histories whose digits have names, and no order."""

from dataclasses import replace

from engine.importing.capture_layouts import build_capture_layouts
from engine.importing.grouping import Populations
from engine.importing.histories import read_histories
from engine.importing.layout import ImportSchema, Roles
from engine.importing.occasions import LISTS
from engine.importing.reader import TableReader
from engine.importing.sample import TableSample
from engine.importing.time_labels import argsort_by_time
from engine.table.roles import LIST, MEMBERS, PRESENCE


def _read(reader: TableReader) -> Populations:
    return {group.group.name: group.build_population() for group in read_histories(reader, LISTS)}


def _has_named_lists(sample: TableSample, roles: Roles) -> bool:
    names = [sample.columns[column].heading for column, role in roles.items() if role in (PRESENCE, MEMBERS)]
    return LIST in roles.values() or (1 < len(names) <= LISTS.max_count and all(names) and not argsort_by_time(names))


IMPORT_SCHEMA = ImportSchema(
    tuple(replace(layout, suits=_has_named_lists) for layout in build_capture_layouts(_read, LISTS))
)
