"""How the library tells its caller how far a job has come, without printing."""

from collections.abc import Callable

Progress = Callable[[float], None]
"""Called with the share of the job that is done, from 0 to 1."""


def silent(done: float) -> None:
    """The progress callback of a caller who does not want to know."""


def part_of(progress: Progress, start: float, end: float) -> Progress:
    """The progress callback for one step's share of a longer job."""
    return lambda done: progress(start + done * (end - start))
