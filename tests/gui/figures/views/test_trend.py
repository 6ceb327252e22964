import pytest

from engine import estimate
from engine.designs import DESIGNS
from gui.designs import list_views
from gui.figures import views
from gui.figures.description import Line
from gui.figures.views.context import ViewContext

SIZES = {("Weir", 2021): 400, ("Weir", 2019): 800, ("Weir", 2020): 200, ("Ford", 2019): 400, ("Ford", 2020): 100}
GROUPS = {
    f"{site} {year}": {
        "caught": [round(size * share) for share in (0.6, 0.24, 0.096)],
        "period": year,
        "area": 50,
        "labels": {"site": site},
    }
    for (site, year), size in SIZES.items()
}


def draw_view(key, **settings):
    result = estimate({"design": "removal", "groups": GROUPS, "area_unit": "m2"})
    view = next(view for view in list_views(DESIGNS["removal"], result) if view.key == key)
    settings = {f"{key}.{name}": value for name, value in settings.items()}
    return views.draw(view, ViewContext(result, 0.95, settings=settings))


def get_lines(figure):
    return {item.label: list(item.y) for item in figure.items if isinstance(item, Line)}


def test_the_trend_fills_in_a_missing_site_and_its_table_does_not():
    figure = draw_view("trend")
    assert figure.x.categories == ["2019", "2020", "2021"]
    assert get_lines(figure)["Estimate"] == pytest.approx([1200, 300, 600], rel=0.02)
    _, by_site, _ = figure.tables
    assert by_site.list_values(0) == ["Weir", "Ford", "Total"]
    assert by_site.list_values(3)[2] == pytest.approx(400, rel=0.02)
    assert by_site.format_row(1)[3] == ""


def test_density_is_drawn_for_each_site_with_its_unit():
    figure = draw_view("trend", show="density", by="site")
    assert figure.y.label == "Density per m²"
    assert get_lines(figure) == {"Weir": pytest.approx([16, 4, 8], rel=0.02), "Ford": pytest.approx([8, 2], rel=0.02)}


def test_the_change_is_between_the_chosen_periods():
    table = draw_view("trend", **{"from": "2020", "to": "2021"}).tables[-1]
    assert table.rows[table.find_row("change")].estimate == pytest.approx(2, rel=0.02)


def test_groups_with_periods_keep_the_order_of_time():
    assert [name[-4:] for name in draw_view("groups").y.categories] == ["2019", "2019", "2020", "2020", "2021"]


def test_a_skipped_season_leaves_a_gap_on_the_time_axis():
    groups = {name: {"caught": [60, 24, 10], "period": name} for name in ("2022/23", "2019/20", "2020/21")}
    result = estimate({"design": "removal", "groups": groups})
    view = next(view for view in list_views(DESIGNS["removal"], result) if view.key == "trend")
    assert views.draw(view, ViewContext(result, 0.95)).x.categories == ["2019/20", "2020/21", "", "2022/23"]
