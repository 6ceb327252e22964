"""Edits saved in format 2 still apply to a figure whose labels have been reworded."""

import json

from gui.workers.figures import draw_panels


def test_saved_edits_follow_a_reworded_axis_and_layer(user, tmp_path):
    edits = {"axes": {"Place in order": {"label": "Order", "high": 20}}, "hidden": ["of fair samples stay inside"]}
    style = {
        "edits": {"checks": edits},
        "panels": [{"view": "checks", "settings": {}, "edits": edits, "has_pins": False}],
    }
    window = {"settings": {"view": "checks"}, "style": style}
    study = {"format": 2, "design": "serials", "serials": [6, 17, 26, 28, 46, 49, 66, 71, 74, 75], "window": window}
    path = tmp_path / "study.unseen"
    path.write_text(json.dumps(study), encoding="utf-8")
    user.window.open_path(path)
    user.wait_until_idle()
    for figure in (user.figure, *draw_panels(user.page.output, lambda _: None)):
        assert (figure.x.label, figure.x.high) == ("Order", 20)
        assert [item.label for item in figure.items if item.label and item.is_hidden] == [
            "95% band for a random sample"
        ]
