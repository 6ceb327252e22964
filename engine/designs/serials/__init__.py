"""Serial numbers: items numbered consecutively, of which a random sample was seen."""

from typing import TYPE_CHECKING

from engine.design import DataKind, Design, RawInputs, SampleGenerator, TypedList
from engine.designs.serials.sample_generator import DRAW_OPTIONS, draw_inputs
from engine.designs.serials.schema import (
    BLOCK_CHOICES,
    CHECK_CHOICES,
    SEQUENCE_CHOICES,
    SerialInputs,
    normalize_fields,
)
from engine.measure import Measure
from engine.options import ASSUMED, CALIBRATION, PRIOR, Option
from engine.table.columns import Columns, format_cells
from engine.table.roles import DATE, GROUP, Role
from engine.validation import RawFields

if TYPE_CHECKING:
    from engine.results.result import Sample

SERIAL = Role("serial", "Serial number")
FIRST = Role("first", "First serial of its series")
_NUMBERING_OPTIONS = (
    Option("step", "Step", "count", "How far each serial is from the next.", "from the data", section="Numbering"),
    Option(
        "check",
        "Check digit",
        "choice",
        "A last digit that does not count.",
        choices=CHECK_CHOICES,
        section="Numbering",
    ),
    Option(
        "blocks",
        "Blocks",
        "choice",
        "Runs of numbers with unused ones between.",
        choices=BLOCK_CHOICES,
        section="Numbering",
    ),
    Option("breaks", "Blocks start at", "counts", "Serials, with spaces between them.", section="Numbering"),
    Option(
        "sequence",
        "Series",
        "choice",
        "Whether they share their numbers.",
        choices=SEQUENCE_CHOICES,
        section="Numbering",
    ),
)
_FIRST_CHOICES = {"auto": "From the data", "count": "I know it", "null": "Unknown"}


class _SerialDesign(Design):
    def parse(self, fields: RawFields) -> "Sample":
        return super().parse(normalize_fields(fields))


def _build_columns(inputs: RawInputs) -> Columns:
    columns = [("Serial", SERIAL, format_cells(inputs.get("serials")))]
    if inputs.get("dates") is not None:
        columns.append(("Date", DATE, ["" if cell == "NaT" else cell for cell in format_cells(inputs["dates"])]))
    return columns


DESIGN = _SerialDesign(
    key="serials",
    title="Serial numbers",
    description="I saw the numbers on a few numbered things.",
    measure=Measure("Numbers issued"),
    data_kind=DataKind.SERIALS,
    tab="German tank",
    package=__name__,
    data_keys=("serials", "dates"),
    schema=SerialInputs,
    data_roles=(SERIAL, DATE, FIRST),
    build_columns=_build_columns,
    hint="One row for each serial seen.",
    options=(
        Option(
            "first",
            "First serial",
            "count or choice",
            "Where the numbering starts.",
            "Numbering starts at",
            _FIRST_CHOICES,
            section="",
        ),
        Option(
            "by_year",
            "Split by year",
            "flag",
            "Count each year: as a series of its own if the numbering restarts, and otherwise from the one run.",
            section="",
            required_role=DATE,
        ),
        Option(
            "replicates",
            "Samples of one population",
            "flag",
            "Each series is a separate sample of the same items, as in a class activity. They are compared and pooled.",
            section="",
            required_role=GROUP,
        ),
        CALIBRATION,
        *_NUMBERING_OPTIONS,
        *PRIOR,
        ASSUMED,
        Option("resamples", "Bootstrap resamples", "count", "Simulate the bootstrap as a class would.", "endless"),
        Option("seed", "Bootstrap seed", "count", placeholder="0"),
    ),
    other_keys=("excluded", "kept", "truth"),
    importer_keys=("masked", "by_prefix"),
    decision_keys=("excluded", "kept", "first", CALIBRATION.key, *(option.key for option in _NUMBERING_OPTIONS)),
    typed_list=TypedList(
        "Serial numbers seen", "Type or paste serials, with commas, spaces or new lines between them."
    ),
    sample_generator=SampleGenerator(DRAW_OPTIONS, draw_inputs),
    has_series=True,
)
