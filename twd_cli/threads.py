"""Work spread over threads, with results in order and memory bounded. Arrow and numpy release the GIL."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Done = TypeVar("Done")

MOST_THREADS = 8  # past this, one reading thread cannot feed them


def default_jobs() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MOST_THREADS)


def ordered_map(work: Callable[[Item], Done], items: Iterable[Item], jobs: int | None) -> Iterator[Done]:
    """map(work, items), a few items ahead. Errors surface in the order in which one thread would meet them."""
    jobs = jobs or default_jobs()
    if jobs == 1:
        yield from map(work, items)
        return
    pool = ThreadPoolExecutor(jobs)
    ahead: deque[Future[Done]] = deque()
    source = iter(items)
    try:
        while True:
            try:
                ahead.append(pool.submit(work, next(source)))
            except StopIteration:
                break
            except Exception as error:
                ahead.append(Future())
                ahead[-1].set_exception(error)
                break
            if len(ahead) > jobs + 1:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
