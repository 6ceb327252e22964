"""The total over serial series, against values that are computed without simulation or engine code."""

import math
from statistics import NormalDist

import numpy as np
import pytest

from engine.reporting.methods_text import build_methods_paragraph
from tests.support.serials import TANKS, estimate_serials


def compute_maximum_cdf(maximum, sample_size, population_size):
    return math.comb(maximum, sample_size) / math.comb(population_size, sample_size)


def compute_reference_limits(samples, confidence):
    """Convolve the exact distributions of series that start at 1 and whose Goodman estimates are integers."""
    sample_size = len(samples[0])
    forward = backward = np.ones(1)
    total = forward_minimum = 0
    for maximum in map(max, samples):
        estimate = maximum + maximum // sample_size - 1
        total += estimate
        forward_minimum += sample_size
        maximum_cdf = [compute_maximum_cdf(m, sample_size, estimate) for m in range(sample_size - 1, estimate + 1)]
        forward = np.convolve(forward, np.diff(maximum_cdf))
        size_survival = [compute_maximum_cdf(maximum, sample_size, n) for n in range(maximum, 30 * maximum)]
        backward = np.convolve(backward, -np.diff(size_survival))
    tails = np.array([1 - confidence, 1 + confidence]) / 2
    sums_of_maxima = forward_minimum + np.searchsorted(forward.cumsum(), tails[::-1])
    forward_limits = total**2 / (sums_of_maxima * (1 + 1 / sample_size) - len(samples))
    backward_limits = sum(map(max, samples)) + np.searchsorted(backward.cumsum(), tails)
    return total, min(forward_limits[0], backward_limits[0]), max(forward_limits[1], backward_limits[1])


@pytest.mark.parametrize("confidence", [0.8, 0.95, 0.99])
def test_three_series_match_an_exact_convolution(confidence):
    samples = [[31, 77, 118, 9, 140], [45, 212, 101, 333, 390], [12, 250, 88, 163, 201]]
    total, *limits = compute_reference_limits(samples, confidence)
    headline = estimate_serials(dict(zip("ABC", samples, strict=True)), first=1, confidence=confidence).headline
    assert headline.estimate == total == 933
    assert [headline.lower, headline.upper] == pytest.approx(limits, rel=0.03)


def test_many_series_match_the_normal_limit():
    sample_size, population_size, series_count = 20, 1049, 400
    result = estimate_serials(
        {f"S{index}": list(range(50, 1001, 50)) for index in range(series_count)}, first=1, step=1
    )
    variance = (population_size - sample_size) * (population_size + 1) / (sample_size * (sample_size + 2))
    margin = NormalDist().inv_cdf(0.975) * math.sqrt(series_count * variance)
    headline = result.headline
    assert headline.estimate == series_count * population_size
    assert [headline.estimate - headline.lower, headline.upper - headline.estimate] == pytest.approx(
        [margin, margin], rel=0.05
    )


def test_the_extrapolated_tail_follows_a_dominant_series_of_two_serials():
    # Two serials up to m give P(N > x) = (m/x)^2, so the exact upper limit is m/sqrt(tail probability).
    headline = estimate_serials({"A": [400_000, 1_000_000], "B": TANKS}, first=1, confidence=0.9999).headline
    assert headline.upper == pytest.approx(1_000_000 / math.sqrt(0.00005), rel=0.1)


def test_no_text_mentions_a_total_that_is_turned_off():
    series = {"A": TANKS, "B": [5000], "C": [7]}
    result = estimate_serials(series, first={"B": None, "C": 1}, total=False)
    texts = [build_methods_paragraph(result), *(note.text for note in result.notes)]
    assert any("“B”" in text for text in texts) and any("“C”" in text for text in texts)
    assert not [text for text in texts if "total" in text or "added" in text]
