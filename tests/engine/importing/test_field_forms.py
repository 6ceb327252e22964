"""Made-up field forms in which something that is no catch could pass for one."""

import pytest

from engine import estimate
from tests.support.importing import derive_text, get_blocking_error, import_data, parse_typed_serials, to_lists


def import_groups(text, design="removal", **choices):
    groups = import_data(text, design, **choices)["groups"]
    return {name: {key: item for key, item in own.items() if key != "labels"} for name, own in groups.items()}


def import_catches(text, design="removal", **choices):
    return [own["caught"] for own in import_groups(text, design, **choices).values()]


@pytest.mark.parametrize(
    "heading",
    ["Age{kind}_P{n}", "202{kind} Pass {n}", "Salmon {kind}+ Run {n}", "Pass {n} age {kind}", "age{kind}.{n}"],
)
def test_passes_of_two_ages_or_years_are_two_groups(heading):
    names = [heading.format(kind=kind, n=n) for kind in (1, 2) for n in (1, 2, 3)]
    assert import_catches(",".join(names) + "\n60,35,20,15,9,5") == [[60, 35, 20], [15, 9, 5]]


def test_each_run_of_passes_has_its_own_efforts():
    header = [f"{year} {what} {n}" for year in (2023, 2024) for what in ("pass", "effort") for n in (1, 2)]
    derivation = derive_text(",".join(header) + "\n60,35,5,4,15,9,3,2", "removal")
    assert [(own["caught"], own["effort"]) for own in derivation.get_inputs()["groups"].values()] == [
        ([60, 35], [5, 4]),
        ([15, 9], [3, 2]),
    ]
    assert not estimate({"design": "removal", **derivation.get_inputs()}).has_headline


@pytest.mark.parametrize(
    "header", ["Day 1 pass 1,Day 1 pass 2,Day 2 pass 1,Day 2 pass 2", "Pass 1,Pass 2,Pass 1,Pass 2"]
)
def test_passes_that_start_again_may_go_on(header):
    text = f"{header}\n60,35,20,9"
    assert "start again from 1" in get_blocking_error(text, "removal")
    assert import_data(text, "removal", answers={"runs": "on"}) == {"caught": [60, 35, 20, 9]}
    assert import_catches(text, answers={"runs": "apart"}) == [[60, 35], [20, 9]]


def test_dates_and_years_in_headings_do_not_part_the_passes():
    for header in ("2023-06-01,2023-06-02,2023-07-01,2023-07-02", "2023 pass 1,2023 pass 2,2023 pass 3,2023 pass 4"):
        assert import_data(f"Site,{header}\nA,60,35,20,9", "removal") == {"caught": [60, 35, 20, 9]}


def test_merged_cells_tell_repeated_headings_apart():
    rows = "\nSite,Pass 1,Pass 2,Pass 1,Pass 2\nA,60,35,150,90"
    assert import_data(",Catch,,Effort," + rows, "removal") == {"caught": [60, 35], "effort": [150, 90]}
    assert import_data(",,Catch,,Effort" + rows, "removal") == {"caught": [60, 35], "effort": [150, 90]}
    assert import_catches(",Trout,,Salmon," + rows) == [[60, 35], [150, 90]]


@pytest.mark.parametrize(
    "label", ["Effort", "Seconds", "Effort (s)", "Shock time", "trap_nights", "Effort in seconds", "Person-hours"]
)
def test_a_row_of_efforts_is_the_effort(label):
    text = f"Species,Pass 1,Pass 2,Pass 3\nTrout,60,25,9\nCoho,30,10,4\nTotal,90,35,13\n{label},9,6.5,4"
    assert import_groups(text) == {
        "Trout": {"caught": [60, 25, 9], "effort": [9, 6.5, 4]},
        "Coho": {"caught": [30, 10, 4], "effort": [9, 6.5, 4]},
    }


