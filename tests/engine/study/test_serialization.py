"""Study files are read and written as the standard `json` module would."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine import StudyError, estimate
from engine.study.serialization import encode_study, read_study_file, to_json

TEXTS = st.text('a1,"\\[]{} é', max_size=5)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXTS,
    lambda inner: st.lists(inner, max_size=6) | st.dictionaries(TEXTS, inner, max_size=2),
    max_leaves=12,
)
LAYOUTS = st.sampled_from([{}, {"indent": 1}, {"separators": (",", ":")}, {"separators": (" , ", " : ")}])
LONG_LIST = list(range(1, 60_001))


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("studies") / "study.unseen"


def assert_matches_json_loads(path, text):
    path.write_text(text, encoding="utf-8")
    try:
        expected = json.loads(text)
    except json.JSONDecodeError as error:
        with pytest.raises(StudyError, match=rf"\(line {error.lineno}, column {error.colno}\)"):
            read_study_file(path)
    else:
        assert to_json(read_study_file(path)) == json.dumps(expected)


@settings(max_examples=500, derandomize=True, deadline=None, database=None)
@given(st.lists(VALUES, max_size=6), LAYOUTS, st.integers(0, 200), st.sampled_from(["", "", ",", "]", " ", "x"]))
def test_a_file_reads_or_fails_as_json_does(path, values, layout, index, insertion):
    text = json.dumps(values, **layout)
    index %= len(text)
    assert_matches_json_loads(path, f'{{"design": "serials", "serials": {text[:index]}{insertion}{text[index:]}}}')


@pytest.mark.parametrize(
    "ending", ["", ",", ", ", ",,1", ", 1 2", ", 01", ', "a, b", 2', ", 2.0, true", ", -1", ", 1e3"]
)
def test_the_end_of_a_long_list_is_read_or_reported_at_its_position(path, ending):
    entries = ",\n".join(map(str, LONG_LIST))
    assert_matches_json_loads(path, f'{{"design": "serials", "serials": [{entries}{ending}]}}')


@pytest.mark.parametrize("ending", ["", ",", ', "a" "b"', r', "a, \"b\", c", "d"', ', {"a": "b", "c": ["d", "e"]}'])
def test_a_long_list_of_text_is_read_or_reported_at_its_position(path, ending):
    entries = ", ".join(f'"{number}"' for number in LONG_LIST)
    assert_matches_json_loads(path, f'{{"design": "serials", "dates": [{entries}{ending}]}}')


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_other_unicode_encodings_open(path, encoding):
    path.write_text('{"design": "serials", "title": "Čáp", "serials": [3, 5]}', encoding=encoding)
    assert read_study_file(path)["title"] == "Čáp"


def test_long_lists_are_written_on_one_line_and_read_back(path):
    days = np.datetime64("2020-01-01") + np.array(LONG_LIST, "timedelta64[D]") // 100
    path.write_bytes(encode_study({"design": "serials", "serials": {"A": np.array(LONG_LIST)}, "dates": {"A": days}}))
    serials, dates = json.dumps({"A": LONG_LIST}), json.dumps({"A": days.astype(str).tolist()})
    assert path.read_text() == f'{{\n "design": "serials",\n "serials": {serials},\n "dates": {dates}\n}}\n'
    study = read_study_file(path)
    assert (to_json(study["serials"]), to_json(study["dates"])) == (serials, dates)


@pytest.mark.parametrize("invalid_value", [-1, True, 1.5, 10**15 + 1, 2**63, 10**30, "7"])
def test_an_invalid_serial_in_a_long_list_is_reported_with_its_index(path, invalid_value):
    path.write_text(json.dumps({"design": "serials", "serials": [*LONG_LIST, invalid_value]}))
    with pytest.raises(StudyError) as raised:
        estimate(read_study_file(path))
    assert (raised.value.field, raised.value.index) == ("serials", len(LONG_LIST))


def test_a_duplicate_key_is_rejected_at_any_depth(path):
    path.write_text('{"design": "serials", "serials": {"A": [1], "A": [2]}}')
    with pytest.raises(StudyError, match="“A” is given twice"):
        read_study_file(path)


@pytest.mark.parametrize("depth", [20, 200_000])
def test_deep_nesting_is_rejected(path, depth):
    path.write_text('{"design": "serials", "serials": ' + "[" * depth + "]" * depth + "}")
    with pytest.raises(StudyError, match="nested too deeply"):
        read_study_file(path)
