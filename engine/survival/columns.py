"""The columns of a table of capture histories in which some animals are not released."""

from collections.abc import Mapping

from engine.design import RawInputs
from engine.table import roles
from engine.table.columns import Columns, format_cells

NOT_RELEASED = roles.Role("lost", "Not released")
RELEASED = roles.Role("released", "Released")
NAMES = roles.Role("names", "Occasion names")
INTERVALS = roles.Role("intervals", "Intervals")


def build_signed_history_columns(inputs: RawInputs) -> Columns:
    """Animals that were not released get a separate row with a negative count, as in the program MARK."""
    histories = inputs["histories"] if isinstance(inputs.get("histories"), Mapping) else {}
    raw_lost = inputs["lost"] if isinstance(inputs.get("lost"), Mapping) else {}
    lost = {history: count for history, count in raw_lost.items() if type(count) is int and count}
    released = [count - lost.get(history, 0) if type(count) is int else count for history, count in histories.items()]
    return [
        ("History", roles.HISTORY, format_cells([*histories, *lost])),
        ("How many", roles.FREQUENCY, format_cells([*released, *(-count for count in lost.values())])),
    ]
