"""Any study file either opens or is rejected, and one that opens can be saved again."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from engine import StudyError
from engine.designs import DESIGNS
from engine.progress import NO_PROGRESS
from gui.document.storage import read_document, write_document
from tests.support.cases import ROOT

LEAVES = (
    st.none()
    | st.booleans()
    | st.integers(-3, 10**17)
    | st.floats()
    | st.sampled_from(["", "101", "auto", "<b>", "power"])
)
VALUES = st.recursive(
    LEAVES,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["101", "A", "upper", "kind"]), inner, max_size=2)
    ),
    max_leaves=5,
)
OPTIONS = ["confidence", "cutoff", "assumed", "prior", "title", "import_notes"]
SETTINGS = ["view", "selected", "group", "likelihood.scale", "posterior.above", "plan.size", "intervals.log"]


@pytest.mark.parametrize("design", DESIGNS)
def test_any_values_open_with_a_result_or_a_message(user, tmp_path, caplog, design):
    # A design that is newer than format 1 has an example instead.
    paths = [*ROOT.glob(f"tests/formats/1/{design}.unseen"), *sorted(ROOT.glob(f"resources/examples/{design}/*"))]
    original = json.loads(paths[0].read_text(encoding="utf-8"))
    input_keys = {*original, *OPTIONS} - {"design", "format", "window"}
    if design == "serials":
        input_keys |= {"dates", "breaks", "truth", "by_year"}
    path = tmp_path / "odd.unseen"

    @settings(max_examples=120, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
    @given(
        st.dictionaries(st.sampled_from(sorted(input_keys)), VALUES, max_size=2),
        st.dictionaries(st.sampled_from(SETTINGS), VALUES, max_size=2),
    )
    def check_file(changes, view_settings):
        path.write_text(json.dumps({**original, **changes, "window": {"settings": view_settings}}))
        try:
            state = read_document(path)[0]
        except StudyError:
            return
        user.window.document.reset(state)
        user.wait_until_idle()
        assert user.page.output.result is not None or user.error
        assert not caplog.records
        write_document(path, state, NO_PROGRESS)
        assert read_document(path)[0].design == design

    check_file()
