"""The menu of designs, grouped by the kind of data that they take."""

from collections.abc import Iterable

from engine.design import DataKind, Design
from engine.designs import DESIGNS
from gui.widgets.fields import GroupedChoiceField


def group_designs(keys: Iterable[str]) -> dict[str, list[Design]]:
    """Return the designs `keys` under a heading for each kind of data that any of them takes."""
    designs = [DESIGNS[key] for key in keys]
    groups = {str(kind): [design for design in designs if design.data_kind is kind] for kind in DataKind}
    return {heading: members for heading, members in groups.items() if members}


def create_design_field(keys: Iterable[str]) -> GroupedChoiceField:
    groups = group_designs(keys)
    field = GroupedChoiceField(
        {heading: {design.key: design.title for design in designs} for heading, designs in groups.items()}
    )
    field.setObjectName("design")
    field.setAccessibleName("Study")
    return field
