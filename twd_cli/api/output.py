"""Writing a result to a file, so that a failed run leaves the old file whole."""

import os
import secrets
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa

from twd_cli.errors import TwdError, UsageError
from twd_cli.options import FilePath
from twd_cli.reading.text.source import COMPRESSIONS


def refuse_to_replace(path: FilePath, inputs: Iterable[str]) -> None:
    for name in inputs:
        with suppress(OSError):
            read = os.fstat(sys.stdin.fileno()) if name == "-" else os.stat(name)
            if os.path.isfile(path) and os.path.samestat(read, os.stat(path)):
                raise UsageError(f"{path} is an input, and would be replaced.", "Give -o another name.")


@contextmanager
def replacing(path: FilePath, inputs: Iterable[str] = ()) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is whole."""
    refuse_to_replace(path, inputs)
    target = Path(path)
    try:
        if target.exists() and not target.is_file():  # a device or a pipe cannot be renamed over
            with open(target, "wb") as file:
                yield file
            return
        target = target.resolve()
        draft = target.with_name(f".twd-{secrets.token_hex(6)}.tmp")
        try:
            with open(draft, "xb") as file:
                if target.exists():
                    shutil.copymode(target, draft)
                if codec := COMPRESSIONS.get(Path(path).suffix.lower()):
                    with pa.CompressedOutputStream(file, codec) as compressed:
                        yield compressed
                else:
                    yield file
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise TwdError(
            f"{path} cannot be written: {error.strerror or error}.", "It is left as it was."
        ) from error
