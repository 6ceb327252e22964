"""Selecting a row of a view's table marks it in the plot."""

import pytest
from PySide6.QtCore import Qt


@pytest.mark.parametrize(
    ("design", "view", "table_name"),
    [
        ("stratified", "Run", ""),
        ("stratified", "Run", "Strata"),
        ("stratified", "Run", "Timing"),
        ("stratified", "Pooling", ""),
        ("stratified", "Pooling", "Methods"),
        ("frequencies", "Checks", ""),
        ("frequencies", "More sampling", ""),
    ],
)
def test_a_selected_row_is_highlighted(user, design, view, table_name):
    user.window.document.show_design(design)
    user.wait_until_idle()
    user.select_view(view)
    if table_name:
        user.click_button(table_name, user.page.tables)
    assert not any(item.is_highlight for item in user.figure.items)
    table_view = user.page.tables.current_table
    position = table_view.visualRect(table_view.model().index(1, 0)).center()
    user.qtbot.mouseClick(table_view.viewport(), Qt.MouseButton.LeftButton, pos=position)
    user.wait_until_idle()
    assert any(item.is_highlight for item in user.figure.items)
