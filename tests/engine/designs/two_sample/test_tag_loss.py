"""Two samples with double tags, or with a retention rate from elsewhere."""

import math

import pytest

from engine import estimate
from engine.designs import DESIGNS
from engine.errors import StudyError
from engine.reporting.methods_text import build_methods_paragraph
from gui.designs import list_views
from gui.figures import views
from gui.figures.views.context import ViewContext
from tests.support.cases import check_case, load_published_cases, load_reference_cases
from tests.support.importing import import_data

STUDY = {"design": "two-sample", "calibration": "none"}
COUNTS = {"marked": 900, "caught": 1400, "recaptured": 112}
DOUBLE_TAGS = {"double_marked": 400, "recaptured_both_tags": 33, "recaptured_one_tag": 24}
PUBLISHED_CASES = [
    case
    for case in load_published_cases("stratified")
    if case.values[0] is None or case.values[0]["study"]["design"] == "two-sample"
]


def compute_log_width(headline):
    return math.log(headline.upper / headline.lower)


@pytest.mark.parametrize("case", load_reference_cases("tag-loss") + PUBLISHED_CASES)
def test_row_matches_the_reference_and_is_the_headline(case):
    check_case(case)
    assert estimate(case["study"]).headline.estimate == pytest.approx(case["rows"]["tag-loss"]["estimate"], abs=0.6)


def test_certain_retention_gives_the_exact_interval():
    plain = estimate(STUDY | COUNTS)
    corrected = estimate(STUDY | COUNTS | {"retention": 1, "retention_se": 0})
    assert corrected.headline.as_dict() == plain.headline.as_dict()
    assert corrected.seen == plain.seen


def test_zero_double_tags_are_no_double_tags():
    assert estimate(STUDY | COUNTS | dict.fromkeys(DOUBLE_TAGS, 0)).as_dict() == estimate(STUDY | COUNTS).as_dict()


def test_uncertainty_in_retention_widens_the_interval():
    exact, uncertain = (estimate(STUDY | COUNTS | {"retention": 0.8, "retention_se": se}) for se in (0, 0.08))
    assert exact.headline.estimate == uncertain.headline.estimate == 900 * 0.8 * 1400 / 112
    assert uncertain.headline.lower < exact.headline.lower < exact.headline.upper < uncertain.headline.upper
    assert "0.8 (SE 0.08)" in build_methods_paragraph(uncertain)


@pytest.mark.parametrize(
    ("changes", "code"),
    [
        ({"recaptured": 0, "recaptured_both_tags": 0, "recaptured_one_tag": 0}, "no-recaptures"),
        ({"recaptured_both_tags": 0, "recaptured_one_tag": 0}, "no-double-recaptures"),
        ({"double_marked": 900, "recaptured_both_tags": 0, "recaptured_one_tag": 112}, "no-tag-pairs"),
    ],
)
def test_uninformative_double_tags_give_a_warning(changes, code):
    result = estimate(STUDY | COUNTS | DOUBLE_TAGS | changes)
    assert code in [note.code for note in result.notes if note.level == "warning"]
    assert COUNTS["caught"] <= result.seen <= result.headline.lower <= result.headline.estimate <= result.headline.upper


@pytest.mark.parametrize(
    ("inputs", "field", "reason"),
    [
        ({"double_marked": 400}, "recaptured_both_tags", "all three"),
        (DOUBLE_TAGS | {"double_marked": 901}, "double_marked", "900 that were marked"),
        (DOUBLE_TAGS | {"recaptured_one_tag": 80}, "recaptured_one_tag", "112 that were recaptured"),
        (DOUBLE_TAGS | {"double_marked": 50}, "recaptured_one_tag", "50 that were given two tags"),
        (DOUBLE_TAGS | {"double_marked": 900}, "recaptured_one_tag", "55 recaptured"),
        ({"retention": 85, "retention_se": 3}, "retention", "0.85 for 85%"),
        ({"retention": 0.85}, "retention_se", "or 0"),
        ({"retention": 0.85, "retention_se": 3}, "retention_se", "from 0 to 0.36"),
        ({"retention_se": 0.03}, "retention", "Enter the retention"),
    ],
)
def test_invalid_input_names_its_field(inputs, field, reason):
    with pytest.raises(StudyError, match=reason) as raised:
        estimate(STUDY | COUNTS | inputs)
    assert raised.value.field == field


def test_groups_use_their_own_double_tags():
    result = estimate(STUDY | {"groups": {"A": COUNTS | DOUBLE_TAGS, "B": COUNTS}})
    corrected, plain = (group.summary for group in result.groups.members)
    assert corrected.headline == estimate(STUDY | COUNTS | DOUBLE_TAGS).headline
    assert plain.headline == estimate(STUDY | COUNTS).headline
    assert [note.code for note in plain.notes] == ["tag-loss-ignored"]
    assert result.headline.estimate == corrected.headline.estimate + plain.headline.estimate


def test_error_in_a_shared_retention_does_not_average_out_over_groups():
    study = STUDY | {"retention": 0.8, "retention_se": 0.06, "groups": {str(index): COUNTS for index in range(50)}}
    total = estimate(study).headline
    pooled_counts = {key: 50 * count for key, count in COUNTS.items()}
    pooled = estimate(STUDY | pooled_counts | {"retention": 0.8, "retention_se": 0.06}).headline
    assert compute_log_width(total) == pytest.approx(compute_log_width(pooled), rel=0.15)


@pytest.mark.parametrize("inputs", [DOUBLE_TAGS, {"retention": 0.8, "retention_se": 0.05}])
def test_views_allow_for_lost_tags(inputs):
    result = estimate(STUDY | COUNTS | inputs)
    available = {view.key: view for view in list_views(DESIGNS["two-sample"], result)}

    def draw_view(key, settings):
        return views.draw(available[key], ViewContext(result, 0.95, settings=settings))

    assert next(iter(available)) == "lost-tags"
    assert "would raise the estimate" in draw_view("lost-tags", {}).caption
    for key in ("tag-loss", "tag-loss-combined"):
        assert len(draw_view("working", {"selected": key}).steps) == 4
    assert "lost tags" in draw_view("population", {"population.seed": 1, "population.more": 30}).headline.detail
    assert draw_view("what-if", {"what-if.runs": 50}).items


def test_double_tag_columns_are_imported():
    text = "Marked,Caught,Recaptured,Double tagged,Both tags,One tag\n1000,500,60,300,12,6"
    counts = {"marked": 1000, "caught": 500, "recaptured": 60}
    double_tags = {"double_marked": 300, "recaptured_both_tags": 12, "recaptured_one_tag": 6}
    assert import_data(text, "two-sample") == counts | double_tags
