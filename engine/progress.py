"""Progress reporting and cancellation for long computations."""

from collections.abc import Callable

Progress = Callable[[float], None]
"""Called with the fraction completed, from 0 to 1. It raises `Cancelled` to stop the computation."""


class Cancelled(Exception):  # noqa: N818 - a request, not an error
    """The caller no longer needs the result."""


def _discard_progress(_fraction: float) -> None:
    return


NO_PROGRESS: Progress = _discard_progress


def scale_progress(progress: Progress, start: float, stop: float) -> Progress:
    """Return the callback for a step that advances `progress` from `start` to `stop`."""
    return lambda fraction: progress(start + fraction * (stop - start))
