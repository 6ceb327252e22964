"""A design's inputs as a typed struct, decoded from a study's JSON with messages that name the invalid entry.

    class RemovalInputs(Inputs):
        caught: Counts
        effort: Annotated[FloatArray | None, parse_amounts] = None

Each field is annotated with its parser, `parser(value, field_name)`. Checks that involve several fields belong to the
design's `build_sample`.
"""

from collections.abc import Callable
from functools import cache
from typing import Annotated, Any, TypeVar, get_type_hints

import msgspec
import numpy as np
from numpy.typing import NDArray

from engine.validation import RawFields, parse_count, parse_counts, parse_flag, parse_text


class Inputs(msgspec.Struct, frozen=True):
    """The base of every design's inputs. A field's name is its key in a study."""


InputsType = TypeVar("InputsType", bound=Inputs)
Parser = Callable[[object, str], Any]

Count = Annotated[int, parse_count]
OptionalCount = Annotated[int | None, parse_count]
Counts = Annotated[NDArray[np.int64], parse_counts]
OptionalCounts = Annotated[NDArray[np.int64] | None, parse_counts]
Flag = Annotated[bool, parse_flag]
OptionalText = Annotated[str | None, parse_text]


def decode_inputs(schema: type[InputsType], fields: RawFields) -> InputsType:
    """Parse the fields of `schema` in their declared order. A field that is absent or null takes its default.

    A required field's parser is called even then, so that it words the error. Raises `StudyError`.
    """
    values = {
        name: parse(fields.get(name), name)
        for name, parse, is_required in _list_parsers(schema)
        if is_required or fields.get(name) is not None
    }
    return schema(**values)


@cache
def _list_parsers(schema: type[Inputs]) -> list[tuple[str, Parser, bool]]:
    hints = get_type_hints(schema, include_extras=True)
    return [(field.name, hints[field.name].__metadata__[0], field.required) for field in msgspec.structs.fields(schema)]
