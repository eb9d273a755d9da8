"""Noticing that a file has changed while its rows were still to be read."""

import os
from typing import NamedTuple, Self

from twd_cli.errors import InputError


class Stamp(NamedTuple):
    path: str
    size: int
    modified: int | None  # None on a worker, whose copy of the file has a time of its own

    @classmethod
    def of(cls, path: str) -> Self:
        status = os.stat(path)
        return cls(path, status.st_size, status.st_mtime_ns)

    def check(self, name: str) -> None:
        now = self.of(self.path)
        if self.modified is None and now.size != self.size:
            raise InputError(
                f"A worker's copy of {name} has {now.size:,} bytes, not {self.size:,}.",
                "Every worker needs the same file at the same path.",
            )
        if self.modified is not None and now != self:
            raise InputError(
                f"{name} has changed since twd began to read it.", "Run again once it is complete."
            )
