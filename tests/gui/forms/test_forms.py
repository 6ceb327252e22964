"""The forms and the report, with data from a study file."""

import json

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from engine.progress import NO_PROGRESS
from gui.report.blocks import TableBlock
from gui.report.content import compose_report


def open_study(user, directory, **study):
    path = directory / "study.unseen"
    path.write_text(json.dumps(study))
    user.window.open_path(path)
    user.wait_until_idle()


def list_rows(sheet):
    return list(map(sheet.dataset.table.get_row, range(sheet.dataset.table.row_count)))


def test_a_drawn_sample_replaces_serials_from_a_file(user, tmp_path):
    open_study(user, tmp_path, design="serials", serials=[19, 40, 42, 60])
    user.click_button("Deal samples")
    user.type_text("draw.count", "1")
    user.type_text("draw.size", "10")
    user.find_widget("draw").click()
    user.wait_until_idle()
    assert user.page.output.result.seen == 10


def test_cutting_a_cell_keeps_the_rest_of_ragged_columns(user, tmp_path):
    open_study(user, tmp_path, design="schnabel", caught=[300, 250, 40], recaptured=[None, 12])
    sheet = user.find_widget("sheet")
    sheet.setCurrentIndex(sheet.model().index(1, 0))
    user.qtbot.keyClick(sheet, Qt.Key.Key_X, Qt.KeyboardModifier.ControlModifier)
    assert QApplication.clipboard().text().strip() == "250"
    assert list_rows(sheet) == [["300", "", ""], ["", "12", ""], ["40", "", ""]]


def test_an_invalid_history_is_flagged_in_its_first_row_despite_duplicate_and_blank_rows(user, tmp_path):
    rows = [["101", "4"], ["", ""], ["1 0 1", "2"], ["01x", "3"], ["01x", "1"]]
    open_study(user, tmp_path, design="histories", window={"form": {"grid": rows}})
    model = user.find_widget("sheet").model()
    assert [row for row in range(5) if "⚠" in model.index(row, 0).data()] == [3]


def test_the_error_message_moves_below_the_invalid_field(user):
    for name, valid_text in (("recaptured", "12"), ("marked", "300"), ("recaptured", "12")):
        user.type_text(name, "x")
        field, message = user.find_widget(name), user.find_widget("error").parentWidget()
        assert 0 < message.y() - field.geometry().bottom() < field.height()
        user.type_text(name, valid_text)


def test_a_report_states_that_its_tables_are_truncated(user, tmp_path):
    open_study(user, tmp_path, design="serials", serials={f"S{name}": [3, 8, 20] for name in range(1001)})
    captions = " ".join(getattr(block, "caption", "") for block in compose_report(user.page.output, NO_PROGRESS).blocks)
    assert "of 1,001 rows are shown." in captions
    assert "1,000 of 3,003 rows are shown." in captions


def test_a_report_lists_every_series_including_an_unnamed_one(user, tmp_path):
    open_study(user, tmp_path, design="serials", serials={"A": [3, 9, 20], "": [5, 70, 41]})
    blocks = compose_report(user.page.output, NO_PROGRESS).blocks
    data = next(block for block in blocks if isinstance(block, TableBlock) and "The data" in block.caption)
    assert {"3", "9", "20", "5", "70", "41"} <= {cell for row in data.cells for cell in row}
