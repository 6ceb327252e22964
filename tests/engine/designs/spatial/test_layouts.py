"""Importing captures and traps."""

import io

import numpy as np
import openpyxl
import pytest

from engine import estimate
from engine.designs import DESIGNS
from engine.errors import StudyError
from engine.importing.derivation import derive
from engine.importing.design_matching import adapt_dataset, suggest_designs
from engine.importing.formats.source import Source
from engine.importing.pipeline import propose_import
from engine.importing.spec import ImportSpec
from tests.support.importing import detect_design
from tests.support.spatial import Scenario, build_grid

DESIGN = DESIGNS["spatial"]
TRAPS = "Trap,X,Y\nA1,0,0\nA2,0,30\nB1,30,0\nB2,30,30\n"
CAPTURES = "ID,Occasion,Trap\nv1,1,A1\nv2,1,A2\nv1,2,B1\nv3,2,A2\nv2,3,A1\n"
LOCATED_LOG = "ID,Night,Trap,X,Y\nv1,1,A1,0,0\nv2,1,A2,0,30\nv1,2,B1,30,0\nv3,2,A2,0,30\nv2,3,A1,0,0\n"
DATED_CAPTURES = "ID,Date,Camera\nv1,2024-03-02,A1\nv2,2024-03-02,A2\nv1,2024-03-04,B1\n"
EXPECTED = {
    "traps": {"A1": [0, 0], "A2": [0, 30], "B1": [30, 0], "B2": [30, 30]},
    "occasion_count": 3,
    "captures": [["v1", 1, "A1"], ["v2", 1, "A2"], ["v1", 2, "B1"], ["v3", 2, "A2"], ["v2", 3, "A1"]],
}


def build_source(*texts):
    sources = [Source(f"file{index}.txt", text.encode()) for index, text in enumerate(texts)]
    if len(sources) == 1:
        return sources[0]
    source = Source("files", b"")
    source.files = {item.name: item for item in sources}
    return source


def import_source(source, answers=None):
    proposal = propose_import(source, DESIGN, ImportSpec(answers or {}))
    assert not proposal.confirmation
    return {key: value for key, value in proposal.derivation.get_inputs().items() if key != "import_notes"}


def import_texts(*texts, answers=None):
    return import_source(build_source(*texts), answers)


def append_columns(text, *cells):
    return "".join(f"{line},{cell}\n" for line, cell in zip(text.splitlines(), cells, strict=True))


@pytest.mark.parametrize(
    "texts",
    [
        (CAPTURES, TRAPS),
        (TRAPS, CAPTURES),
        (LOCATED_LOG, TRAPS),
        (LOCATED_LOG + ",,B2,30,30\n",),
        (CAPTURES.replace("A1", "a01"), TRAPS),
        (CAPTURES.replace("Trap", "Station"), TRAPS.replace("Trap,X,Y", "Station;Easting;Northing").replace(",", ";")),
        ("ID,Day,X,Y\nv1,1,0,0\nv2,1,0,30\nv1,2,30,1\nv3,2,0,30\nv2,3,0,0\n", TRAPS),
        ("s v1 1 A1\ns v2 1 A2\ns v1 2 B1\ns v3 2 A2\ns v2 -3 A1\n", "A1 0 0\nA2 0 30\nB1 30 0\nB2 30 30\n"),
        (
            "# Voles\n# Session ID Occasion X Y\n1 v1 1 0 0\n1 v2 1 0 30\n1 v1 2 30 0\n1 v3 2 0 30\n1 v2 3 0 0\n",
            "# Detector x y\nA1 0 0\nA2 0 30\nB1 30 0\nB2 30 30\n",
        ),
        ("1 v1 1 0 0\n1 v2 1 0 30\n1 v1 2 30 0\n1 v3 2 0 30\n1 v2 3 0 0\n", TRAPS),
    ],
)
def test_every_form_of_the_tables_gives_the_same_study(texts):
    assert import_texts(*texts) == EXPECTED


def test_two_sheets_give_the_same_study():
    workbook, content = openpyxl.Workbook(), io.BytesIO()
    for sheet, text in ((workbook.active, TRAPS), (workbook.create_sheet(), CAPTURES)):
        for line in text.splitlines():
            sheet.append(line.split(","))
    workbook.save(content)
    assert import_source(Source("voles.xlsx", content.getvalue())) == EXPECTED


def test_secr_files_give_sessions_sex_and_usage():
    captures = "# Session ID Occasion Detector\na 1 1 A1 F\na 2 1 A2 M\na 1 2 B1 F\na 3 2 A2 M\nb NONE 3 0\n"
    traps = "A1 0 0 111 / wet\nA2 0 30 110 / dry\nB1 30 0 011 / wet\n"
    first, second = import_texts(captures, traps)["sessions"].values()
    assert first["sex"] == {"1": "F", "2": "M", "3": "M"} and second["captures"] == []
    assert first["usage"] == second["usage"] == {"A1": [1, 1, 1], "A2": [1, 1, 0], "B1": [0, 1, 1]}


