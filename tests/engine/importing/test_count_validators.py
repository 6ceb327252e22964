"""The questions about passes and strata that are read from a doubtful column. All data here are made up."""

import pytest

from engine.designs import DESIGNS
from engine.importing.formats.source import Source
from engine.importing.pipeline import propose_import
from tests.support.importing import derive_text, detect_design, propose_text

STRATA = "Stratum,Marked,Caught,Recaptured\n1,100,300,12\n2,150,420,19\n3,120,380,11\n4,90,200,10\n"


def format_fish_log(catches):
    return "Date,Method\n" + "".join(f"2024-07-{day},{method}\n" * count for day, method, count in catches)


@pytest.mark.parametrize("methods", [("Pass 1", "Pass 2"), ("first", "second")])
def test_dates_that_give_rising_catches_are_not_taken_as_passes(methods):
    text = format_fish_log([(14, methods[0], 5), (15, methods[0], 35), (15, methods[1], 12)])
    proposal = propose_text(text, "removal")
    question = proposal.derivation.open_question
    assert list(question.options.values()) == ["Method", "Keep “Date”"]
    for option, expected_catches in zip(question.options, ([40, 12], [5, 47]), strict=True):
        choices = proposal.choices.with_answer(question, option)
        derivation = propose_import(Source("data.csv", text.encode()), DESIGNS["removal"], choices).derivation
        assert derivation.get_inputs()["caught"] == expected_catches


def test_falling_catches_by_date_raise_a_question_only_if_they_merge_named_passes():
    for methods, is_asked in ((("Pass 1", "Pass 2"), True), (("seine", "fyke"), False)):
        text = format_fish_log([(14, methods[0], 30), (14, methods[1], 10), (15, methods[0], 12)])
        assert (derive_text(text, "removal").open_question is not None) == is_asked


def test_strata_are_not_added_up_without_a_question():
    assert "Two samples in strata" in derive_text(STRATA, "two-sample").open_question.text
    assert detect_design(Source("data.csv", STRATA.encode()), "two-sample") == "stratified"
    assert len(derive_text(STRATA, "two-sample", roles={0: "group"}).get_inputs()["groups"]) == 4
