"""Weights of models by Akaike's information criterion."""

import numpy as np

from engine.numerics.arrays import FloatArray


def compute_akaike_weights(aic: FloatArray) -> FloatArray:
    """Return exp(-ΔAIC/2), normalized to a sum of 1 (Burnham and Anderson 2004). Both arrays have shape (models,).

    A model whose `aic` is NaN has a weight of NaN, and does not count in the sum.
    """
    support = np.exp((np.fmin.reduce(aic, initial=np.inf) - aic) / 2)
    return np.asarray(support / max(np.nansum(support), 1))
