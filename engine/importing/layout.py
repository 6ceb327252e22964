"""How a design declares the tables that it accepts.

A design's `layouts.py` defines `IMPORT_SCHEMA`. Detection, the mapping screen and the command follow from it.

    def _read_strata(reader: TableReader) -> Populations:
        marked = read_required_counts(reader, *reader.find_columns(MARKED))
        ...
        return {group.name: Population({"marked": marked[group.rows].tolist()}, group) for group in read_groups(reader)}

    IMPORT_SCHEMA = ImportSchema((
        Layout("strata", "A row for each stratum", RowUnit.OCCASION, read=_read_strata, fields=(
            Field(MARKED, has_numbers, (header_aliases.MARKED, header_aliases.RELEASED)),
            Field(UNMARKED, has_numbers, (header_aliases.UNMARKED,)),
            Field(OCCASION, has_values, (header_aliases.TIME_STEP,), min_columns=0),
        )),
    ))

Fields. Each role must be among the design's `data_roles`. `sample` has the usual predicates for `accepts`, and
`header_aliases` the shared headings; a design may build `Aliases` of its own. The detector proposes the layout whose
required fields match best, and the earlier one on a tie. Afterwards the roles alone select the layout: the first that
takes all of them and has its required fields.

Reading. `read` gets a `TableReader`, and must neither guess nor drop a row silently: it calls `reader.ask`,
`reject_cells` or `add_note`, or raises `StudyError`. It runs again after every edit. It can build on:

- `values`: columns of counts, flags and amounts, signed or not; `dates.read_dates`; `identifiers.read_individuals`;
- `grouping.read_groups`: the rows of each population. It splits by the roles `group` and `period`, unless the layout
  has a field for `period`. Sessions are then the layout's own, and are the outer part of each occasion;
- `occasions.read_occasions`: each row's occasion in order of time, from any columns of labels or dates;
- `encounters.read_encounters`: the individual and occasion of each row of a log;
- `capture_layouts.build_capture_layouts` and `histories.read_histories`: every form of capture histories. A MARK file's
  comment "time intervals = 0 1 0" is in `reader.answers[mark.INTERVALS_KEY]`;
- `schedule.read_schedule`: the rows of counts of each group, by occasion.

Several tables. Declare each further one in `ImportSchema.extra_tables` and `Design.build_extra_tables`. The importer
finds it among the files or sheets, and `read` gets it from `reader.get_table(key)`.

Another design's table. If `Layout.suits` holds for a table that is open in another design, `Layout.suggestion` is
offered there, and one click maps the same table to this design.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, IntEnum, auto
from typing import TYPE_CHECKING, NamedTuple

from engine.importing.header_aliases import Aliases
from engine.importing.sample import ColumnSample, TableSample
from engine.table.dataset import Question
from engine.table.roles import COMMON_ROLES, Role

if TYPE_CHECKING:
    from engine.importing.grouping import Populations
    from engine.importing.reader import TableReader
    from engine.importing.validators import ValidationContext

Roles = Mapping[int, Role]
"""By column index."""
ColumnPredicate = Callable[[ColumnSample], bool]
TablePredicate = Callable[[TableSample, Roles], bool]
Validator = Callable[["ValidationContext"], Iterable[Question]]
ANY_NUMBER = 1_000_000
"""For `Field.max_columns`."""


class Confidence(IntEnum):
    NONE = 0
    TYPE = 1
    """Only the type of the cells fits."""
    HINT = 2
    """A word in the heading fits too."""
    CERTAIN = 3
    """A whole heading, unmistakable contents or the user's choice. Any lower level must be confirmed."""


class Match(NamedTuple):
    columns: Sequence[ColumnSample] = ()
    confidence: Confidence = Confidence.NONE


class RowUnit(Enum):
    """What one row stands for. It determines which other columns split the rows, and which are asked about."""

    POPULATION = auto()
    OCCASION = auto()
    INDIVIDUAL = auto()
    CAPTURE = auto()


