"""The walk-throughs can be followed, and quote the numbers that the window shows."""

import pytest

from engine.formatting import format_interval
from tests.walk_throughs import DOCS_DIRECTORY, follow_biologist_steps, follow_student_steps


@pytest.mark.parametrize(
    ("page_name", "follow_steps"), [("student.md", follow_student_steps), ("biologist.md", follow_biologist_steps)]
)
def test_a_walk_through_has_each_figure_and_its_numbers(user, page_name, follow_steps):
    page = (DOCS_DIRECTORY / page_name).read_text(encoding="utf-8")
    expected_texts = []

    def record_texts(name, widget):
        expected_texts.append(f"(figures/{name}.png)")
        if widget is user.window:
            headline = user.page.output.result.headline
            expected_texts.extend([user.headline, format_interval(headline.lower, headline.upper)])

    follow_steps(user, record_texts)
    assert len(expected_texts) > 3
    assert [text for text in expected_texts if text not in page] == []