@pytest.mark.parametrize(
    ("captures", "usage_cells"),
    [
        (CAPTURES, ("Usage", "1111", "1110", "0111", "0001")),
        (CAPTURES, ("Usage", "1111", "1110", "111", "1")),
        (CAPTURES, ("Night 1,Night 2,Night 3,Night 4", "1,1,1,1", "1,1,1,0", "0,1,1,1", ",,,1")),
        (DATED_CAPTURES, ("2024-03-01,2024-03-02,2024-03-03,2024-03-04", "1,1,1,1", "1,1,1,0", "0,1,1,1", "0,0,0,1")),
        (
            DATED_CAPTURES,
            (
                "Setup_date,Retrieval_date",
                *(f"2024-03-0{days[0]},2024-03-0{days[1]}" for days in ("14", "13", "24", "44")),
            ),
        ),
    ],
)
def test_every_form_of_usage_gives_the_same_matrix(captures, usage_cells):
    inputs = import_texts(captures, append_columns(TRAPS, *usage_cells))
    assert inputs["usage"] == {"A1": [1, 1, 1, 1], "A2": [1, 1, 1, 0], "B1": [0, 1, 1, 1], "B2": [0, 0, 0, 1]}


def test_a_camera_is_off_during_its_faults():
    cells = [f"2024-03-01,2024-03-05,{fault}" for fault in ("2024-03-03,2024-03-04", "2024-03-05,", ",", ",")]
    traps = append_columns(TRAPS, "Setup_date,Retrieval_date,Problem1_from,Problem1_to", *cells)
    usage = import_texts(DATED_CAPTURES, traps)["usage"]
    assert [usage["A1"], usage["A2"], usage["B1"]] == [[1, 1, 0, 0, 1], [1, 1, 1, 1, 0], [1] * 5]


def test_columns_of_year_month_and_day_are_dates():
    rows = "".join(f"{year},5,{day},v{day},A1\n" for year in (2020, 2021) for day in (1, 2, 3))
    assert list(import_texts(f"Year,Month,Day,ID,Trap\n{rows}", TRAPS)["sessions"]) == ["2020-05-01", "2021-05-01"]


def test_several_files_of_captures_share_one_of_traps():
    source = build_source(CAPTURES, CAPTURES.replace("v", "w"), TRAPS)
    groups = import_source(source, {"sheet": "/file0.txt", "without-file2-txt": "yes"})["groups"]
    assert [group["traps"] for group in groups.values()] == [EXPECTED["traps"]] * 2


def test_total_effort_is_spread_over_the_occasions():
    usage = import_texts(CAPTURES, append_columns(TRAPS, "Trap nights", 3, 3, 6, 12))["usage"]
    assert usage["B2"] == [4, 4, 4]


def test_days_without_a_detection_are_occasions():
    assert import_texts(DATED_CAPTURES + "v2,2024-03-05,A1\n", TRAPS)["occasion_count"] == 4


def test_runs_of_dates_are_sessions():
    later = DATED_CAPTURES.partition("\n")[2].replace("2024", "2025")
    sessions = import_texts(DATED_CAPTURES + later, TRAPS)["sessions"]
    assert list(sessions) == ["2024-03-02", "2025-03-02"] and sessions["2024-03-02"] == sessions["2025-03-02"]


def test_occasions_that_run_on_through_the_sessions_restart():
    rows = "1,v1,1,A1\n1,v1,2,A2\n1,v2,2,A1\n2,v1,3,A1\n2,v1,4,A2\n2,v2,4,A1\n"
    first, second = import_texts(f"Session,ID,Night,Trap\n{rows}", TRAPS)["sessions"].values()
    assert first == second and first["occasion_count"] == 2


def test_each_site_has_only_its_own_traps_and_each_species_has_all():
    captures = "ID,Night,Trap\nv1,1,A1\nv1,2,A2\nv2,1,C1\nv2,2,C1\nv3,1,A2\n"
    traps = TRAPS + "C1,200,0\nC2,200,30\n"
    sites = import_texts(append_columns(captures, "Site", *"NNSSN"), traps)["groups"]
    assert [list(site["traps"]) for site in sites.values()] == [["A1", "A2", "B1", "B2"], ["C1", "C2"]]
    species = import_texts(append_columns(captures, "Species", *["vole"] * 4, "rat"), traps)["groups"]
    assert [len(group["traps"]) for group in species.values()] == [6, 6]


