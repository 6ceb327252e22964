"""The plan under heterogeneity, against a simulation of individuals."""

import math

import numpy as np
import pytest

from engine.designs.two_sample.heterogeneity_plan import HeterogeneityPlan
from engine.designs.two_sample.planning import TwoSamplePlan

TARGET = TwoSamplePlan(2000, 0.25, 0.95)


def simulate_estimates(marked, caught, sd, run_count):
    """Each sample takes the individuals with the greatest sum of their own effect and a logistic error."""
    generator = np.random.default_rng(0)
    effects = sd * generator.normal(size=(run_count, TARGET.population_size))
    ranks = (-effects - generator.logistic(size=(2, *effects.shape))).argsort().argsort()
    return marked * caught / ((ranks[0] < marked) & (ranks[1] < caught)).sum(axis=1)


@pytest.mark.parametrize(("marked", "sd"), [(200, 1.1), (600, 0.5)])
def test_the_required_catch_meets_the_target_and_the_bias_is_as_simulated(marked, sd):
    plan = HeterogeneityPlan(TARGET, sd)
    (caught,) = plan.compute_required_catch(np.array([float(marked)]))
    errors = simulate_estimates(marked, caught, sd, 1000) / TARGET.population_size - 1
    assert np.mean(np.abs(errors) <= TARGET.precision) == pytest.approx(0.95, abs=0.025)
    assert np.median(errors) == pytest.approx(plan.compute_relative_bias(marked, caught), abs=0.015)


def test_without_heterogeneity_it_is_robson_and_regiers_rule():
    marked = np.array([20.0, 200, 1500])
    required = HeterogeneityPlan(TARGET, 0).compute_required_catch(marked)
    assert required == pytest.approx(TARGET.compute_robson_regier_catch(marked), abs=1)


def test_small_samples_have_the_bias_of_lognormal_catchability():
    plan = HeterogeneityPlan(TwoSamplePlan(10**12, 0.25, 0.95), 1)
    assert plan.compute_relative_bias(10**6, 10**6) == pytest.approx(math.exp(-1) - 1, abs=1e-4)
