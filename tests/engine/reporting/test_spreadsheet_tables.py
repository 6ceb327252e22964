"""The tables that follow the groups in a spreadsheet."""

from itertools import groupby

from engine import estimate
from engine.reporting.tables import build_result_cells


def build_tables(years):
    """Return the result of a survey, and the rows of each table as dictionaries, by the table's first heading."""
    groups = {
        f"{site} {species} {year}": {
            "caught": [first + index, 24, 9],
            "labels": {"site": site, "species": species},
            **({"period": year} if year else {}),
        }
        for site, first in (("Weir", 60), ("Ford", 80))
        for species in ("trout", "eel")
        for index, year in enumerate(years)
    }
    result = estimate({"design": "removal", "groups": groups})
    tables = [list(rows) for is_filled, rows in groupby(build_result_cells(result), bool) if is_filled]
    return result, {headings[0]: [dict(zip(headings, row, strict=True)) for row in rows] for headings, *rows in tables}


def test_periods_have_their_own_totals_and_no_grand_total():
    result, tables = build_tables([2020, 2021, 2022])
    assert [row["Period"] for row in tables["Group"]] == ["2020"] * 4 + ["2021"] * 4 + ["2022"] * 4
    assert [row["Seen"] for row in tables["Period"]] == [412, 416, 420]
    assert tables["Period"][-1]["Upper"] == result.headline.upper
    assert tables["Trend"][0]["Lower"] == result.quantities["trend"].lower
    subtotal = tables["Subtotal by site"][1]
    assert (subtotal["Subtotal by site"], subtotal["Period"], subtotal["Seen"]) == ("Weir", "2021", 188)
    expected_trend = result.subtotals.get_results("species")["eel"].quantities["trend"]
    assert tables["Trend by species"][1]["Trend, factor per year"] == expected_trend.estimate


def test_subtotals_follow_the_total_of_a_single_survey():
    _, tables = build_tables([None])
    assert list(tables) == ["Group", "Subtotal by site", "Subtotal by species"]
    assert tables["Group"][-1]["Group"] == "Total"
    assert [row["Seen"] for row in tables["Subtotal by site"]] == [186, 226]
