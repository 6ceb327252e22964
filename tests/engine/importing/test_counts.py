import pytest

from engine.designs import DESIGNS
from engine.importing.formats.source import Source
from tests.support.importing import derive_text, detect_design, get_blocking_error, import_data

VISITS = {"caught": [32, 41, 28], "recaptured": [0, 5, 7]}


@pytest.mark.parametrize(
    "text",
    [
        "marked,caught,recaptured\n300,250,12",
        "Recaptured;Marked;Caught\n12;300;250",
        "M,C,R\n300,250,12",
        "n1 n2 m2\n300 250 12",
        "300,250,12",
        "300\n250\n12",
        "marked,300\ncaught,250\nrecaptured,12",
        'Quantity,Value,Checked\nMarked at first,300,yes\nCaught later,250,yes\n"Of those, marked",12,yes',
        "Marked: 300\nCaught: 250\nRecaptured: 12",
        "M = 300\nC = 250\nR = 12",
        "First sample,Second sample,In both\n300,250,12",
        "marked,unmarked,recaptured\n300,238,12",
        "visit,caught,recaptured\n1,300,0\n2,250,12",
        "Sample,Caught,Marked\nFirst,300,\nSecond,250,12",
        "N1,M2,N2\n300,12,250",
        "Only first,Only second,Both\n288,238,12",
        "Marked,Unmarked recaptures,Marked recaptures\n300,238,12",
    ],
)
def test_two_samples(text):
    assert import_data(text, "two-sample") == {"marked": 300, "caught": 250, "recaptured": 12}


@pytest.mark.parametrize(
    "text",
    [
        "32,0\n41,5\n28,7",
        "1 32 0\n2 41 5\n3 28 7",
        "n,m,R\n32,0,32\n41,5,41\n28,7,0",
        "t,Ct,Rt,Mt\n1,32,0,0\n2,41,5,32\n3,28,7,68",
        "Day,Unmarked,Marked\nSat,32,0\nSun,36,5\nMon,21,7",
        "Day,Total caught,Marked\n30,32,-\n31,41,5\n1,28,7",
        "Catch,Recaptures,Marked at large\n32,0,0\n41,5,32\n28,7,68",
        "Catch,Recaptures,Marked and released\n32,0,32\n41,5,36\n28,7,",
        "Date,Caught,Recaptured\n2024-06-03,28,7\n2024-06-02,41,5\n2024-06-01,32,",
        "Date,Caught,Recaptured\n01/06/2024,32,0\n02/06/2024,41,5\n03/06/2024,28,7",
        "Visit,1,2,3\nCaught,32,41,28\nRecaptured,0,5,7",
        "Visit,Caught,Recaptured\n,(fish),(fish)\n1,32,0\n2,41,5\n3,28,7\n,101,12",
        "Visit,Caught,Recaptured\n1,32,0\n2,41,5\n3,,\n4,28,7\nTotal,101,12\nMean,33.7,4",
        "Week,Caught,Recaptured\n51,32,0\n52,41,5\n1,28,7",
        "Caught,Recaptured,% marked\n32,0,0%\n41,5,12%\n28,7,25%",
        "Visit,Gefangen,Wiederfänge\n1,32,0\n2,41,5\n3,28,7",
        "Day,First captures,Recaptures\n1,32,0\n2,36,5\n3,21,7",
        "Day,Caught (marked and unmarked),Recaptures\n1,32,0\n2,41,5\n3,28,7",
        "Day,Not previously marked,Previously marked\n1,32,0\n2,36,5\n3,21,7",
        "Visit,Caught,Recaptured\n1,32,0\n2,41,5\n3,28,7\nAvg.,34,4\nStd dev,7,4",
        "Day,Caught,Recaptured\n30/05,32,0\n31/05,41,5\n01/06,28,7",
        "Date,Caught,Recaptured\n30 Dec,32,0\n31 Dec,41,5\n2 Jan,28,7",
        "Date,Caught,Recaptured\n1 Mar,32,0\n15 Oct,41,5\n16 Oct,28,7",
        "Besøk,Fanget,Gjenfanget\n1,32,0\n2,41,5\n3,28,7",
    ],
)
def test_repeated_samples(text):
    assert import_data(text, "schnabel") == VISITS


@pytest.mark.parametrize(
    "text",
    [
        "caught,recaptured,released\n32,0,30\n41,5,40\n28,7,28",
        "caught,recaptured,newly marked\n32,0,30\n41,5,35\n28,7,21",
        "caught,recaptured,deaths\n32,0,2\n41,5,1\n28,7,",
        "caught,recaptured,marked at large\n32,0,0\n41,5,30\n28,7,65",
    ],
)
def test_animals_not_released(text):
    assert import_data(text, "schnabel") == VISITS | {"released": [30, 40, 28]}


