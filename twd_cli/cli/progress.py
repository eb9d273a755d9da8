"""A progress bar on stderr, for a terminal only, once the work has taken a second."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from twd_cli.progress import watcher
from twd_cli.words import printable

if TYPE_CHECKING:
    from rich.progress import Progress

PATIENCE_SECONDS = 1.0


class _Bar:
    def __init__(self) -> None:
        self._due: float | None = None
        self._progress: Progress | None = None

    def update(self, name: str, done: int, total: int | None) -> None:
        self._due = self._due or time.monotonic() + PATIENCE_SECONDS
        if time.monotonic() < self._due:
            return
        name = printable(name if total else f"{name}: {done / 1e6:,.0f} MB")
        if self._progress is None:
            from rich.console import Console
            from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

            columns = (
                TextColumn("{task.description}", markup=False),
                BarColumn(),
                TaskProgressColumn(),
                TimeElapsedColumn(),
            )
            self._progress = Progress(
                *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
            )
            self._progress.add_task(name, completed=done, total=total)
            self._progress.start()
        self._progress.update(self._progress.task_ids[0], description=name, completed=done, total=total)

    def hide(self) -> None:
        self._due = float("inf")
        if self._progress is not None:
            self._progress.stop()
            self._progress = None


@contextmanager
def progress_bar(quiet: bool) -> Iterator[Callable[[], None]]:
    """Gives a function that takes the bar away for good."""
    bar = _Bar()
    if not quiet and sys.stderr.isatty():
        watcher.set(bar.update)
    try:
        yield bar.hide
    finally:
        bar.hide()
