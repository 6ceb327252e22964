"""The Checks view: a frequency distribution of the data, against those of surveys simulated from the best model."""

from collections.abc import Callable
from typing import NamedTuple

from engine.designs.spatial import checks
from engine.designs.spatial.sample import SpatialData
from engine.designs.spatial.selection import ModelSet
from engine.designs.spatial.survey import Survey
from engine.formatting import format_confidence, format_p_value
from engine.numerics.arrays import FloatArray, IndexArray
from gui.designs.spatial.sessions import add_session_menu
from gui.figures.description import Axis, Bars, ColorRole, Figure, Points, Segments
from gui.figures.tables import CellTable, TableColumn
from gui.figures.views.context import NothingToDrawError, ViewContext

_SIGNIFICANCE_LEVEL = 0.05
_PROCEDURE = (
    "Fit was checked against surveys simulated from the best model, by the Freeman–Tukey statistic, without refitting."
)


class _Check(NamedTuple):
    title: str
    measure: Callable[[Survey], FloatArray | IndexArray]
    x_label: str
    y_label: str
    misfit_cause: str
    is_discrete: bool = True


_CHECKS = {
    "times": _Check(
        "Times caught",
        checks.count_times_caught,
        "Times caught",
        "Individuals",
        "Animals may differ in range or catchability, which makes the density too low.",
    ),
    "movements": _Check(
        "Movements",
        checks.list_movements,
        "Distance between successive captures (m)",
        "Recaptures",
        "Home ranges may differ in size, or shift during the survey.",
        is_discrete=False,
    ),
    "traps": _Check(
        "Catch by trap",
        checks.count_individuals_by_trap,
        "Individuals caught at the trap",
        "Traps",
        "Animals may be clustered, which makes the interval too narrow.",
    ),
}


def draw(context: ViewContext) -> Figure:
    session, subject = add_session_menu(context)
    titles = {key: check.title for key, check in _CHECKS.items()}
    kind = _CHECKS[context.add_choice("show", "Show", titles, as_buttons=True)]
    survey = context.result.get_capability(SpatialData).surveys[session]
    if not survey.seen or not kind.measure(survey).size:
        raise NothingToDrawError("This session has too few captures for this check.")
    check = checks.run_check(context.result.get_capability(ModelSet), session, survey, kind.measure, context.progress)

    width = check.bin_width
    x = check.bin_starts + (width - 1 if kind.is_discrete else width) / 2
    lower, upper = check.compute_envelope(context.confidence)
    range_label = f"{format_confidence(context.confidence)} of simulations"
    items = [
        Bars(x, check.observed, 0.85 * width, label="Observed"),
        Segments(x, lower, x, upper, label=range_label, color=ColorRole.TEXT, width=1.5),
        Points(x, check.expected, "diamond", label="Expected", color=ColorRole.ORANGE),
    ]
    comparison = f"{len(check.simulated):,} surveys simulated from the best model ({format_p_value(check.p_value)})"
    if check.p_value < _SIGNIFICANCE_LEVEL:
        caption = f"The data differ from {comparison}. {kind.misfit_cause}"
    else:
        caption = f"The data agree with {comparison}."
    columns = [
        TableColumn(f"{kind.x_label}, from", check.bin_starts),
        TableColumn("Observed", check.observed.round()),
        *(
            TableColumn(heading, values, "{:,.1f}".format)
            for heading, values in (("Expected", check.expected), ("Lower", lower), ("Upper", upper))
        ),
    ]
    return Figure(
        f"{kind.title}: {subject}",
        Axis(kind.x_label, x[0] - 0.6 * width, x[-1] + 0.6 * width, "integer" if kind.is_discrete else "number"),
        Axis(kind.y_label, 0, 1.08 * max(check.observed.max(), upper.max()), "integer"),
        items,
        caption,
        tables=[CellTable(columns, caption="The last row includes everything above it.", setting_key=None)],
        procedure=_PROCEDURE,
    )
