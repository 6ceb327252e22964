"""Kendall's robust design with temporary emigration (Kendall et al. 1997), as the program MARK fits it.

Survival S is constant, and session t has its own p_t. With n animals, y captures and k occasions, a session with
f = N - n unseen contributes N!/f! p^y (1 - p)^(k N - y). After each capture an animal follows a hidden Markov chain: a
present survivor leaves with probability gamma'', an absent one stays away with gamma', and one that is present is
caught with p* = 1 - (1 - p)^k. That gives each row of the m-array a multinomial distribution.

The blocks of parameters are logit S, the logits of gamma'' and gamma', the T logits of p, and the T values of log f.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import digamma, expit, gammaln, log_expit, logit, polygamma

from engine.designs.robust.sessions import SessionData
from engine.inference.newton import Derivatives
from engine.numerics.arrays import FloatArray, Pair
from engine.progress import Progress, scale_progress
from engine.survival.cjs import MIN_PROBABILITY, Projection
from engine.survival.linear_models import LinearFit, fit_linear_models

_MAX_ABS_PARAM = 35
_START_GAMMA = 0.15
# The imaginary part of f(x + ih) is h f'(x), with no rounding error from a difference (Squire and Trapp 1998).
_COMPLEX_STEP = 1e-30
_CHAIN_PARAMETER_COUNT = 3


@dataclass(frozen=True, eq=False)
class KendallLikelihood:
    data: SessionData
    steps: FloatArray
    start_params: Sequence[FloatArray]
    has_emigration: bool

    def compute_derivatives(self, params: FloatArray, project: Projection, *, is_final: bool) -> Derivatives:
        params = params.clip(-_MAX_ABS_PARAM, _MAX_ABS_PARAM)
        value, score, information = self._compute_session_terms(params)
        chain = slice(_CHAIN_PARAMETER_COUNT + self.data.lengths.size)
        chain_value, chain_score, chain_information = self._compute_chain_terms(params[:, chain])
        score[:, chain] += chain_score
        information[:, chain, chain] += chain_information
        return value + chain_value, project(score[:, None])[:, 0], project(project(information).mT)

    def compute_values(self, params: FloatArray) -> dict[str, Pair]:
        t = self.data.lengths.size
        params = params.clip(-_MAX_ABS_PARAM, _MAX_ABS_PARAM)
        identity = np.eye(params.shape[1])

        def build_probabilities(indices: Sequence[int]) -> Pair:
            logits = params[:, indices]
            return expit(logits), (expit(logits) * expit(-logits))[..., None] * identity[indices]

        missed = np.exp(params[:, -t:])
        values = {
            "survival": build_probabilities([0] * (t - 1)),
            "capture": build_probabilities(list(range(_CHAIN_PARAMETER_COUNT, _CHAIN_PARAMETER_COUNT + t))),
            "missed": (missed, missed[..., None] * identity[-t:]),
        }
        if self.has_emigration:
            values |= {"emigration": build_probabilities([1]), "staying_away": build_probabilities([2])}
        return values

    def _compute_session_terms(self, params: FloatArray) -> Derivatives:
        """The information is the observed one, less the term from the curvature of the log link."""
        data = self.data
        k = data.lengths
        n = data.totals.n
        captures, exposures = data.sum_by_session(np.array([data.caught, data.exposed]))
        p_indices = _CHAIN_PARAMETER_COUNT + np.arange(k.size)
        f_indices = p_indices + k.size
        logit_p = params[:, p_indices]
        p, log_q, f = expit(logit_p), log_expit(-logit_p), np.exp(params[:, f_indices])
        trials = exposures + k * f
        value = gammaln(n + f + 1) - gammaln(f + 1) + captures * logit_p + trials * log_q
        score = np.zeros(params.shape)
        score[:, p_indices] = captures - trials * p
        score[:, f_indices] = f * (digamma(n + f + 1) - digamma(f + 1) + k * log_q)
        information = np.zeros((*params.shape, params.shape[1]))
        information[:, p_indices, p_indices] = trials * p * np.exp(log_q)
        information[:, f_indices, f_indices] = f**2 * (polygamma(1, f + 1) - polygamma(1, n + f + 1))
        information[:, p_indices, f_indices] = information[:, f_indices, p_indices] = k * f * p
        return value.sum(axis=1), score, information

    def _compute_chain_terms(self, params: FloatArray) -> Derivatives:
        """The multinomial likelihood of the m-array, with the expected information."""
        totals = self.data.totals
        # The diagonal, which the m-array leaves empty, holds those that were never caught again.
        releases, outcomes = np.triu_indices(totals.R.size)
        counts = (self.data.m_array + np.diag(totals.R - totals.r))[releases, outcomes]
        perturbed = params[:, None] + 1j * _COMPLEX_STEP * np.eye(params.shape[1])
        cells = self._compute_cell_probabilities(perturbed)[..., releases, outcomes]
        probabilities = np.maximum(cells[:, 0].real, MIN_PROBABILITY)
        gradient = cells.imag / _COMPLEX_STEP
        weighted = gradient * np.sqrt(totals.R[releases] / probabilities)[:, None]
        score = np.vecdot(gradient, (counts / probabilities)[:, None])
        return np.log(probabilities) @ counts, score, weighted @ weighted.mT

    def _compute_cell_probabilities(self, params: NDArray[Any]) -> NDArray[Any]:
        """Return, in shape (..., T, T), the probability that an animal released after session i is next caught in
        session j > i and, on the diagonal, that it never is. `params` (..., 3 + T) may be complex."""
        t = self.data.lengths.size
        odds = np.exp(params)[..., None]
        survival, leaving, staying_away = np.moveaxis((odds / (1 + odds))[..., :_CHAIN_PARAMETER_COUNT, :], -2, 0)
        if not self.has_emigration:
            leaving = np.zeros_like(leaving)
        q_star = (1 / (1 + odds[..., _CHAIN_PARAMETER_COUNT:, :])) ** self.data.lengths[:, None]
        cells = np.zeros((*params.shape[:-1], t, t), dtype=params.dtype)
        # For each release, the probability of being alive, not yet caught again, and in that state.
        present, away, dead = np.zeros((3, *params.shape[:-1], t), dtype=params.dtype)
        present[..., 0] = 1
        for session in range(1, t):
            phi = survival ** self.steps[session - 1]
            dead += (1 - phi) * (present + away)
            available = phi * ((1 - leaving) * present + (1 - staying_away) * away)
            away = phi * (leaving * present + staying_away * away)
            cells[..., session] = available * (1 - q_star[..., session, :])
            present = available * q_star[..., session, :]
            present[..., session] = 1
        cells[..., range(t), range(t)] = present + away + dead
        return cells


def fit_emigration_models(
    data: SessionData, steps: FloatArray, start_survival: float, start_sizes: FloatArray, progress: Progress
) -> dict[str, LinearFit]:
    """Return the fits with "none", "random" (gamma' = gamma'') and "markov" emigration."""
    unseen = np.maximum(start_sizes - data.totals.n, 0.5)
    start_p = data.sum_by_session(data.caught) / (data.sum_by_session(data.exposed) + data.lengths * unseen)
    start_params = [logit([start_survival]), logit([_START_GAMMA] * 2), logit(start_p), np.log(unseen)]
    identity = np.eye(data.lengths.size)
    one_gamma, two_gammas = ([np.eye(1), gammas, identity, identity] for gammas in (np.ones((2, 1)), np.eye(2)))
    without_emigration = KendallLikelihood(data, steps, start_params, has_emigration=False)
    with_emigration = KendallLikelihood(data, steps, start_params, has_emigration=True)
    [none] = fit_linear_models([without_emigration], [one_gamma], scale_progress(progress, 0, 0.3))
    random, markov = fit_linear_models([with_emigration], [one_gamma, two_gammas], scale_progress(progress, 0.3, 1))
    return {"none": none, "random": random, "markov": markov}
