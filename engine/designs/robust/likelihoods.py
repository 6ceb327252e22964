"""Likelihoods that join an open model of the sessions to the captures within each, with equally catchable animals.

An animal that is present is caught on occasion j with probability p_j, and so at some time in the session with
p* = 1 - prod_j (1 - p_j). The open model takes p* as its capture probability. Given the n animals of a session, of
which e_j are exposed and y_j are caught on occasion j, the session adds

    log L = sum_j [y_j log p_j + (e_j - y_j) log(1 - p_j)] - n log p*.

The parameters are T logits of survival, K logits of p, and a third block of length T.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_expit

from engine.designs.robust.sessions import SessionData
from engine.inference.newton import Derivatives
from engine.numerics.arrays import FloatArray, Pair
from engine.survival.cjs import MAX_ABS_PARAM, MIN_PROBABILITY, CjsProcess, Projection
from engine.survival.popan import PopanProcess


class SessionCapture:
    """The capture probabilities at `logits` (n, K). `p_star` and `q_star`, its complement, have shape (n, T)."""

    def __init__(self, logits: FloatArray, data: SessionData) -> None:
        self._data = data
        self._logits = logits.clip(-MAX_ABS_PARAM, MAX_ABS_PARAM)
        self._membership = np.arange(data.lengths.size)[:, None] == data.session_indices
        self.p = expit(self._logits)
        self.q = expit(-self._logits)
        log_q_star = data.sum_by_session(log_expit(-self._logits))
        self.p_star = -np.expm1(log_q_star)
        self.q_star = np.maximum(np.exp(log_q_star), MIN_PROBABILITY)
        self.logit_p_star = np.log(self.p_star) - log_q_star
        self.d_logit_p_star = self._membership * self.p[:, None] / self.p_star[..., None]

    def compute_mean(self) -> Pair:
        """Return the mean of p over the occasions of each session (n, T), and its gradient (n, T, K)."""
        weights = self._membership / self._data.lengths[:, None]
        return self.p @ weights.T, weights * (self.p * self.q)[:, None]

    def compute_derivatives(self) -> Derivatives:
        """Return the log-likelihood within the sessions, with its score and observed information in the logits."""
        data, p, q = self._data, self.p, self.q
        # A session of one occasion adds exactly nothing, which rounding would spoil.
        seen = np.where(data.lengths > 1, data.totals.n, 0)
        caught, exposed = np.where(data.lengths[data.session_indices] > 1, [data.caught, data.exposed], 0)
        value = self._logits @ caught + log_expit(-self._logits) @ exposed - np.log(self.p_star) @ seen
        missed = seen * self.q_star / self.p_star
        at_risk = exposed + missed[:, data.session_indices]
        weighted = self.d_logit_p_star * np.sqrt(seen * self.q_star)[..., None]
        information = (at_risk * p * q)[:, None] * np.eye(caught.size) - weighted.mT @ weighted
        return value, caught - at_risk * p, information


@dataclass(frozen=True, eq=False)
class _SessionLikelihood(ABC):
    data: SessionData
    steps: FloatArray
    start_params: Sequence[FloatArray]

    @abstractmethod
    def _build_process(
        self, survival: FloatArray, capture: SessionCapture, third_block: FloatArray
    ) -> tuple[CjsProcess, Projection]:
        """Return the open model, and the function that converts its gradients to this likelihood's parameters."""

    def _split(self, params: FloatArray) -> tuple[FloatArray, SessionCapture, FloatArray]:
        session_count = self.data.lengths.size
        capture = SessionCapture(params[:, session_count:-session_count], self.data)
        return params[:, :session_count], capture, params[:, -session_count:]

    def compute_derivatives(self, params: FloatArray, project: Projection, *, is_final: bool) -> Derivatives:
        survival, capture, third_block = self._split(params)
        process, convert = self._build_process(survival, capture, third_block)
        value, score, information = process.compute_derivatives(
            self.data.totals, lambda gradient: project(convert(gradient)), widens_boundary=is_final
        )
        session_value, session_score, session_information = capture.compute_derivatives()
        d_logits = project(self._embed(np.tile(np.eye(capture.p.shape[1]), (len(params), 1, 1))))
        return (
            value + session_value,
            score + (session_score[:, None] @ d_logits)[:, 0],
            information + d_logits.mT @ session_information @ d_logits,
        )

    def compute_values(self, params: FloatArray) -> dict[str, Pair]:
        survival, capture, third_block = self._split(params)
        process, convert = self._build_process(survival, capture, third_block)
        values = process.compute_occasion_values(self.data.totals)
        mean_p, d_mean_p = capture.compute_mean()
        converted = {key: (value, convert(gradient)) for key, (value, gradient) in values.items()}
        return {**converted, "capture": (mean_p, self._embed(d_mean_p))}

    def _embed(self, gradient: FloatArray) -> FloatArray:
        """Pad a gradient in the logits of p with zeros for the other two blocks."""
        padding = np.zeros((*gradient.shape[:2], self.data.lengths.size))
        return np.concatenate([padding, gradient, padding], axis=2)


