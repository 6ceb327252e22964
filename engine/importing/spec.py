"""Every choice of an import, as one value.

A study saves these choices with its table, as the columns' roles and filters, the answers and the origin, so that they
follow later edits. `ImportSpec.from_dataset` collects them again for Reload and Append.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from engine.table.dataset import Dataset, Filter, Question
from engine.table.roles import Role

ColumnReference = int | str
"""A column's index. Or its heading, in any case, or else its number from 1 as text."""
Value = TypeVar("Value")

FILE_OPTION_KEYS = ("sheet", "encoding", "separator", "sideways", "header", "blocks")
"""The options that determine the table's columns. Each depends on those before it."""


@dataclass(frozen=True)
class ImportSpec:
    """Whatever is absent is left to detection."""

    answers: Mapping[str, str] = field(default_factory=dict)
    """By `Question.key`: the file options, and the answers about the cells."""
    layout: str | None = None
    """The key of a layout."""
    roles: Mapping[ColumnReference, Role] = field(default_factory=dict)
    """Of the columns that make up an occasion, the outer one comes first."""
    filters: Mapping[ColumnReference, Filter] = field(default_factory=dict)
    extra_tables: Mapping[str, "ImportSpec"] = field(default_factory=dict)

    @classmethod
    def from_dataset(cls, dataset: Dataset) -> "ImportSpec":
        """Return the choices under which another file gives the columns of `dataset`."""
        headings = {column: column.heading or column.name for column in dataset.columns}
        columns = [column for column in dataset.columns if isinstance(headings[column], str) and headings[column]]
        return cls(
            answers={**(dataset.origin.file_options if dataset.origin else {}), **dataset.answers},
            roles={headings[column]: column.role for column in sorted(columns, key=lambda column: column.rank)},
            extra_tables={key: cls.from_dataset(extra) for key, extra in dataset.extra_tables.items()},
        )

    def get_table(self, key: str) -> "ImportSpec":
        """Return the choices for the extra table `key`, or these choices if `key` is empty."""
        return self.extra_tables.get(key, ImportSpec()) if key else self

    def with_table(self, key: str, spec: "ImportSpec") -> "ImportSpec":
        return replace(self, extra_tables={**self.extra_tables, key: spec}) if key else spec

    def with_roles(self, roles: Mapping[int, Role]) -> "ImportSpec":
        """Give `roles` to their columns, which come after any others and keep the order of `roles`."""
        other_roles = [(column, role) for column, role in self.roles.items() if column not in roles]
        return replace(self, roles=dict([*other_roles, *roles.items()]))

    def with_answer(self, question: Question, option: str) -> "ImportSpec":
        spec = self.get_table(question.table_key)
        if question.roles_by_option:
            filters = dict([*spec.filters.items(), *question.filters_by_option.get(option, {}).items()])
            spec = replace(spec.with_roles(question.roles_by_option[option]), filters=filters)
        else:
            spec = replace(spec, answers={**spec.answers, question.key.rpartition(":")[2]: option})
        return self.with_table(question.table_key, spec)


def find_referenced_columns(reference: ColumnReference, headings: Sequence[str]) -> list[int]:
    if isinstance(reference, int):
        return [reference] if reference < len(headings) else []
    # A header that is written as a comment has lost its "#".
    spellings = {reference.strip().casefold(), reference.casefold().removeprefix("# ")}
    indices = [index for index, heading in enumerate(headings) if heading.casefold() in spellings]
    return indices or [index for index in range(len(headings)) if str(index + 1) == reference]


def resolve_columns(values: Mapping[ColumnReference, Value], headings: Sequence[str]) -> dict[int, Value]:
    """Return `values` by column index. References that match no column are dropped."""
    return {
        index: value for reference, value in values.items() for index in find_referenced_columns(reference, headings)
    }
