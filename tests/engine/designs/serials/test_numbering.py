"""Serial numbers as they are really issued."""

import json

import numpy as np
import pytest
from stdnum import damm, ean, isbn, luhn, verhoeff
from stdnum.iso7064 import mod_97_10

from engine import StudyError, estimate
from engine.cli import load_study
from engine.designs import DESIGNS
from engine.designs.serials.numbering.check_digits import CHECK_ALGORITHMS
from engine.designs.serials.numbering.messages import CHECK_DESCRIPTIONS
from engine.designs.serials.production import Production
from engine.progress import NO_PROGRESS
from engine.reporting.methods_text import build_methods_paragraph
from tests.benchmarks import numbering
from tests.support.cases import ROOT
from tests.support.importing import import_data, parse_typed_serials
from tests.support.serials import TANKS, draw_serials, estimate_serials, get_fix_changes, list_warnings

INPUT_DIRECTORY = ROOT / "tests" / "inputs" / "numbering"
ORDINALS = draw_serials(np.random.default_rng(1), 5000, 30)


def is_covered_tightly(result, truth):
    return result.headline.lower <= truth <= result.headline.upper < 1.6 * truth


@pytest.mark.parametrize(
    "case", json.loads((INPUT_DIRECTORY / "expected.json").read_bytes()), ids=lambda case: case["file"]
)
def test_realistic_lists_cover_the_truth(case):
    study = load_study(INPUT_DIRECTORY / case["file"], "serials")
    if case["file"].startswith("colours"):
        with pytest.raises(StudyError, match="one sequence") as error:
            estimate(study)
        assert [fix.label.split(" (")[0] for fix in error.value.fixes] == [
            "One sequence: 9,173",
            "Each has its own: 28,022",
        ]
        study |= error.value.fixes[0].changes
    result = estimate(study)
    assert is_covered_tightly(result, case["truth"]) and result.seen == case.get("seen", result.seen)
    typed = parse_typed_serials((INPUT_DIRECTORY / case["file"]).read_text())
    assert estimate(study | typed).headline == result.headline


@pytest.mark.parametrize("name", ["from 201", "from 1,001", "in 3 blocks"])
def test_the_interval_covers_the_truth_for_any_first_serial(name):
    assert numbering.measure_scheme_coverage(name, 20, 300, np.random.default_rng(2))[0] >= 0.94


@pytest.mark.parametrize(
    ("population_size", "sample_size", "series_count"), [(100, 10, 1), (10**6, 5, 1), (10**4, 300, 1), (5000, 8, 6)]
)
def test_uniform_samples_rarely_raise_a_false_alarm(population_size, sample_size, series_count):
    assert (
        numbering.measure_false_alarm_rate(population_size, sample_size, series_count, 400, np.random.default_rng(3))
        < 0.01
    )


def test_the_fix_that_states_the_first_serial_narrows_the_interval():
    inferred = estimate_serials(TANKS)
    late = estimate_serials((ORDINALS + 1000).tolist())
    stated = estimate_serials(TANKS, **get_fix_changes(inferred, "known-first-serial"))
    assert (stated.headline.lower, stated.headline.upper) == (75, 106)
    assert (inferred.headline.lower, inferred.headline.upper) == (71, 121)
    assert inferred.headline.estimate == stated.headline.estimate
    assert get_fix_changes(late, "unknown-first-serial") == {"first": 1001}


def test_first_serials_are_inferred_jointly_and_stated_by_series():
    generator = np.random.default_rng(4)
    data = {f"S{index}": (draw_serials(generator, 10**7, 3) + 10**7).tolist() for index in range(15)} | {"Old": TANKS}
    result = estimate_serials(data)
    assert result.headline.lower < 15 * 10**7 < result.headline.upper and result.headline.estimate < 2 * 10**8
    assert get_fix_changes(result.groups.by_name["Old"].analyse(NO_PROGRESS), "known-first-serial") == {
        "first": {"Old": 1}
    }
    stated = estimate_serials({"A": TANKS, "B": [serial + 500 for serial in TANKS]}, first={"A": 1, "B": 501})
    assert [row.estimate for row in stated.groups.rows] == [81.5, 81.5]
    table = "series,serial,start\nA,17,\nA,40,1\nB,517,501\nC,9,"
    assert import_data(table, "serials", roles={2: "first"})["first"] == {"A": 1, "B": 501, "C": "auto"}


