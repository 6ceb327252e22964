"""Each design's own views, in a package named like its package in `engine.designs` and declared there as `VIEWS`."""

from dataclasses import replace
from importlib import import_module
from importlib.util import resolve_name

from engine.design import Design
from engine.results.result import Result
from gui.figures.views import View
from gui.figures.views.catalogue import ESTIMATE_VIEWS, GROUP_VIEWS, INTERVALS, SIMULATION_VIEWS, DesignViews


def list_views(design: Design, result: Result | None) -> list[View]:
    """Return the views that apply to `result`, which is None while the input is invalid.

    The views are in the order of their tabs. Of several applicable views with one key, the first is used.
    """
    package = f"{__name__}.{design.package.rpartition('.')[2]}"
    design_views: DesignViews = import_module(package).VIEWS
    plan_views = [] if design_views.plan is None else [design_views.plan]
    if result is None:
        applicable_views = [INTERVALS, *plan_views]
    else:
        candidates = (
            *GROUP_VIEWS,
            *design_views.leading,
            *ESTIMATE_VIEWS,
            *design_views.trailing,
            *SIMULATION_VIEWS,
            *plan_views,
        )
        applicable_views = [view for view in candidates if view.is_applicable(result)]
    views_by_key: dict[str, View] = {}
    for view in applicable_views:
        views_by_key.setdefault(view.key, replace(view, module=resolve_name(view.module, package)))
    return list(views_by_key.values())
