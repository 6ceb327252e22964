"""A spatial study in the window."""

import json

import numpy as np
import pytest

from engine.progress import NO_PROGRESS
from gui.document import serialization
from gui.document.edits import ValueEdit
from gui.document.state import load_examples
from gui.report.blocks import TableBlock
from gui.report.content import compose_report
from tests.support.import_driver import ImportDriver
from tests.support.spatial import Scenario, build_grid

LAKE = {"type": "Polygon", "coordinates": [[[-500, -500], [-5, -500], [-5, 500], [-500, 500]]]}


@pytest.fixture
def vole_user(user):
    user.window.files.load_example("spatial", load_examples("spatial")[0])
    user.wait_until_idle()
    return user


def get_density(user):
    return float(user.headline.removesuffix(" per hectare"))


def choose_outline(user, monkeypatch, path, text):
    path.write_text(text, encoding="utf-8")
    monkeypatch.setattr("gui.forms.json_file_field.prompt_open_path", lambda *_: path)
    user.click_button("Choose", user.find_widget("habitat"))


def test_an_outline_is_drawn_and_raises_the_density_until_it_is_removed(vole_user, monkeypatch, tmp_path):
    density = get_density(vole_user)
    choose_outline(vole_user, monkeypatch, tmp_path / "lake.geojson", json.dumps(LAKE))
    assert get_density(vole_user) > density and "Non-habitat" in vole_user.legend
    vole_user.click_button("Remove", vole_user.find_widget("habitat"))
    assert get_density(vole_user) == density


def test_an_invalid_outline_is_reported(vole_user, monkeypatch, tmp_path):
    choose_outline(vole_user, monkeypatch, tmp_path / "point.geojson", '{"type": "Point", "coordinates": [1, 2]}')
    assert "no polygons" in vole_user.error
    vole_user.click_button("Remove", vole_user.find_widget("habitat"))
    choose_outline(vole_user, monkeypatch, tmp_path / "lake.kml", "<kml/>")
    assert "lake.kml" in vole_user.message_box.text()


def test_the_copy_for_sharing_numbers_individuals_and_traps(vole_user):
    study = serialization.build_shared_study(vole_user.window.document.state)
    assert all(individual.isdigit() and trap.isdigit() for individual, _, trap in study["captures"])


def test_the_report_lists_neither_the_outline_nor_each_centre(vole_user, monkeypatch, tmp_path):
    choose_outline(vole_user, monkeypatch, tmp_path / "lake.geojson", json.dumps(LAKE))
    report = compose_report(vole_user.page.output, NO_PROGRESS)
    text = repr([block for block in report.blocks if isinstance(block, TableBlock)])
    assert "Habitat outline" in text and "Polygon" not in text and "Centre x" not in text


def test_a_count_over_an_area_becomes_a_density_in_one_click(user, tmp_path):
    study = Scenario(build_grid(5, 5, 40), density=8).simulate(np.random.default_rng(1))
    rows = [(name, night, *study["traps"][trap]) for name, night, trap in study["captures"]]
    driver = ImportDriver(user, tmp_path)
    driver.import_text("ID,Night,X,Y\n" + "".join(",".join(map(str, row)) + "\n" for row in rows), "histories")
    if driver.dialog is not None:
        driver.click_button("Import")
    user.window.document.edit(ValueEdit({"area": 2.56}))
    user.wait_until_idle()
    user.click_button("Switch to Spatial")
    assert not user.error and 4 < get_density(user) < 16


def test_selecting_an_individual_shows_its_captures_and_centre(vole_user):
    centres = next(item for item in vole_user.figure.items if item.label == "Activity centre")
    vole_user.window.document.set_settings({"selected": centres.keys[0]})
    vole_user.wait_until_idle()
    assert {"Captures of V1", "Centre of V1", "95% region for its centre"} <= set(vole_user.legend)


def test_captures_without_headings_are_pasted_into_the_blank_sheet(vole_user):
    vole_user.trigger_more_action("Clear")
    sheet = vole_user.find_widget("sheet")
    sheet.paste("a\t1\tA1\na\t2\tA2\n")
    vole_user.wait_until_idle()
    assert [list(sheet.dataset.table.get_row(row)) for row in range(2)] == [["a", "1", "A1"], ["a", "2", "A2"]]
