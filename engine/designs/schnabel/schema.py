"""The inputs of a study with repeated samples."""

from functools import partial
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from engine.schema import Counts, Inputs, OptionalCounts
from engine.validation import parse_occasion_counts


class SchnabelInputs(Inputs, frozen=True):
    """Each field has one count for each visit."""

    caught: Annotated[NDArray[np.int64], partial(parse_occasion_counts, plural_noun="visits")]
    recaptured: Counts
    released: OptionalCounts = None
    """The number released with a mark, old or new. If None, it equals `caught`."""