@pytest.mark.parametrize(
    "compute_check",
    [
        luhn.calc_check_digit,
        ean.calc_check_digit,
        damm.calc_check_digit,
        verhoeff.calc_check_digit,
        mod_97_10.calc_check_digits,
        lambda body: str(int(body) % 7),
        lambda body: next(digit for digit in "0123456789X" if isbn.is_valid(f"{body:0>9}{digit}")),
    ],
)
def test_check_digits_are_detected_and_an_invalid_serial_is_reported(compute_check):
    printed = [f"{serial}{compute_check(str(serial))}" for serial in ORDINALS + 20_000]
    study = {"design": "serials", **parse_typed_serials("\n".join(printed))}
    result = estimate(study)
    assert result.headline == estimate_serials(ORDINALS + 20_000).headline and "check digit" in build_methods_paragraph(
        result
    )
    assert estimate(study | get_fix_changes(result, "check-digit") | {"step": 1}).headline.estimate > 40_000
    valid = next(serial for serial in printed if serial[-1] in "12345678")
    with_error = estimate(study | {"serials": [*study["serials"].tolist(), int(valid) + 1]})
    assert with_error.headline == result.headline
    note = list_warnings(with_error)[0]
    assert (note.code, note.parameters["serials"]) == ("failed-check-digit", (("", int(valid) + 1),))


def test_every_check_algorithm_has_a_choice_and_a_description():
    (option,) = (option for option in DESIGNS["serials"].options if option.key == "check")
    assert list(option.choices) == ["auto", "none", *CHECK_ALGORITHMS]
    assert list(CHECK_DESCRIPTIONS) == list(CHECK_ALGORITHMS)


@pytest.mark.parametrize(("step", "first"), [(10, 10), (10, 1), (2, 1), (7, 3), (1000, 1000)])
def test_a_step_is_detected_despite_an_outlier(step, first):
    printed = ((ORDINALS - 1) * step + first).tolist()
    assert estimate_serials([*printed, printed[0] + 1]).headline == estimate_serials(ORDINALS).headline
    assert estimate_serials(printed, first=first).headline == estimate_serials(ORDINALS, first=1).headline
    assert estimate_serials(printed, step=1).headline.estimate > 4000 * step


def test_an_ambiguity_shows_both_readings_and_the_interval_spans_both():
    result = estimate_serials([130, 480, 910, 670, 250])
    (note,) = list_warnings(result)
    accepted, rejected = (estimate_serials([130, 480, 910, 670, 250], **fix.changes) for fix in note.fixes)
    assert (
        accepted.estimate_text in note.text
        and rejected.estimate_text in note.text
        and not list_warnings(accepted)
        and not list_warnings(rejected)
    )
    assert (result.headline.lower, result.headline.upper) == (accepted.headline.lower, rejected.headline.upper)


@pytest.mark.parametrize("wrap", [lambda data: data, lambda data: {"A": data, "B": TANKS}])
def test_all_outliers_are_excluded_and_can_be_restored(wrap):
    data = wrap([*ORDINALS.tolist(), 38_112, 410_873])
    result = estimate_serials(data)
    assert result.headline == estimate_serials(wrap(ORDINALS.tolist())).headline
    note = list_warnings(result)[0]
    assert note.code == "outliers"
    assert [serial for _, serial in note.parameters["serials"]] == [38_112, 410_873]
    assert estimate_serials(data, **get_fix_changes(result, "outliers")).headline.estimate > 410_873