def test_a_species_that_was_not_caught_in_a_session_has_that_session():
    rows = "1,vole,v1,1,A1\n1,rat,r1,2,A1\n1,rat,r2,2,A2\n2,vole,v1,1,A1\n2,vole,v1,2,A2\n"
    groups = import_texts(f"Session,Species,ID,Night,Trap\n{rows}", TRAPS)["groups"]
    assert groups["rat"]["sessions"]["2"] == {"traps": EXPECTED["traps"], "occasion_count": 2, "captures": []}


def test_a_count_repeats_a_capture():
    assert len(import_texts(append_columns(CAPTURES, "Count", 2, 1, 0, 1, 3), TRAPS)["captures"]) == 7


def test_latitude_and_longitude_are_degrees_in_either_order():
    traps = "Trap;Lat;Long\nA1;-41,001;174,001\nA2;-41,002;174,001\nB1;-41,001;174,002\n"
    inputs = import_texts(CAPTURES, traps)
    assert inputs["coordinates"] == "degrees" and inputs["traps"]["A2"] == [174.001, -41.002]


def test_a_log_alone_warns_of_traps_that_caught_nothing():
    assert "traps-from-captures" in [
        note.code for note in estimate({"design": "spatial", **import_texts(LOCATED_LOG)}).notes
    ]


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (("ID,Day,X,Y\n" + "".join(f"v{row % 9},{row % 4 + 1},{row},7.5\n" for row in range(40)),), "fixed traps"),
        ((CAPTURES,), "positions are missing"),
        ((CAPTURES.replace("B1", "Z9"), TRAPS), "Line 4 has “Z9” under “Trap”, which the table of traps lacks"),
        ((CAPTURES, TRAPS.replace("30,30", "3O,30")), "Traps: Line 5 has “3O” under “X”"),
        ((CAPTURES, TRAPS + "A1,60,0\n"), "two positions for trap “A1”"),
        ((LOCATED_LOG.replace("v3,2,A2,0,30", "v3,2,A2,30,0"), TRAPS), "Line 5 .* trap “A2”"),
        ((LOCATED_LOG + "v3,3,A2,0,300\n",), "Line 7 has “300” under “Y”.* trap “A2”"),
        ((CAPTURES, append_columns(TRAPS, "Usage", "11", "11", "01", "10")), "outside the occasions"),
        ((CAPTURES, TRAPS.replace("X,Y", "X,Latitude")), "not in the same unit"),
    ],
)
def test_a_fault_is_named(texts, message):
    with pytest.raises(StudyError, match=message):
        import_texts(*texts)


def test_a_log_with_coordinates_is_offered_this_design():
    proposal = propose_import(build_source(LOCATED_LOG), DESIGNS["histories"])
    dataset, sample = proposal.derivation.dataset, proposal.tables[""].sample
    notes = suggest_designs(dataset, sample, DESIGNS.values(), DESIGNS["histories"])
    assert [note.suggested_design for note in notes] == ["spatial"]
    assert derive(DESIGN, adapt_dataset(dataset, DESIGN)).get_inputs()["captures"] == EXPECTED["captures"]


def test_captures_and_traps_together_select_this_design():
    assert detect_design(build_source(CAPTURES, TRAPS), "histories") == "spatial"
    assert detect_design(build_source(LOCATED_LOG, TRAPS), "two-sample") == "spatial"
    assert detect_design(build_source(CAPTURES), "two-sample") == "histories"


def test_groups_and_sessions_with_their_own_traps_round_trip_through_tables():
    generator = np.random.default_rng(1)

    def simulate_session(spacing):
        study = Scenario(build_grid(3, 3, spacing), off_probability=0.2).simulate(generator)
        return {key: study[key] for key in ("traps", "occasion_count", "captures", "usage")}

    groups = {name: {"sessions": {"1": simulate_session(20), "2": simulate_session(30)}} for name in "AB"}
    groups["B"]["sessions"]["2"]["captures"] = []
    groups["A"]["sessions"]["1"] |= {"detector": "count", "buffer": 80}
    inputs = derive(DESIGN, DESIGN.tabulate({"groups": groups})).get_inputs()
    assert {name: {"sessions": group["sessions"]} for name, group in inputs["groups"].items()} == groups


USAGE = {"A1": [1, 1, 1], "A2": [1, 1, 0], "B1": [0, 1, 1], "B2": [1, 0, 1]}
USAGE_CELLS = [",".join(map(str, usage)) for usage in USAGE.values()]


def convert_occasions_to_dates(pattern):
    """`pattern` receives the occasion and the row's index, by which the time of day varies."""
    rows = [line.split(",") for line in CAPTURES.splitlines()[1:]]
    return "ID,Date,Trap\n" + "".join(
        f'{name},"{pattern.format(occasion, index)}",{trap}\n' for index, (name, occasion, trap) in enumerate(rows)
    )


