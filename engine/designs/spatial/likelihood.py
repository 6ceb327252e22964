"""The likelihood of the detection parameters, with density profiled out.

With density D, effective area a and n individuals seen, log L = n log D - D a + the sum over individuals of
log(the sum over cells of their area times P_i(x)). Sessions add. The maximum over D is at n / a.

If the sexes differ, a and each individual's sum are mixtures over them, weighted by their shares of the population.
An individual of known sex has that sex's term alone.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, xlogy

from engine.designs.spatial.detection import Detection, DetectionFunction
from engine.designs.spatial.integration import SurveyIntegral
from engine.designs.spatial.survey import UNKNOWN_SEX, Response
from engine.inference.finite_differences import approximate_derivatives
from engine.inference.model import Model
from engine.inference.newton import Derivatives
from engine.numerics.arrays import FloatArray, IndexArray
from engine.progress import NO_PROGRESS, Progress

# Makes the finite-difference step 0.02 in each parameter.
_STEP_SCALE = 200


@dataclass(frozen=True)
class DetectionClass:
    """One sex, or the whole population."""

    share: float
    detection: Detection


@dataclass(frozen=True)
class ModelSpec:
    function: DetectionFunction
    response: Response = Response.NONE
    is_by_sex: bool = False
    has_session_density: bool = False
    has_session_detection: bool = False
    """Whether every parameter differs between sessions, which are then fitted separately."""

    @property
    def has_response(self) -> bool:
        return self.response is not Response.NONE

    @property
    def has_effect(self) -> bool:
        """Whether detection depends on anything but distance."""
        return self.has_response or self.is_by_sex or self.has_session_detection

    @cached_property
    def parameter_sizes(self) -> Mapping[str, int]:
        """The intercept is logit g0 or log lambda0, and the share is that of the second sex."""
        class_count = 2 if self.is_by_sex else 1
        return {
            "intercept": class_count,
            "log_sigma": class_count,
            "logit_share": class_count - 1,
            "log_response": 1 if self.has_response else 0,
        }

    def build_classes(self, params: FloatArray) -> list[DetectionClass]:
        """Return what the parameter vector `params` (k,) stands for."""
        class_count = self.parameter_sizes["intercept"]
        intercepts, log_sigmas = params[: 2 * class_count].reshape(2, class_count).tolist()
        shares = [1.0]
        if self.is_by_sex:
            shares = expit([-params[2 * class_count], params[2 * class_count]]).tolist()
        response = float(np.exp(params[-1])) if self.has_response else 1.0
        function = self.function
        return [
            DetectionClass(
                share, Detection(function, function.compute_intercept(intercept), float(np.exp(log_sigma)), response)
            )
            for share, intercept, log_sigma in zip(shares, intercepts, log_sigmas, strict=True)
        ]

    def build_start_params(self, intercept: float, log_sigma: float) -> FloatArray:
        """Return the parameters at which the sexes are alike and equally common, and there is no response."""
        values = {"intercept": intercept, "log_sigma": log_sigma}
        return np.array([values.get(name, 0.0) for name, size in self.parameter_sizes.items() for _ in range(size)])


@dataclass(frozen=True, eq=False)
class SpatialModel(Model):
    """A batch of one member, which is all the sessions of `integrals`."""

    spec: ModelSpec
    integrals: Sequence[SurveyIntegral]
    start_params: FloatArray
    progress: Progress = NO_PROGRESS

    @property
    def parameter_sizes(self) -> Mapping[str, int]:
        return self.spec.parameter_sizes

    def compute_start_params(self) -> FloatArray:
        return self.start_params[None]

    def compute_log_likelihood(self, params: FloatArray, batch_indices: IndexArray) -> FloatArray:
        return np.array([self._compute_profile_log_likelihood(self.spec.build_classes(row)) for row in params])

    def compute_derivatives(self, params: FloatArray, batch_indices: IndexArray) -> Derivatives:
        """Differentiate with respect to scaled offsets from `params`, so that the steps suit single precision."""
        value, score, information = approximate_derivatives(
            lambda offsets, indices: self.compute_log_likelihood(params + _STEP_SCALE * offsets, indices),
            np.zeros_like(params),
            batch_indices,
        )
        return value, score / _STEP_SCALE, information / _STEP_SCALE**2

    def _compute_profile_log_likelihood(self, classes: Sequence[DetectionClass]) -> float:
        log_likelihood = -self._sex_ratio_log_likelihood
        areas = np.zeros(len(self.integrals))
        for session, integral in enumerate(self.integrals):
            self.progress(0.5)
            sexes = integral.survey.sexes
            log_sums = np.full(sexes.size, -np.inf)
            for sex, detection_class in enumerate(classes):
                class_log_sums, class_area = integral.integrate(detection_class.detection)
                if self.spec.is_by_sex:
                    class_log_sums = np.where((sexes == sex) | (sexes == UNKNOWN_SEX), class_log_sums, -np.inf)
                log_sums = np.logaddexp(log_sums, np.log(detection_class.share) + class_log_sums)
                areas[session] += detection_class.share * class_area
            log_likelihood += log_sums.sum()
        seen = np.array([integral.survey.seen for integral in self.integrals])
        if not self.spec.has_session_density:
            seen, areas = seen.sum(keepdims=True), areas.sum(keepdims=True)
        return float(log_likelihood + np.sum(xlogy(seen, seen / areas) - seen))

    @cached_property
    def _sex_ratio_log_likelihood(self) -> float:
        """The maximum binomial log-likelihood of the recorded sexes, which models that ignore sex leave out."""
        if not self.spec.is_by_sex:
            return 0.0
        sexes = np.concatenate([integral.survey.sexes for integral in self.integrals])
        counts = np.bincount(sexes[sexes != UNKNOWN_SEX])
        return float(xlogy(counts, counts / counts.sum()).sum())

    def compute_effective_areas(self, params: FloatArray) -> FloatArray:
        """Return each session's effective area in hectares, for the parameter vector `params` (k,)."""
        classes = self.spec.build_classes(params)
        return np.array(
            [
                sum(item.share * integral.compute_effective_area(item.detection) for item in classes)
                for integral in self.integrals
            ]
        )
