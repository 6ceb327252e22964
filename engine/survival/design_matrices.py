"""The design matrices of the formulas for survival and capture."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.numerics.arrays import BoolArray, FloatArray, IndexArray
from engine.survival.formulas import GROUP, Formula
from engine.survival.linear_models import StratumLikelihood
from engine.survival.timing import Schedule


@dataclass(frozen=True, eq=False)
class Stratum:
    """One group, or several that are pooled. The first two blocks of its likelihood are survival and capture."""

    name: str
    likelihood: StratumLikelihood
    schedule: Schedule
    covariates: Mapping[str, FloatArray]
    """The value of each for every interval of the study, sampled or not."""
    capture_occasions: IndexArray
    """For each capture parameter, the index of its sampled occasion or session; -1 if the likelihood ignores it."""


class Effect(NamedTuple):
    """The difference between a group's coefficient and the first group's, or the slope of a covariate."""

    weights: Mapping[int, float]
    """The contrast: the weight of each coefficient in it, by column index."""
    term: str
    group_name: str = ""
    """The group that is compared or, under an interaction, the group whose slope it is."""
    scale: float = 1.0
    """The change in the covariate that changes its column by 1."""


class BlockDesign(NamedTuple):
    matrix: FloatArray
    effects: Sequence[Effect]


@dataclass(frozen=True, eq=False)
class ModelFrame:
    """The predictors of one block. Each array has an entry for each parameter of each stratum."""

    group_names: Sequence[str]
    group_indices: IndexArray
    time_indices: IndexArray
    """Equal for occasions of the same name."""
    is_used: BoolArray
    """False for a parameter that the likelihood ignores."""
    covariates: Mapping[str, FloatArray]
    """NaN for capture on the first occasion, which no interval precedes."""

    def build_design(self, formula: Formula) -> BlockDesign:
        """Every group and every time has its own column, although one is then redundant in an additive model.

        A reference level at a probability of 0 or 1 would lower the numerical rank, and so the AIC would depend on the
        order of the groups.
        """
        groups = _build_indicators(self.group_indices, self.is_used)
        has_additive_groups = formula.by_group and not formula.has_interaction
        columns: list[FloatArray] = []
        effects = []
        if formula.has_interaction:
            subsets = dict(zip(self.group_names, groups.T, strict=True))
        else:
            subsets = {"": self.is_used.astype(float)}
        for group_name, is_member in subsets.items():
            if formula.by_time:
                levels = _build_indicators(self.time_indices, is_member > 0)
                columns += list(levels.T[levels.any(axis=0)])
            elif not has_additive_groups:
                columns.append(is_member)
            for name in formula.covariates:
                column, scale = _standardize(self.covariates[name])
                if (column * is_member).any():
                    effects.append(Effect({len(columns): 1}, name, group_name, scale))
                    columns.append(column * is_member)
            if (
                formula.covariates
                and (has_no_value := is_member * np.isnan(self.covariates[formula.covariates[0]])).any()
            ):
                columns.append(has_no_value)
        if has_additive_groups:
            first_index = len(columns)
            columns += list(groups.T)
            for index, group_name in enumerate(self.group_names[1:], first_index + 1):
                effects.append(Effect({index: 1, first_index: -1}, GROUP, group_name))
        return BlockDesign(np.array(columns).T, effects)


def build_survival_frame(strata: Sequence[Stratum]) -> ModelFrame:
    """Survival has a parameter for the interval after each sampled occasion. The last one is unused.

    Across an unsampled occasion, a covariate is the mean over the intervals, weighted by their lengths.
    """
    time_names: list[str | None] = []
    covariates = []
    for stratum in strata:
        schedule = stratum.schedule
        time_names += [*_number_repeats(schedule.sampled_names[:-1]), None]
        starts = schedule.sampled_indices[:-1]
        lengths = schedule.timing.intervals[: schedule.sampled_indices[-1]]
        weights = lengths[starts[0] :] / schedule.sampled_intervals.repeat(np.diff(schedule.sampled_indices))
        covariates.append(
            {
                name: np.append(np.add.reduceat(weights * values[starts[0] : lengths.size], starts - starts[0]), np.nan)
                for name, values in stratum.covariates.items()
            }
        )
    return _build_frame(strata, time_names, covariates, block_index=0)


def build_capture_frame(strata: Sequence[Stratum]) -> ModelFrame:
    """A covariate of an interval applies to capture at the end of that interval."""
    time_names: list[str | None] = []
    covariates = []
    for stratum in strata:
        occasions = stratum.capture_occasions
        names = _number_repeats(stratum.schedule.sampled_names)
        time_names += [None if index < 0 else names[index] for index in occasions.tolist()]
        study_indices = np.where(occasions < 0, 0, stratum.schedule.sampled_indices[occasions])
        covariates.append(
            {name: np.append(np.nan, values)[study_indices] for name, values in stratum.covariates.items()}
        )
    return _build_frame(strata, time_names, covariates, block_index=1)


def _build_frame(
    strata: Sequence[Stratum],
    time_names: Sequence[str | None],
    covariates: Sequence[Mapping[str, FloatArray]],
    block_index: int,
) -> ModelFrame:
    """`time_names` has None for each unused parameter."""
    index_by_name = {name: index for index, name in enumerate(dict.fromkeys(time_names))}
    sizes = [stratum.likelihood.start_params[block_index].size for stratum in strata]
    return ModelFrame(
        group_names=[stratum.name for stratum in strata],
        group_indices=np.arange(len(strata)).repeat(sizes),
        time_indices=np.array([index_by_name[name] for name in time_names]),
        is_used=np.array([name is not None for name in time_names]),
        covariates={name: np.concatenate([values[name] for values in covariates]) for name in covariates[0]},
    )


def _number_repeats(names: Sequence[str]) -> list[str]:
    """Make `names` distinct, so that two occasions of one stratum never share a parameter."""
    return [f"{names[:index].count(name)} {name}" for index, name in enumerate(names)]


def _build_indicators(level_indices: IndexArray, is_included: BoolArray) -> FloatArray:
    """Return a column for each level, with 1 in the included rows that have it."""
    return np.asarray((level_indices[:, None] == np.arange(level_indices.max() + 1)) & is_included[:, None], float)


def _standardize(values: FloatArray) -> tuple[FloatArray, float]:
    """Return `values` centred and divided by their range, with 0 for NaN, and that range. A constant gives zeros."""
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    if high - low <= 1e-12 * max(abs(low), abs(high)):
        return np.zeros(values.size), 1.0
    return np.nan_to_num((values - (low + high) / 2) / (high - low)), high - low
