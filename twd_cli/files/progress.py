"""How far reading has come, for whoever is watching."""

from collections.abc import Callable
from contextvars import ContextVar

Watcher = Callable[[str, int, int | None], None]  # the input's name, bytes done, bytes in all

watcher: ContextVar[Watcher] = ContextVar("watcher", default=lambda name, done, total: None)
