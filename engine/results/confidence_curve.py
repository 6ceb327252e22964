"""The headline's interval as a function of the confidence level (a confidence curve)."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from engine.numerics.arrays import FloatArray
from engine.progress import Progress
from engine.results.calibrated import get_widening
from engine.results.estimates import Headline
from engine.results.result import Result
from engine.settings import Settings

BuildHeadline = Callable[[Settings], Headline]
"""Returns a fitted model's own headline at the confidence level of the settings."""


@dataclass(frozen=True, eq=False)
class ConfidenceCurve:
    """The capability of a result whose headline is not the peak of its `likelihood`, if it has one."""

    build_headline: BuildHeadline

    def compute_limits(self, result: Result, levels: FloatArray, progress: Progress) -> FloatArray:
        """Return the model's two limits and then the two that `result` would show, shape (4, levels)."""
        limits = []
        for index, level in enumerate(levels.tolist()):
            progress(index / levels.size)
            settings = replace(result.settings, confidence=level, chosen_cutoff=None)
            model = self.build_headline(settings)
            shown = model_limits = model.lower, model.upper
            widen = get_widening(replace(result, settings=settings))
            if widen is not None and math.isfinite(model.estimate):
                shown = widen(result.seen, model.estimate, *model_limits)
            limits.append((*model_limits, *shown))
        return np.array(limits, dtype=float).T
