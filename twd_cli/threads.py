"""Work spread over threads, with results in order and memory bounded. Arrow and numpy release the GIL."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, partial
from typing import TypeVar

Item = TypeVar("Item")
Done = TypeVar("Done")

MOST_THREADS = 8  # past this, one reading thread cannot feed them


def default_jobs() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MOST_THREADS)


class _Crew:
    """The threads that all the stages of a run share. A caller that would wait lends a hand instead.

    With more threads than cores, one is often paused while it holds the GIL, and the rest stand idle.
    """

    def __init__(self, jobs: int) -> None:
        self._helpers = ThreadPoolExecutor(jobs - 1)
        self._queue: deque[Callable[[], None]] = deque()

    def start(self, task: Callable[[], Done], here: bool) -> Future[Done]:
        future: Future[Done] = Future()

        def run() -> None:
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(task())
                except Exception as error:
                    future.set_exception(error)

        if here:
            run()
        else:
            self._queue.append(run)
            self._helpers.submit(self._run_next)
        return future

    def result(self, future: Future[Done]) -> Done:
        while not future.done() and self._run_next():
            pass
        return future.result()

    def _run_next(self) -> bool:
        try:
            run = self._queue.popleft()
        except IndexError:
            return False
        run()
        return True


_crew = cache(_Crew)


def ordered_map(
    work: Callable[[Item], Done],
    items: Iterable[Item],
    jobs: int | None,
    is_light: Callable[[Item], bool] = lambda item: False,
) -> Iterator[Done]:
    """map(work, items), a few items ahead. Errors surface in the order in which one thread would meet them.

    A light item is not worth handing to another thread.
    """
    jobs = jobs or default_jobs()
    if jobs == 1:
        yield from map(work, items)
        return
    crew = _crew(jobs)
    ahead: deque[Future[Done]] = deque()

    def down_to(waiting: int) -> Iterator[Done]:
        while len(ahead) > waiting:
            yield crew.result(ahead.popleft())

    source = iter(items)
    try:
        while True:
            try:
                item = next(source)
            except StopIteration:
                break
            except Exception:
                yield from down_to(0)
                raise
            ahead.append(crew.start(partial(work, item), here=is_light(item)))
            yield from down_to(jobs + 1)
        yield from down_to(0)
    finally:
        for future in ahead:
            future.cancel()
