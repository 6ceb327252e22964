"""The precision to expect from a grid of traps, by their spacing and the number of occasions.

var(log D) = 1/n + var(log a), and both terms fall in proportion to the density. So one large simulated survey gives
the variance at every density, with the information that the likelihood really has about sigma at that spacing.
"""

import math
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from engine.designs.spatial.detection import Detection
from engine.designs.spatial.fitting import fit_on_mask
from engine.designs.spatial.integration import SurveyIntegral
from engine.designs.spatial.likelihood import DetectionClass, ModelSpec
from engine.designs.spatial.mask import Mask
from engine.designs.spatial.schema import Detector
from engine.designs.spatial.selection import MIN_SPATIAL_RECAPTURES
from engine.designs.spatial.simulation import SurveySimulator, build_survey
from engine.designs.spatial.survey import TrapLayout
from engine.inference.model import FitStatus
from engine.progress import NO_PROGRESS

_SIMULATED_INDIVIDUALS = 600
_MAX_SIMULATED_ANIMALS = 30_000
_MASK_SPACING_IN_SDS = 0.7
_SPACING_DECIMALS = 9
# With fewer expected, a survey too often has under `MIN_SPATIAL_RECAPTURES` for the variance to describe it.
_MIN_EXPECTED_SPATIAL_RECAPTURES = 2 * MIN_SPATIAL_RECAPTURES


@dataclass(frozen=True)
class GridPlan:
    detector: Detector
    trap_count: int
    spacing: float
    occasion_count: int

    def build_layout(self) -> TrapLayout:
        """Return a grid that is as nearly square as `trap_count` allows."""
        indices = np.arange(self.trap_count)
        positions = np.column_stack(np.divmod(indices, math.ceil(math.sqrt(self.trap_count)))) * self.spacing
        usage = np.ones((self.trap_count, self.occasion_count))
        return TrapLayout(self.detector, tuple(map(str, indices)), positions.astype(float), usage)


@dataclass(frozen=True)
class ExpectedOutcome:
    seen: float
    spatial_recaptures: float
    relative_se: float
    """The standard error of log density. NaN if the survey would often give no estimate."""


def predict_outcome(plan: GridPlan, detection: Detection, density: float) -> ExpectedOutcome:
    """Return what a survey of `density` individuals per hectare is expected to give."""
    # In units of sigma, one simulation serves every sigma.
    unit_plan = replace(plan, spacing=round(plan.spacing / detection.sigma, _SPACING_DECIMALS))
    area, recaptures_per_individual, variance_for_one_individual = _simulate_large_survey(
        unit_plan, replace(detection, sigma=1.0)
    )
    seen = density * area * detection.sigma**2
    recaptures = seen * recaptures_per_individual
    if recaptures < _MIN_EXPECTED_SPATIAL_RECAPTURES:
        return ExpectedOutcome(seen, recaptures, math.nan)
    return ExpectedOutcome(seen, recaptures, math.sqrt(variance_for_one_individual / seen))


@lru_cache(maxsize=256)
def _simulate_large_survey(plan: GridPlan, detection: Detection) -> tuple[float, float, float]:
    """Return the effective area, the spatial recaptures for each individual seen, and n var(log D)."""
    layout = plan.build_layout()
    function = detection.function
    mask = Mask(detection.compute_range(plan.occasion_count), _MASK_SPACING_IN_SDS * function.axis_sd * detection.sigma)
    empty_survey = build_survey(layout, np.empty((3, 0), np.intp))
    area = SurveyIntegral(empty_survey, mask, [detection]).compute_effective_area(detection)
    simulator = SurveySimulator.from_mask(layout, mask, [DetectionClass(1.0, detection)])
    density = min(_SIMULATED_INDIVIDUALS / area, _MAX_SIMULATED_ANIMALS / simulator.area)
    survey = simulator.simulate(density, np.random.default_rng(1))
    if survey.spatial_recaptures.sum() < _MIN_EXPECTED_SPATIAL_RECAPTURES:
        return area, 0.0, math.nan
    spec = ModelSpec(function)
    start_params = spec.build_start_params(function.to_linear_predictor(detection.intercept), math.log(detection.sigma))
    fit = fit_on_mask(spec, [survey], mask, start_params, NO_PROGRESS)
    variance = 1 + survey.seen * fit.log_total_area_variance if fit.status is FitStatus.CONVERGED else math.nan
    return area, float(survey.spatial_recaptures.mean()), variance
