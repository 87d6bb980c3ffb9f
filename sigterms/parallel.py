"""Work on all cores. Threads suffice: NumPy, SciPy and Arrow release the interpreter lock."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from itertools import chain, islice
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def cores() -> int:
    """How many cores this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@cache
def _keep_freed_memory() -> None:
    """glibc returns each batch's arrays to the system, to fault them in again, until it has seen a
    larger block freed (see M_MMAP_THRESHOLD in ``man mallopt``). Elsewhere this does nothing."""
    bytes(24 << 20)


def ordered_map(work: Callable[[T], R], items: Iterable[T], threads: int = 0) -> Iterator[R]:
    """Like ``map``, on threads, reading only a few items ahead so that memory stays bounded."""
    threads = threads or cores()
    items = iter(items)
    first = list(islice(items, 2))
    if len(first) < 2:  # Starting a thread would take longer than scoring one note.
        yield from map(work, first)
        return
    items = chain(iter(first), items)
    del first
    _keep_freed_memory()
    pool = ThreadPoolExecutor(threads)
    pending: deque[Future[R]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
