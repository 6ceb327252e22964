"""Invalid input raises an error that names its field, and sparse data give the limits that they support."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine import StudyError, estimate
from engine.number_parsing import parse_typed_count, parse_typed_real
from engine.reporting.terminal import format_result

TWO_SAMPLE = {"design": "two-sample", "marked": 300, "caught": 250, "recaptured": 12}
SERIALS = {"design": "serials", "serials": [6, 17, 49, 75]}
SCHNABEL = {"design": "schnabel", "caught": [10, 30, 12], "recaptured": [0, 4, 3]}


def find_notes(result, code):
    return [note for note in result.notes if note.code == code]


@pytest.mark.parametrize(
    ("study", "field", "message"),
    [
        ({**TWO_SAMPLE, "recaptured": 260}, "recaptured", "more than the 250"),
        ({**TWO_SAMPLE, "marked": 5}, "recaptured", "more than the 5"),
        ({**TWO_SAMPLE, "marked": None}, "marked", "Enter a whole number"),
        ({**TWO_SAMPLE, "marked": 12.5}, "marked", "not a whole number"),
        ({**TWO_SAMPLE, "marked": True}, "marked", "not a whole number"),
        ({**TWO_SAMPLE, "caught": -1}, "caught", "0 or more"),
        ({**TWO_SAMPLE, "marked": 10**15 + 1}, "marked", "past the limit"),
        ({**TWO_SAMPLE, "marked": 10**5000}, "marked", "past the limit"),
        ({**TWO_SAMPLE, "marked": 0, "recaptured": 0}, "marked", "at least 250"),
        ({**TWO_SAMPLE, "confidence": 95}, "confidence", "0.95"),
        ({**TWO_SAMPLE, "confidance": 0.9}, "confidance", "Did you mean “confidence”"),
        ({**TWO_SAMPLE, "cutoff": float("nan")}, "cutoff", "not a number"),
        ({**TWO_SAMPLE, "format": 4}, "format", "newer"),
        ({**TWO_SAMPLE, "design": "three-sample"}, "design", "Choose from"),
        ({**TWO_SAMPLE, "prior": {"kind": "negative-binomial", "mean": 100, "sd": 10}}, "prior.sd", "square root"),
        ({**SERIALS, "serials": []}, "serials", "at least one"),
        ({**SERIALS, "serials": [1, "two"]}, "serials", "“two”"),
        ({**SERIALS, "first": 10}, "first", "serial 6 was seen"),
        ({**SERIALS, "serials": [5], "first": None}, "first", "one serial"),
        ({**SERIALS, "serials": {str(name): [1] for name in range(10_001)}}, "serials", "limit of 10,000"),
        ({**SCHNABEL, "recaptured": [0, 14, 3]}, "recaptured", "Visit 2 has 14 recaptures, but only 10 were marked"),
        ({**SCHNABEL, "released": [10, 30]}, "released", "3 catches but 2"),
        ({"design": "removal", "caught": [5]}, "caught", "at least two passes"),
        ({"design": "removal", "caught": [5] * 201}, "caught", "limit of 200"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_invalid_input_names_its_field_and_cause(study, field, message):
    with pytest.raises(ValueError, match=f"^{field}: .*{message}"):
        estimate(study)


def test_no_recaptures_gives_a_lower_limit_only():
    result = estimate({**TWO_SAMPLE, "marked": 40, "caught": 30, "recaptured": 0})
    assert result.estimate_text == "at least 361"
    assert result.as_dict()["headline"] == {"estimate": None, "lower": 361, "upper": None}


def test_a_prior_limit_below_the_data_removes_only_the_posterior():
    result = estimate({**SERIALS, "prior": {"upper": 50}})
    assert "exact" in result.rows
    assert "credible" not in result.rows
    (note,) = find_notes(result, "prior-limit-below-data")
    assert note.level == "warning"
    assert "at least 75" in note.text


@pytest.mark.parametrize(("upper", "expected_count"), [(9000, 1), (30_000, 0)])
def test_a_prior_limit_that_truncates_over_one_percent_gives_a_warning(upper, expected_count):
    notes = find_notes(estimate({**TWO_SAMPLE, "prior": {"upper": upper}}), "prior-limit-truncates-posterior")
    assert len(notes) == expected_count
    assert all(note.parameters["truncated_mass"] > 0.01 for note in notes)


@pytest.mark.parametrize(
    ("options", "implied_confidence"), [({"cutoff": 0.5}, 0.761), ({"cutoff": 0.15, "confidence": 0.8}, 0.949)]
)
def test_a_cutoff_that_contradicts_the_confidence_gives_a_warning(options, implied_confidence):
    (note,) = estimate({**SCHNABEL, **options}).notes
    assert (note.code, note.level) == ("cutoff-mismatch", "warning")
    assert note.parameters["implied_confidence"] == pytest.approx(implied_confidence, abs=5e-4)
    assert note.parameters["confidence"] == options.get("confidence", 0.95)


@pytest.mark.parametrize("options", [{"cutoff": 0.15}, {"confidence": 0.999999}, {"confidence": 0.01}])
def test_a_cutoff_that_matches_the_confidence_gives_no_note(options):
    assert not estimate({**SCHNABEL, **options}).notes


def test_an_import_note_has_a_code_and_is_not_read_as_a_template():
    text = "Not used: “{weight}”."
    notes = estimate({**TWO_SAMPLE, "import_notes": [text]}).as_dict()["notes"]
    assert notes == [{"level": "info", "code": "import", "text": text}]


def test_rising_catches_give_only_the_total_catch_as_a_lower_limit():
    result = estimate({"design": "removal", "caught": [80, 66, 190]})
    assert result.estimate_text == "at least 336"
    assert "did not fall" in result.notes[0].text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("5000000000", 5 * 10**9),
        ("1e6", 10**6),
        (" 1,204 ", 1204),
        ("1 204", 1204),
        ("12.0", 12),
        ("12.5", "12.5"),
        ("1,20", "1,20"),
        ("1.000", "1.000"),
        ("", None),
    ],
)
def test_parse_typed_count(text, expected):
    assert parse_typed_count(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"), [("0.15", 0.15), ("0,150", 0.15), ("2,5", 2.5), ("5,000", 5000), ("x", "x")]
)
def test_parse_typed_real(text, expected):
    assert parse_typed_real(text) == expected


COUNTS = st.one_of(st.integers(0, 12), st.integers(0, 3000), st.integers(0, 10**15))
PRIORS = st.fixed_dictionaries(
    {
        "kind": st.sampled_from(["flat", "power", "negative-binomial"]),
        "exponent": st.floats(0, 4),
        "mean": COUNTS,
        "sd": COUNTS,
    },
    optional={"upper": COUNTS},
)
OPTIONS = {
    "confidence": st.sampled_from([0.01, 0.5, 0.95, 0.999999]),
    "prior": PRIORS,
    "assumed": COUNTS,
    "cutoff": st.floats(0, 1),
}
COUNT_LISTS = st.lists(COUNTS, min_size=1, max_size=6)
VISIT_ROWS = st.lists(st.tuples(COUNTS, st.floats(0, 1)), min_size=2, max_size=5)


def build_schnabel_study(rows):
    caught, recaptured = [], []
    for catch, fraction in rows:
        recaptured.append(int(fraction * min(catch, sum(caught) - sum(recaptured))))
        caught.append(catch)
    return {"design": "schnabel", "caught": caught, "recaptured": recaptured}


DATA = st.one_of(
    st.lists(COUNTS, min_size=3, max_size=3)
    .map(sorted)
    .map(lambda counts: {**TWO_SAMPLE, "recaptured": counts[0], "marked": counts[1], "caught": counts[2]}),
    st.fixed_dictionaries(
        {
            "design": st.just("serials"),
            "serials": COUNT_LISTS | st.dictionaries(st.text(max_size=2), COUNT_LISTS, max_size=3),
            "first": st.sampled_from(["auto", None, 0]),
        }
    ),
    st.fixed_dictionaries({"design": st.just("removal"), "caught": COUNT_LISTS}),
    VISIT_ROWS.map(build_schnabel_study),
)


@settings(max_examples=1500, derandomize=True, deadline=None, database=None)
@given(DATA, st.fixed_dictionaries({}, optional=OPTIONS))
def test_any_numbers_give_a_valid_result_or_a_study_error(data, options):
    try:
        result = estimate({**data, **options})
    except StudyError:
        return
    json.dumps(result.as_dict(), allow_nan=False)
    assert not {"inf", "nan"} & set(format_result(result).split())
    assert result.headline.lower <= result.headline.upper
    assert all(row.lower <= row.upper for row in result.rows.values() if row.lower is not None)
