"""Does survival differ? Models of survival and capture by group, time and covariates, ranked by AIC."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from engine.numerics.arrays import FloatArray
from engine.progress import Progress, scale_progress
from engine.survival import messages
from engine.survival.design_matrices import BlockDesign, Stratum, build_capture_frame, build_survival_frame
from engine.survival.formulas import GROUP, TIME, ComparedTerms, ModelFormula, list_models
from engine.survival.linear_models import LinearFit, fit_linear_models
from engine.survival.schema import SurvivalInputs

MAX_GROUPS = 50
"""More groups than this cannot each have a parameter."""
_MAX_DEFAULT_GROUPS = 20
# The limits on the groups times their occasions, for models with interactions.
_MAX_INTERACTION_CELLS = 400
_MAX_DEFAULT_INTERACTION_CELLS = 60


@dataclass(frozen=True, eq=False)
class ComparisonInputs:
    covariates: Mapping[str, FloatArray] = field(default_factory=dict)
    terms: ComparedTerms = field(default_factory=ComparedTerms)


def build_comparison_inputs(inputs: SurvivalInputs, interval_count: int) -> ComparisonInputs:
    """Raises `StudyError` for a covariate without `interval_count` values, or for an unknown term."""
    covariates = inputs.occasion_covariates or {}
    for name, values in covariates.items():
        if values.size != interval_count:
            raise messages.WRONG_COVARIATE_LENGTH.build(name=name, expected=interval_count, actual=values.size)
    terms = inputs.compare or ComparedTerms()
    known_terms = [GROUP, TIME, *covariates]
    for term in sorted({*(terms.survival or ()), *(terms.capture or ())}):
        if term not in known_terms:
            raise messages.UNKNOWN_TERM.build(messages.RESET_COMPARISON, term=term, terms=known_terms)
    return ComparisonInputs(covariates, terms)


@dataclass(frozen=True, eq=False)
class FittedModel:
    formula: ModelFormula
    strata: Sequence[Stratum]
    designs: tuple[BlockDesign, BlockDesign]
    """For survival and for capture."""
    fit: LinearFit


@dataclass(frozen=True, eq=False)
class SurvivalComparison:
    """The capability that fits any of a study's models on request, and keeps the fits."""

    model_family: str
    """The name of the likelihood, which starts each model's label."""
    inputs: ComparisonInputs
    pooled_strata: Sequence[Stratum]
    """One for each set of groups that have the same occasions."""
    group_strata: Sequence[Stratum] = ()
    """One for each group. Empty unless there are 2 to `MAX_GROUPS`."""
    _models: dict[ModelFormula, FittedModel] = field(default_factory=dict)

    @property
    def available_terms(self) -> list[str]:
        terms = [TIME, *self.inputs.covariates]
        return [GROUP, *terms] if self.group_strata else terms

    @property
    def is_reported(self) -> bool:
        """Whether the result states the effects and findings. Differences over time alone are left to the table."""
        return self.available_terms != [TIME]

    @property
    def allows_interactions(self) -> bool:
        return 0 < self._cell_count <= _MAX_INTERACTION_CELLS

    @cached_property
    def study_terms(self) -> ComparedTerms:
        """The study's terms, with the defaults filled in and without any that do not apply to these data.

        By default, survival may depend on every term and capture on group and time, unless there are many groups.
        """
        available = frozenset(self.available_terms)
        defaults = available if len(self.group_strata) <= _MAX_DEFAULT_GROUPS else available - {GROUP}
        survival, capture, interactions = self.inputs.terms
        if interactions is None:
            interactions = self._cell_count <= _MAX_DEFAULT_INTERACTION_CELLS
        return ComparedTerms(
            defaults if survival is None else survival & available,
            defaults & {GROUP, TIME} if capture is None else capture & available,
            interactions and self.allows_interactions,
        )

    @property
    def _cell_count(self) -> int:
        return sum(stratum.schedule.sampled_indices.size for stratum in self.group_strata)

    def rank_models(self, terms: ComparedTerms, progress: Progress) -> list[FittedModel]:
        """Return the models of `terms` by increasing AIC. Those that did not converge are last."""
        formulas = list_models(terms, list(self.inputs.covariates))
        unfitted = [formula for formula in formulas if formula not in self._models]
        pooled = [formula for formula in unfitted if not formula.by_group]
        grouped = [formula for formula in unfitted if formula.by_group]
        split = len(pooled) / max(len(unfitted), 1)
        self._fit_models(pooled, self.pooled_strata, scale_progress(progress, 0, split))
        self._fit_models(grouped, self.group_strata, scale_progress(progress, split, 1))
        return sorted((self._models[formula] for formula in formulas), key=lambda model: get_rank_key(model.fit))

    def _fit_models(self, formulas: Sequence[ModelFormula], strata: Sequence[Stratum], progress: Progress) -> None:
        """Any block beyond survival and capture is a nuisance, and has one coefficient."""
        if not formulas:
            return
        survival_frame = build_survival_frame(strata)
        capture_frame = build_capture_frame(strata)
        designs = [
            (survival_frame.build_design(formula.survival), capture_frame.build_design(formula.capture))
            for formula in formulas
        ]
        likelihoods = [stratum.likelihood for stratum in strata]
        nuisance_blocks = zip(*(likelihood.start_params[2:] for likelihood in likelihoods), strict=True)
        nuisance_matrices = [np.ones((sum(map(len, blocks)), 1)) for blocks in nuisance_blocks]
        matrices = [[survival.matrix, capture.matrix, *nuisance_matrices] for survival, capture in designs]
        fits = fit_linear_models(likelihoods, matrices, progress)
        for formula, design, fit in zip(formulas, designs, fits, strict=True):
            self._models[formula] = FittedModel(formula, strata, design, fit)


def get_rank_key(fit: LinearFit) -> float:
    """Return the AIC, rounded so that equivalent models keep their order, or infinity if there is none."""
    return math.inf if math.isnan(fit.aic) else round(fit.aic, 3)
