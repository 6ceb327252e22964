"""The What if view, with its sliders and previews."""

import pytest

from gui.document import drafts


def test_a_what_if_slider_moves_the_estimate(user):
    user.select_view("What if")
    user.find_widget("what-if.marks_lost").setValue(50)
    user.wait_until_idle()
    (typical,) = (item.value for item in user.figure.items if item.label.startswith("Typical"))
    assert 12_500 < typical < 14_500


def test_a_long_what_if_is_previewed_but_cannot_be_exported_until_it_is_done(user):
    user.select_option("design", "Capture histories")
    user.window.document.set_settings({"view": "what-if", "what-if.runs": 100_000})
    user.qtbot.waitUntil(lambda: user.find_widget("caption").text().startswith("Preliminary"))
    assert user.figure is None and not user.find_action("Export plot").isEnabled()
    user.window.document.set_settings({"what-if.runs": 10})
    user.wait_until_idle()
    assert "of 10 runs" in user.figure.caption and "Preliminary" not in user.find_widget("caption").text()
    assert user.find_action("Export plot").isEnabled()


def get_marks_lost(user):
    return user.window.document.design_state.settings["what-if.marks_lost"]


def test_a_dragged_slider_waits_for_each_result_and_ends_on_its_last_position(user):
    user.select_view("What if")
    slider = user.find_widget("what-if.marks_lost")
    slider.setSliderDown(True)
    for value in (10, 20, 30):
        slider.setValue(value)
    assert get_marks_lost(user) == 10
    user.qtbot.waitUntil(lambda: get_marks_lost(user) == 30)
    for value in (40, 50):
        slider.setValue(value)
    slider.setSliderDown(False)
    user.wait_until_idle()
    assert "mark loss 50%" in user.figure.title


@pytest.mark.parametrize(
    "study",
    [
        {"design": "two-sample", "marked": 10**12, "caught": 10**12, "recaptured": 2 * 10**9},
        {"design": "lists", "histories": {"10": 300, "01": 200, "11": 80}},
    ],
)
def test_what_if_bars_are_wide_enough_to_see_and_hold_nearly_all_runs(user, study):
    user.window.document.set_draft(study["design"], drafts.from_study(study), "test")
    user.window.document.set_settings({"view": "what-if", "what-if.marks_lost": 40})
    user.wait_until_idle()
    bars = user.figure.items[1]
    axis = user.figure.x
    assert bars.bar_width > (axis.high - axis.low) / 200
    assert max(bars.y) > 0.05 and sum(bars.y) > 0.97


def test_a_pin_does_not_delay_the_preview(user):
    user.select_option("design", "Capture histories")
    user.trigger_action("Pin this")
    user.window.document.set_settings({"view": "what-if", "what-if.runs": 100_000})
    user.qtbot.waitUntil(lambda: user.page.panel.is_current)
    assert user.find_widget("caption").text().startswith("Preliminary")
