"""The contract of a design. Every test runs for each design in the registry, including any new one."""

import json
import math
import re

import pytest

from engine import estimate
from engine.designs import DESIGNS
from engine.importing.derivation import derive
from engine.importing.formats.source import Source
from engine.importing.pipeline import propose_import
from engine.importing.spec import ImportSpec
from engine.progress import NO_PROGRESS
from engine.reporting import tables
from engine.reporting.methods_text import build_methods_paragraph
from engine.reporting.spreadsheet import format_csv
from engine.reporting.terminal import format_result
from engine.study.migrations import migrate_study
from engine.study.outline import FORMAT
from gui.designs import list_views
from gui.document import drafts, serialization
from gui.document.state import load_examples
from gui.figures import views
from gui.figures.views.context import NothingToDrawError, ViewContext
from resources import RESOURCE_DIRECTORY
from tests.support.cases import ROOT

pytestmark = pytest.mark.parametrize("design", DESIGNS.values(), ids=DESIGNS)


def load_example_studies(design):
    return [drafts.to_study(design, draft) for draft in load_examples(design.key)]


def load_example_data(design):
    return {key: value for key, value in load_example_studies(design)[0].items() if key in design.data_keys}


def test_design_has_a_help_page_and_a_picture(design):
    assert "assumes" in (RESOURCE_DIRECTORY / "help" / f"{design.key}.md").read_text(encoding="utf-8")
    assert f"({design.key}.md)" in (RESOURCE_DIRECTORY / "help" / "index.md").read_text(encoding="utf-8")
    assert (RESOURCE_DIRECTORY / "pictures" / f"{design.key}.svg").read_bytes().startswith(b"<svg")


def test_saved_study_files_are_saved_again_as_the_current_one(design):
    *_, current = studies = [
        json.loads(path.read_bytes()) for path in sorted(ROOT.glob(f"tests/formats/[2-9]/{design.key}.unseen"))
    ]
    assert current["format"] == FORMAT
    for study in studies:
        document = serialization.decode_document(migrate_study(study))
        resaved = json.loads(serialization.to_json(serialization.encode_document(document)))
        # Each version regenerates the import notes.
        assert {**resaved, "import_notes": []} == {**current, "import_notes": []}


def test_every_role_of_a_layout_can_be_saved(design):
    assert design.import_schema.roles <= set(design.roles)


def test_examples_give_valid_numbers_and_text(design):
    for study in load_example_studies(design):
        result = estimate(study)
        minimum = result.headline_seen if design.measure.is_count else 0
        assert minimum <= result.headline.lower <= result.headline.estimate <= result.headline.upper
        assert json.loads(json.dumps(result.as_dict(), allow_nan=False))["design"] == design.key
        assert result.estimate_text in build_methods_paragraph(result) and result.method.references
        assert not re.search(r"\b(inf|nan)\b", format_result(result))


def test_every_row_of_the_first_example_has_an_independent_reference_value(design):
    cases = [case for path in (ROOT / "tests" / "reference").glob("*.json") for case in json.loads(path.read_bytes())]
    referenced_fields = {
        (key, field)
        for case in cases
        if case["study"]["design"] == design.key
        for key, row in case["rows"].items()
        for field in row
    }
    rows = estimate(load_example_studies(design)[0]).as_dict()["rows"]
    assert {
        (key, field) for key, row in rows.items() for field in row.keys() - {"weight", "coverage"}
    } <= referenced_fields


def test_inputs_round_trip_through_a_table_and_csv(design, tmp_path):
    for study in load_example_studies(design):
        dataset = design.tabulate(study)
        options = {key: study[key] for key in study if key not in drafts.list_input_keys(design)}
        paths = []
        for key, part in {"main": dataset, **dataset.extra_tables}.items():
            paths.append(tmp_path / f"{key}.csv")
            text = format_csv([part.column_names, *map(part.table.get_row, range(part.table.row_count))])
            paths[-1].write_bytes(text.encode())
        spec = ImportSpec({"replicates": "yes"} if study.get("replicates") else {})
        for derivation in (derive(design, dataset), propose_import(Source.from_paths(paths), design, spec).derivation):
            assert estimate(options | derivation.get_inputs()).headline == estimate(study).headline


def test_design_supports_groups(design):
    inputs = load_example_data(design)
    ungrouped = estimate({"design": design.key, **inputs})
    study = {"design": design.key, "groups": {"North": inputs, "South": inputs}}
    total = estimate(study)
    assert [group.analyse(NO_PROGRESS).headline for group in total.groups.members] == [ungrouped.headline] * 2
    assert [row.estimate for row in total.groups.rows] == [ungrouped.headline.estimate] * 2
    assert total.seen == 2 * ungrouped.seen
    if design.measure.is_count:
        assert total.headline.lower < 2 * ungrouped.headline.estimate < total.headline.upper < math.inf
    else:
        assert not total.has_headline
    derived_inputs = derive(design, design.tabulate(study)).get_inputs()
    assert estimate({"design": design.key, **derived_inputs}).headline == total.headline
    assert estimate({**study, "total": False}).as_dict()["headline"] == dict.fromkeys(("estimate", "lower", "upper"))


def test_every_available_view_draws(design):
    grouped = {"design": design.key, "groups": dict.fromkeys("AB", load_example_data(design))}
    for result in map(estimate, [*load_example_studies(design), grouped, {**grouped, "total": False}]):
        contents = []
        for view in list_views(design, result):
            try:
                figure = views.draw(view, ViewContext(result, 0.95, settings={"what-if.runs": 10}))
                contents.append(figure.items or figure.steps)
            except NothingToDrawError:
                assert view.key == "posterior"
        assert contents and all(contents)


def test_rows_have_formula_steps_and_the_population_view_resamples(design):
    result = estimate(load_example_studies(design)[0])
    available = {view.key: view for view in list_views(design, result)}
    for row in tables.build_paired_rows(result)[:12]:
        figure = views.draw(available["working"], ViewContext(result, 0.95, settings={"selected": row.key}))
        assert figure.title.startswith(row.label) and any(step.formulas for step in figure.steps)
    assert ("population" in available) == design.measure.is_count
    if not design.measure.is_count:
        return
    for settings in ({"population.seed": 1, "population.more": 2}, {"population.samples": 3}):
        assert "imulated" in views.draw(available["population"], ViewContext(result, 0.95, settings=settings)).title


def test_no_code_outside_the_designs_branches_on_the_key(design):
    # A design key that is also a data key, such as "histories", appears legitimately in shared code.
    pattern = re.compile(rf'''(design\S*|key) (==|!=|in) \(?[^\n]*"{design.key}"|"{design.key}": ''')
    for package in ("engine", "gui"):
        for path in (ROOT / package).rglob("*.py"):
            if "designs" not in path.parts and path.name != "__init__.py":
                match = pattern.search(path.read_text(encoding="utf-8"))
                assert match is None or design.key in design.data_keys, path
