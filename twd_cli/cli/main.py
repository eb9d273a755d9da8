"""The start of the process. It imports next to nothing, so that even an early Ctrl-C is a quiet one."""

import gc
import os
import signal
import sys
from types import FrameType
from typing import NoReturn

_stopped_by: list[int] = []  # the signal, once one has come


def _stop(number: int, frame: FrameType | None) -> NoReturn:
    _stopped_by.append(number)
    sys.exit(128 + number)  # unwinds, so that a half-written file is removed


def _leave_if_stopped() -> None:
    """Without waiting for threads, and whatever a library has made of the exception on its way up."""
    if _stopped_by:
        os._exit(128 + _stopped_by[0])


def _on_lost_exception(lost: "sys.UnraisableHookArgs") -> None:
    _leave_if_stopped()
    sys.__unraisablehook__(lost)


def run() -> None:
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)
        if number and signal.getsignal(number) is not signal.SIG_IGN:  # as it is under nohup
            signal.signal(number, _stop)
    sys.unraisablehook = _on_lost_exception
    try:
        from twd_cli.cli.process import tune_process

        tune_process()
        from twd_cli.cli.commands import twd

        twd(prog_name="twd")
    except OSError as error:  # from --help, which is written before any command runs
        sys.exit(f"Error: The output cannot be written: {error.strerror}.")
    finally:
        _leave_if_stopped()
        gc.freeze()  # or the collector would walk every module again on exit
