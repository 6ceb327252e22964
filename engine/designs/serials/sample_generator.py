"""Simulated samples of one population, to deal to a class."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from engine.designs.serials import messages
from engine.options import Option
from engine.validation import parse_optional_count

_MAX_SERIAL_COUNT = 10_000
_DEFAULT_SAMPLE_COUNT = 25
_DEFAULT_SAMPLE_SIZE = 5
# A random true N is from 20 to 200 times the sample size.
_TRUTH_FACTORS = (20, 200)
_SECTION = "Deal samples to a class"
DRAW_OPTIONS = (
    Option("draw.count", "Students", "count", placeholder=str(_DEFAULT_SAMPLE_COUNT), section=_SECTION),
    Option("draw.size", "Serials each", "count", placeholder=str(_DEFAULT_SAMPLE_SIZE), section=_SECTION),
    Option("draw.truth", "True N", "count", "Leave it empty, and it is chosen at random.", "secret", section=_SECTION),
    Option("draw.seed", "Seed", "count", "The same seed deals the same samples.", "random", section=_SECTION),
)


def draw_inputs(form: Mapping[str, Any]) -> dict[str, object]:
    """Return a simulated study: independent samples, each drawn without replacement from 1 to the true N."""
    sample_count = _parse_positive(form, "draw.count") or _DEFAULT_SAMPLE_COUNT
    sample_size = _parse_positive(form, "draw.size") or _DEFAULT_SAMPLE_SIZE
    if sample_count * sample_size > _MAX_SERIAL_COUNT:
        raise messages.DRAW_TOO_LARGE.build(limit=_MAX_SERIAL_COUNT)
    generator = np.random.default_rng(parse_optional_count(form.get("draw.seed"), "draw.seed"))
    truth = _parse_positive(form, "draw.truth") or int(generator.integers(*np.multiply(_TRUTH_FACTORS, sample_size)))
    if sample_size > truth:
        raise messages.DRAW_EXCEEDS_POPULATION.build(count=sample_size, size=truth)
    samples = {
        messages.STUDENT_NAME.format(number): (generator.choice(truth, sample_size, replace=False) + 1).tolist()
        for number in range(1, sample_count + 1)
    }
    study = {"first": 1, "truth": truth, "calibration": "none"}
    if sample_count == 1:
        return {**study, "serials": next(iter(samples.values())), "assumed": truth}
    return {**study, "serials": samples, "replicates": True}


def _parse_positive(form: Mapping[str, Any], key: str) -> int | None:
    return parse_optional_count(form.get(key), key, minimum=1)
