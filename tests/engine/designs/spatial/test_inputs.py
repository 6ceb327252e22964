"""Coordinates, habitat and invalid inputs of a spatial study."""

from statistics import mode

import numpy as np
import pytest

from engine import StudyError, estimate
from engine.designs.spatial.geometry import LocalProjection
from tests.support.spatial import Scenario, build_grid

STUDY = Scenario(build_grid(6, 6, 40) + np.array([430_000, 5_200_000]), density=7).simulate(np.random.default_rng(1))
TRAPS, CAPTURES = STUDY["traps"], STUDY["captures"]
BUSIEST_TRAP = mode(trap for _, _, trap in CAPTURES)
# The lengths of a degree of longitude and of latitude at 45°, on the WGS 84 ellipsoid.
METRES_PER_DEGREE = np.array([78_846.8, 111_131.8])


def to_degrees(position, longitude=10):
    east, north = (np.subtract(position, TRAPS["T0"]) / METRES_PER_DEGREE).tolist()
    return [(longitude + east + 180) % 360 - 180, north - 45]


def build_rectangle(left, bottom, right, top):
    corners = np.array([[left, bottom], [right, bottom], [right, top], [left, top], [left, bottom]])
    return (corners + TRAPS["T0"]).tolist()


def estimate_density(**changes):
    return estimate(STUDY | changes).headline.estimate


def test_projection_keeps_distances():
    positions = LocalProjection(10, 45).project(np.array([[10.5, 45], [9.5, 45], [10, 45.5], [10, 44.5]]))
    lengths = [np.linalg.norm(positions[0] - positions[1]), np.linalg.norm(positions[2] - positions[3])]
    assert lengths == pytest.approx(METRES_PER_DEGREE, rel=1e-4)


@pytest.mark.parametrize("longitude", [10, 179.999])
def test_degrees_give_the_density_of_metres(longitude):
    traps = {name: to_degrees(position, longitude) for name, position in TRAPS.items()}
    assert estimate_density(traps=traps, coordinates="degrees") == pytest.approx(estimate_density(), rel=0.003)
    with pytest.raises(StudyError, match="unlikely in metres") as error:
        estimate_density(traps=traps)
    assert error.value.fix.changes == {"coordinates": "degrees"}


def test_habitat_can_be_outlined_from_either_side():
    lake = build_rectangle(-500, -500, -10, 700)
    outlines = [
        {"type": "Polygon", "coordinates": [build_rectangle(-10, -500, 700, 700)]},
        {"type": "Polygon", "coordinates": [build_rectangle(-900, -900, 900, 900)[::-1], lake]},
        {
            "type": "FeatureCollection",
            "features": [{"type": "Feature", "geometry": {"type": "Polygon", "coordinates": [lake]}}],
        },
    ]
    densities = [estimate_density(habitat=outline) for outline in outlines]
    assert densities == pytest.approx([densities[0]] * 3, rel=1e-4) and densities[0] > 1.03 * estimate_density()
    lake_in_degrees = {"type": "MultiPolygon", "coordinates": [[list(map(to_degrees, lake))]]}
    traps = {name: to_degrees(position) for name, position in TRAPS.items()}
    density = estimate_density(traps=traps, coordinates="degrees", habitat=lake_in_degrees)
    assert density == pytest.approx(densities[0], rel=0.01)


def test_unused_trap_and_occasion_change_nothing():
    usage = dict.fromkeys(TRAPS, "111110") | {"spare": "000000"}
    traps = TRAPS | {"spare": [430_100, 5_200_100]}
    assert estimate_density(traps=traps, usage=usage, occasion_count=6) == pytest.approx(estimate_density(), rel=1e-3)


def test_detector_is_inferred_and_repeats_are_merged():
    individual, occasion, trap = CAPTURES[0]
    other_trap = "T1" if trap == "T0" else "T0"
    result = estimate(
        STUDY | {"detector": None, "captures": [*CAPTURES, CAPTURES[0], [individual, occasion, other_trap]]}
    )
    assert "proximity" in result.method.data
    assert {"inferred-detector", "repeats-merged"} <= {note.code for note in result.notes}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"captures": [*CAPTURES, ["x", 1, "T99"]]}, "trap “T99”"),
        ({"captures": [["x", 6, "T1"]]}, "“x” was caught on occasion 6"),
        ({"captures": [["x", 1, "T1"], ["x", 1, "T2"]]}, "“T1” and “T2” on occasion 1"),
        ({"captures": [["x", 1]]}, "Capture 1 must be"),
        ({"captures": [["x", 0, "T1"]]}, "1 or more"),
        ({"captures": [["x", 1, "T1"]], "usage": {"T1": [0, 1, 1, 1, 1]}}, "“T1” caught “x” on occasion 1"),
        ({"usage": {"T1": [1, 1]}}, "2 entries, but there are 5"),
        ({"usage": {"T1": [1, -1, 1, 1, 1]}}, "usage of trap “T1”"),
        ({"usage": {"T99": "11111"}}, "trap “T99”"),
        ({"traps": TRAPS | {"T14": TRAPS["T14"][::-1]}}, "trap “T14” look swapped"),
        ({"traps": TRAPS | {BUSIEST_TRAP: np.add(TRAPS[BUSIEST_TRAP], [3000, 0])}}, f"“{BUSIEST_TRAP}” look mistyped"),
        ({"traps": TRAPS | {"T14": [1, "north"]}}, "trap “T14”. “north” is not a number"),
        ({"traps": {"A": [-41.3, 174.9], "B": [-41.4, 174.9]}, "coordinates": "degrees"}, "look swapped"),
        ({"traps": {str(index): [index, 0] for index in range(2001)}}, "past the limit of 2,000"),
        ({"captures": [[index, 1, "T1"] for index in range(10_001)]}, "past the limit of 10,000"),
        ({"occasion_count": 1001}, "past the limit of 1,000"),
        ({"habitat": {"type": "Point", "coordinates": [1, 2]}}, "no polygons"),
        ({"habitat": {"type": "Polygon", "coordinates": [[1, 2]]}}, "not valid GeoJSON"),
        ({"habitat": {"type": "Polygon", "coordinates": [[[0, 0], [1, 0], [1, 1]]]}}, "nowhere near"),
        ({"sessions": {"May": {}}}, "not both"),
        ({"captures": None, "sessions": {"May": {"captures": [["x", 1, "T99"]]}}}, "Session “May”.*“T99”"),
        ({"detector": "camera"}, "not one of"),
        ({"area": 10}, "area"),
    ],
)
def test_invalid_input_is_named(changes, message):
    with pytest.raises(StudyError, match=message):
        estimate(STUDY | changes)


def test_remote_trap_without_captures_is_a_warning():
    result = estimate(STUDY | {"traps": TRAPS | {"far": [439_000, 5_200_000]}})
    assert [note.code for note in result.notes if "“far”" in note.text] == ["remote-traps"]
