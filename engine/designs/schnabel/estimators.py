"""The closed-form estimators for repeated samples, in the notation of `engine.designs.schnabel.likelihood`.

Each takes the likelihood of one sample, whose fields have shape (visits,). An estimate is raised to the number seen,
and a limit to the largest number known to be present at one time.
"""

import math

from scipy.special import gammaincinv, stdtrit

from engine.designs.schnabel import messages
from engine.designs.schnabel.likelihood import SchnabelLikelihood
from engine.results.estimates import Row


def estimate_schnabel(likelihood: SchnabelLikelihood, confidence: float) -> Row:
    """Return Schnabel's (1938) estimate with Chapman's (1954) correction, N = sum(cM) / (R + 1).

    The limits replace R with the exact `confidence` limits of a Poisson mean.
    """
    numerator = float(likelihood.sum_of_products)
    recapture_count = float(likelihood.recapture_count)
    min_limit = float(likelihood.max_known_alive)
    tail = (1 - confidence) / 2
    estimate = max(numerator / (recapture_count + 1), float(likelihood.min_size))
    poisson_upper = float(gammaincinv(recapture_count + 1, 1 - tail))
    lower = max(numerator / (poisson_upper + 1), min_limit)
    if recapture_count:
        poisson_lower = float(gammaincinv(recapture_count, tail))
        upper = max(numerator / (poisson_lower + 1), min_limit)
    else:
        upper = math.inf
    return Row("schnabel", *messages.SCHNABEL, estimate).with_limits(lower, upper)


def estimate_schumacher(likelihood: SchnabelLikelihood, confidence: float) -> Row:
    """Return Schumacher and Eschmeyer's (1943) estimate, N = A/B, where A = sum(cM^2) and B = sum(rM).

    1/N is the slope of the regression of r/c on M through the origin, with weights c. The limits invert Student's t
    limits on that slope, at the level `confidence`, and need three visits with a catch.
    """
    has_catch = likelihood.caught > 0
    marked = likelihood.marked_at_large[has_catch]
    caught = likelihood.caught[has_catch]
    recaptured = likelihood.recaptured[has_catch]
    a = float(caught @ marked**2)
    b = float(recaptured @ marked)
    if not b:
        return Row("schumacher", *messages.SCHUMACHER, math.inf)
    row = Row("schumacher", *messages.SCHUMACHER, max(a / b, float(likelihood.min_size)))
    degrees_of_freedom = caught.size - 2
    if degrees_of_freedom < 1:
        return row
    residual_variance = max(float((recaptured**2 / caught).sum()) - b * b / a, 0) / degrees_of_freedom
    margin = float(stdtrit(degrees_of_freedom, (1 + confidence) / 2)) * math.sqrt(residual_variance / a)

    def invert_slope(slope: float) -> float:
        return max(1 / slope, float(likelihood.max_known_alive)) if slope > 0 else math.inf

    return row.with_limits(invert_slope(b / a + margin), invert_slope(b / a - margin))
