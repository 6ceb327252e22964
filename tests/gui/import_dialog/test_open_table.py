"""What happens to a table once it is open: its parsed cells, Columns…, and the options that it supplies."""

import pytest

from engine.designs import DESIGNS
from engine.importing import identifiers
from engine.progress import NO_PROGRESS
from gui.document import drafts
from gui.document.state import load_examples
from gui.workers.imports import build_table, map_open_table, open_source

SESSION_LOG = "ID,Session,Night\n" + "".join(
    f"a{index % 23},{['May', 'June', 'July'][index // 40]},{index % 3 + 1}\n" for index in range(120)
)


def test_the_analysis_reuses_the_ids_that_the_import_indexed(monkeypatch):
    design = DESIGNS["histories"]
    text = "A title\n\nTag,Night\n" + "".join(f"T{index % 17},{index % 4 + 1}\n" for index in range(50))
    output = open_source(text, design, None, NO_PROGRESS).output
    monkeypatch.delattr(identifiers, "_index_ids")
    derivation = drafts.derive_inputs(design, drafts.TableData(build_table(output, NO_PROGRESS)))
    assert derivation.data["histories"] == output.proposal.derivation.data["histories"]


@pytest.mark.parametrize("design", DESIGNS)
def test_the_columns_of_an_example_raise_no_question_and_change_nothing(design):
    for dataset in filter(None, (example.dataset for example in load_examples(design))):
        output = map_open_table(DESIGNS[design], dataset, NO_PROGRESS)
        assert output.can_import
        assert not output.proposal.confirmation
        assert output.build_dataset().is_equal(dataset)


def test_apply_without_a_change_keeps_the_example(driver, user):
    example = load_examples("serials")[-1]
    driver.document.set_draft("serials", example, "example")
    user.wait_until_idle()
    user.click_button("Columns")
    driver.click_button("Apply")
    assert driver.draft is example


def test_fields_show_what_the_table_supplies(driver, user):
    driver.import_text(SESSION_LOG, "robust")
    driver.confirm_if_asked()
    user.click_button("More options")
    for key, expected_text in (("names", "May, June, July"), ("session_lengths", "3, 3, 3")):
        assert user.find_widget(key).text() == expected_text
        assert not user.find_widget(key).isEnabled()
    user.type_text("intervals", "1, 4")
    assert driver.study["intervals"] == ["1", "4"]
    user.trigger_more_action("Clear")
    user.click_button("More options")
    assert user.find_widget("names").isEnabled()
    assert not user.find_widget("names").text()
