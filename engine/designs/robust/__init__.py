"""The robust design (Pollock 1982): sessions of several occasions, closed within a session and open between them.

Shapes use T for the sampled sessions and K for their occasions.
"""

from engine.design import Design
from engine.designs.robust.schema import RobustInputs
from engine.options import CALIBRATION, Option
from engine.survival.columns import INTERVALS, NAMES, NOT_RELEASED, RELEASED, build_signed_history_columns
from engine.survival.options import COMPARISON_KEYS, COMPARISON_OPTIONS
from engine.table import roles

SESSION_LENGTHS = roles.Role("session_lengths", "Occasions in each session")

DESIGN = Design(
    key="robust",
    title="Robust design",
    description="I trapped for several days in a row, and came back in later months or years.",
    package=__name__,
    data_keys=("histories", "session_lengths", "names", "intervals", "lost"),
    schema=RobustInputs,
    data_roles=(*roles.INDIVIDUAL_ROLES, roles.OCCASION, roles.DATE, NOT_RELEASED, RELEASED),
    build_columns=build_signed_history_columns,
    group_list_roles=(SESSION_LENGTHS, NAMES, INTERVALS),
    hint="A digit for each occasion of every session: 101000 was caught twice in the first of two sessions of three.",
    options=(
        Option(
            "session_lengths",
            "Occasions in each session",
            "names",
            "With commas between them. They add up to the number of digits in a history.",
            "from the table, or such as 5, 5, 4",
            section="",
        ),
        CALIBRATION,
        Option("names", "Session names", "names", "With commas between them. Dates or years set the intervals."),
        Option(
            "intervals",
            "Intervals",
            "names",
            "The time from each session to the next, with commas between them. Survival is given for one unit of it.",
            "equal, or from the dates",
        ),
        *COMPARISON_OPTIONS,
    ),
    other_keys=COMPARISON_KEYS,
)
