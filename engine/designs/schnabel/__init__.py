"""Repeated samples: at each visit, catch some, count the marked, mark the rest and release them."""

from engine.design import DataKind, Design, RawInputs
from engine.designs.schnabel.schema import SchnabelInputs
from engine.options import CALIBRATION, CUTOFF, PRIOR
from engine.table import roles
from engine.table.columns import Columns, format_cells

_COUNT_ROLES = (roles.CAUGHT, roles.RECAPTURED, roles.RELEASED)
# Columns from which the reader can derive those counts.
_ALTERNATIVE_ROLES = (roles.UNMARKED, roles.NEWLY_MARKED, roles.LOST, roles.MARKED)


def _build_columns(inputs: RawInputs) -> Columns:
    return [(role.key.capitalize(), role, format_cells(inputs.get(role.key))) for role in _COUNT_ROLES]


DESIGN = Design(
    key="schnabel",
    title="Repeated samples",
    description="I went back several times, marking the new ones each time.",
    data_kind=DataKind.COUNTS,
    package=__name__,
    data_keys=("caught", "recaptured", "released"),
    schema=SchnabelInputs,
    data_roles=(*_COUNT_ROLES, *_ALTERNATIVE_ROLES, roles.OCCASION, roles.DATE, *roles.INDIVIDUAL_ROLES, roles.MEMBERS),
    build_columns=_build_columns,
    hint="One row a visit. Leave “Released” blank if all went back with a mark.",
    options=(CALIBRATION, *PRIOR, CUTOFF),
)
