"""Writing a result to a file, so that a failed run leaves the old file whole."""

import os
import re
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
from twd_cli.render.formats import format_of
from twd_cli.words import listed

OTHER_PACKINGS = (".xz", ".lzma", ".lz4", ".br", ".zip", ".7z", ".rar", ".tar", ".tgz", ".z")


def check_output(path: FilePath, inputs: Iterable[str]) -> None:
    """Refuse what could not be written, or must not be, before the work that would be lost."""
    target = Path(path)
    if target.suffix.lower() in OTHER_PACKINGS:
        raise UsageError(
            f"twd does not write {target.suffix} files.", f"It compresses as {listed(COMPRESSIONS)}."
        )
    for name in inputs:
        with suppress(OSError):
            read = os.fstat(sys.stdin.fileno()) if name == "-" else os.stat(name)
            if os.path.isfile(path) and os.path.samestat(read, os.stat(path)):
                raise UsageError(
                    f"{path} is an input, and would be replaced.", "Give the output another name."
                )
    with _writing(path):
        if is_stream(target):
            return
        os.scandir(Path(os.path.realpath(target)).parent).close()
        with suppress(FileNotFoundError):
            # Renaming needs no right to the file itself, so it would replace one that is meant to be kept.
            if not (os.stat(target).st_mode & 0o222 and os.access(target, os.W_OK)):
                raise PermissionError("it is read-only")


def check_model_path(path: FilePath, inputs: Iterable[str]) -> None:
    check_output(path, inputs)
    if format_of(os.fspath(path)) not in (None, "json"):
        raise UsageError(
            f"A model is JSON, so it is not saved as {path}.",
            "Use -o model.json. For a report, add --format and send stdout to a file, or use twd explain.",
        )


def is_stream(target: Path) -> bool:
    """A device, a pipe, or a name for a file that is open already: none can be renamed over."""
    is_open = re.fullmatch(r"/dev/(stdout|stderr|fd/\d+)|/proc/\w+/fd/\d+", os.path.abspath(target))
    return bool(is_open) or (target.exists() and not target.is_file() and not target.is_dir())


@contextmanager
def _writing(path: FilePath) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise TwdError(
            f"{path} cannot be written: {error.strerror or error}.", "It is left as it was."
        ) from error


@contextmanager
def replacing(path: FilePath, inputs: Iterable[str] = ()) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is whole."""
    check_output(path, inputs)
    target = Path(path)
    with _writing(path):
        if is_stream(target):
            with open(target, "ab") as file:
                yield file
            return
        target = target.resolve()
        draft = target.with_name(f".twd-{os.urandom(6).hex()}.tmp")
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
