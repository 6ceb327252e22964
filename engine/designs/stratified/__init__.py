"""Two samples in strata: individuals are marked and caught week by week, or place by place."""

from itertools import zip_longest

from engine.design import DataKind, Design, RawInputs
from engine.designs.stratified.schema import StratifiedInputs, is_list
from engine.options import CALIBRATION
from engine.table import roles
from engine.table.columns import Columns, format_cells
from engine.table.roles import Role

RECOVERY_STRATUM = Role("recovery-stratum", "Recaptures")
NOT_RECAPTURED = Role("marked-only", "Not recaptured")
RELEASE_TIME = Role("release-date", "Date of release")
RECOVERY_TIME = Role("recovery-date", "Date of recapture")


def _build_columns(inputs: RawInputs) -> Columns:
    """Return a row for each stratum or, if `recaptured` is a matrix, that matrix above a row of the unmarked."""
    marked = [cell or "0" for cell in format_cells(inputs.get("marked"))]
    unmarked = format_cells(inputs.get("unmarked"))
    release_names, recovery_names = format_cells(inputs.get("strata")), format_cells(inputs.get("recovery_strata"))
    if not release_names and len(marked) <= len(recovery_names):
        release_names = recovery_names[: len(marked)]
    recaptured = inputs["recaptured"] if is_list(inputs.get("recaptured")) else []
    if not any(map(is_list, recaptured)):
        return [
            ("Stratum", roles.OCCASION, release_names or _list_numbers(len(marked))),
            ("Marked", roles.MARKED, marked),
            ("Recaptured", roles.RECAPTURED, format_cells(recaptured)),
            ("Unmarked", roles.UNMARKED, unmarked),
        ]
    rows = [[cell or "0" for cell in format_cells(row)] for row in recaptured]
    rows += [[]] * (max(len(marked), len(release_names)) - len(rows))
    columns = list(zip_longest(*rows, unmarked, fillvalue=""))
    headings = _pad_names(recovery_names or release_names, len(columns))
    return [
        ("Release stratum", roles.OCCASION, [*_pad_names(release_names, len(rows)), "Unmarked"]),
        ("Marked", roles.MARKED, marked),
        *((heading, RECOVERY_STRATUM, list(cells)) for heading, cells in zip(headings, columns, strict=False)),
    ]


def _list_numbers(count: int) -> list[str]:
    return [str(number) for number in range(1, count + 1)]


def _pad_names(names: list[str], count: int) -> list[str]:
    return names + _list_numbers(count)[len(names) :]


DESIGN = Design(
    key="stratified",
    title="Two samples in strata",
    description="I marked and caught week by week, or place by place.",
    package=__name__,
    data_kind=DataKind.COUNTS,
    data_keys=("marked", "unmarked", "recaptured", "strata", "recovery_strata"),
    schema=StratifiedInputs,
    data_roles=(
        roles.OCCASION,
        roles.DATE,
        roles.MARKED,
        roles.RECAPTURED,
        roles.UNMARKED,
        roles.CAUGHT,
        RECOVERY_STRATUM,
        NOT_RECAPTURED,
        RELEASE_TIME,
        RECOVERY_TIME,
        roles.INDIVIDUAL,
        roles.FREQUENCY,
    ),
    build_columns=_build_columns,
    hint="One row for each stratum, such as a week. Leave the counts empty where the trap did not run.",
    options=(CALIBRATION,),
    other_keys=("merged_strata", "trusted_strata"),
)
