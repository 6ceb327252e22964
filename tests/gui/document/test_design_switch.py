"""Switching from a closed design to the open design, and the open design's views."""

import pytest
from PySide6.QtWidgets import QMessageBox

from engine import estimate
from engine.designs import DESIGNS
from gui.designs import list_views
from gui.document import drafts
from gui.document.drafts import Draft, TableData
from gui.document.state import load_examples
from gui.figures import views
from gui.figures.description import Band
from gui.figures.views.context import ViewContext
from tests.support.importing import propose_text

WARBLERS = drafts.to_study(DESIGNS["open"], load_examples("open")[0])
ROWS = [f"{history},{count}" for history, count in WARBLERS["histories"].items()]
SWITCH_LABEL = "Estimate as an open population"


def import_closed_study(user):
    table = propose_text("\n".join(["ch,freq", "1100000,-9", *ROWS]), "histories").build_dataset()
    user.window.document.set_draft("histories", Draft(TableData(table), {"confidence": 0.9, "model": "Mt"}), "import")
    user.wait_until_idle()
    return table


def test_one_click_copies_the_table_to_the_open_design_and_undo_reverts_it(user):
    table = import_closed_study(user)
    document = user.window.document
    closed_headline = user.headline
    user.click_button(SWITCH_LABEL)
    assert document.design == "open" and document.design_state.draft.dataset.table is table.table
    histories = WARBLERS["histories"] | {"1100000": WARBLERS["histories"]["1100000"] + 9}
    expected = estimate({"design": "open", "histories": histories, "lost": {"1100000": 9}, "confidence": 0.9})
    assert user.find_widget("interval").text() == expected.interval_text
    assert user.figure.title.startswith("Size over time")
    user.trigger_action("Undo")
    assert (document.design, user.headline) == ("histories", closed_headline)
    user.trigger_action("Redo")
    assert (document.design, user.headline) == ("open", expected.estimate_text)


def test_the_switch_asks_before_it_replaces_typed_data(user):
    user.select_option("design", "Open population")
    user.type_in_cell(0, 1, "77")
    import_closed_study(user)
    user.click_button(SWITCH_LABEL)
    user.click_message_button(QMessageBox.StandardButton.Cancel)
    assert user.page.design == "histories"


@pytest.mark.parametrize("quantity", ["size", "survival", "capture", "arrivals"])
@pytest.mark.parametrize("method", ["popan", "popan-phi(t)p(t)"])
def test_the_band_and_the_table_show_the_selected_method(quantity, method):
    result = estimate(WARBLERS)
    settings = {"time.show": quantity, "selected": method}
    figure = views.draw(list_views(DESIGNS["open"], result)[0], ViewContext(result, 0.95, settings=settings))
    entries = list(filter(None, result.as_dict()["rows"][method][quantity]))
    band = next(item for item in figure.items if isinstance(item, Band))
    assert list(band.low) == [entry["lower"] for entry in entries]
    table = figure.tables[0]
    [column_index] = [index for index, column in enumerate(table.columns, 1) if column.quantity_key == quantity]
    assert list(filter(None, table.list_values(column_index))) == [entry["estimate"] for entry in entries]
