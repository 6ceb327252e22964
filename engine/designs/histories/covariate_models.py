"""Huggins's four models for animals with covariates, and the test of whether the covariates have an effect."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, expit

from engine.designs.histories import messages
from engine.designs.histories.huggins import AnimalClasses, HugginsFit, fit_huggins
from engine.designs.histories.huggins_rows import MIN_OCCASIONS_FOR_MTB, add_size_estimate, build_failure_row
from engine.designs.histories.individuals import Covariate, Individuals
from engine.inference.model import FitStatus
from engine.inference.wald import compute_wald_limits
from engine.numerics.arrays import BoolArray, FloatArray
from engine.progress import Progress, scale_progress
from engine.results.estimates import Row


class HugginsVariant(NamedTuple):
    by_occasion: bool
    has_response: bool


HUGGINS_MT = "huggins-t"
HUGGINS_MTB = "huggins-tb"
HUGGINS_VARIANTS = {
    "huggins-0": HugginsVariant(by_occasion=False, has_response=False),
    HUGGINS_MT: HugginsVariant(by_occasion=True, has_response=False),
    "huggins-b": HugginsVariant(by_occasion=False, has_response=True),
    HUGGINS_MTB: HugginsVariant(by_occasion=True, has_response=True),
}
_SIGNIFICANCE_LEVEL = 0.05
# An effect with a greater standard error than this, on the logit scale, is diverging.
_MAX_EFFECT_SE = 100


@dataclass(frozen=True, eq=False)
class CovariateModel:
    """One of `HUGGINS_VARIANTS`, fitted with a class for each animal."""

    key: str
    fit: HugginsFit
    individuals: Individuals
    occasion_mask: BoolArray
    """The occasions in the model. With occasion effects, those without captures are excluded."""

    @property
    def name(self) -> str:
        return messages.HUGGINS_LABELS[self.key].partition(":")[0]

    @property
    def has_response(self) -> bool:
        return HUGGINS_VARIANTS[self.key].has_response

    @property
    def has_estimate(self) -> bool:
        return self.fit.status is FitStatus.CONVERGED

    @property
    def occasion_count(self) -> int:
        return int(self.occasion_mask.sum())

    @property
    def conditional_aic(self) -> float:
        """An excluded occasion counts as a parameter."""
        parameter_count = self.fit.maximum.params[0].size + self.occasion_mask.size - self.occasion_count
        return float(2 * parameter_count - 2 * self.fit.log_likelihood)

    @property
    def gamma(self) -> FloatArray:
        """The coefficients of the columns of `individuals.design_matrix`."""
        return np.asarray(self.fit.maximum.get_params("gamma")[0])

    @cached_property
    def gamma_se(self) -> FloatArray:
        return np.asarray(self.fit.maximum.compute_standard_errors("gamma")[0])

    def compute_capture_probabilities(self, *, is_marked: bool) -> FloatArray:
        """Return an array of shape (animals, occasions of the study), which is 0 on an excluded occasion."""
        logits = np.full(self.occasion_mask.size, -np.inf)
        logits[self.occasion_mask] = self.fit.maximum.get_params("alpha")[0]
        if is_marked and self.has_response:
            logits += self.fit.maximum.get_params("beta")[0]
        return np.asarray(expit(logits + (self.individuals.design_matrix @ self.gamma)[:, None]))

    def predict_capture_probability(
        self, covariate: Covariate, values: FloatArray, z: float, *, is_marked: bool
    ) -> FloatArray:
        """Return the lower limit, estimate and upper limit at each of `values` of `covariate`, of shape (3, values).

        The logit is averaged over the occasions, and the other covariates are at their means.
        """
        maximum = self.fit.maximum
        blocks = maximum.parameter_slices
        design = np.zeros((values.size, maximum.params.shape[1]))
        design[:, blocks["alpha"]] = 1 / maximum.get_params("alpha").size
        if is_marked:
            design[:, blocks["beta"]] = 1
        gamma_columns = design[:, blocks["gamma"]]
        gamma_columns[:, self.individuals.get_column_slice(covariate)] = covariate.build_columns(values)
        logits = maximum.params @ design.T
        lower, upper = maximum.compute_wald_interval(logits, design[None], z)
        return np.asarray(expit(np.vstack([lower, logits, upper])))

    def build_row(self, poisson_constant: float, z: float) -> Row:
        """`poisson_constant`, the log-likelihood of the number seen, makes the AIC comparable with the other rows'."""
        label = messages.HUGGINS_LABELS[self.key]
        if not self.has_estimate:
            return build_failure_row(self.key, label, self.fit.status)
        # The mean of the number seen is one more parameter.
        aic = self.conditional_aic + 2 - 2 * poisson_constant
        row = Row(self.key, label, messages.HUGGINS_EXPLANATION, aic=aic)
        return add_size_estimate(row, self.fit, len(self.individuals.present), z)

    def iter_effect_rows(self, z: float) -> Iterator[Row]:
        """Yield a row for each coefficient in `gamma`, in the units of its covariate."""
        for covariate in self.individuals.covariates:
            columns = self.individuals.get_column_slice(covariate)
            terms = zip(_iter_effect_names(covariate), self.gamma[columns], self.gamma_se[columns], strict=True)
            for (key, label), gamma, gamma_se in terms:
                if not gamma_se < _MAX_EFFECT_SE:
                    yield Row(key, label, messages.UNBOUNDED_EFFECT.format(model=self.name), math.nan)
                    continue
                effect = float(gamma) / covariate.scale
                se = float(gamma_se) / covariate.scale
                lower, upper = compute_wald_limits(effect, se, z)
                explanation = messages.EFFECT_EXPLANATION.format(model=self.name)
                yield Row(key, label, explanation, effect, se, float(lower), float(upper))


