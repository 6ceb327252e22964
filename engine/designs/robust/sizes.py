"""The headline: the size of each session under a closed model whose parameters the sessions share.

On occasion j of session t, logit p = alpha_tj + beta (if caught earlier in the session) + sigma z, with z standard
normal across animals. The likelihood is conditional on being caught in the session, and the sessions are multiplied,
so the sizes rest on no assumption about survival or emigration. The alphas are normal about a level for each session,
and those levels about one for the study. Each effect has a prior that is a mixture of normal distributions, from
negligible to strong.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
from scipy.special import log_expit, logit

from engine.designs.robust import messages
from engine.designs.robust.sessions import SessionData
from engine.inference.laplace import NormalPriors
from engine.inference.model import AnalyticModel, FitStatus, PosteriorFit, fit_posterior
from engine.inference.newton import Derivatives
from engine.loglinear.headline import build_prediction_headline
from engine.loglinear.mtbh_likelihood import MtbhLikelihood
from engine.numerics.arrays import FloatArray, IndexArray, Pair
from engine.progress import Progress
from engine.results.estimates import Headline
from engine.settings import Settings

# The weight, mean and standard deviation of each normal component.
_OCCASION_PRIOR = ((0.4, 0, 0.15), (0.6, 0, 0.6))
_SESSION_PRIOR = ((0.4, 0, 0.2), (0.6, 0, 0.7))
_BETA_PRIOR = ((0.45, 0, 0.1), (0.3, -0.9, 0.5), (0.25, 0.9, 0.6))
_SIGMA_PRIOR = ((0.35, 0.15, 0.15), (0.45, 0.7, 0.25), (0.2, 1.4, 0.45))
_LEVEL_SD = 1.5
# The posterior of log(unseen) is skewed, which the normal approximation omits.
_SD_INFLATION = 1.1
_START_SIGMA = 0.6
# With more weight than this many recaptures, rounding error would swamp the priors.
_MAX_EFFECTIVE_RECAPTURES = 1e5
_MAX_CHUNK_ELEMENTS = 200_000


@dataclass(frozen=True, eq=False)
class _SessionSet:
    """The s sessions that have the same number k of occasions with a catch, as the strata of one likelihood."""

    likelihood: MtbhLikelihood
    session_indices: IndexArray
    parameter_indices: IndexArray
    """Shape (s, k + 2): where each session's alphas, beta and sigma are among the model's parameters."""

    def select_params(self, params: FloatArray) -> tuple[FloatArray, IndexArray]:
        """Return the arguments of `likelihood`, with a row for each session of each row of `params`."""
        strata = np.tile(np.arange(self.session_indices.size), len(params))
        return params[:, self.parameter_indices].reshape(strata.size, -1), strata


@dataclass(frozen=True, eq=False)
class SharedMtbhModel(AnalyticModel):
    """A batch of one. It has an alpha for each occasion with a catch."""

    data: SessionData
    progress: Progress
    """Called during each evaluation, which can be long, so that the fit can be cancelled."""

    @property
    def parameter_sizes(self) -> dict[str, int]:
        return {"alpha": self.alpha_sessions.size, "beta": 1, "sigma": 1}

    @cached_property
    def alpha_sessions(self) -> IndexArray:
        """The session of each alpha."""
        return self.data.session_indices[self.data.caught > 0]

    def compute_start_params(self) -> FloatArray:
        """Each catch over a rough size, for equally catchable animals and with the catches shrunk to their mean."""
        data = self.data
        seen = data.totals.n
        singletons = np.maximum(2 * seen - data.sum_by_session(data.caught), 0)
        expansion = (data.caught.sum() + 1) / (data.caught.sum() - singletons.sum() + 1)
        mean_catch = data.sum_by_session(data.caught) / data.lengths
        catch = (data.caught + mean_catch[data.session_indices] / 5) / 1.2
        alphas = logit(catch / (expansion * seen + 1)[data.session_indices])[data.caught > 0] - _START_SIGMA**2 / 3
        return np.append(alphas, [0, _START_SIGMA])[None]

    def compute_derivatives(self, params: FloatArray, batch_indices: IndexArray) -> Derivatives:
        value = np.zeros(len(params))
        score = np.zeros(params.shape)
        information = np.zeros((*params.shape, self.parameter_count))
        for session_set in self._session_sets:
            session_count = session_set.session_indices.size
            chunk_size = max(_MAX_CHUNK_ELEMENTS // (session_count * session_set.likelihood.elements_per_row), 1)
            for start in range(0, len(params), chunk_size):
                self.progress(0.5)
                rows = slice(start, start + chunk_size)
                values, scores, informations = session_set.likelihood.compute_derivatives(
                    *session_set.select_params(params[rows])
                )
                value[rows] += values.reshape(-1, session_count).sum(axis=1)
                for position, indices in enumerate(session_set.parameter_indices):
                    score[rows, indices] += scores[position::session_count]
                    information[rows, indices[:, None], indices] += informations[position::session_count]
        weight = min(_MAX_EFFECTIVE_RECAPTURES / self.data.recapture_count, 1)
        return weight * value, weight * score, weight * information

    def compute_log_odds(self, params: FloatArray) -> Pair:
        """Return the log odds of being missed throughout each session (n, T), and their gradient (n, T, k)."""
        log_odds = np.empty((len(params), self.data.lengths.size))
        gradient = np.zeros((*log_odds.shape, self.parameter_count))
        for session_set in self._session_sets:
            sessions, indices = session_set.session_indices, session_set.parameter_indices
            odds, log_gradient = session_set.likelihood.compute_unseen_odds(*session_set.select_params(params))
            log_odds[:, sessions] = np.log(odds).reshape(len(params), -1)
            gradient[:, sessions[:, None], indices] = log_gradient.reshape(len(params), *indices.shape)
        return log_odds, gradient

    @cached_property
    def _session_sets(self) -> list[_SessionSet]:
        sessions_by_length = defaultdict[int, list[int]](list)
        for session_index, length in enumerate(np.bincount(self.alpha_sessions).tolist()):
            sessions_by_length[length].append(session_index)
        shared_indices = [self.parameter_count - 2, self.parameter_count - 1]
        return [
            _SessionSet(
                _build_likelihood(self.data, sessions, length),
                np.array(sessions),
                np.array([[*np.flatnonzero(self.alpha_sessions == index), *shared_indices] for index in sessions]),
            )
            for length, sessions in sessions_by_length.items()
        ]


def _build_likelihood(data: SessionData, session_indices: Sequence[int], length: int) -> MtbhLikelihood:
    """Each of the sessions has `length` occasions with a catch."""
    records = data.encounters.records
    class_shape = (length, length, length + 1)
    classes, strata, counts, catches = [], [], [], []
    for stratum, session_index in enumerate(session_indices):
        occasions = data.get_occasions(session_index)
        has_catch = data.caught[occasions] > 0
        is_seen = data.pooled_records.present[:, session_index]
        present = records.present[is_seen, occasions][:, has_catch]
        lost = data.count_lost_in(session_index)[is_seen]
        last_captures = length - 1 - present[:, ::-1].argmax(axis=1)
        # An animal that was released is exposed until the end of the session.
        for last_occasions, animal_counts in ((length - 1, records.counts[is_seen] - lost), (last_captures, lost)):
            keys = np.ravel_multi_index((present.argmax(axis=1), last_occasions, present.sum(axis=1)), class_shape)
            classes.append(keys[animal_counts > 0])
            counts.append(animal_counts[animal_counts > 0])
            strata.append(np.full(classes[-1].size, stratum))
        catches.append(data.caught[occasions][has_catch])
    keys, class_indices = np.unique(np.concatenate(classes), return_inverse=True)
    class_counts = np.zeros((keys.size + 1, len(session_indices)))
    np.add.at(class_counts, (class_indices, np.concatenate(strata)), np.concatenate(counts))
    first, last, capture_counts = np.unravel_index(keys, class_shape)
    return MtbhLikelihood(
        first_occasions=np.append(first, length),
        last_occasions=np.append(last, length - 1),
        capture_counts=np.append(capture_counts, 0.0),
        class_counts=class_counts,
        caught=np.array(catches),
        thinning=np.ones(len(session_indices)),
    )


@dataclass(frozen=True, eq=False)
class SessionSizes:
    """A posterior that converged. Under each of its n components, the log odds of being missed are normal."""

    seen: FloatArray
    """Shape (T,)."""
    posterior: PosteriorFit
    log_odds: FloatArray
    """Shape (n, T)."""
    log_odds_covariance: FloatArray
    """Shape (n, T, T)."""
    alpha_sessions: IndexArray

    def compute_headline(self, session_index: int, settings: Settings) -> Headline:
        """Given the odds, the number unseen is negative binomial, with a variance-to-mean ratio of 1 + odds."""
        seen = int(self.seen[session_index])
        sds = np.sqrt(self.log_odds_covariance[:, session_index, session_index])
        odds = np.exp(self.posterior.compute_quantiles(self.log_odds[:, session_index], sds, settings.confidence))
        return build_prediction_headline(seen, seen * odds, 1 + odds[1], settings.z, messages.HEADLINE_METHOD)

    @cached_property
    def log_odds_moments(self) -> Pair:
        """The mean (T,) and covariance (T, T) of the mixture."""
        mixture = NormalPriors(self.posterior.weights, self.log_odds, self.log_odds_covariance).moment_matched
        return mixture.mean[0], mixture.covariance[0]

    @cached_property
    def log_size_covariance(self) -> FloatArray:
        """Shape (T, T), by the delta method. The size is seen × (1 + odds), and the number unseen varies about it."""
        log_odds, covariance = self.log_odds_moments
        missed_fraction = 1 / (1 + np.exp(-log_odds))
        estimation = np.outer(missed_fraction, missed_fraction) * covariance
        return np.asarray(estimation + np.diag(missed_fraction / self.seen))

    def compute_contrast_sds(self) -> FloatArray:
        """Return the standard deviation of each log size without the error that all share, which no ratio has."""
        session_count = self.seen.size
        centering = np.eye(session_count) - 1 / session_count
        variances = (centering @ self.log_size_covariance @ centering).diagonal()
        return np.asarray(np.sqrt(variances.clip(0) * session_count / (session_count - 1)))

    def compute_detection(self, z: FloatArray) -> FloatArray:
        """Return the chance of a capture in each session (T, q) for each of `z`, at the posterior mean."""
        weights = self.posterior.weights
        alphas, sigma = weights @ self.posterior.get_params("alpha"), weights @ abs(self.posterior.get_params("sigma"))
        log_missed = np.zeros((self.seen.size, z.size))
        np.add.at(log_missed, self.alpha_sessions, log_expit(-alphas[:, None] - sigma * z))
        return -np.expm1(log_missed)

    def estimate_parameter(self, name: str, confidence: float) -> FloatArray:
        """Return the lower limit, median and upper limit of "beta" or "sigma"."""
        means = self.posterior.get_params(name)[:, 0]
        return self.posterior.compute_quantiles(means, self.posterior.compute_standard_errors(name)[:, 0], confidence)


def fit_sizes(data: SessionData, progress: Progress) -> SessionSizes | None:
    """None if no animal was caught twice in one session, or if the fit did not converge."""
    if data.recapture_count <= 0:
        return None
    model = SharedMtbhModel(data, progress)
    [posterior] = fit_posterior(model, _build_priors(model), progress)
    if posterior.status is not FitStatus.CONVERGED:
        return None
    log_odds, gradient = model.compute_log_odds(posterior.params)
    covariance = _SD_INFLATION**2 * gradient @ posterior.covariance @ gradient.mT
    return SessionSizes(data.totals.n, posterior, log_odds, covariance, model.alpha_sessions)


def _build_priors(model: SharedMtbhModel) -> NormalPriors:
    """The level of the alphas is centred on the mean of their starting values."""
    alphas = model.parameter_slices["alpha"]
    combinations = np.array(list(product(_OCCASION_PRIOR, _SESSION_PRIOR, _BETA_PRIOR, _SIGMA_PRIOR)))
    weights, means, sds = combinations.transpose(2, 0, 1)
    mean = np.empty((len(combinations), model.parameter_count))
    mean[:, alphas] = model.compute_start_params()[0, alphas].mean()
    mean[:, -2:] = means[:, 2:]
    occasion_variance, session_variance = sds.T[:2, :, None, None] ** 2
    is_same_session = model.alpha_sessions[:, None] == model.alpha_sessions
    covariance = np.zeros((*mean.shape, model.parameter_count))
    covariance[:, alphas, alphas] = (
        _LEVEL_SD**2 + session_variance * is_same_session + occasion_variance * np.eye(alphas.stop)
    )
    covariance[:, [-2, -1], [-2, -1]] = sds[:, 2:] ** 2
    return NormalPriors(weights.prod(axis=1), mean, covariance)
