"""The fields for lost tags in the window."""

from PySide6.QtWidgets import QWidget


def test_tag_fields_are_collapsed_by_default_and_become_columns_of_a_table(user):
    assert not any(user.page.findChild(QWidget, key).isVisible() for key in ("double_marked", "retention"))
    user.click_button("Tag loss")
    user.type_text("double_marked", "300")
    assert "all three" in user.error
    user.type_text("recaptured_both_tags", "6")
    user.type_text("recaptured_one_tag", "6")
    # Retention is 2/3, so 8/9 of the marked still have a tag.
    assert user.headline == "5,556"
    user.click_button("Several groups")
    assert not user.page.findChild(QWidget, "double_marked").isVisible()
    assert user.page.findChild(QWidget, "retention").isVisible()
    assert "Double marked" in user.page.form.draft.dataset.column_names
    assert "double_marked" not in user.page.form.draft.field_values
    assert user.headline == "5,556"
