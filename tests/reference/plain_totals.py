"""The total over groups as the manual defines it, by plain sums and simulation. No engine code."""

import itertools

import numpy as np
from scipy import stats
from scipy.special import expit

TAILS = 0.02, 0.98


def compute_correlated_limits(groups, correlation):
    """Return the limits of the number unseen, given (seen, estimate, lower, upper) for each of `groups`."""
    covariance = np.where(np.eye(len(groups)), 1, correlation)
    scores = np.random.default_rng(7).multivariate_normal(np.zeros(len(groups)), covariance, 400_000)
    unseen = 0
    for score, (seen, *sizes) in zip(scores.T, groups, strict=True):
        center, lower, upper = np.log(np.array(sizes) - seen + 0.5)
        sd = np.where(score < 0, center - lower, upper - center) / stats.norm.ppf(0.975)
        unseen += np.maximum(np.exp(center + sd * score) - 0.5, 0)
    return np.quantile(unseen, TAILS)


def compute_removal_limits(catches_by_site):
    """Return the limits of the number unseen, by exact convolution of the sites' negative binomial mixtures."""
    logits = np.linspace(-4, 4, 201)
    p = expit(logits)
    counts = np.arange(1024)
    likelihoods, unseen_transforms = [], []
    for catches in catches_by_site:
        by_pass = p[:, None] * (1 - p[:, None]) ** np.arange(len(catches))
        ever_caught = by_pass.sum(axis=1, keepdims=True)
        likelihoods.append(((by_pass / ever_caught) ** catches).prod(axis=1))
        unseen_transforms.append(np.fft.rfft(stats.nbinom.pmf(counts, sum(catches), ever_caught)))
    transform = 0
    for mean, sd in itertools.product(np.linspace(-2, 2, 41), np.arange(0.05, 2.5, 0.1)):
        prior = 0.9 * stats.norm.pdf(logits, mean, sd) + 0.1 * stats.norm.pdf(logits, mean, np.hypot(sd, 0.8))
        sites = [
            (prior * likelihood) @ unseen for likelihood, unseen in zip(likelihoods, unseen_transforms, strict=True)
        ]
        transform += stats.cauchy.pdf(mean, scale=2.5) * stats.expon.pdf(sd, scale=0.6) * np.prod(sites, axis=0)
    cumulative = np.fft.irfft(transform).cumsum()
    return np.searchsorted(cumulative / cumulative[-1], TAILS)
