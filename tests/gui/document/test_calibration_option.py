"""The calibration describes the data, so new data return it to the default and an edit keeps it."""

import pytest
from PySide6.QtWidgets import QMessageBox

from engine.designs import DESIGNS
from engine.options import CALIBRATION
from gui.document import state
from gui.document.edits import ValueEdit
from gui.document.state import DocumentState

PASSES = "pass\tcaught\n1\t61\n2\t24\n3\t9\n"


@pytest.fixture
def user(user, monkeypatch):
    """A user whose initial examples of two samples and removal state a random sample."""
    examples = {key: state.load_examples(key) for key in DESIGNS}
    for key in ("two-sample", "removal"):
        examples[key] = [ValueEdit({CALIBRATION.key: "none"}).apply(DESIGNS[key], examples[key][0])]
    monkeypatch.setattr(state, "load_examples", examples.__getitem__)
    state._get_initial_state.cache_clear()
    user.window.document.reset(DocumentState())
    user.wait_until_idle()
    yield user
    state._get_initial_state.cache_clear()


def get_calibration(user):
    """Return the draft's calibration, after checking that the visible field displays it."""
    value = user.window.document.design_state.draft.options.get(CALIBRATION.key)
    assert user.find_widget(CALIBRATION.key).currentData() == (value or "field")
    return value


def test_editing_the_numbers_keeps_the_calibration(user):
    user.type_text("recaptured", "15")
    assert get_calibration(user) == "none"
    user.click_button("Several groups")
    user.type_in_cell(0, 1, "400")
    user.find_widget("sheet").paste("12")
    assert get_calibration(user) == "none"


def test_new_resets_the_calibration_of_every_design(user):
    user.type_text("recaptured", "15")
    user.trigger_action("New")
    user.click_message_button(QMessageBox.StandardButton.Discard)
    assert get_calibration(user) is None and not user.window.isWindowModified()
    user.type_text("recaptured", "15")
    user.select_option("design", "Removal passes")
    assert get_calibration(user) is None


@pytest.mark.parametrize("operation", ["clear", "import", "paste", "paste cells", "reload from a file"])
def test_new_data_reset_the_calibration_and_undo_restores_it(user, tmp_path, operation):
    user.select_option("design", "Removal passes")
    path = tmp_path / "passes.tsv"
    path.write_text(PASSES)
    if operation == "clear":
        user.trigger_more_action("Clear")
    elif operation == "import":
        user.window.open_path(path)
    elif operation == "paste":
        user.window.importer.import_text(PASSES)
    elif operation == "paste cells":
        user.find_widget("sheet").paste("90\n50\n")
    else:
        user.window.importer.reload_from((path,))
    user.wait_until_idle()
    assert get_calibration(user) is None
    user.trigger_action("Undo")
    assert get_calibration(user) == "none"
