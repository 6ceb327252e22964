"""The inputs of a study of overlapping lists."""

from collections.abc import Mapping
from functools import partial
from typing import Annotated

from engine.designs.lists import messages
from engine.limits import MAX_LISTS
from engine.loglinear.schema import ListHistories, ListNames
from engine.schema import Inputs, OptionalText
from engine.validation import parse_count

Recoding = Mapping[str, str | None]
"""Maps the name of a list to that of the list into which it is merged, or to None if it is left out."""


def _parse_recoding(value: object, _field: str) -> Recoding | None:
    """The entries are checked against the names of the lists, by `apply_recoding`."""
    if not value:
        return None
    if not isinstance(value, Mapping):
        raise messages.RECODE_NOT_AN_OBJECT.build(messages.USE_EVERY_LIST)
    return value


class ListsInputs(Inputs, frozen=True):
    histories: ListHistories
    names: ListNames = None
    recode: Annotated[Recoding | None, _parse_recoding] = None
    model: OptionalText = None
    """The key of the row to report as the headline."""
    max_order: Annotated[int, partial(parse_count, minimum=1)] = MAX_LISTS
    """The greatest number of lists in a term of a compared model."""
