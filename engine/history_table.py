"""Capture histories as the columns of a table, for the designs whose data are histories.

The typed forms of the same inputs are in `engine.loglinear.schema`.
"""

from collections.abc import Mapping

from engine.design import RawInputs
from engine.table import roles
from engine.table.columns import Columns, format_cells


def build_history_columns(inputs: RawInputs) -> Columns:
    """Return the table for `inputs`, valid or not: a row per animal if `animals` is given, else a row per history."""
    if inputs.get("animals") is not None:
        covariates = inputs["covariates"] if isinstance(inputs.get("covariates"), Mapping) else {}
        covariate_columns = [(str(name), roles.COVARIATE, format_cells(values)) for name, values in covariates.items()]
        return [("History", roles.HISTORY, format_cells(inputs["animals"])), *covariate_columns]
    histories = inputs["histories"] if isinstance(inputs.get("histories"), Mapping) else {}
    return [
        ("History", roles.HISTORY, format_cells(list(histories))),
        ("How many", roles.FREQUENCY, format_cells(list(histories.values()))),
    ]
