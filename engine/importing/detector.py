"""Proposing a layout, and a role for each column, from a sample of a table."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, groupby

from engine.importing import header_aliases as aliases
from engine.importing.cell_parsers import CellType
from engine.importing.layout import Confidence, Field, Layout, Match, Roles, RowUnit
from engine.importing.sample import ColumnSample, TableSample, has_numbers
from engine.table import roles as common
from engine.table.roles import Role

_ROW_KEY_ROLES = (common.OCCASION, common.DATE, common.HISTORY, common.PRESENCE)
"""The roles that distinguish the rows of one population."""


@dataclass
class ColumnMapping:
    layout: Layout
    roles: dict[int, Role]
    guessed_columns: set[int] = field(default_factory=set)
    """The columns whose roles the user must confirm."""
    confidences: list[Confidence] = field(default_factory=list)
    """One for each required field that was matched."""
    is_plausible: bool = True
    is_confirmed: bool = False
    """Whether the user has chosen the columns of every required field."""
    named_count: int = 0
    """The number of fields that a whole heading or the user has filled."""
    evidence: int = 0
    """The sum of the confidences of all matched fields. A field of several columns counts twice."""

    @property
    def missing_fields(self) -> list[Field]:
        return self.layout.find_missing_fields(self.roles.values())

    @property
    def confidence(self) -> Confidence:
        if self.missing_fields:
            return Confidence.NONE
        return min(self.confidences, default=Confidence.CERTAIN) if self.is_plausible else Confidence.TYPE

    @property
    def score(self) -> tuple[Confidence, bool, int]:
        return self.confidence, self.is_plausible, sum(self.confidences)

    def find_columns(self, *roles: Role) -> list[int]:
        return [column for column, role in self.roles.items() if role in roles]

    def assign(self, target: Field, match: Match) -> None:
        # The columns of one field share a role, as passes do if any of them is a weight.
        role = max((target.select_role(column) for column in match.columns), key=target.roles.index)
        self.roles |= {column.index: role for column in match.columns}
        self.evidence += match.confidence * min(len(match.columns), 2)
        if target.min_columns:
            self.confidences.append(match.confidence)
        if match.confidence < Confidence.CERTAIN:
            self.guessed_columns.update(column.index for column in match.columns)


def detect_mapping(sample: TableSample, layouts: Sequence[Layout], given_roles: Roles) -> ColumnMapping:
    """Return the best match among `layouts` that keeps `given_roles`."""
    compatible = [layout for layout in layouts if layout.accepts_roles(given_roles.values())]
    mappings = [_match_layout(sample, layout, given_roles) for layout in compatible or layouts]
    # A layout with more fields is not better than an earlier one that is certain too.
    return max(mappings, key=lambda mapping: mapping.score[: 2 if mapping.confidence == Confidence.CERTAIN else 3])


def _match_layout(sample: TableSample, layout: Layout, given_roles: Roles) -> ColumnMapping:
    mapping = ColumnMapping(layout, dict(given_roles))
    mapping.is_confirmed = bool(given_roles) and not mapping.missing_fields
    if not sample.row_count:
        return mapping
    positional_roles = _match_notation(sample, layout) or _match_default_order(sample, layout)

    def list_free_columns() -> list[ColumnSample]:
        return [column for column in sample.columns if column.index not in mapping.roles]

    for target in layout.fields:
        given_count = len(mapping.find_columns(*target.roles))
        if given_count >= max(target.min_columns, 1):
            mapping.confidences += [Confidence.CERTAIN] if target.min_columns else []
            mapping.named_count += 1
            continue
        free_columns = list_free_columns()
        positional = [column for column in free_columns if positional_roles.get(column.index) in target.roles]
        other_columns = [column for column in free_columns if column.index not in positional_roles]
        match = Match(positional, Confidence.CERTAIN) if positional else _match_headings(sample, target, other_columns)
        if len(match.columns) + given_count >= max(target.min_columns, 1):
            mapping.named_count += int(sample.has_header)
        elif target.find is not None:
            match = target.find(sample, other_columns, mapping.roles)
        if match.columns and len(match.columns) + given_count >= target.min_columns:
            mapping.assign(target, match)
    # A column with a hint in its heading is reserved for its field before any field is filled by type alone.
    for confidence in (Confidence.HINT, Confidence.TYPE):
        for target in mapping.missing_fields:
            if target.min_columns == 1 and (column := _guess_column(target, list_free_columns(), confidence)):
                mapping.assign(target, Match([column], confidence))
    if mapping.confidence > Confidence.NONE and not layout.condition(sample, mapping.roles):
        mapping.is_plausible = False
        mapping.guessed_columns.update(mapping.roles.keys() - given_roles.keys())
    return mapping


def _match_headings(sample: TableSample, target: Field, columns: Sequence[ColumnSample]) -> Match:
    for field_aliases in target.aliases:
        matches = [column for column in columns if field_aliases.matches(column.heading) and target.accepts(column)]
        if matches and field_aliases.are_parts:
            # A part that never varies, such as the month of an annual survey, still completes the others.
            constants = [column for column in columns if len(matches) > 1 and len(column.distinct_values) == 1]
            parts = [item for item in columns if item in matches or (item in constants and item.matches(field_aliases))]
            return Match(parts, Confidence.CERTAIN)
        if matches:
            # Rivals that have the same cells, such as a copied column, need no decision.
            are_equal = len({column.cells for column in matches}) == 1
            return Match([max(matches, key=target.rank)], Confidence.CERTAIN if are_equal else Confidence.HINT)
    return Match()


def _guess_column(target: Field, columns: Sequence[ColumnSample], confidence: Confidence) -> ColumnSample | None:
    candidates = [column for column in columns if column.values and target.accepts(column)]
    if confidence == Confidence.HINT:
        candidates = [column for column in candidates if column.has_hint(*target.aliases)]
        # "Record ID" and "Site ID" are whole headings with another meaning.
        candidates = [column for column in candidates if not column.matches(aliases.ROW_NUMBER, aliases.SITE)]
    else:
        candidates = [column for column in candidates if not column.is_descriptive]

    def rank(column: ColumnSample) -> tuple[object, ...]:
        is_other = column.is_descriptive or column.is_row_index
        return not is_other, not aliases.is_recognized(column.heading), *target.rank(column)

    return max(candidates, key=rank, default=None)


def _match_notation(sample: TableSample, layout: Layout) -> dict[int, Role]:
    """Textbooks disagree on what a letter means, so letters count only as a whole set. "Ct" and "C_i" are "C"."""
    symbols = [re.sub(r"(?<=[A-Za-z])[_ ]?[ti]$|[_:=\s]", "", column.heading) for column in sample.columns]
    for notation in layout.notations:
        roles = {index: notation[symbol] for index, symbol in enumerate(symbols) if symbol in notation}
        if not layout.find_missing_fields(roles.values()):
            return roles
    return {}


def _match_default_order(sample: TableSample, layout: Layout) -> dict[int, Role]:
    if sample.has_header or not layout.default_order:
        return {}
    targets = [next(item for item in layout.fields if role in item.roles) for role in layout.default_order]
    columns = [column for column in sample.columns if column.values]
    if len(columns) > len(targets):
        columns = [column for column in columns if any(target.accepts(column) for target in targets)]
    if len(columns) > len(targets) and columns[0].is_row_index:
        columns.pop(0)
    if len(columns) != len(targets) or not all(map(lambda item, column: item.accepts(column), targets, columns)):
        return {}
    return {column.index: role for column, role in zip(columns, layout.default_order, strict=True)}


def detect_common_roles(sample: TableSample, mapping: ColumnMapping, design_roles: Sequence[Role]) -> None:
    """Add to `mapping` the columns that split the rows, and those of an area or a denominator."""
    columns = [column for column in sample.columns if column.index not in mapping.roles and column.values]
    # "Area" may also number the sites.
    amounts = [column for column in columns if has_numbers(column) and column.distinct_values[:2] != ["1", "2"]]
    for role, role_aliases in ((common.AREA, aliases.AREA), (common.DENOMINATOR, aliases.DENOMINATOR)):
        matches = [column for column in amounts if column.matches(role_aliases)]
        if matches and role in design_roles and not mapping.find_columns(role):
            mapping.roles[matches[0].index] = role
    if common.GROUP in mapping.layout.roles:
        return
    given_roles = set(mapping.roles.values())
    columns = [column for column in columns if column.index not in mapping.roles]
    columns = [column for column in columns if column.varies or not sample.is_complete]
    columns = [column for column in columns if not _is_numbering_of_years(sample, mapping, column)]
    # Columns with a known heading come first, so that the others are judged within their groups.
    for column in sorted(columns, key=lambda column: _match_group_heading(column, mapping.layout) is None):
        group_role, is_certain = _propose_grouping(sample, mapping, column)
        # A role that the user has given to a column is proposed for no other.
        if group_role is not None and group_role not in given_roles:
            mapping.roles[column.index] = group_role
            if not is_certain:
                mapping.guessed_columns.add(column.index)


def _is_numbering_of_years(sample: TableSample, mapping: ColumnMapping, column: ColumnSample) -> bool:
    """With one session or survey a year, its number would only hide the intervals between the years."""
    if column.matches(aliases.YEAR) or not column.matches(aliases.PERIOD, aliases.OCCASION):
        return False
    return any(
        mapping.roles.get(year.index, common.PERIOD) == common.PERIOD
        and sample.are_equivalent(column.index, year.index)
        for year in sample.columns
        if year.matches(aliases.YEAR)
    )


def _match_group_heading(column: ColumnSample, layout: Layout) -> Role | None:
    if column.matches(aliases.PERIOD):
        return None if layout.spans_periods or common.PERIOD in layout.roles else common.PERIOD
    group_aliases = [aliases.SITE, aliases.SPECIES]
    if layout.row_unit in (RowUnit.POPULATION, RowUnit.OCCASION):
        # Of a single animal, sex or stage is a trait. In a table of counts it names a group.
        group_aliases.append(aliases.CATEGORY)
    if layout.row_unit is RowUnit.POPULATION:
        group_aliases += [aliases.OCCASION, aliases.TIME_STEP, aliases.INDIVIDUAL]
    return common.GROUP if column.matches(*group_aliases) else None


def _propose_grouping(sample: TableSample, mapping: ColumnMapping, column: ColumnSample) -> tuple[Role | None, bool]:
    """Return the role by which `column` splits the rows, if it does, and whether that is certain."""
    row_unit = mapping.layout.row_unit
    role = _match_group_heading(column, mapping.layout)
    group_columns = mapping.find_columns(common.GROUP, common.PERIOD)
    if row_unit is RowUnit.CAPTURE:
        individuals = mapping.find_columns(common.INDIVIDUAL)
        if role == common.PERIOD:
            return role, not individuals
        # Individuals that are in several sites are left to a validator.
        is_crossed = individuals and column.matches(aliases.SITE) and sample.is_dividing(column.index, *individuals)
        return None if is_crossed else role, True
    if role is not None and row_unit is not RowUnit.OCCASION:
        return role, True
    # Without a known heading, a column splits the rows only if they would otherwise be duplicates.
    if row_unit is RowUnit.INDIVIDUAL and (
        mapping.find_columns(common.INDIVIDUAL) or not mapping.find_columns(common.FREQUENCY)
    ):
        return None, True
    key_columns = mapping.find_columns(*_ROW_KEY_ROLES, *mapping.layout.row_key_roles)
    is_dividing = sample.is_dividing(column.index, *group_columns, *key_columns)
    is_label = not has_numbers(column) and not column.has_hint(aliases.REMARK)
    label_role = common.PERIOD if column.type is CellType.DATE else common.GROUP
    if row_unit is RowUnit.POPULATION:
        return common.GROUP if is_label and is_dividing else None, True
    has_several_rows = 2 * sample.count_distinct(*group_columns, column.index) <= sample.row_count + 1
    if row_unit is RowUnit.INDIVIDUAL:
        is_candidate = is_label and is_dividing and has_several_rows
        return label_role if is_candidate else None, column.matches(aliases.CATEGORY)
    filled_down: Iterator[str] = accumulate(column.cells, lambda above, cell: cell or above)
    is_in_runs = min(len(list(run)) for _, run in groupby(filled_down)) > 1
    if role is not None:
        is_clear = has_several_rows and ((is_dividing and bool(key_columns)) or is_in_runs)
        return role if is_clear or is_dividing else None, is_clear
    is_candidate = not column.is_descriptive and has_several_rows and is_dividing
    return label_role if is_candidate and (bool(key_columns) or is_in_runs) else None, False
