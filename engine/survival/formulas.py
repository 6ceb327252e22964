"""The models of a comparison, in the notation of Lebreton et al. (1992). Imports no SciPy.

Survival and capture each have a formula on the logit scale: "." for constant, "g" for group, "t" for time, or a
covariate's name. "g+t" is additive, and "g*t" gives each group its own effects.
"""

from collections.abc import Collection, Sequence
from itertools import product
from typing import NamedTuple

GROUP = "group"
TIME = "time"
PARAMETERS = ("survival", "capture")
_RESERVED_NAMES = frozenset([GROUP, TIME, "g", "t", ".", ""])
_OPERATORS = frozenset("+*")


class Formula(NamedTuple):
    by_group: bool = False
    by_time: bool = False
    covariates: tuple[str, ...] = ()
    """Empty if `by_time`, which would absorb their effects."""
    has_interaction: bool = False
    """Whether the effects of time or of the covariates differ between groups."""

    def has_term(self, term: str) -> bool:
        return {GROUP: self.by_group, TIME: self.by_time}.get(term, term in self.covariates)

    @property
    def name(self) -> str:
        terms = ("t",) if self.by_time else self.covariates
        if self.has_interaction:
            terms = tuple(f"g*{term}" for term in terms)
        elif self.by_group:
            terms = ("g", *terms)
        return "+".join(terms) or "."


CONSTANT = Formula()
BY_TIME = Formula(by_time=True)


class ModelFormula(NamedTuple):
    survival: Formula
    capture: Formula

    @property
    def by_group(self) -> bool:
        return self.survival.by_group or self.capture.by_group

    @property
    def key(self) -> str:
        return f"phi({self.survival.name})p({self.capture.name})"

    @property
    def label(self) -> str:
        return f"φ({self.survival.name}) p({self.capture.name})"


class ComparedTerms(NamedTuple):
    """What survival and capture may depend on: `GROUP`, `TIME` and covariates' names. None stands for the default."""

    survival: frozenset[str] | None = None
    capture: frozenset[str] | None = None
    interactions: bool | None = None


def is_valid_covariate_name(name: str) -> bool:
    """Return whether `name` leaves the name of every model unambiguous."""
    return name.strip() not in _RESERVED_NAMES and _OPERATORS.isdisjoint(name)


def list_models(terms: ComparedTerms, covariate_names: Sequence[str]) -> list[ModelFormula]:
    """Return each formula for survival with each for capture, simplest first."""
    survival_formulas, capture_formulas = (
        _list_formulas(names or (), covariate_names, bool(terms.interactions))
        for names in (terms.survival, terms.capture)
    )
    return [ModelFormula(survival, capture) for capture, survival in product(capture_formulas, survival_formulas)]


def _list_formulas(terms: Collection[str], covariate_names: Sequence[str], has_interactions: bool) -> list[Formula]:
    """The covariates enter one at a time, and all together."""
    covariates = tuple(name for name in covariate_names if name in terms)
    varying = [Formula(covariates=(name,)) for name in covariates]
    if len(covariates) > 1:
        varying.append(Formula(covariates=covariates))
    if TIME in terms:
        varying.append(BY_TIME)
    formulas = [CONSTANT, *varying]
    if GROUP in terms:
        formulas += [formula._replace(by_group=True) for formula in formulas]
        if has_interactions:
            formulas += [formula._replace(by_group=True, has_interaction=True) for formula in varying]
    return formulas
