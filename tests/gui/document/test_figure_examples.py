"""Examples that bring panels and a style."""

from msgspec import structs
from PySide6.QtWidgets import QMessageBox, QWidget

from gui.document.style import PAGE_PRESETS, Style


def test_a_figure_example_brings_its_panels_and_export_opens_on_them(user):
    user.trigger_action("Stadium figure: two intervals")
    document = user.window.document
    assert (document.design_state.style.layout, len(document.design_state.style.panels)) == ("two-above-one", 3)
    assert "Quadratic approximation" in user.legend
    assert not document.is_modified
    user.click_button("Export")
    assert user.window.sharing.export_dialog.findChild(QWidget, "layout").isVisible()


def test_the_panels_of_an_example_do_not_outlast_its_data(user):
    user.trigger_action("Stadium figure: three ranges")
    user.trigger_action("Stadium: 500")
    assert user.window.document.design_state.style == Style()


def test_a_figure_example_asks_before_it_replaces_an_unsaved_style(user):
    user.trigger_action("Stadium figure: three ranges")
    document = user.window.document
    document.set_style(structs.replace(document.design_state.style, layout="row"))
    user.trigger_action("Stadium figure: two intervals")
    user.click_message_button(QMessageBox.StandardButton.Cancel)
    assert document.design_state.style.layout == "row"


def test_an_example_opens_on_its_own_view(user):
    user.trigger_action("Dated invoices")
    assert user.page.output.view.key == "dates"
    user.trigger_action("A class compares")
    assert user.page.output.view.key == "replicates"


def test_the_next_figure_example_keeps_the_preset_without_asking(user):
    user.trigger_action("Stadium figure: three ranges")
    assert user.find_widget("caption").text().endswith("Press Export to see the figure of 3 panels.")
    document = user.window.document
    document.set_style(structs.replace(document.design_state.style, page=PAGE_PRESETS["Slide"]))
    user.trigger_action("Stadium figure: two intervals")
    style = document.design_state.style
    assert (style.layout, style.page) == ("two-above-one", PAGE_PRESETS["Slide"])
