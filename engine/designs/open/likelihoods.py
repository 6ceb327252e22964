"""The CJS and POPAN likelihoods of one population, in the form that linear models are fitted to."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.inference.newton import Derivatives
from engine.numerics.arrays import FloatArray, Pair
from engine.progress import Progress
from engine.survival.cjs import CjsProcess, Projection
from engine.survival.design_matrices import Stratum, build_capture_frame, build_survival_frame
from engine.survival.formulas import TIME, ComparedTerms, ModelFormula, list_models
from engine.survival.linear_models import LinearFit, fit_linear_models
from engine.survival.m_array import MArrayTotals
from engine.survival.popan import PopanProcess
from engine.survival.timing import Schedule

_POPAN_FORMULAS = list_models(ComparedTerms(frozenset([TIME]), frozenset([TIME])), ())


@dataclass(frozen=True, eq=False)
class CjsLikelihood:
    totals: MArrayTotals
    steps: FloatArray
    """The intervals in time steps, of shape (t - 1,)."""
    start_params: Sequence[FloatArray]

    def compute_derivatives(self, params: FloatArray, project: Projection, *, is_final: bool) -> Derivatives:
        return CjsProcess(params, self.steps).compute_derivatives(self.totals, project, widens_boundary=is_final)

    def compute_values(self, params: FloatArray) -> dict[str, Pair]:
        values = CjsProcess(params, self.steps).compute_occasion_values(self.totals)
        # The likelihood is conditional on first capture, so it has no capture probability for the first occasion.
        values["capture"][0][:, 0] = np.nan
        return values


class PopanLikelihood(CjsLikelihood):
    def compute_derivatives(self, params: FloatArray, project: Projection, *, is_final: bool) -> Derivatives:
        process = PopanProcess(params, self.steps)
        log_likelihood, score, information = process.compute_derivatives(self.totals, project, widens_boundary=is_final)
        if is_final:
            log_likelihood += process.compute_log_likelihood_offset(self.totals)
        return log_likelihood, score, information

    def compute_values(self, params: FloatArray) -> dict[str, Pair]:
        process = PopanProcess(params, self.steps)
        return {**process.compute_occasion_values(self.totals), "never-caught": process.compute_never_caught()}


def fit_popan_models(
    likelihood: PopanLikelihood, schedule: Schedule, progress: Progress
) -> dict[ModelFormula, LinearFit]:
    """Fit survival and capture as constant or time-dependent, with arrivals free in every interval."""
    occasion_count = likelihood.totals.occasion_count
    strata = [Stratum("", likelihood, schedule, {}, np.arange(occasion_count))]
    survival_frame = build_survival_frame(strata)
    capture_frame = build_capture_frame(strata)
    designs = [
        [
            survival_frame.build_design(survival).matrix,
            capture_frame.build_design(capture).matrix,
            np.eye(occasion_count),
        ]
        for survival, capture in _POPAN_FORMULAS
    ]
    return dict(zip(_POPAN_FORMULAS, fit_linear_models([likelihood], designs, progress), strict=True))
