"""Overlapping lists: hierarchical log-linear models of which lists each individual is on.

A set of lists is an integer with bit j set for list j + 1. It indexes both a cell of the table and a term of a model.
"""

from collections.abc import Mapping

from engine.design import DataKind, Design, RawInputs
from engine.designs.lists.schema import ListsInputs
from engine.history_table import build_history_columns
from engine.limits import MAX_LISTS
from engine.loglinear.schema import LIST_DIGITS, complete_names
from engine.options import CALIBRATION, CUTOFF, Option
from engine.table import roles


def _get_list_names(inputs: RawInputs) -> list[str]:
    """Return the names of the lists in a study's inputs, valid or not. A study with groups uses its first group's."""
    first_group = next(iter((DESIGN.get_groups(inputs) or {}).values()), {})
    histories = first_group.get("histories") or inputs.get("histories")
    names = first_group.get("names") or inputs.get("names")
    list_count = len(str(next(iter(histories)))) if isinstance(histories, Mapping) and histories else 0
    if not isinstance(names, list) or len(names) != list_count:
        names = [""] * min(list_count, MAX_LISTS)
    return list(complete_names([" ".join(str(name).split()) for name in names], len(names), LIST_DIGITS))


DESIGN = Design(
    key="lists",
    title="Overlapping lists",
    description="I have lists that name some of the same people.",
    data_kind=DataKind.UNMARKED,
    package=__name__,
    data_keys=("histories", "names"),
    schema=ListsInputs,
    data_roles=(*roles.INDIVIDUAL_ROLES, roles.LIST, roles.MEMBERS),
    build_columns=build_history_columns,
    hint="A digit for each list: 101 is on the first and third.",
    options=(
        CALIBRATION,
        Option("names", "List names", "names", "With commas between them.", section=""),
        Option(
            "recode",
            "Lists",
            "each",
            "Leave a list out, or merge it with another that draws on the same source.",
            section="Lists and models",
            list_names=_get_list_names,
        ),
        Option(
            "max_order",
            "Most lists in a term",
            "count",
            "2 keeps the table of models to pairs of lists.",
            "no limit",
            section="Lists and models",
        ),
        CUTOFF,
    ),
    other_keys=("model",),
)
