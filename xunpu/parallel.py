"""Work on all cores, for jobs that spend their time outside Python."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_THREADS = 8  # beyond which memory grows and little is gained


def cores() -> int:
    """How many to use. OMP_NUM_THREADS limits them, as it does for numpy."""
    stated = os.environ.get("OMP_NUM_THREADS", "")
    return max(int(stated), 1) if stated.isdecimal() else min(os.cpu_count() or 1, _MOST_THREADS)


def in_parallel(
    job: Callable[[Item], Result], items: Iterable[Item], most: int = _MOST_THREADS
) -> Iterator[Result]:
    """Like `map`, on threads. It works only a little ahead, so a long input is never all held."""
    threads = min(cores(), most)
    begun: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for item in items:
            begun.append(pool.submit(job, item))
            if len(begun) > threads:
                yield begun.popleft().result()
        while begun:
            yield begun.popleft().result()