def test_each_site_has_its_own_row_of_efforts():
    text = "Site,What,Pass 1,Pass 2\nA,Catch,60,25\nA,Effort,900,800\nB,Effort,600,500\nB,Catch,40,15"
    assert import_groups(text) == {
        "A": {"caught": [60, 25], "effort": [900, 800]},
        "B": {"caught": [40, 15], "effort": [600, 500]},
    }
    assert "given elsewhere too" in get_blocking_error(text + "\nB,Seconds,1,2", "removal")


@pytest.mark.parametrize("label", ["Volts", "Time", "Water temp (C)", "Traps set", "Cumulative catch"])
def test_a_row_of_conditions_is_asked_about(label):
    text = f"Species,Pass 1,Pass 2\nTrout,60,25\nCoho,30,10\n{label},300,250"
    derivation = derive_text(text, "removal")
    assert "What does that row hold?" in derivation.blocking_message
    assert import_catches(text, answers={derivation.open_question.key: "leave"}) == [[60, 25], [30, 10]]


def test_sites_may_be_named_like_efforts():
    assert import_catches("Site,Pass 1,Pass 2\nMinutes Creek,60,25\nTwo Hours Walk,30,10") == [[60, 25], [30, 10]]


def test_a_zero_past_the_number_of_passes_is_asked_about():
    text = "Site,No. of passes,Pass 1,Pass 2,Pass 3\nA,3,60,25,0\nB,2,40,15,0"
    assert "Was that pass made?" in get_blocking_error(text, "removal")
    assert import_catches(text, answers={"passes-made": "none"}) == [[60, 25, 0], [40, 15]]
    assert import_catches(text, answers={"passes-made": "zero"}) == [[60, 25, 0], [40, 15, 0]]


@pytest.mark.parametrize("label", ["1-3", "1+2+3", "1 to 3"])
def test_a_row_for_several_passes_together_is_no_pass(label):
    text = f"Site,Pass,Catch\nA,1,60\nA,2,25\nA,3,9\nA,{label},94\nB,1,40\nB,2,15\nB,3,5"
    assert get_blocking_error(text, "removal").startswith("Line 5 ")
    answers = {"subtotal-pass": "total", "summary": "total"}
    assert import_catches(f"{text}\nB,{label},60", answers=answers) == [[60, 25, 9], [40, 15, 5]]


@pytest.mark.parametrize("heading", ["Unclipped catch", "Catch (unbanded)", "No clip caught", "Non-tagged"])
def test_the_unmarked_are_not_the_whole_catch(heading):
    text = f"Visit,{heading},Recaps\n1,50,0\n2,52,8\n3,41,14"
    assert import_data(text, "schnabel") == {"caught": [50, 60, 55], "recaptured": [0, 8, 14]}


@pytest.mark.parametrize(
    ("design", "text", "caught"),
    [
        ("schnabel", "Visit,Captures,Recaptures,Total\n1,50,0,50\n2,52,8,60\n3,41,14,55", [50, 60, 55]),
        ("two-sample", "Marked,Captures,Recaptures,Total\n50,52,8,60", 60),
    ],
)
def test_captures_that_leave_out_the_recaptures_are_asked_about(design, text, caught):
    assert "Whom does “Captures” count?" in get_blocking_error(text, design)
    assert import_data(text, design, roles={1: "unmarked"})["caught"] == caught


@pytest.mark.parametrize("design", ["removal", "schnabel"])
def test_runs_of_dates_a_year_apart_are_asked_about(design):
    days = [f"{year}-06-0{day}" for year in (2023, 2024) for day in (1, 2, 3)]
    counts = zip(days, (60, 25, 9, 40, 15, 5), (0, 2, 3, 0, 2, 3), strict=True)
    width = 2 if design == "removal" else 3
    text = "\n".join(",".join(map(str, row[:width])) for row in [("Date", "Caught", "Recaptured"), *counts])
    assert "364 days after" in get_blocking_error(text, design)
    assert import_catches(text, design, answers={"pause": "apart"}) == [[60, 25, 9], [40, 15, 5]]
    assert import_data(text, design, answers={"pause": "one"})["caught"] == [60, 25, 9, 40, 15, 5]


