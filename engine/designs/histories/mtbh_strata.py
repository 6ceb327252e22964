"""The sufficient statistics of a batch of studies, arranged as the strata of one `MtbhLikelihood`."""

from collections.abc import Sequence

import numpy as np

from engine.designs.histories.sufficient_statistics import SufficientStatistics
from engine.loglinear.mtbh_likelihood import MtbhLikelihood

# Counts are scaled down to these limits. Beyond them the sampling error is negligible beside the allowance for the
# shape of the heterogeneity, whereas the rounding error would grow.
_MAX_RECAPTURES = 1e5
_MAX_SINGLETONS_PER_RECAPTURE = 1e4


def build_likelihood(studies: Sequence[Sequence[SufficientStatistics]]) -> MtbhLikelihood:
    """Concatenate the strata of `studies`. Occasions without captures are excluded."""
    # Indexed by study, stratum, occasion and, for `counts`, the number of recaptures.
    counts = np.array([[stratum.class_counts for stratum in study] for study in studies])
    caught = np.array([[stratum.caught for stratum in study] for study in studies], dtype=float)
    recaptures = np.array([float(sum(stratum.recapture_count for stratum in study)) for study in studies])
    occasion_mask = caught.any(axis=(0, 1))

    singletons = counts[..., 0]
    thinning = np.minimum(_MAX_SINGLETONS_PER_RECAPTURE * recaptures / singletons.sum(axis=(1, 2)).clip(1), 1)
    scale = np.minimum(_MAX_RECAPTURES / recaptures, 1)[:, None, None]
    kept_singletons = thinning[:, None, None] * singletons
    caught = scale * (np.maximum(caught - singletons, 0) + kept_singletons)
    counts[..., 0] = kept_singletons
    counts = np.concatenate(scale[..., None] * counts)[:, occasion_mask]

    first_occasions, recapture_counts = np.nonzero(counts.any(axis=0))
    return MtbhLikelihood(
        first_occasions=np.append(first_occasions, occasion_mask.sum()),
        last_occasions=np.full(first_occasions.size + 1, occasion_mask.sum() - 1),
        capture_counts=np.append(recapture_counts + 1.0, 0),
        class_counts=np.vstack([counts[:, first_occasions, recapture_counts].T, np.zeros(len(counts))]),
        caught=np.concatenate(caught)[:, occasion_mask],
        thinning=thinning.repeat(len(studies[0])),
    )
