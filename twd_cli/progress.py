"""How far a run has come, for whoever is watching."""

from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")
Watcher = Callable[[str, int, int | None], None]  # the task, how much is done, and how much there is in all

watcher: ContextVar[Watcher] = ContextVar("watcher", default=lambda name, done, total: None)


def watched(name: str, steps: Iterable[Item], total: int) -> Iterator[Item]:
    for done, step in enumerate(steps):
        watcher.get()(name, done, total)
        yield step
