"""Open populations: capture histories over a time in which animals arrive, leave and die.

With t occasions, every model is fitted to a few totals per occasion (`MArrayTotals`), never to the 2^t histories.
"""

from engine.design import Design
from engine.designs.open.schema import OpenInputs
from engine.measure import Measure
from engine.options import CALIBRATION, Option
from engine.survival.columns import INTERVALS, NAMES, NOT_RELEASED, RELEASED, build_signed_history_columns
from engine.survival.options import COMPARISON_KEYS, COMPARISON_OPTIONS
from engine.table import roles

DESIGN = Design(
    key="open",
    title="Open population",
    description="I followed individuals for so long that some arrived, left or died.",
    package=__name__,
    data_keys=("histories", "names", "intervals", "lost"),
    schema=OpenInputs,
    measure=Measure("Number ever present"),
    data_roles=(*roles.INDIVIDUAL_ROLES, roles.OCCASION, roles.DATE, roles.MEMBERS, NOT_RELEASED, RELEASED),
    build_columns=build_signed_history_columns,
    group_list_roles=(NAMES, INTERVALS),
    hint="A digit for each occasion: 101 was caught on the first and third. A negative count was not released.",
    options=(
        CALIBRATION,
        Option("names", "Occasion names", "names", "With commas between them. Dates or years set the intervals."),
        Option(
            "intervals",
            "Intervals",
            "names",
            "The time from each occasion to the next, with commas between them. Survival is given for one unit of it.",
            "equal, or from the dates",
        ),
        *COMPARISON_OPTIONS,
    ),
    other_keys=COMPARISON_KEYS,
)
