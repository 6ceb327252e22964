"""The controls that every Plan view shares. They need only a guess at N, so they work before there are any data."""

from engine.errors import StudyError
from gui.figures.views.common import get_plausible_size
from gui.figures.views.context import ViewContext

_DEFAULT_SIZE = 1000


def add_precision_fields(context: ViewContext) -> tuple[int, float]:
    """Declare the fields, and return the guess at N and the tolerated error as a fraction of it."""
    default_size = _DEFAULT_SIZE if context.optional_result is None else get_plausible_size(context.optional_result)
    size = context.add_count_field("size", "Guess at N", max(default_size, 2), minimum=2)
    percent = context.add_number_field("within", "Target error", 25, "%")
    if not 0.1 <= percent <= 90:
        raise StudyError("Target error", "Choose from 0.1% to 90%.")
    return size, percent / 100