@pytest.mark.parametrize(
    "text",
    [
        "90, 30, 12",
        "90 30 12",
        "c(90, 30, 12)",
        "90\n30\n12",
        "Number caught\n90\n30\n12",
        "1,90\n2,30\n3,12",
        "Pass,Trout\n1,90\n2,30\n3,12",
        "Pass,Catch,Cumulative catch,Depth\n1,90,90,20\n2,30,120,20\n3,12,132,20",
        "Pass,Catch\nthird,12\nfirst,90\nsecond,30",
        "Pass 1,90\nPass 2,30\nPass 3,12\nTotal,132",
        "Site,Pass 1,Pass 2,Pass 3,Total\nMill,90,30,12,132",
        "> catch\n[1] 90 30 12",
        "Catch: 90, 30, 12",
        "Pass 1 Pass 2 Pass 3 \n    90     30     12 ",
        "Hour 1,Hour 2,Hour 3\n90,30,12",
        "Volts 1,Catch 1,Volts 2,Catch 2,Volts 3,Catch 3\n5,90,5,30,5,12",
        "Pass I,Pass II,Pass III\n90,30,12",
        "C1,C2,C3,Width m2\n90,30,12,450",
        "Pass,Catch,Previous catch\n1,90,0\n2,30,90\n3,12,120",
        "Pass,Catch\n1,90\n2,30\n3,12\n\nEstimate,140",
        "Pass,1,2,3\nCatch,90,30,12",
    ],
)
def test_removal_passes(text):
    assert import_data(text, "removal") == {"caught": [90, 30, 12]}


@pytest.mark.parametrize(
    ("design", "text", "expected_message"),
    [
        ("schnabel", "Day,Caught,Recaptured\nMon,NaN,\nTue,41,5\nWed,28,7", "Line 2 has “NaN”"),
        ("schnabel", "Day,Caught,Recaptured\nMon,many,\nTue,41,5\nWed,28,7", "Line 2 has “many”"),
        ("schnabel", "Caught,Recaptured\n32,0\n41,\n28,7", "Line 3 has nothing under “Recaptured”"),
        ("schnabel", "Caught,Recaptured\n32,0\n41,-5\n28,7", "“-5”"),
        ("schnabel", "Caught,Recaptured\n32,0\n41,5\n28,7\n101,12", "Is it a total?"),
        ("schnabel", "Visit,Caught\n1,32\n2,41", "do not settle what “Visit” and “Caught” hold"),
        ("schnabel", "Catch,Recaptures,Marked\n32,0,32\n41,5,36\n28,7,21", "under “Marked” could change"),
        ("schnabel", "Visit,Caught,Recaptured\n1,32,0\n2,41,5\n3,28,7\nИтого,101,12", "Line 5 is the sum"),
        ("removal", "Pass,Trout,Total removed\n1,90,90\n2,30,120\n3,12,132", "under “Trout” could change"),
        ("schnabel", "Caught;Recaptured\n1.320;0\n1.410;5", "thousands or decimals"),
        ("two-sample", "Marked,Recaptured,Not recaptured\n300,12,288", "do not settle what “Not recaptured” holds"),
        ("removal", "Pass\tCatch\n1\t90\t600\n2\t30\t610\n3\t12\t590", "more cells than the header"),
        ("removal", "90,30,12,132", "The last catch is the sum"),
        ("removal", "Pass,Catch\n1,90\n2,30\n3,12\nN,140", "Line 5 is labelled “N”"),
        ("removal", ",Trout,Salmon\n1,90,40", "under “Trout” could change"),
        ("removal", "Pass,Catch\n1,9.5\n2,3", "“9.5”"),
        ("removal", "Catch\n90\n\n12\nNA", "Line 5 has “NA”"),
        ("removal", "Pass,Trout,Salmon\n1,90,40\n2,30,11", "under “Salmon” could change"),
        ("removal", "Pass,Catch\n1,50\n2,20\n1,40\n2,10", "as an earlier row has"),
        ("removal", "Catch\n" + "5\n" * 201, "limit of 200"),
        ("two-sample", "caught,recaptured\n300,0\n250,12\n200,20", "two visits"),
    ],
)
def test_faults_are_named(design, text, expected_message):
    assert expected_message in get_blocking_error(text, design)


def test_small_counts_are_not_taken_for_yes_and_no():
    assert import_data("caught,recaptured\n3,0\n1,1\n1,0", "schnabel") == {"caught": [3, 1, 1], "recaptured": [0, 1, 0]}
    assert import_data("9\n1\n0", "removal") == {"caught": [9, 1, 0]}


def test_sites_are_added_up_on_request():
    long, wide = "Site,Pass,Catch\nA,1,50\nA,2,20\nB,1,40\nB,2,10", "Site,Pass 1,Pass 2\nA,50,20\nB,40,10"
    for text in (long, wide):
        assert import_data(text, "removal", answers={"repeats": "add"}, roles={0: "unused"}) == {"caught": [90, 30]}