class JollySeberLikelihood(_SessionLikelihood):
    """POPAN without temporary emigration (Rivest and Daigle 2004). The third block is the log of the recruits."""

    def _build_process(
        self, survival: FloatArray, capture: SessionCapture, third_block: FloatArray
    ) -> tuple[PopanProcess, Projection]:
        t = survival.shape[1]

        def convert(gradient: FloatArray) -> FloatArray:
            by_capture = gradient[..., t : 2 * t] @ capture.d_logit_p_star
            return np.concatenate([gradient[..., :t], by_capture, gradient[..., 2 * t :]], axis=2)

        return PopanProcess(np.hstack([survival, capture.logit_p_star, third_block]), self.steps), convert

    def compute_derivatives(self, params: FloatArray, project: Projection, *, is_final: bool) -> Derivatives:
        value, score, information = super().compute_derivatives(params, project, is_final=is_final)
        if is_final:
            value += PopanProcess.compute_log_likelihood_offset(self.data.totals)
        return value, score, information

    def compute_values(self, params: FloatArray) -> dict[str, Pair]:
        """The number "missed" is N - n, where N_1 = B_1 and N_(t+1) = phi_t (N_t - removed_t) + B_(t+1)."""
        values = super().compute_values(params)
        process, _ = self._build_process(*self._split(params))
        totals = self.data.totals
        sizes = process.B.copy()
        for index, removed in enumerate((totals.n - totals.R)[:-1]):
            sizes[:, index + 1] += process.phi[:, index] * (sizes[:, index] - removed)
        values["recruits"] = values.pop("arrivals")
        return {**values, "missed": (np.maximum(sizes - totals.n, 0), values["missed"][1])}


class HugginsLikelihood(_SessionLikelihood):
    """Conditional on first capture, with random temporary emigration (Kendall et al. 1997).

    The third block is the logit of the probability a of being present, so that a marked animal is caught in a session
    with probability a p*. That also absorbs most of the effect of heterogeneity on survival. Two sessions cannot
    separate a from survival, so with two it is 1.
    """

    def _build_process(
        self, survival: FloatArray, capture: SessionCapture, third_block: FloatArray
    ) -> tuple[CjsProcess, Projection]:
        t = survival.shape[1]
        away = expit(-third_block.clip(-MAX_ABS_PARAM, MAX_ABS_PARAM)) if t > 2 else np.zeros(third_block.shape)
        caught = np.maximum((1 - away) * capture.p_star, MIN_PROBABILITY)
        missed = away + (1 - away) * capture.q_star

        def convert(gradient: FloatArray) -> FloatArray:
            by_log_caught = gradient[..., t:] / missed[:, None]
            by_capture = (by_log_caught * capture.q_star[:, None]) @ capture.d_logit_p_star
            return np.concatenate([gradient[..., :t], by_capture, by_log_caught * away[:, None]], axis=2)

        return CjsProcess(np.hstack([survival, np.log(caught / missed)]), self.steps), convert
