"""Whether recaptures show that detection falls with distance at all.

If the traps lie within one home range, an animal is as likely at any of them. A few short movements by chance would
then be fitted by a small sigma, and so by a density that is many times too high with an interval that does not show it.
"""

import math
from collections.abc import Sequence

import numpy as np

from engine.designs.spatial.geometry import compute_distances
from engine.designs.spatial.survey import Survey

_MIN_Z = 1.645
"""A one-sided test at 5%. A stricter one withholds many sound estimates from small grids."""


def has_decline(surveys: Sequence[Survey]) -> bool:
    """Test whether movements are shorter than if each recapture were at a trap drawn in proportion to its usage."""
    shortfall, variance = 0.0, 0.0
    for survey in surveys:
        layout = survey.layout
        ends = np.flatnonzero(np.isfinite(survey.step_lengths))
        origins = survey.traps[ends - 1]
        distances = compute_distances(layout.positions, layout.positions)
        shares = layout.total_usage / layout.total_usage.sum()
        means = distances @ shares
        shortfall += float((means[origins] - survey.step_lengths[ends]).sum())
        variance += float((distances**2 @ shares - means**2)[origins].sum())
    return shortfall > _MIN_Z * math.sqrt(variance)
