"""Labels whose spelling must not change the order of occasions, the intervals, the groups or the individuals."""

import pytest

from engine import estimate
from engine.designs import DESIGNS
from engine.importing.derivation import derive
from engine.table.serialization import deserialize_dataset, serialize_dataset
from tests.support.importing import derive_text, get_blocking_error, import_data, propose_text

HISTORIES = {"A1": "0111", "A2": "1101", "A3": "1010", "A4": "0011", "A5": "1110", "A6": "0101"}
YEARS = (2015, 2016, 2019, 2020)
TAG_LOSS = {
    "marked": 500,
    "caught": 400,
    "recaptured": 60,
    "double_marked": 200,
    "recaptured_both_tags": 18,
    "recaptured_one_tag": 7,
}


def build_log(headings, labels):
    """Return a log that is sorted by individual, with the cells `labels[index]` for the occasion `index`."""
    rows = [
        f"{name},{label}"
        for name, history in HISTORIES.items()
        for digit, label in zip(history, labels, strict=True)
        if digit == "1"
    ]
    return "\n".join([f"ID,{headings}", *rows])


def build_robust_log(headings, labels):
    header, *rows = build_log(headings, labels).splitlines()
    return "\n".join([f"{header},Night", *(f"{row},{night}" for row in rows for night in (1, 2))])


def build_site_table(headings, labels):
    rows = [f"{site},{label},100,90,{20 + 3 * index}" for index, label in enumerate(labels) for site in (1, 2)]
    return "\n".join([f"Site,{headings},Marked,Caught,Recaptured", *rows])


def estimate_quantity(text, design, key):
    return estimate({"design": design, **import_data(text, design)}).as_dict()["quantities"][key]


@pytest.mark.parametrize("labels", ["ABCD", ("2019a", "2019b", "2020a", "2020b")])
def test_lettered_occasions_are_in_alphabetical_order(labels):
    assert import_data(build_log("Occasion", labels), "open")["names"] == list(labels)


@pytest.mark.parametrize(("design", "build_text"), [("open", build_log), ("robust", build_robust_log)])
def test_an_unknown_order_is_asked_about_unless_the_rows_are_sorted(design, build_text):
    labels = ["wet", "cool", "hot", "dry"]
    header, *rows = build_text("Session", labels).splitlines()
    assert "Is it cool, hot, dry and wet?" in get_blocking_error("\n".join([header, *rows]), design)
    rows.sort(key=lambda row: labels.index(row.split(",")[1]))
    assert import_data("\n".join([header, *rows]), design)["names"] == labels


@pytest.mark.parametrize(("heading", "pattern"), [("Year", "{}"), ("Date", "{}-06-14")])
def test_numbered_occasions_do_not_hide_unequal_intervals(heading, pattern):
    def build_text(years):
        labels = [f"{number},{pattern.format(year)}" for number, year in enumerate(years, 1)]
        return build_log(f"Occasion,{heading}", labels)

    assert "equally far apart" in get_blocking_error(build_text(YEARS), "open")
    assert not get_blocking_error(build_text(range(2015, 2019)), "open")


@pytest.mark.parametrize(
    ("headings", "labels"),
    [
        ("Year", [year - 2000 for year in YEARS]),
        ("Year,Month,Day", [f"{year},6,{day}" for year, day in zip(YEARS, (14, 15, 14, 15), strict=True)]),
    ],
)
def test_years_give_the_intervals_of_an_open_population(headings, labels):
    expected = estimate_quantity(build_log("Year", YEARS), "open", "survival")
    assert estimate_quantity(build_log(headings, labels), "open", "survival") == pytest.approx(expected, rel=0.01)


def test_annual_sessions_are_named_by_their_years():
    text = build_robust_log("Session,Year", [f"{number},{year}" for number, year in enumerate(YEARS, 1)])
    assert import_data(text, "robust")["names"] == list(map(str, YEARS))


def test_integer_names_are_read_as_text():
    study = {"design": "robust", **import_data(build_robust_log("Year", YEARS), "robust")}
    assert estimate({**study, "names": list(YEARS)}).as_dict() == estimate(study).as_dict()


@pytest.mark.parametrize(
    "text",
    [
        build_site_table("Season", [f"Summer {year}" for year in YEARS]),
        build_site_table("Session,Year", [f"{number},{year}" for number, year in enumerate(YEARS, 1)]),
        build_site_table("Survey,Year", [f"{number},{year}" for number, year in enumerate(YEARS, 1)]),
        build_site_table("Year", YEARS).replace("2,2016", "02,2016.0"),
    ],
)
def test_the_trend_does_not_depend_on_how_periods_and_sites_are_labelled(text):
    expected = estimate_quantity(build_site_table("Year", YEARS), "two-sample", "trend")
    assert estimate_quantity(text, "two-sample", "trend") == expected


def test_a_duplicated_site_is_asked_about():
    text = build_site_table("Year", YEARS) + "\n1,2015,100,90,20"
    assert "entered twice" in get_blocking_error(text, "two-sample")


def test_the_case_of_a_site_does_not_make_its_individuals_move():
    rows = [
        f"{site}{number},{night},{site if night == 1 else site.upper()}"
        for site in "ab"
        for number in (1, 2)
        for night in (1, 2)
    ]
    assert len(import_data("\n".join(["ID,Night,Site", *rows]), "histories")["groups"]) == 2


