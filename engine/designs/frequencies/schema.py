"""The inputs of a study of capture frequencies."""

from collections import Counter
from collections.abc import Mapping
from typing import Annotated

import numpy as np

from engine.designs.frequencies import messages
from engine.limits import MAX_COUNT
from engine.number_parsing import parse_typed_count
from engine.schema import Inputs
from engine.validation import parse_count

_MAX_ENTRIES = 100_000


def _parse_frequencies(table: object, field: str) -> dict[int, int]:
    """Keys that spell the same number are added together."""
    if not isinstance(table, Mapping):
        raise messages.NOT_AN_OBJECT.build()
    if len(table) > _MAX_ENTRIES:
        raise messages.TOO_MANY_ENTRIES.build(count=len(table), limit=_MAX_ENTRIES)
    frequencies = Counter[int]()
    for index, (key, value) in enumerate(table.items()):
        times = parse_typed_count(key) if isinstance(key, str) else key
        if isinstance(times, bool) or not isinstance(times, int | np.integer) or not 0 <= times <= MAX_COUNT:
            raise messages.INVALID_TIMES.build(index=index, key=key)
        frequencies[int(times)] += parse_count(value, field, index=index)
        if frequencies[0]:
            raise messages.ZERO_TIMES.build(index=index)
    return {times: count for times, count in sorted(frequencies.items()) if count}


class FrequencyInputs(Inputs, frozen=True):
    frequencies: Annotated[dict[int, int], _parse_frequencies]
    """The number of individuals by the number of times seen, in increasing order and without zeros."""
