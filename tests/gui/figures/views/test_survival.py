"""The Survival view, through the real window."""

import pytest

from gui.forms.named_lists_field import NamedListsField


def list_model_labels(user):
    return [row.label for row in user.figure.tables[0].rows]


def test_ticking_boxes_chooses_the_models_and_each_group_has_a_curve(user):
    user.select_option("design", "Open population")
    user.trigger_action("Survival by sex")
    user.select_view("Survival")
    assert user.legend == ["Females", "Males"]
    assert list_model_labels(user)[0] == "φ(g+flood) p(.)"
    for label in ("Survival by time", "Capture by group", "Capture by time", "Interactions"):
        user.click_button(label)
    assert sorted(list_model_labels(user)) == [f"φ({formula}) p(.)" for formula in (".", "flood", "g", "g+flood")]
    assert "Effect on survival: flood" in user.figure.tables[0].headings
    user.select_option("selected", "φ(flood) p(.)")
    assert user.legend == ["All groups"]


def test_a_covariate_typed_in_the_form_joins_the_comparison(user):
    user.select_option("design", "Open population")
    user.select_view("Survival")
    user.click_button("More options")
    user.type_text("occasion_covariates", "rain: 1 2 3")
    assert "needs 6 values" in user.error
    user.type_text("occasion_covariates", "rain: 1 2 3 4 5 6.5")
    assert "φ(rain) p(.)" in list_model_labels(user)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("flood: 0,1,1", {"flood": [0, 1, 1]}),
        ("a: 0, 1; b b: 1,5 2 ;", {"a": [0, 1], "b b": [1.5, 2]}),
        ("a: 1 x", {"a": [1, "x"]}),
        ("0 1 1", "0 1 1"),
        ("a: 1; a: 2", "a: 1; a: 2"),
        (" ", None),
    ],
)
def test_named_lists_round_trip_through_their_field(application, text, expected):
    field = NamedListsField()
    assert field.parse_text(text) == expected == field.parse_text(field.format_value(expected))
