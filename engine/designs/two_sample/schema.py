"""The inputs of a two-sample study."""

from typing import Annotated

from engine.schema import Count, Inputs, OptionalCount
from engine.validation import parse_real

DOUBLE_TAG_KEYS = ("double_marked", "recaptured_both_tags", "recaptured_one_tag")


class TwoSampleInputs(Inputs, frozen=True):
    marked: Count
    caught: Count
    recaptured: Count
    double_marked: OptionalCount = None
    """Those of `marked` that were given two tags."""
    recaptured_both_tags: OptionalCount = None
    recaptured_one_tag: OptionalCount = None
    """Those of `recaptured` that were given two tags and had lost one."""
    retention: Annotated[float | None, parse_real] = None
    """The probability that one tag is retained, as estimated elsewhere."""
    retention_se: Annotated[float | None, parse_real] = None
