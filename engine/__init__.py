"""Population-size statistics and file reading. Nothing here imports Qt.

>>> estimate({"design": "two-sample", "marked": 300, "caught": 250, "recaptured": 12}).headline.estimate
6250

Importing the package is cheap: SciPy loads with the first design that is used.
"""

from collections.abc import Mapping

from engine.api import fit
from engine.errors import StudyError
from engine.progress import NO_PROGRESS, Progress
from engine.results.result import Result

__all__ = ["Result", "StudyError", "estimate"]


def estimate(study: Mapping[str, object], progress: Progress = NO_PROGRESS) -> Result:
    """Return every estimate and interval, with its coverage, for the JSON object `study`.

    Raises `StudyError` if an input is invalid.
    """
    return fit(study, progress).with_coverage(progress)
