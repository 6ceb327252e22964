"""Made-up tables, laid out as public files of catches, sightings, species and coins are."""

import pytest

from engine.api import fit
from engine.designs import DESIGNS
from engine.importing.derivation import derive
from engine.importing.formats.source import Source
from tests.support.importing import detect_design, get_blocking_error, import_data

NAMES = [f"Aus b{letter}" for letter in "abcdefghijklmnopqrstuvwx"]
SIGHTINGS = [
    (f"W{index}", f"{2010 + year}-07-0{1 + index % 3}") for year in range(4) for index in range(5 * year, 5 * year + 12)
]
COINS = [(f"O{index // 2}", f"R{index}", 1 + index % 3) for index in range(40)]


def format_table(header, rows):
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)])


def detect_text_design(text, current="two-sample"):
    return detect_design(Source("data.csv", text.encode()), current)


def test_a_catch_per_effort_is_not_passed_over():
    text = "week,catch,CPUE\n1,90,30\n2,30,7.5\n3,12,6"
    assert "worked out from “CPUE”" in get_blocking_error(text, "removal")
    assert import_data(text, "removal", roles={2: "rate"}) == {"caught": [90, 30, 12], "effort": [3, 4, 2]}


def test_passes_without_catches_are_not_one_animal_each():
    assert "do not settle what “week” and “effort” hold" in get_blocking_error(
        "week,cpue,effort\n1,9.5,3\n2,7.5,4\n3,6.1,2", "removal"
    )


def test_two_species_in_wide_format_are_two_groups():
    text = "coho_pass1,coho_pass2,trout_pass1,trout_pass2,area\n96,23,12,4,50"
    assert "trout_pass1" in get_blocking_error(text, "removal")
    data = import_data(text, "removal", roles=dict.fromkeys(range(4), "caught"))
    assert [own["caught"] for own in data["groups"].values()] == [[96, 23], [12, 4]]
    assert [own["area"] for own in data["groups"].values()] == [50, 50]


@pytest.mark.parametrize("header", ["ID,Date", "Whale,Date", "Catalog no,Date"])
def test_a_sighting_log_is_recognised(header):
    text = format_table(header, SIGHTINGS)
    assert [detect_text_design(text), detect_text_design(text, "open"), detect_text_design(text, "frequencies")] == [
        "histories",
        "open",
        "frequencies",
    ]


def test_darwin_core_names_the_organism():
    rows = [(index, *row, 1 + index % 2) for index, row in enumerate(SIGHTINGS)]
    text = format_table("occurrenceID,organismID,eventDate,individualCount", rows)
    assert import_data(text, "open") == import_data(format_table("ID,Date", SIGHTINGS), "open")


def test_a_rank_is_not_a_number_of_times():
    text = format_table("Rank,Species,Count", zip(range(1, 7), NAMES, [9, 4, 2, 1, 1, 1], strict=False))
    assert import_data(text, "frequencies") == {"frequencies": {"1": 3, "2": 1, "4": 1, "9": 1}}


def test_species_by_site_and_coins_by_die_are_recognised():
    species = format_table(
        "site,species,count", [(site, name, 1 + len(site)) for site in ("A", "BB") for name in NAMES]
    )
    assert (
        detect_text_design(species)
        == detect_text_design(format_table("Obverse,Reverse,Die axis", COINS))
        == "frequencies"
    )


def test_the_side_of_a_coin_is_asked():
    text = format_table("Obverse die,Reverse die,Specimens", COINS)
    assert "do not settle what “Obverse die” holds" in get_blocking_error(text, "frequencies")
    sides = [import_data(text, "frequencies", roles={column: "individual"})["frequencies"] for column in (0, 1)]
    assert [sum(item.values()) for item in sides] == [20, 40]


def test_a_birds_measurements_are_covariates():
    rows = [(["110", "011", "100"][index % 3], 60 + index, index % 2) for index in range(24)]
    assert list(import_data(format_table("ch,wing,adult", rows), "histories")["covariates"]) == ["wing", "adult"]


def test_a_groups_own_times_are_kept_in_its_table():
    histories, design = {"1100": 9, "1010": 5, "0110": 7, "0011": 8, "0101": 3, "1111": 2}, DESIGNS["open"]
    own = [{"intervals": [1, 2.5, 1]}, {"names": ["2001", "2002", "2005", "2006"]}, {}]
    study = {"groups": {name: {"histories": histories, **item} for name, item in zip("ABC", own, strict=True)}}
    results = [fit({"design": "open", **item}) for item in (study, derive(design, design.tabulate(study)).get_inputs())]
    before, after = ([group.summary.headline.estimate for group in item.groups.members] for item in results)
    assert after == pytest.approx(before)
    assert len(set(before)) == 3


@pytest.mark.filterwarnings("error")
def test_vast_groups_are_added_up_without_overflow():
    groups = {str(n): {"marked": n, "caught": n, "recaptured": 5} for n in (10**13, 2 * 10**13, 40)}
    assert 1e25 < fit({"design": "two-sample", "groups": groups}).headline.estimate < 1e27