def test_what_looks_like_a_summary_is_left_out_or_kept_as_answered():
    assert import_data("90,30,12,132", "removal", roles={3: "unused"}) == {"caught": [90, 30, 12]}
    assert import_data("90,30,12,132", "removal", roles={3: "caught"}) == {"caught": [90, 30, 12, 132]}
    text = "Pass,Catch\n1,90\n2,30\n3,12\nLast,132\nExtra,2"
    assert import_data(text, "removal", answers={"summary": "total"}) == {"caught": [90, 30, 12]}
    assert import_data(text, "removal", answers={"summary": "data"}) == {"caught": [90, 30, 12, 132, 2]}


def test_level_catches_are_not_taken_for_a_running_total():
    assert import_data("Pass,Catch,Deaths\n1,4,4\n2,4,0\n3,4,0", "removal") == {"caught": [4, 4, 4]}


@pytest.mark.parametrize(
    ("rows", "span"),
    [
        ("30 Dec,32,0\n2 Jan,28,7\n31 Dec,41,5", "from “30 Dec” to “2 Jan”"),
        ("16 Oct,28,7\n15 Oct,41,5\n1 Mar,32,0", "from “1 Mar” to “16 Oct”"),
    ],
)
def test_the_order_given_to_dates_without_a_year_is_reported(rows, span):
    text = f"Date,Caught,Recaptured\n{rows}"
    assert import_data(text, "schnabel") == VISITS
    assert span in derive_text(text, "schnabel").notes[0]


def test_dates_that_are_out_of_order_however_they_are_read_are_asked_about():
    text = "Date,Catch\n03/03/2024,12\n01/02/2024,90\n02/01/2024,30\n"
    assert "Does the day or the month come first?" in get_blocking_error(text, "removal")
    assert import_data(text, "removal", answers={"date-order": "month"}) == {"caught": [90, 30, 12]}


def test_a_column_with_no_heading_in_every_row_is_asked_about():
    text = "site,pass 1,pass 2,\nA,5,0,2\nB,4,3,1\n"
    assert "more cells than the header has names" in get_blocking_error(text, "removal")


def test_only_a_design_s_own_roles_are_offered():
    question = derive_text("visit,caught,recaptured,ausgesetzt\n1,32,0,30\n2,41,5,38\n", "two-sample").open_question
    assert (
        {"released", "group", "unused"} <= set(question.options) <= {role.key for role in DESIGNS["two-sample"].roles}
    )


@pytest.mark.parametrize(
    "text",
    [
        "Site,f1,f2\nA,40,20\nB,30,10\nAll sites,70,30\n",
        "Site,Times seen,How many\nPooled,1,70\nPooled,2,30\nA,1,40\nA,2,20\nB,1,30\nB,2,10\n",
    ],
)
def test_frequencies_of_all_sites_together_are_not_one_more_site(text):
    assert list(import_data(text, "frequencies")["groups"]) == ["A", "B"]


def test_a_passerine_is_no_pass():
    birds = "Passerine\n" + "wren\nrobin\ntit\nwren\nwren\ntit\njay\nwren\ntit\n"
    assert detect_design(Source.from_text(birds), "frequencies") == "frequencies"


@pytest.mark.parametrize("remark", ["all released", "total eclipse", "combined"])
def test_a_remark_does_not_make_its_row_a_total(remark):
    assert import_data(f"Pass,Catch,Notes\n1,90,{remark}\n2,30,\n3,12,\n", "removal") == {"caught": [90, 30, 12]}


@pytest.mark.parametrize("top", ["site", "", "Spring survey\n\nReach"])
@pytest.mark.parametrize(
    ("design", "key", "weir"),
    [("removal", "caught", [55, 20, 8]), ("frequencies", "frequencies", {"1": 55, "2": 20, "3": 8})],
)
def test_columns_headed_only_by_their_numbers(top, design, key, weir):
    derivation = derive_text(f"{top},1,2,3\nWeir,55,20,8\nFord,65,25,12\nPool,70,30,9\n", design)
    assert (
        list(derivation.data["groups"]) == ["Weir", "Ford", "Pool"] and derivation.data["groups"]["Weir"][key] == weir
    )
    assert not derivation.blocking_message and any("as the header" in note for note in derivation.notes)


def test_a_named_site_that_caught_one_two_and_three_is_no_header():
    assert not any(derive_text("Alder,1,2,3\nFord,65,25,12\nBirch,70,30,9\n", "removal").dataset.column_names)


def test_a_file_of_separators_has_no_frequencies():
    assert "no rows" in get_blocking_error(",,\n,,\n", "frequencies")
