"""The time series of a grouped study's totals, with sites that were not sampled in a period filled in."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.groups import messages
from engine.groups.addition import Grouping, resolve_divisors
from engine.groups.imputation import estimate_sampled_shares
from engine.groups.members import AnyMember
from engine.groups.sites import are_sites_anonymous
from engine.inference.trend import TimeSeries
from engine.notes import Note
from engine.numerics.arrays import FloatArray, IndexArray
from engine.results.periods import Timeline
from engine.results.result import Result
from engine.settings import Settings

# A period in which nothing was seen enters the trend as half an individual, with this sd of its logarithm.
_EMPTY_PERIOD_SIZE = 0.5
_EMPTY_PERIOD_LOG_SD = 1.0


def build_period_series(
    timeline: Timeline,
    members_by_period: Sequence[Sequence[AnyMember]],
    results: Sequence[Result | None],
    grouping: Grouping,
    settings: Settings,
) -> tuple[dict[str, TimeSeries], list[Note]]:
    """Return the series of size and, if every period has an area, of density, with notes on missing sites.

    `results` are at the reference confidence level, and None for a period in which no group could be fitted.
    """
    if len(timeline.names) < 2:
        return {}, []
    counted = [[member for member in members if member.is_counted] for members in members_by_period]
    is_anonymous = are_sites_anonymous([member for members in counted for member in members])
    site_indices = [np.zeros(len(members), dtype=int) for members in counted] if is_anonymous else _index_sites(counted)
    sizes = _arrange_by_site(site_indices, list(map(_list_site_sizes, counted, results)))
    imputation = estimate_sampled_shares(sizes)
    totals, log_sds = np.array(list(map(_estimate_total, counted, results))).T
    is_imputed = np.asarray(np.isnan(sizes).any(axis=0))
    is_weighed = any(result.is_weighed for result in results if result is not None)
    size_series = TimeSeries(
        np.array(timeline.times, dtype=float),
        np.log(totals / imputation.shares),
        log_sds**2 + imputation.log_variances,
        is_imputed,
        demographic_variances=1 / totals if settings.measure.is_count and not is_weighed else 0.0,
    )
    series = {"size" if settings.measure.is_count else "density": size_series}
    areas = np.array([resolve_divisors(members, grouping).values.get("area", math.nan) for members in counted])
    if np.isfinite(areas[size_series.is_usable]).all():
        site_areas = [[member.divisors.values.get("area", math.nan) for member in members] for members in counted]
        if not any(math.isnan(area) for period_areas in site_areas for area in period_areas):
            areas /= estimate_sampled_shares(_arrange_by_site(site_indices, site_areas)).shares
        log_densities = size_series.log_values - np.log(areas / settings.density_unit.factor)
        series["density"] = replace(size_series, log_values=log_densities)
    notes = []
    if is_anonymous and max(map(len, counted)) > 1:
        notes.append(messages.SITES_ANONYMOUS.build())
    incomplete = [timeline.names[index] for index in np.flatnonzero(is_imputed & size_series.is_usable).tolist()]
    if incomplete and size_series.trend is not None:
        notes.append(messages.SITES_MISSING.build(names=messages.NameList(incomplete)))
    return series, notes


def _index_sites(members_by_period: Sequence[Sequence[AnyMember]]) -> list[IndexArray]:
    """Return, for each period, the index of each member's site."""
    index_by_site: dict[str, int] = {}
    return [
        np.array([index_by_site.setdefault(member.site, len(index_by_site)) for member in members], dtype=int)
        for members in members_by_period
    ]


def _arrange_by_site(site_indices: Sequence[IndexArray], values: Sequence[Sequence[float]]) -> FloatArray:
    """Return the `values` of each period as an array of shape (sites, periods), with NaN for a site not sampled."""
    matrix = np.full((np.concatenate(site_indices).max(initial=0) + 1, len(site_indices)), np.nan)
    for period_index, (indices, period_values) in enumerate(zip(site_indices, values, strict=True)):
        matrix[indices, period_index] = 0
        np.add.at(matrix[:, period_index], indices, period_values)
    return matrix


def _list_site_sizes(members: Sequence[AnyMember], result: Result | None) -> list[float]:
    """Return the period's total shared out by the numbers seen, which is stable even where a site has no estimate."""
    if result is None or result.groups is None:
        return [member.to_failed_group(is_weighed=False).summary.seen for member in members]
    expansion = result.headline.estimate / result.seen if math.isfinite(result.headline.estimate) else 1
    return [expansion * result.groups.by_name[member.name].summary.seen for member in members]


def _estimate_total(members: Sequence[AnyMember], result: Result | None) -> tuple[float, float]:
    """Return a period's total over its sampled sites and the sd of its logarithm, or NaN if it has no estimate."""
    if result is None:
        is_empty = bool(members) and not any(_list_site_sizes(members, None))
        return (_EMPTY_PERIOD_SIZE, _EMPTY_PERIOD_LOG_SD) if is_empty else (math.nan, math.nan)
    headline = result.model_headline
    if not math.isfinite(headline.upper) or headline.lower <= 0:
        return math.nan, math.nan
    return headline.estimate, math.log(headline.upper / headline.lower) / (2 * result.settings.z)