def _iter_effect_names(covariate: Covariate) -> Iterator[tuple[str, str]]:
    """Yield the row key and label of each column of `covariate`."""
    key = f"effect-{covariate.name}" if covariate.name else "effect"
    if not covariate.is_categorical:
        yield key, messages.UNIT_EFFECT_LABEL.format(name=covariate.name)
        return
    reference_level, *levels = (covariate.levels[index] for index in covariate.observed_levels)
    for level in levels:
        label = messages.LEVEL_EFFECT_LABEL.format(name=covariate.name, level=level, reference_level=reference_level)
        yield f"{key}-{level}", label


def fit_covariate_model(key: str, individuals: Individuals, progress: Progress) -> CovariateModel:
    variant = HUGGINS_VARIANTS[key]
    occasion_mask = np.ones(individuals.present.shape[1], dtype=bool)
    if variant.by_occasion:
        occasion_mask &= individuals.present.any(axis=0)
    present = individuals.present[:, occasion_mask]
    animals = AnimalClasses(
        first_occasions=present.argmax(axis=1),
        counts=np.ones(len(present)),
        capture_counts=present.sum(axis=1, dtype=float),
        covariates=individuals.design_matrix,
        caught=present.sum(axis=0, dtype=float),
    )
    fit = fit_huggins(animals, progress, by_occasion=variant.by_occasion, has_response=variant.has_response)
    return CovariateModel(key, fit, individuals, occasion_mask)


@dataclass(frozen=True, eq=False)
class CovariateTest:
    """The likelihood-ratio test of all the covariates together, in Huggins's Mt."""

    model: CovariateModel
    p_value: float

    @property
    def is_significant(self) -> bool:
        return self.p_value < _SIGNIFICANCE_LEVEL

    @property
    def covariate_names(self) -> list[str]:
        return [covariate.name for covariate in self.model.individuals.covariates]

    @property
    def verdict(self) -> str:
        return messages.describe_covariate_test(self.covariate_names, self.p_value, is_significant=self.is_significant)


def run_covariate_test(individuals: Individuals, progress: Progress) -> CovariateTest:
    model = fit_covariate_model(HUGGINS_MT, individuals, progress)
    # Without covariates or a behavioural response, all animals form one class.
    seen = np.array([len(individuals.present)], dtype=float)
    single_class = AnimalClasses(
        first_occasions=np.zeros(1, dtype=np.intp),
        counts=seen,
        capture_counts=seen,
        covariates=np.zeros((1, 0)),
        caught=individuals.present.sum(axis=0, dtype=float)[model.occasion_mask],
    )
    null_fit = fit_huggins(single_class, progress, by_occasion=True, has_response=False)
    statistic = 2 * (model.fit.log_likelihood - null_fit.log_likelihood)
    degrees_of_freedom = individuals.design_matrix.shape[1]
    p_value = float(chdtrc(degrees_of_freedom, statistic)) if degrees_of_freedom and statistic > 0 else 1.0
    return CovariateTest(model, p_value)


@dataclass(frozen=True, eq=False)
class CovariateModels:
    """The capability from which the covariates view and the formula steps draw."""

    test: CovariateTest
    models: dict[str, CovariateModel]

    @property
    def individuals(self) -> Individuals:
        return self.test.model.individuals

    def select_model(self, key: str | None) -> CovariateModel | None:
        """Return the model `key` if it has an estimate, or else the best by AIC of those that have one."""
        candidates = {model.key: model for model in self.models.values() if model.has_estimate}
        if key is not None and key in candidates:
            return candidates[key]
        # Rounded, so that of two models with the same AIC the simpler is selected.
        return min(candidates.values(), key=lambda model: round(model.conditional_aic, 5), default=None)

    def iter_rows(self, poisson_constant: float, z: float) -> Iterator[Row]:
        for key, label in messages.HUGGINS_LABELS.items():
            if key in self.models:
                yield self.models[key].build_row(poisson_constant, z)
            else:
                yield Row(key, label, messages.TOO_FEW_OCCASIONS, math.nan)


def fit_covariate_models(test: CovariateTest, progress: Progress) -> CovariateModels:
    """Fit the variants that `test` has not already fitted."""
    models = {}
    for index, key in enumerate(HUGGINS_VARIANTS):
        if key == test.model.key:
            models[key] = test.model
        elif key != HUGGINS_MTB or test.model.occasion_count >= MIN_OCCASIONS_FOR_MTB:
            step_progress = scale_progress(progress, index / len(HUGGINS_VARIANTS), (index + 1) / len(HUGGINS_VARIANTS))
            models[key] = fit_covariate_model(key, test.model.individuals, step_progress)
    return CovariateModels(test, models)


class Category(NamedTuple):
    row: Row
    """The row for its size, so far with only the number seen."""
    mask: BoolArray
    """Its animals."""


def list_categories(covariate: Covariate) -> list[Category]:
    categories = []
    for level, mask in covariate.build_category_masks().items():
        label = messages.CATEGORY_SIZE_LABEL.format(name=covariate.name, level=level)
        categories.append(Category(Row(f"size-{covariate.name}-{level}", label, seen=int(mask.sum())), mask))
    return categories
