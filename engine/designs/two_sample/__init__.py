"""Two samples: mark some, later catch some, and count the marked among them."""

from engine.design import DataKind, Design, RawInputs
from engine.designs.two_sample.schema import DOUBLE_TAG_KEYS, TwoSampleInputs
from engine.options import ASSUMED, CALIBRATION, CUTOFF, PRIOR, Option
from engine.table import roles
from engine.table.columns import Columns, format_cells
from engine.table.roles import Role

MARKED_ONLY = Role("marked-only", "Marked, not caught again")
_COUNT_ROLES = (roles.MARKED, roles.CAUGHT, roles.RECAPTURED)
DOUBLE_TAG_ROLES = (
    Role("double-marked", "Double marked"),
    Role("recaptured-both-tags", "Recaptured both tags"),
    Role("recaptured-one-tag", "Recaptured one tag"),
)
"""In the order of `DOUBLE_TAG_KEYS`."""
_TAG_LOSS_SECTION = "Tag loss"
_DOUBLE_TAG_OPTIONS = tuple(
    Option(key, label, "count", tooltip, section=_TAG_LOSS_SECTION)
    for key, label, tooltip in (
        ("double_marked", "Given two tags", "How many of the marked were given two tags, to measure tag loss."),
        ("recaptured_both_tags", "Recaptured with both", "How many of those were recaptured with both tags."),
        ("recaptured_one_tag", "Recaptured with one", "How many of those were recaptured with only one of the two."),
    )
)
_RETENTION_OPTIONS = (
    Option(
        "retention",
        "Known retention rate",
        "real",
        "The probability that one tag stays on until the second sample, as another study found it, such as 0.85.",
        section=_TAG_LOSS_SECTION,
    ),
    Option(
        "retention_se",
        "Its standard error",
        "real",
        "About a quarter of the width of the rate's 95% interval. Enter 0 to take the rate as exact.",
        section=_TAG_LOSS_SECTION,
    ),
)


def _build_columns(inputs: RawInputs) -> Columns:
    counts = [inputs.get(role.key) for role in _COUNT_ROLES]
    is_blank = all(count is None for count in counts)
    columns = [
        (role.key.capitalize(), role, [] if is_blank else format_cells([count]))
        for role, count in zip(_COUNT_ROLES, counts, strict=True)
    ]
    if any(inputs.get(key) is not None for key in DOUBLE_TAG_KEYS):
        columns += [
            (role.title, role, format_cells([inputs.get(key)]))
            for role, key in zip(DOUBLE_TAG_ROLES, DOUBLE_TAG_KEYS, strict=True)
        ]
    return columns


DESIGN = Design(
    key="two-sample",
    title="Two samples",
    description="I marked some, caught again, and counted the marked.",
    data_kind=DataKind.COUNTS,
    package=__name__,
    data_keys=("marked", "caught", "recaptured", *DOUBLE_TAG_KEYS),
    schema=TwoSampleInputs,
    data_roles=(
        *_COUNT_ROLES,
        roles.UNMARKED,
        MARKED_ONLY,
        *DOUBLE_TAG_ROLES,
        roles.RELEASED,
        roles.OCCASION,
        roles.DATE,
        *roles.INDIVIDUAL_ROLES,
        roles.MEMBERS,
    ),
    build_columns=_build_columns,
    hint="One row for each population.",
    options=(CALIBRATION, *_RETENTION_OPTIONS, *PRIOR, CUTOFF, ASSUMED),
    count_options=(
        Option("marked", "Marked at first (K)", "count", "How many were caught, marked and let go.", section=""),
        Option("caught", "Caught later (n)", "count", "How many were in the second sample, marked or not.", section=""),
        Option("recaptured", "Of those, marked (k)", "count", "How many in the second sample bore a mark.", section=""),
        *_DOUBLE_TAG_OPTIONS,
    ),
)
