"""Merging or leaving out lists before any model is fitted."""

import numpy as np

from engine.designs.lists import messages
from engine.designs.lists.schema import Recoding
from engine.errors import InsufficientDataError
from engine.loglinear.records import Records


def apply_recoding(records: Records, recoding: Recoding) -> Records:
    """Return `records` on the recoded lists, without the individuals who are on none. Raises `StudyError`."""
    column_groups = _group_columns(records.names, recoding)
    present = np.column_stack([records.present[:, columns].any(axis=1) for columns in column_groups])
    is_seen = present.any(axis=1)
    if not is_seen.any():
        raise InsufficientDataError("recode", messages.REMAINING_LISTS_EMPTY)
    histories, inverse = np.unique(present[is_seen], axis=0, return_inverse=True)
    counts = np.zeros(len(histories), dtype=np.int64)
    np.add.at(counts, inverse, records.counts[is_seen])
    names = tuple(" or ".join(records.names[column] for column in columns) for columns in column_groups)
    return Records(histories, counts, names, sum(counts.tolist()))


def _group_columns(names: tuple[str, ...], recoding: Recoding) -> list[list[int]]:
    """Return, for each list that remains, the indices of the lists that it combines."""
    fix = messages.USE_EVERY_LIST
    targets = [target for target in recoding.values() if target is not None]
    for name in (*recoding, *targets):
        if name not in names:
            raise messages.UNKNOWN_LIST.build(fix, name=name)
    columns_by_name: dict[str, list[int]] = {name: [] for name in names if recoding.get(name, name) == name}
    for column, name in enumerate(names):
        target = recoding.get(name, name)
        if target is None:
            continue
        if target not in columns_by_name:
            raise messages.INVALID_MERGE_TARGET.build(fix, name=name, target=target)
        columns_by_name[target].append(column)
    if len(columns_by_name) < 2:
        raise messages.TOO_FEW_LISTS.build(fix)
    return list(columns_by_name.values())
