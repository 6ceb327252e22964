"""Removal: successive passes, of equal or known effort, whose catches are not returned."""

from engine.design import DataKind, Design, RawInputs
from engine.designs.removal.schema import RemovalInputs
from engine.options import CALIBRATION, CUTOFF, PRIOR
from engine.table import roles
from engine.table.columns import Columns, format_cells

EFFORT = roles.Role("effort", "Effort")
RATE = roles.Role("rate", "Catch per effort")
WEIGHT = roles.Role("weight", "Weight caught")


def _build_columns(inputs: RawInputs) -> Columns:
    catches = format_cells(inputs.get("caught"))
    if inputs.get("weighed") is True:
        columns = [("Catch weight", WEIGHT, catches)]
    else:
        columns = [("Caught", roles.CAUGHT, catches)]
    if inputs.get("effort") is not None:
        columns.append(("Effort", EFFORT, format_cells(inputs["effort"])))
    return columns


DESIGN = Design(
    key="removal",
    title="Removal passes",
    description="I took out what I caught, and the catches fell.",
    data_kind=DataKind.UNMARKED,
    package=__name__,
    data_keys=("caught", "effort", "weighed"),
    schema=RemovalInputs,
    data_roles=(roles.CAUGHT, EFFORT, RATE, WEIGHT, roles.OCCASION, roles.DATE),
    build_columns=_build_columns,
    hint="One row a pass, with the catch kept out. If the effort varied, add a column for it.",
    options=(CALIBRATION, *PRIOR, CUTOFF),
)