def test_a_fate_column_of_known_words_needs_no_question():
    text = "ID,Occasion,Fate\na1,1,released\na2,1,released\na1,2,dead\na2,3,released"
    assert not get_blocking_error(text, "open")
    assert import_data(text, "open")["lost"] == {"110": 1}


@pytest.mark.parametrize(("cell", "expected_count"), [("A1 A2", 6), ("A1 A99", 7)])
def test_ids_that_a_space_separates_are_asked_about(cell, expected_count):
    text = f"{build_log('Occasion', '1234')}\n{cell},1"
    assert "several individuals" in get_blocking_error(text, "histories")
    assert sum(import_data(text, "histories", answers={"several-ids": "split"})["histories"].values()) == expected_count


@pytest.mark.parametrize(
    "names", [("Mary", "Jane", "Mary Jane"), ("Red 12", "12", "Red 13"), ("2741 42", "42", "2741 43")]
)
def test_a_space_within_an_id_is_not_asked_about(names):
    text = "ID,Occasion\n" + "".join(f"{name},{occasion}\n" for name in names for occasion in (1, 2))
    assert import_data(text, "histories")["histories"] == {"11": 3}


def test_a_cell_of_several_ids_is_found_after_many_distinct_ids():
    text = "ID,Occasion\n" + "".join(f"A{number},{number % 2 + 1}\n" for number in range(100_001)) + "A1;A2,2\n"
    assert "several individuals" in derive_text(text, "histories").blocking_message


def test_a_row_for_an_empty_night_is_not_an_individual():
    text = f"{build_log('Occasion', '1234')}\nno captures,2"
    assert "no captures" in get_blocking_error(text, "histories")


@pytest.mark.parametrize(
    "headings",
    ["Double tagged,Recaps with 2 tags,Recaps with 1 tag", "Two tags,Recaptured (both tags),Recaptured (one tag)"],
)
def test_double_tags_are_read_under_other_headings(headings):
    text = f"Marked,Caught,Recaptured,{headings}\n500,400,60,200,18,7"
    assert not get_blocking_error(text, "two-sample")
    assert import_data(text, "two-sample") == TAG_LOSS


def test_a_column_of_retention_is_not_ignored_silently():
    assert "Tag loss" in get_blocking_error("Marked,Caught,Recaptured,Retention\n500,400,60,0.9", "two-sample")


def test_the_remarks_of_a_transposed_table_stay_excluded_after_saving():
    design = DESIGNS["schnabel"]
    text = "Visit,1,2,3,Remarks\nCaught,20,25,30,by net\nRecaptured,0,4,9,fin clip\n"
    proposal = propose_text(text, "schnabel", {"sideways": "yes"})
    reopened = deserialize_dataset(serialize_dataset(proposal.build_dataset()), design.roles)
    assert derive(design, reopened).get_inputs()["caught"] == [20, 25, 30]


def test_a_saved_table_with_equal_rows_keeps_its_result_without_an_answer():
    text = build_site_table("Year", YEARS) + "\n1,2015,100,90,20"
    dataset = propose_text(text, "two-sample").build_dataset()
    assert not dataset.answers
    assert len(derive(DESIGNS["two-sample"], dataset).get_inputs()["groups"]) == 9


def test_equal_rows_are_not_asked_about_if_their_labels_usually_repeat():
    rows = [f"{species},20,20,{count}" for species in ("trout", "eel") for count in (4, 5, 5, 6)]
    assert not get_blocking_error("\n".join(["Species,Marked,Caught,Recaptured", *rows]), "two-sample")


def test_dates_of_birth_are_not_taken_for_the_intervals():
    rows = [
        f"{name},{occasion},2010-0{min(month, 2) + 7 * (month == 6)}-1{month}"
        for month, (name, history) in enumerate(HISTORIES.items(), 1)
        for occasion, digit in enumerate(history, 1)
        if digit == "1"
    ]
    assert "equally far apart" not in get_blocking_error("\n".join(["ID,Occasion,Hatch date", *rows]), "open")


def test_an_unreadable_date_does_not_hide_unequal_intervals():
    text = build_log("Occasion,Date", [f"{number},{year}-06-14" for number, year in enumerate(YEARS, 1)])
    assert "equally far apart" in get_blocking_error(f"{text}\nA7,1,2015-06-41", "open")


def test_a_site_on_several_dates_has_no_total():
    text = build_site_table("Date", [f"{year}-06-14" for year in YEARS])
    assert not get_blocking_error(text, "two-sample")
    study = {"design": "two-sample", **import_data(text, "two-sample")}
    assert estimate(study).as_dict()["headline"]["estimate"] is None


@pytest.mark.parametrize(("heading", "pattern"), [("Surveyed", "{}-06-14"), ("Date", "{}0614"), ("Visit", "{}")])
def test_a_site_is_not_added_up_over_time_without_an_answer(heading, pattern):
    text = build_site_table(heading, map(pattern.format, YEARS))
    assert "at different times" in get_blocking_error(text, "two-sample")
    study = {"design": "two-sample", **import_data(text, "two-sample", roles={1: "period"})}
    expected = estimate_quantity(build_site_table("Year", YEARS), "two-sample", "trend")
    assert estimate(study).as_dict()["quantities"]["trend"]["estimate"] == pytest.approx(expected["estimate"], rel=1e-3)