def test_sites_visited_in_different_years_are_not_asked_about():
    text = "Site,Date,Caught\nA,2023-06-01,60\nA,2023-06-02,25\nB,2024-06-01,40\nB,2024-06-02,15"
    assert import_catches(text) == [[60, 25], [40, 15]]


@pytest.mark.parametrize(
    "text",
    [
        "417 (2019), 104 (2020), 556 (2018)",
        "417 [2019]\n104 [2020]\n556",
        "(1) 417, (2) 104, (3) 556",
        "417 (2019-03-05), 104 (2020-01-09), 556",
    ],
)
def test_numbers_in_brackets_are_not_serials(text):
    assert import_data(text, "serials")["serials"] == [417, 104, 556]
    assert to_lists(parse_typed_serials(text))["serials"] == [417, 104, 556]


def test_an_animal_that_escaped_has_no_tag():
    text = "Tag,Date\n1,2024-06-01\n2,2024-06-01\n1,2024-06-02\nescaped,2024-06-02\nescaped,2024-06-03"
    assert "Is “escaped” an animal?" in get_blocking_error(text, "histories")


@pytest.mark.parametrize("heading", ["Recaptures", "Times resighted", "Retraps", "Re-arrests"])
def test_recaptures_leave_out_the_first_sighting(heading):
    text = f"{heading},Individuals\n0,120\n1,40\n2,12\n3,5"
    assert import_data(text, "frequencies") == {"frequencies": {"1": 120, "2": 40, "3": 12, "4": 5}}
    assert "count the first sighting?" in get_blocking_error(text.replace("0,120\n", ""), "frequencies")


def test_a_running_number_of_captures_is_asked_about():
    text = "Ring,Times caught\nA1,1\nA1,2\nA2,1\nA3,1\nA3,2\nA3,3"
    key = derive_text(text, "frequencies").open_question.key
    assert import_data(text, "frequencies", answers={key: "running"}) == {"frequencies": {"1": 1, "2": 1, "3": 1}}
    assert import_data(text, "frequencies", answers={key: "add"}) == {"frequencies": {"1": 1, "3": 1, "6": 1}}


@pytest.mark.parametrize("header", ["Surname,Name", "Last name,First name", "family_name,given_name"])
def test_people_are_matched_on_their_whole_name(header):
    rows = ["Aa,Xx,Police", "Bb,Xx,Press", "Aa,Yy,Press", "Aa,Xx,Press", "Bb,Yy,Police", "Bb,Zz,Police"]
    assert import_data("\n".join([f"{header},Source", *rows]), "lists")["histories"] == {"11": 1, "01": 2, "10": 2}


def test_a_cell_may_name_several_lists():
    text = "ID,Source\nV1,Police; Press\nV2,Police\nV3,Press\nV4,Police\nV5,Fire and Rescue"
    assert import_data(text, "lists") == {
        "histories": {"110": 1, "100": 2, "010": 1, "001": 1},
        "names": ["Police", "Press", "Fire and Rescue"],
    }


def test_counts_of_combinations_are_not_people():
    text = "Sources,Cases\nLab only,25\nGP only,20\nLab and GP,6"
    assert "a column of 0 and 1 for each list" in get_blocking_error(text, "lists")


@pytest.mark.parametrize("label", ["All", "All three"])
def test_those_on_all_the_lists_are_no_total(label):
    text = f"Seen by,A,B,C,Count\nA only,1,0,0,30\nB only,0,1,0,20\nC only,0,0,1,25\n{label},1,1,1,3"
    assert import_data(text, "lists")["histories"]["111"] == 3


@pytest.mark.parametrize("odd", ["Final night", "Night 4 (rain)", "Marking"])
def test_an_occasion_headed_unlike_the_others_is_asked_about(odd):
    text = f"Ring,Night 1,Night 2,Night 3,{odd}\nP1,1,0,1,1\nP2,0,0,0,1\nP3,0,1,0,0"
    assert f"Is “{odd}” one more" in get_blocking_error(text, "histories")
    assert import_data(text, "histories", roles={4: "presence"})["histories"] == {"1011": 1, "0001": 1, "0100": 1}