@dataclass(frozen=True)
class Field:
    role: Role
    accepts: ColumnPredicate
    """Whether a column's cells could be this field's. It limits what is proposed, never what the user may choose."""
    aliases: tuple[Aliases, ...] = ()
    """In order of preference."""
    min_columns: int = 1
    """0 makes the field optional."""
    max_columns: int = 1
    find: Callable[[TableSample, Sequence[ColumnSample], Roles], Match] | None = None
    """If no heading matches, finds the field among the free columns by their cells, given the roles found so far."""
    variant: tuple[Role, ColumnPredicate] | None = None
    """The role that a column takes instead if it satisfies the predicate, as `date` replaces `occasion`."""
    substitutes: tuple[Role, ...] = ()
    """The roles of other fields from which this one can be computed. Each can replace only one missing field."""
    rank: Callable[[ColumnSample], tuple[object, ...]] = lambda _: ()
    """Among rivals, the column with the highest rank is proposed, and on a tie the first."""
    question: str = ""
    """For an optional field that changes the result: asked about an unused column, {name}, whose heading has a hint."""
    label: str = ""
    """On the mapping screen. It defaults to the role's title."""

    @property
    def roles(self) -> tuple[Role, ...]:
        return (self.role,) if self.variant is None else (self.role, self.variant[0])

    @property
    def title(self) -> str:
        return self.label or self.role.title

    def select_role(self, column: ColumnSample) -> Role:
        return self.variant[0] if self.variant is not None and self.variant[1](column) else self.role


@dataclass(frozen=True)
class Layout:
    key: str
    title: str
    """Such as "A row for each capture"."""
    row_unit: RowUnit
    fields: tuple[Field, ...]
    read: "Callable[[TableReader], Populations] | None" = None
    """None only for an extra table."""
    default_order: tuple[Role, ...] = ()
    """The roles of the columns of a table without a header, not counting row numbers and labels."""
    notations: tuple[Mapping[str, Role], ...] = ()
    """Sets of case-sensitive symbols, such as M, C and R, that are headings only if one set fills the layout."""
    condition: TablePredicate = lambda _sample, _roles: True
    """If false for the proposed roles, the proposal has the lowest confidence."""
    validators: tuple[Validator, ...] = ()
    """Checks of the resulting study, beside those that `validators` applies to every layout."""
    row_key_roles: tuple[Role, ...] = ()
    """If rows are occasions: the roles, other than `occasion` and `date`, that tell apart a population's rows."""
    spans_periods: bool = False
    """Whether one study runs through years or seasons, so that those are not proposed as periods."""
    takes_extra_tables: bool = True
    """If false, the other files or sheets are not searched for the design's extra tables."""
    is_borrowed: bool = False
    """Whether such a table belongs to another design, which is proposed unless the user has chosen this one."""
    suits: TablePredicate = lambda _sample, _roles: False
    """Whether a table with this layout belongs to this design rather than to others that can read it."""
    suggestion: str = ""
    """A sentence that offers this design for a table that `suits` it."""

    @property
    def roles(self) -> set[Role]:
        return {role for field in self.fields for role in field.roles}

    def accepts_roles(self, roles: Iterable[Role]) -> bool:
        return set(roles) <= {*self.roles, *COMMON_ROLES}

    def find_missing_fields(self, roles: Iterable[Role]) -> list[Field]:
        roles = list(roles)
        spare_roles = set(roles)
        missing = []
        for field in self.fields:
            if sum(role in field.roles for role in roles) < field.min_columns:
                substitute = next((role for role in field.substitutes if role in spare_roles), None)
                if substitute is None:
                    missing.append(field)
                else:
                    spare_roles.remove(substitute)
        return missing


@dataclass(frozen=True)
class ImportSchema:
    layouts: tuple[Layout, ...]
    extra_tables: tuple[Layout, ...] = ()
    """The layout of each further table, whose key and title are the table's. They are optional, and have no `read`."""
    parse_typed_list: Callable[[str], dict[str, object]] | None = None
    """For a design whose data can be a plain list of values: converts the text of its `typed_list` to inputs."""

    @property
    def roles(self) -> set[Role]:
        return {role for layout in self.layouts for role in layout.roles}

    @property
    def accepts_value_list(self) -> bool:
        return self.parse_typed_list is not None
