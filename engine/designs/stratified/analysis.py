"""Two samples in strata: the headline, and the pooled and Darroch rows beside it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from engine.design import Analysis, RawInputs
from engine.designs.stratified import DESIGN, messages
from engine.designs.stratified.darroch import find_singular_rows, fit_darroch
from engine.designs.stratified.diagnostics import build_run_notes, list_method_sentences
from engine.designs.stratified.hierarchical.sites import OUTLIER_PROBABILITY
from engine.designs.stratified.pooling import MergedStrata, Merges, pool_strata
from engine.designs.stratified.run import RunEstimate, estimate_run
from engine.designs.stratified.schema import StratifiedInputs
from engine.designs.stratified.simulation import StratifiedSimulator
from engine.designs.stratified.strata import Strata
from engine.designs.stratified.timing import PASSAGE_FRACTIONS
from engine.errors import SuggestedFix
from engine.formatting import format_count
from engine.inference.intervals import ExactInterval
from engine.inference.wald import compute_lognormal_limits
from engine.lincoln_petersen.likelihood import TwoSampleLikelihood, compute_normal_limits
from engine.notes import Note
from engine.numerics.arrays import FloatArray
from engine.progress import Progress
from engine.results.estimates import Headline, Row, Series, index_by_key, to_integer
from engine.results.likelihood_rows import build_recapture_notes
from engine.results.result import Result
from engine.settings import Settings

_POOLING_TEST_LEVEL = 0.05


@dataclass(frozen=True, eq=False)
class StratifiedSample:
    strata: Strata
    merges: Merges
    trusted_names: tuple[str, ...]

    def describe(self) -> str:
        count = format_count(len(self.strata.recovery_names), "stratum", "strata")
        return f"{count}, {self.strata.recaptured.sum():,.0f} of {self.strata.marked.sum():,.0f} recaptured"

    def fit(self, settings: Settings, progress: Progress) -> Result:
        """Return the headline and the pooled rows. `Result.compare_models` adds Darroch's."""
        strata = self.strata
        pooled = pool_strata(strata)
        merged = MergedStrata.from_merges(strata, self.merges)
        rows = index_by_key(*_build_pooled_rows(pooled, merged, settings))
        result = Result(
            settings=settings,
            method=messages.describe_pooled_method(
                strata.recaptured.shape, float(pooled.marked), float(pooled.caught), float(pooled.observed)
            ),
            seen=strata.seen,
            headline=Headline.from_rows(rows["petersen"], rows["petersen"], "exact, pooled"),
            rows=rows,
            notes=(*build_recapture_notes(int(strata.recaptured.sum())), *self._iter_unknown_name_notes()),
            capabilities=(strata, merged),
        )
        if not strata.recaptured.any():
            return result
        run = estimate_run(strata, self.trusted_names, settings.confidence, progress)
        headline = run.build_headline(messages.HEADLINE_METHOD)
        row = replace(headline.to_row("hierarchical", *messages.HIERARCHICAL), series=_build_series(run))
        method = messages.describe_hierarchical_method(result.method, OUTLIER_PROBABILITY)
        return replace(
            result,
            method=method.with_sentences(*list_method_sentences(run, self.trusted_names), messages.POOLED_COMPARISON),
            headline=headline,
            rows=index_by_key(row, *rows.values()),
            quantities=index_by_key(*_iter_passage_rows(run)),
            notes=(*build_run_notes(run, self.trusted_names), *result.notes, *_iter_pooling_notes(merged)),
            simulator=StratifiedSimulator(run, settings.confidence),
            capabilities=(*result.capabilities, run),
            pending_comparison=_with_darroch if pooled.observed else None,
        )

    def _iter_unknown_name_notes(self) -> Iterator[Note]:
        strata = self.strata
        for field, names, known_names in (
            ("merged_strata", [name for merge in self.merges for name in merge], strata.release_names),
            ("trusted_strata", self.trusted_names, strata.release_names + strata.recovery_names),
        ):
            if unknown_names := [name for name in names if name not in known_names]:
                fix = SuggestedFix("Clear it", {field: None})
                yield messages.UNKNOWN_STRATA.build(fix, field=field, strata=messages.format_strata(unknown_names))


