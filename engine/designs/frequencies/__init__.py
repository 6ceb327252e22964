"""Capture frequencies: how often each individual was seen, as with visits to one register or coins by die."""

from collections.abc import Mapping

from engine.design import DataKind, Design, RawInputs
from engine.designs.frequencies.schema import FrequencyInputs
from engine.options import CALIBRATION
from engine.table import roles
from engine.table.columns import Columns, format_cells

TIMES = roles.Role("times", "Times seen")


def _build_columns(inputs: RawInputs) -> Columns:
    table = inputs["frequencies"] if isinstance(inputs.get("frequencies"), Mapping) else {}
    return [
        ("Times seen", TIMES, format_cells(list(table))),
        ("How many", roles.FREQUENCY, format_cells(list(table.values()))),
    ]


DESIGN = Design(
    key="frequencies",
    title="How often each was seen",
    description="I know how many times each one turned up.",
    data_kind=DataKind.UNMARKED,
    package=__name__,
    data_keys=("frequencies",),
    schema=FrequencyInputs,
    data_roles=(TIMES, roles.FREQUENCY, roles.INDIVIDUAL, roles.PREVIOUS_TAG),
    build_columns=_build_columns,
    options=(CALIBRATION,),
    hint="How many were seen once, how many twice, and so on. Or import a list with repeats.",
)
