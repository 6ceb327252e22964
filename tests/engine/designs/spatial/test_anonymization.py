"""The copy of a spatial study for sharing."""

import json

import pytest

from engine import estimate
from engine.designs.spatial.anonymization import remove_ids, remove_locations
from resources import RESOURCE_DIRECTORY


def load_example(name):
    return json.loads((RESOURCE_DIRECTORY / "examples" / "spatial" / f"{name}.unseen").read_bytes())


@pytest.mark.parametrize(
    ("name", "private_texts"),
    [("1-martens", ('"M1"', '"C01"', "degrees", "[24.5", " 62.1")), ("2-decline", ('"19-1"', '"A1"'))],
)
def test_copy_has_no_ids_or_locations_and_gives_the_same_estimate(name, private_texts):
    study = load_example(name)
    copy = remove_locations(remove_ids(study))
    assert all(text in json.dumps(study) and text not in json.dumps(copy) for text in private_texts)
    assert estimate(copy).headline.estimate == pytest.approx(estimate(study).headline.estimate, rel=1e-4)


def test_groups_on_different_continents_each_have_their_own_origin():
    example = load_example("1-martens")
    moved_traps = {name: [longitude - 120, latitude] for name, (longitude, latitude) in example["traps"].items()}
    groups = {
        "Europe": {"captures": example["captures"], "traps": example["traps"]},
        "America": {"captures": example["captures"], "traps": moved_traps},
    }
    study = {"design": "spatial", "coordinates": "degrees", "groups": groups}
    copy = remove_locations(remove_ids(study))
    assert [next(iter(group["traps"].values())) for group in copy["groups"].values()] == [[0, 0], [0, 0]]
    expected, actual = (estimate(each).as_dict()["groups"]["America"]["headline"] for each in (study, copy))
    assert actual == pytest.approx(expected, rel=1e-4)
