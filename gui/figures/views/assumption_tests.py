"""The Checks view of the designs with survival: each test's standardized residuals, by occasion or session."""

import numpy as np

from engine.formatting import format_number
from engine.survival.checks import AssumptionTests
from gui.figures.description import Axis, Bars, ColorRole, Dash, Figure, Item, Rule
from gui.figures.tables import CellTable, TableColumn
from gui.figures.views.context import ViewContext
from gui.figures.views.time_axis import build_time_axis

_TEST_TITLES = {"closure": "Closure", "transients": "Transients", "trap-response": "Trap response"}
_TEST_CAPTIONS = {
    "closure": (
        "A bar is high where animals that had been missed for longer were less likely to be caught again. Low bars "
        "do not count against closure: they suggest that animals avoid the traps just after a capture."
    ),
    "transients": "A bar is high where newly marked animals were seen again less often than those marked before.",
    "trap-response": "A bar is high where those just caught were more likely to be caught next, and low where less.",
}
_REFERENCE_Z = 2


def draw(context: ViewContext) -> Figure:
    tests = context.result.get_capability(AssumptionTests)
    titles = {key: _TEST_TITLES[key] for key in tests.by_key}
    test_key = context.add_choice("show", "Show", titles, as_buttons=True)
    test = tests.by_key[test_key]
    noun = "occasion" if tests.closure is None else "session"
    x_axis, x = build_time_axis(tests.occasion_names, range(test.occasion_z.size), noun=noun)
    occasions = np.flatnonzero(np.isfinite(test.occasion_z))
    z = test.occasion_z[occasions]

    def format_tooltip(index: int) -> str:
        return f"{tests.occasion_names[occasions[index]]}: z = {z[index]:+.1f}"

    items: list[Item] = []
    if occasions.size:
        items.append(Bars(x[occasions], z, label=f"Each {noun}", tooltip=format_tooltip))
    for level, label in ((_REFERENCE_Z, f"±{_REFERENCE_Z} standard deviations"), (-_REFERENCE_Z, "")):
        items.append(Rule(level, is_vertical=False, label=label, color=ColorRole.MUTED, dash=Dash.DASHED, width=1.2))
    y_limit = 1.1 * np.abs(z).max(initial=_REFERENCE_Z + 0.5)
    table = CellTable(
        [
            TableColumn("Test", list(titles.values())),
            TableColumn("z", [each.z for each in tests.by_key.values()], "{:.2f}".format),
            TableColumn("p-value", [each.p_value for each in tests.by_key.values()], _format_p_value),
        ],
        list(titles),
        caption=f"Each test, pooled over the {noun}s. A blank one has too few recaptures.",
        setting_key=context.get_setting_key("show"),
    )
    return Figure(
        f"{titles[test_key]}: {context.result.settings.description}",
        x_axis,
        Axis("Standardized residual (z)", -y_limit, y_limit),
        items,
        f"{_TEST_CAPTIONS[test_key]} {test.verdict}",
        tables=[table],
    )


def _format_p_value(p_value: float) -> str:
    return "<0.001" if p_value < 0.001 else format_number(p_value)