@pytest.mark.parametrize("label", ["Class average", "Both sexes", "Sexes combined"])
def test_a_summary_of_the_groups_is_no_group(label):
    text = f"Group,Marked,Caught,Recaptured\nA,100,60,20\nB,80,50,10\n{label},185,113,31"
    assert list(import_groups(text, "two-sample")) == ["A", "B"]


def test_a_subtotal_above_its_parts_is_asked_about():
    text = "Species,M,C,R\nTrout,100,60,20\nSmall,60,35,12\nLarge,40,25,8\nChar,80,50,10"
    assert "Line 2 is the sum of the rows next to it" in get_blocking_error(text, "two-sample")
    assert not get_blocking_error("Site,M,C,R\nA,10,6,2\nB,6,3,1\nC,4,3,1\nD,8,5,1", "two-sample")


@pytest.mark.parametrize(
    ("design", "text"),
    [
        ("serials", "Label,Serial\na,61\nb,19\nc,56\nEstimate,75\nTrue N,80"),
        ("frequencies", "Species,Count\nRobin,12\nWren,5\nJay,1\nRook,1\nNumber of species,4"),
    ],
)
def test_a_result_below_the_data_is_asked_about(design, text):
    assert "Is it a summary?" in get_blocking_error(text, design)


def test_sizes_below_columns_of_members_are_not_people():
    assert import_data("Lab,GP\nP1,P1\nP2,P4\nP3,\nn=3,n=2", "lists")["histories"] == {"11": 1, "10": 2, "01": 1}


@pytest.mark.parametrize(
    "text",
    [
        "Marked,Caught,No. marks recaptured\n100,60,20",
        "No. tags applied,Catch,Recaptures\n100,60,20",
        "Marked,Caught (banded and unbanded),Recaptured\n100,60,20",
    ],
)
def test_headings_that_only_seem_to_mean_the_unmarked(text):
    assert import_data(text, "two-sample") == {"marked": 100, "caught": 60, "recaptured": 20}


@pytest.mark.parametrize(
    ("heading", "first", "second"),
    [("Effort unit", "seconds", "seconds"), ("Gear", "Fyke nets", "Backpack"), ("Length", "20 minutes", "half a day")],
)
def test_words_about_the_effort_do_not_make_a_row_of_efforts(heading, first, second):
    assert import_catches(f"Site,{heading},Pass 1,Pass 2\nA,{first},60,25\nB,{second},30,10") == [[60, 25], [30, 10]]


def test_an_effort_may_follow_each_pass():
    assert import_data("Pass 1,Effort,Pass 2,Effort\n60,9,25,4", "removal") == {"caught": [60, 25], "effort": [9, 4]}


def test_a_pass_may_take_two_days():
    assert import_data("Day,Catch\n1,60\n2,35\n3,20\n4-5,9", "removal") == {"caught": [60, 35, 20, 9]}


def test_passes_on_one_day_in_each_of_two_years_are_asked_about():
    text = "Date,Catch\n" + "".join(f"{year}-06-01,{catch}\n" for year in (2023, 2024) for catch in (60, 25, 9))
    assert import_catches(text, answers={"pause": "apart"}) == [[60, 25, 9]] * 2


def test_lists_may_have_commas_in_their_names_and_both_is_no_list():
    sources = ["Hospital, North", "Hospital, South", "Clinic, North", "Clinic, South"]
    text = "ID;Source\n" + "".join(f"P{who};{source}\n" for source in sources for who in (1, 2))
    assert import_data(text, "lists")["names"] == sources
    assert import_data("ID,Source\nP1,Lab\nP2,GP\nP3,Both\nP4,Lab", "lists")["histories"] == {"10": 2, "01": 1, "11": 1}


def test_a_middle_name_may_be_left_out():
    rows = ["Aa,J,Xx,Lab", "Aa,,Xx,GP", "Bb,K,Xx,Lab", "Aa,L,Yy,GP"]
    text = "\n".join(["First name,Middle name,Last name,Source", *rows])
    assert import_data(text, "lists")["histories"] == {"11": 1, "10": 1, "01": 1}
