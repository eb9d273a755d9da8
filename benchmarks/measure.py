"""Timing whole processes, and printing what was found."""

import subprocess
import sys
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

TWD = str(Path(sys.executable).with_name("twd"))
DATA = Path(__file__).parent / "data"  # generated inputs; git ignores it

# A child's peak memory starts at its parent's, so a small process in between does the measuring.
_MEASURER = """
import os, subprocess, sys, time
start = time.perf_counter()
child = subprocess.Popen(sys.argv[2:])
_, status, usage = os.wait4(child.pid, 0)
seconds = time.perf_counter() - start
open(sys.argv[1], "w").write(f"{seconds} {usage.ru_utime + usage.ru_stime} {usage.ru_maxrss}")
sys.exit(os.waitstatus_to_exitcode(status))
"""


@dataclass(frozen=True)
class Timing:
    seconds: float
    cpu_seconds: float
    peak_mib: float


def run(command: Sequence[object], stdin: IO[bytes] | None = None) -> Timing:
    with tempfile.NamedTemporaryFile("r") as report:
        measurer = [sys.executable, "-S", "-c", _MEASURER, report.name]
        subprocess.run([*measurer, *map(str, command)], stdin=stdin, stdout=subprocess.DEVNULL, check=True)
        seconds, cpu, peak = map(float, report.read().split())
    return Timing(seconds, cpu, peak / (2**20 if sys.platform == "darwin" else 2**10))


def side_by_side(
    commands: Mapping[str, Sequence[object]], repeats: int = 3, outputs: Mapping[str, Path] | None = None
) -> dict[str, Timing]:
    """Each command's best time and worst memory. They take turns, so that a slow spell falls on all alike."""
    runs: dict[str, list[Timing]] = {name: [] for name in commands}
    for _ in range(repeats):
        for name, command in commands.items():
            if outputs:
                outputs[name].unlink(missing_ok=True)  # or freeing its pages would be timed too
            runs[name].append(run(command))
    return {
        name: Timing(
            min(t.seconds for t in all_), min(t.cpu_seconds for t in all_), max(t.peak_mib for t in all_)
        )
        for name, all_ in runs.items()
    }


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As Markdown, a row at a time."""
    print(f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        cells = ("" if cell == "nan" else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)
