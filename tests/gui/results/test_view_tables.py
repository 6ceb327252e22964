"""A view's own tables, in the window, on the clipboard and in files."""

import csv
import math
from dataclasses import replace

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from engine import StudyError, estimate
from engine.results.estimates import Row
from gui.cli import write_outputs
from gui.figures.description import FigureHeadline
from gui.figures.tables import CellTable, EstimateTable, TableColumn
from gui.figures.views import intervals

STUDY = {"design": "two-sample", "marked": 200, "caught": 150, "recaptured": 20}
SAMPLES = CellTable(
    [TableColumn("Sample", ["Ann", "=Bo", "Cy"]), TableColumn("Maximum", [310, 1200.5, math.nan])],
    keys=["a", "b", "c"],
    name="Samples",
    caption="Each sample.",
    hint="Select one.",
    setting_key="intervals.sample",
)
YEARS = EstimateTable("Year", [Row("2020", "2020", "A dry year.", 12, lower=9, upper=math.inf)], 0.9, name="Years")


@pytest.fixture(autouse=True)
def view_with_tables(monkeypatch):
    """Gives the Intervals view two tables, and a headline that names the selected sample."""
    draw = intervals.draw

    def draw_with_tables(context):
        key = context.settings.get("intervals.sample")
        headline = None if key is None else FigureHeadline(f"sample {key}", "Maximum")
        return replace(draw(context), tables=[SAMPLES, YEARS], headline=headline)

    monkeypatch.setattr(intervals, "draw", draw_with_tables)


def read_csv(path):
    return list(csv.reader(path.read_text("utf-8-sig").splitlines()))


def test_selecting_a_sorted_row_stores_its_key(user):
    user.select_view("Intervals")
    assert user.find_widget("explanation").text() == "Each sample. Select one."
    table = user.page.tables.current_table
    table.horizontalHeader().setSortIndicator(1, Qt.SortOrder.DescendingOrder)
    assert [table.model().index(row, 1).data() for row in range(3)] == ["1,200", "310", ""]
    table.selectRow(0)
    user.wait_until_idle()
    assert user.headline == "sample b" and table.currentIndex().row() == 0
    user.select_view("Likelihood")
    assert user.headline == "6,250" and user.page.tables.current_table is user.page.tables.methods_table


def test_a_clicked_mark_goes_to_the_setting_of_the_table_that_has_its_key(user):
    user.select_view("Intervals")
    for key in ("c", "individual:7"):
        user.page.panel.plot.mark_clicked.emit(key)
        user.wait_until_idle()
    settings = user.window.document.design_state.settings
    assert (settings["intervals.sample"], settings["selected"]) == ("c", "individual:7")


def test_copy_takes_the_displayed_table_and_save_takes_all(user, tmp_path, monkeypatch):
    user.select_view("Intervals")
    user.click_button("Years")
    user.trigger_action("Copy table")
    assert QApplication.clipboard().text().splitlines() == [
        "Year (example data)\tEstimate\tLower\tUpper",
        "2020\t12\t9\tno upper limit",
    ]
    monkeypatch.setattr("gui.main_window.sharing.prompt_save_path", lambda *_: tmp_path / "table.csv")
    user.type_text("marked", "301")
    user.trigger_action("Save the table")
    assert read_csv(tmp_path / "table.csv") == [
        ["Sample", "Maximum"],
        ["Ann", "310"],
        ["'=Bo", "1200.5"],
        ["Cy", ""],
        [],
        ["Year", "Estimate", "Lower", "Upper"],
        ["2020", "12", "9", "no upper limit"],
    ]


def test_the_command_writes_the_tables_of_the_chosen_view(application, tmp_path):
    path = tmp_path / "table.csv"
    write_outputs(estimate(STUDY), STUDY, {"view": "intervals"}, [], None, path)
    assert read_csv(path)[:2] == [["Sample", "Maximum"], ["Ann", "310"]]
    with pytest.raises(StudyError, match="no view “dates”"):
        write_outputs(estimate(STUDY), STUDY, {"view": "dates"}, [], None, path)


@pytest.mark.parametrize(
    ("example", "view"),
    [
        ("Stadium: 300", "Likelihood"),
        ("Stadium: 300", "Sensitivity"),
        ("Dated invoices", "Dates"),
        ("A class compares", "Replicates"),
        ("Four sites", "Trend"),
        ("Trout", "Checks"),
        ("1,200 patients", "Checks"),
        ("1,200 patients", "Overlaps"),
        ("600 warblers", "Over time"),
    ],
)
def test_selecting_a_row_marks_it_on_the_plot(user, example, view):
    user.trigger_action(example)
    user.select_view(view)
    assert not any(item.is_highlight for item in user.figure.items)
    user.page.tables.current_table.selectRow(2)
    user.wait_until_idle()
    assert any(item.is_highlight for item in user.figure.items)


def test_selecting_a_method_draws_it_on_the_coverage_and_posterior_views(user):
    user.select_view("Coverage")
    table = user.page.tables.current_table
    row_index = table.table.find_row("wald")
    assert table.table.format_row(row_index)[:2] == ["Wald interval", "94.5%"]
    table.selectRow(row_index)
    user.wait_until_idle()
    assert user.legend[0] == "Wald interval"
    user.select_view("Posterior")
    table = user.page.tables.current_table
    table.selectRow(table.table.find_row("wald"))
    user.wait_until_idle()
    assert "Maximum likelihood, Wald interval 2,869 to 9,631" in user.legend