def _build_pooled_rows(pooled: TwoSampleLikelihood, merged: MergedStrata, settings: Settings) -> list[Row]:
    """The variance of Kn/k is K n (K - k)(n - k)/k³."""
    marked, caught, recaptured = map(float, (pooled.marked, pooled.caught, pooled.observed))
    se = None
    if recaptured:
        se = math.sqrt(marked * caught * (marked - recaptured) * (caught - recaptured) / recaptured**3)
    p_values = {
        "complete_mixing_p": merged.complete_mixing.p_value,
        "equal_proportions_p": merged.equal_proportions.p_value,
    }
    petersen = Row("petersen", *messages.PETERSEN, float(pooled.estimate_petersen()), se, parameters=p_values)
    exact_limits = ExactInterval.from_confidence(settings.confidence).compute_limits(pooled)
    chapman_estimate, chapman_se = map(float, pooled.estimate_chapman())
    chapman = Row("chapman", *messages.CHAPMAN, chapman_estimate, chapman_se)
    return [
        petersen.with_limits(*map(to_integer, exact_limits)),
        chapman.with_limits(*map(float, compute_normal_limits(settings.z, pooled))),
    ]


def _iter_pooling_notes(merged: MergedStrata) -> Iterator[Note]:
    mixing, proportions = merged.complete_mixing.p_value, merged.equal_proportions.p_value
    if mixing < _POOLING_TEST_LEVEL and proportions < _POOLING_TEST_LEVEL:
        yield messages.POOLING_REJECTED.build(mixing=mixing, proportions=proportions)
    names = [name for name, members in zip(merged.strata.release_names, merged.members, strict=True) if members[1:]]
    if names:
        yield messages.MERGED.build(messages.UNMERGE, merges=f"strata {messages.format_merges(names)}")


def _with_darroch(result: Result, progress: Progress) -> Result:
    """Add Darroch's row or, if it does not exist, a note that proposes a merge."""
    merged = result.get_capability(MergedStrata)
    if row_sets := find_singular_rows(merged.strata):
        proposal = [
            messages.format_merged_name([name for row in rows for name in merged.members[row]], is_contiguous=True)
            for rows in row_sets
        ]
        fix = SuggestedFix(f"Merge {messages.format_merges(proposal)}", {"merged_strata": merged.list_merges(row_sets)})
        return replace(result, notes=(*result.notes, messages.SINGULAR_MATRIX.build(fix)))
    darroch = fit_darroch(merged.strata, progress)
    if darroch is None:
        return replace(result, notes=(*result.notes, messages.DARROCH_NOT_CONVERGED.build()))
    lower, upper = compute_lognormal_limits(darroch.estimate - result.seen, darroch.se, result.settings.z)
    wording = messages.describe_darroch(is_at_boundary=darroch.is_at_boundary)
    row = Row("darroch", *wording, darroch.estimate, darroch.se, result.seen + float(lower), result.seen + float(upper))
    return replace(
        result,
        method=messages.with_darroch_method(result.method),
        rows={**result.rows, row.key: row},
        capabilities=(*result.capabilities, darroch),
    )


def _build_series(run: RunEstimate) -> tuple[Series, ...]:
    names = run.strata.recovery_names
    times = tuple((run.times.edges[:-1] - run.times.edges[0]).tolist())

    def build_entries(quantiles: FloatArray) -> tuple[Row, ...]:
        return tuple(
            Row(name, name, "", estimate, lower=lower, upper=upper)
            for name, (lower, estimate, upper) in zip(names, quantiles.T.tolist(), strict=True)
        )

    return (
        Series("run", messages.RUN_LABEL, build_entries(np.round(run.sizes)), names, times),
        Series("efficiency", messages.EFFICIENCY_LABEL, build_entries(run.efficiencies), names, times, "", True),
    )


def _iter_passage_rows(run: RunEstimate) -> Iterator[Row]:
    times = run.times
    if not times.is_temporal:
        return
    for fraction, quantiles in zip(PASSAGE_FRACTIONS, run.passage_times.tolist(), strict=True):
        wording = messages.describe_passage(fraction, times.format_time(quantiles[1]), times.kind)
        lower, estimate, upper = map(times.to_reported_value, quantiles)
        yield Row(f"passed-{fraction * 100:.0f}", *wording, estimate, lower=lower, upper=upper)


def build_sample(inputs: StratifiedInputs) -> StratifiedSample:
    return StratifiedSample(Strata.from_inputs(inputs), inputs.merged_strata, inputs.trusted_strata)


def drop_stale_decisions(study: RawInputs) -> RawInputs:
    """Remove from "merged_strata" and "trusted_strata" the names that the study's strata no longer have."""
    populations = (DESIGN.get_groups(study) or {"": study}).values()
    names = {name for inputs in populations for key in ("strata", "recovery_strata") for name in inputs.get(key) or ()}
    if not names:
        return study

    def filter_names(value: object) -> object:
        if not isinstance(value, list):
            return value
        return [filter_names(item) for item in value if not isinstance(item, str) or item in names]

    return {**study, **{key: filter_names(study[key]) for key in DESIGN.other_keys if key in study}}


# Strata allow for catchability that differs in time or space, and not between individuals. So the calibration is the
# default one, as for two samples.
ANALYSIS = Analysis(build_sample, drop_stale_decisions=drop_stale_decisions)
