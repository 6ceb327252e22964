"""The views of two samples in strata in the window."""

from PySide6.QtCore import QItemSelectionModel

from tests.support.cases import ROOT

EXAMPLE_DIRECTORY = ROOT / "resources" / "examples" / "stratified"


def open_example(user, name):
    user.window.open_path(EXAMPLE_DIRECTORY / name)
    user.wait_until_idle()


def test_run_and_efficiency_show_the_faulty_week_until_it_is_trusted(user):
    open_example(user, "0-smolts.unseen")
    assert {"95% interval", "Not sampled: filled in", "10%: 2024-04-09", "90%: 2024-06-04"} <= {*user.legend}
    user.select_view("Efficiency")
    assert "Observed, probably faulty" in user.legend
    user.click_button("Trust stratum 2024-04-29")
    assert "Observed, probably faulty" not in user.legend


def test_selected_strata_are_merged_and_the_headline_stays(user):
    open_example(user, "1-matrix.unseen")
    headline = user.headline
    user.select_view("Pooling")
    table = user.page.tables.current_table
    for row in (0, 1):
        flags = QItemSelectionModel.SelectionFlag.Select | QItemSelectionModel.SelectionFlag.Rows
        table.selectionModel().select(table.model().index(row, 0), flags)
    user.click_button("Merge")
    assert user.figure.x.categories[:2] == ("Week 1 + Week 2", "Week 3")
    assert user.headline == headline
    user.click_button("Unmerge")
    assert user.figure.x.categories[0] == "Week 1"


def test_the_columns_of_the_sheet_widen_with_the_text(user):
    user.select_option("design", "Two samples in strata")
    sheet = user.find_widget("sheet")
    user.window.layout_manager.set_scale(1.5)
    user.wait_until_idle()
    column_width, text_width = sheet.columnWidth(0), sheet.fontMetrics().horizontalAdvance("2024-03-18")
    user.window.layout_manager.set_scale(1.0)
    assert column_width > text_width