@pytest.mark.parametrize(
    "pattern",
    [
        "2024:03:2{} 1{}:35:00",
        "2{}/03/2024 1{}h35",
        "2024-03-2{} 1{}35",
        "2024-03-2{} {}am",
        "2024-03-2{}_1{}-35-00",
        "2024-03-2{} 1{}.35",
        "1{1}:35 2{0}/03/2024",
        "4537{},{}5",
    ],
)
def test_a_time_of_day_does_not_split_an_occasion(pattern):
    assert import_texts(convert_occasions_to_dates(pattern), TRAPS) == EXPECTED


@pytest.mark.parametrize("pattern", ["Visit {}", "X2024.03.2{}", "2024032{}", "2{}-Mar", "2{}/03"])
def test_usage_columns_are_read_under_numbers_and_dates(pattern):
    traps = append_columns(TRAPS, ",".join(map(pattern.format, "123")), *USAGE_CELLS)
    assert import_texts(convert_occasions_to_dates("2024-03-2{}"), traps)["usage"] == USAGE


@pytest.mark.parametrize(
    "cells",
    [
        ("Night 3,Night 2,Night 1", *(cell[::-1] for cell in USAGE_CELLS)),
        ("Usage", "111.0", "110.0", "11.0", "101.0"),
    ],
)
def test_usage_survives_reordered_columns_and_conversion_to_floats(cells):
    assert import_texts(CAPTURES, append_columns(TRAPS, *cells))["usage"] == USAGE


@pytest.mark.parametrize(
    "cells", [("T1,T2,T3", *USAGE_CELLS), ("Date out,Date in", *["2024-03-21,2024-03-23"] * 3, "2024-03-22,2024-03-23")]
)
def test_usage_under_unknown_headings_is_proposed_for_confirmation(cells):
    source = build_source(convert_occasions_to_dates("2024-03-2{}"), append_columns(TRAPS, *cells))
    proposal = propose_import(source, DESIGN)
    assert proposal.confirmation
    assert "usage" in proposal.derivation.data


def test_a_comma_before_three_digits_is_asked_about():
    traps = "Trap;X;Y\nA1;10,500;10,500\nA2;10,500;40,500\nB1;40,500;10,500\nB2;40,500;40,500\n"
    proposal = propose_import(build_source(CAPTURES, traps), DESIGN)
    question = proposal.derivation.open_question
    for answer, expected in [("decimals", [10.5, 40.5]), ("thousands", [10500, 40500])]:
        answered = propose_import(build_source(CAPTURES, traps), DESIGN, proposal.choices.with_answer(question, answer))
        assert answered.derivation.get_inputs()["traps"]["A2"] == expected


@pytest.mark.parametrize(
    ("headings", "cells", "expected"),
    [
        ("X;Y", "500.10{},5;4.200.300,25", [500101.5, 4200300.25]),
        ("Longitude;Latitude", "71.20{}W;33.4° S", [-71.201, -33.4]),
    ],
)
def test_coordinates_may_have_thousands_separators_or_hemispheres(headings, cells, expected):
    rows = [f"{name};{cells.format(number)}" for number, name in enumerate(["A1", "A2", "B1", "B2"], 1)]
    assert import_texts(CAPTURES, "\n".join([f"Trap;{headings}", *rows]))["traps"]["A1"] == expected


def test_a_hyphen_in_a_trap_name_is_ignored():
    assert import_texts(CAPTURES.replace(",A", ",A-"), TRAPS) == EXPECTED


def test_a_recorded_sex_overrides_unknown():
    captures = append_columns(CAPTURES, "Sex", "U", "F", "M", "U", "U")
    assert import_texts(captures, TRAPS)["sex"] == {"v1": "M", "v2": "F"}


SEPARATE_USAGE = "Trap,Night 1,Night 2,Night 3\nA1,1,1,1\nA2,1,1,0\nB1,1,1,1\nB2,0,0,1\n"


def test_usage_in_a_third_file_is_left_out_only_after_an_answer():
    source = build_source(CAPTURES, TRAPS, SEPARATE_USAGE)
    with pytest.raises(StudyError, match="would not be used"):
        import_source(source)
    assert import_source(source, {"without-file2-txt": "yes"}) == EXPECTED


@pytest.mark.parametrize(("text", "is_asked"), [(SEPARATE_USAGE, True), ("Trap,Habitat\nA1,wood\nA2,field\n", False)])
def test_a_third_sheet_is_asked_about_only_if_it_has_usage(text, is_asked):
    workbook, stream = openpyxl.Workbook(write_only=True), io.BytesIO()
    for title, content in {"Captures": CAPTURES, "Traps": TRAPS, "Other": text}.items():
        sheet = workbook.create_sheet(title)
        for line in content.splitlines():
            sheet.append(line.split(","))
    workbook.save(stream)
    message = propose_import(Source("study.xlsx", stream.getvalue()), DESIGN).derivation.blocking_message
    assert message.startswith("“Other” would not be used") if is_asked else not message
