"""A sheet to print and cut up, with one sample on each slip. It shows no estimate and no true N."""

import math
import textwrap
from collections.abc import Sequence

from engine.designs.serials.replicates import Replicates
from engine.designs.serials.schema import IntArray
from engine.formatting import format_count
from gui.figures.description import NO_AXIS, Figure, FigureHeadline, Slip
from gui.figures.tables import CellTable, TableColumn
from gui.figures.views.context import NothingToDrawError, ViewContext

_MAX_SAMPLE_SIZE = 20
_PROMPT = "How many in all? _________"
# The capacity of a sheet at the Page preset.
_COLUMN_COUNT = 3
_LINES_PER_PAGE = 56
_CHARACTERS_PER_LINE = 24
_LINES_AROUND_SERIALS = 4


def draw(context: ViewContext, replicates: Replicates) -> Figure:
    if max(serials.size for serials in replicates.samples.values()) > _MAX_SAMPLE_SIZE:
        raise NothingToDrawError(f"A slip has room for {_MAX_SAMPLE_SIZE} serials. Hand out the data table instead.")
    slips = [Slip(name, _format_serials(serials), _PROMPT) for name, serials in replicates.samples.items()]
    slips_per_page = _count_slips_per_page(slips)
    page_count = math.ceil(len(slips) / slips_per_page)
    if page_count > 1:
        pages = {str(number): f"{number} of {page_count}" for number in range(1, page_count + 1)}
        start = (int(context.add_choice("page", "Page", pages)) - 1) * slips_per_page
        slips = slips[start : start + slips_per_page]
    return Figure(
        "The serial numbers that each student saw",
        NO_AXIS,
        NO_AXIS,
        (),
        hint="Press Export, print the sheet and cut along the lines.",
        slips=slips,
        tables=[CellTable(build_sample_columns(replicates), caption="The serials in each sample.", setting_key=None)],
        # The pooled estimate would give the answer away.
        headline=FigureHeadline(format_count(len(replicates.samples), "sample"), "To hand out, one to each student"),
    )


def _count_slips_per_page(slips: Sequence[Slip]) -> int:
    line_count = max(len(textwrap.wrap(slip.text, _CHARACTERS_PER_LINE)) for slip in slips) + _LINES_AROUND_SERIALS
    return _COLUMN_COUNT * (_LINES_PER_PAGE // line_count)


def build_sample_columns(replicates: Replicates) -> list[TableColumn]:
    serial_texts = list(map(_format_serials, replicates.samples.values()))
    return [TableColumn("Sample", list(replicates.samples)), TableColumn("Serials", serial_texts)]


def _format_serials(serials: IntArray) -> str:
    text = ", ".join(map(str, serials[:_MAX_SAMPLE_SIZE]))
    return text if serials.size <= _MAX_SAMPLE_SIZE else f"{text} and {serials.size - _MAX_SAMPLE_SIZE:,} more"
