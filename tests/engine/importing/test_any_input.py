"""Whatever comes in, what comes out is inputs or a plain error."""

import json

from hypothesis import given, settings
from hypothesis import strategies as st

from engine.designs import DESIGNS
from engine.errors import StudyError
from engine.importing.derivation import derive
from engine.importing.formats.source import Source
from engine.importing.pipeline import propose_import
from engine.importing.spec import FILE_OPTION_KEYS
from engine.study.serialization import to_json
from engine.table.serialization import deserialize_dataset, serialize_dataset
from tests.support.importing import detect_design, import_data, parse_typed_serials, to_lists

seeded = settings(derandomize=True, deadline=None, max_examples=300, database=None)
HEADINGS = (
    "serial date series id tag night list ch freq caught recaptured marked released total pass year n m R # site "
    "species area effort first second"
)
VALUES = (
    "0 1 0 1 2 17 250 011 110 -3 1.5 1.234 1,204 1e5 3.5E+14 9e99 yes no x NA A12 B2O1 07OSLO828 0x1F 01/02/2024 "
    "31/12/2024 2024-13-45 Mon first Total /* */ ; \" ' 99999999999999999999 1000000000000000 ² é"
)
cells = st.sampled_from(["", "", *VALUES.split()]) | st.text(max_size=3)
designs = st.sampled_from(list(DESIGNS))


@st.composite
def generate_tables(draw):
    width = draw(st.integers(1, 4))
    header = draw(st.lists(st.sampled_from(["", *HEADINGS.split()]), min_size=width, max_size=width))
    columns = [st.sampled_from(draw(st.lists(cells, min_size=1, max_size=4))) for _ in range(width)]
    rows = draw(st.lists(st.tuples(*columns) | st.lists(cells, max_size=5), max_size=7))
    return "\n".join(map(draw(st.sampled_from(",;\t ")).join, [header] * draw(st.booleans()) + rows))


def check_import(source, design, spec=None):
    proposal = propose_import(source, DESIGNS[design], spec)
    derivation = proposal.derivation
    assert derivation.blocking_message or json.loads(to_json(derivation.get_inputs()))
    assert len(derivation.reasons[""]) == derivation.dataset.table.row_count
    return proposal


@seeded
@given(st.binary(max_size=200), st.sampled_from([b"", b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\xff\xfe"]), designs)
def test_any_bytes(content, start, design):
    try:
        source = Source("data", start + content)
    except StudyError as error:
        assert "data" in error.reason
    else:
        check_import(source, design)


@seeded
@given(generate_tables() | st.text(), designs, st.sampled_from(["a.csv", "a.csv", "a.inp"]))
def test_any_text(text, design, name):
    source = Source(name, text.encode(), "utf-8")
    assert detect_design(source, design) in DESIGNS
    check_import(source, design)


@seeded
@given(generate_tables(), designs, st.data())
def test_any_choices(text, design, data):
    source = Source.from_text(text)

    def draw_answers(proposal, keys):
        spec = proposal.choices
        for question in proposal.derivation.questions:
            if keys(question.key) and (data.draw(st.booleans()) or question.answer is None):
                spec = spec.with_answer(question, data.draw(st.sampled_from(list(question.options))))
        return spec

    spec = draw_answers(check_import(source, design), lambda key: key in FILE_OPTION_KEYS)
    column_count = check_import(source, design, spec).derivation.dataset.table.column_count
    roles = st.sampled_from(DESIGNS[design].roles)
    spec = spec.with_roles({column: data.draw(roles) for column in range(column_count) if data.draw(st.booleans())})
    spec = draw_answers(check_import(source, design, spec), lambda key: key not in FILE_OPTION_KEYS)
    proposal = check_import(source, design, spec)
    if not proposal.derivation.blocking_message:
        # The saved table gives what the mapping screen showed.
        dataset = deserialize_dataset(serialize_dataset(proposal.build_dataset()), DESIGNS[design].roles)
        saved, shown = derive(DESIGNS[design], dataset), proposal.derivation
        assert [to_json(population.inputs) for population in saved.populations.values()] == [
            to_json(population.inputs) for population in shown.populations.values()
        ]
        assert not saved.blocking_message


@seeded
@given(generate_tables() | st.text())
def test_any_typing(text):
    try:
        assert "serials" in parse_typed_serials(text)
    except StudyError as error:
        assert error.field == "serials"


@seeded
@given(
    st.lists(st.integers(0, 999), min_size=1) | st.lists(st.integers(0, 10**15).filter(lambda n: n % 10**6), min_size=1)
)
def test_a_list_as_the_box_shows_it_reads_back(serials):
    text = (", " if max(serials) < 1000 else "\n").join(map(str, serials))
    assert to_lists(parse_typed_serials(text)) == {"serials": serials}
    assert import_data(text, "serials") == {"serials": serials}