def test_all_blocks_are_detected_and_a_new_serial_joins_the_block_above_it():
    data = (ORDINALS + 100_000 * (ORDINALS // 1700)).tolist()
    result = estimate_serials(data)
    assert len(result.groups.members) == 3 and is_covered_tightly(result, 5000)
    assert estimate_serials(data, **get_fix_changes(result, "inferred-blocks")).groups is None
    breaks = [min(serial for serial in data if serial > edge) for edge in (100_000, 200_000)]
    for options in ({}, {"breaks": breaks}):
        assert is_covered_tightly(estimate_serials([*data, breaks[0] - 30], **options), 5000)


def test_series_without_collisions_share_a_sequence():
    ordinals = draw_serials(np.random.default_rng(5), 2000, 450).tolist()
    data = {"Red": ordinals[:150], "Blue": ordinals[150:300], "Green": ordinals[300:]}
    result = estimate_serials(data)
    assert result.headline == estimate_serials(ordinals).headline
    assert estimate_serials(data, **get_fix_changes(result, "shared-sequence")).headline.estimate > 5500


def test_masked_serials_are_distinct_items():
    ordinals = draw_serials(np.random.default_rng(6), 20_000, 900)
    result = estimate(
        {"design": "serials", **parse_typed_serials("\n".join(f"{serial:05}"[:-2] + "XX" for serial in ordinals))}
    )
    assert result.seen == 900 and is_covered_tightly(result, 20_000)


def test_two_groups_of_three_digits_are_rejected_as_ambiguous():
    assert parse_typed_serials("755 013\n749 691\n731 359\n757 267")["serials"].tolist()[0] == 755_013
    with pytest.raises(StudyError, match="could be one number or 2"):
        parse_typed_serials("755 813\n749 691\n731 359\n757 267")


def build_dates(ordinals, days_per_serial=0.2):
    return (20_000 + np.asarray(ordinals) * days_per_serial).astype("datetime64[D]")


@pytest.mark.parametrize("name", numbering.PRODUCTION_RATES)
@pytest.mark.parametrize("date_sd", [0, 14])
def test_the_production_band_covers_the_truth(name, date_sd):
    assert numbering.measure_band_coverage(name, 40, date_sd, 150, np.random.default_rng(7)).min() >= 0.94


def test_production_is_monotonic_and_invertible():
    noise = np.random.default_rng(8).integers(-20, 20, ORDINALS.size)
    production = estimate_serials(
        ORDINALS * 10, dates=build_dates(ORDINALS) + noise.astype("timedelta64[D]"), first=10
    ).get_capability(Production)
    counts, lower, upper = production.count_issued_by(np.arange(19_900, 21_100))
    assert (np.diff(counts) >= 0).all() and (lower <= counts).all() and (counts <= upper).all()
    assert production.count_issued_by(20_500)[0, 0] == pytest.approx(2500, abs=150)
    curve = production.find_curve(25_000)
    day, earliest, latest = curve.estimate_issue_day(curve.run.to_ordinals(25_000))
    assert earliest <= 20_500 <= latest and day == pytest.approx(20_500, abs=30)


def test_counts_are_summed_over_series():
    other = draw_serials(np.random.default_rng(9), 2500, 30)
    result = estimate_serials(
        {"A": ORDINALS, "B": other}, dates={"A": build_dates(ORDINALS), "B": build_dates(other, 0.4)}
    )
    estimate, lower, upper = result.get_capability(Production).count_issued_between(np.array([20_300.0, 20_665]))[:, 0]
    assert lower < 365 * 7.5 < upper and estimate == pytest.approx(365 * 7.5, rel=0.02)


def test_a_date_that_contradicts_its_serial_does_not_distort_a_year():
    dates = build_dates(ORDINALS)
    row = np.argsort(ORDINALS)[15]
    dates[row] -= np.timedelta64(365, "D")
    result = estimate_serials(ORDINALS, dates=dates, by_year=True)
    note = list_warnings(result)[0]
    assert (note.code, note.parameters["serials"]) == ("date-outliers", (("", ORDINALS[row]),))
    dates[row] = np.datetime64("NaT", "D")
    undated = estimate_serials(ORDINALS, dates=dates, by_year=True)
    assert result.quantities and result.quantities == undated.quantities


def test_a_note_counts_all_the_excluded_serials_that_it_does_not_list():
    result = estimate_serials(list(range(1, 41)), excluded=list(range(21, 41)))
    assert result.notes[0].code == "excluded-serials"
    assert result.notes[0].text.endswith("27 and 13 more.")
