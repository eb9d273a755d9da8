"""twd beside polars, DuckDB and pandas, as whole processes, with the answers checked equal."""

import argparse
import compileall
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

import twd_cli
from benchmarks import tables
from benchmarks.measure import TWD, Timing, print_table, run, side_by_side

PEERS = Path(__file__).with_name("peers.py")
PAPER = Path(__file__).parent.parent / "samples" / "paper"
GROUP_PEERS = ("polars_groups", "duckdb_groups", "pandas_groups")


def check_equal(ours: Path, theirs: Path, in_order: bool) -> None:
    """The peers number their groups in no fixed order, so the names are left out."""
    frames = [
        pl.scan_csv(path, infer_schema=False).drop("twd_group", strict=False) for path in (ours, theirs)
    ]
    names = frames[0].collect_schema().names()
    numeric = [name for name in names if name.startswith(("twd_", "p_")) and name != "twd_action"]
    texts = [name for name in names if name not in numeric]
    left, right = (
        (frame if in_order else frame.sort(texts)).select(*texts, pl.col(numeric).cast(pl.Float64)).collect()
        for frame in frames
    )
    gap = (left[numeric] - right[numeric]).select(pl.all().abs().max()).max_horizontal().item()
    if not left[texts].equals(right[texts]) or gap > 1e-9:
        raise SystemExit(f"{ours} and {theirs} differ")


def race(job: str, table: Path, flags: Sequence[str], peers: Sequence[str], repeats: int) -> list[str]:
    costs = tables.cost_file()
    run(["cat", table])  # so that no one is timed on the disk
    with tempfile.TemporaryDirectory(dir=table.parent) as folder:
        outputs = {name: Path(folder, f"{name}.csv") for name in ("twd", *peers)}
        commands = {name: [sys.executable, PEERS, name, table, costs, outputs[name]] for name in peers}
        times = side_by_side(
            {"twd": [TWD, *flags, table, "--costs", costs, "-o", outputs["twd"]], **commands},
            repeats,
            outputs,
        )
        for name in peers:
            check_equal(outputs["twd"], outputs[name], in_order=not name.endswith("groups"))
    ours = times.pop("twd")
    others = ", ".join(f"{name.partition('_')[0]} {time.seconds:.2f}" for name, time in times.items())
    ratio = min(time.seconds for time in times.values()) / ours.seconds
    return [job, f"{ours.seconds:.2f}", others, f"{ratio:.2f}×", f"{ours.peak_mib:.0f}"]


def races(rows: int, seed: int, repeats: int, only: str, peers: Sequence[str]) -> Iterator[list[str]]:
    eight, twenty = tables.words(8, seed), tables.words(20, seed)
    jobs = {
        f"{rows:,} rows, 8 attributes": (
            lambda: tables.written("plain", eight, rows, seed),
            ["classify"],
            peers,
        ),
        "the same with an id column": (
            lambda: tables.written("id", eight, rows, seed, ids=True),
            ["classify"],
            peers,
        ),
        "the same, quoted": (
            lambda: tables.written("quoted", eight, rows, seed, quoted=True),
            ["classify"],
            peers,
        ),
        f"{rows // 20:,} rows, 20 attributes, distinct": (
            lambda: tables.written("distinct", twenty, rows // 20, seed),
            ["classify"],
            peers,
        ),
        f"`--show rows`, {rows:,} rows": (
            lambda: tables.written("plain", eight, rows, seed),
            ["classify", "--show", "rows"],
            ["polars_rows"],
        ),
        f"`decide`, {rows // 2:,} rows": (
            lambda: tables.written("scores", tables.scores, rows // 2, seed),
            ["decide"],
            ["polars_scores"],
        ),
    }
    for job, (table, flags, rivals) in jobs.items():
        if only in job:
            yield race(job, table(), flags, rivals, repeats)


def ten_times(rows: int, seed: int) -> Timing:
    """The first table ten times over, through a pipe, which spares the disk ten gigabytes."""
    table = tables.written("plain", tables.words(8, seed), rows, seed)
    script = 'cat "$0"; for _ in 1 2 3 4 5 6 7 8 9; do tail -n +2 "$0"; done'
    with subprocess.Popen(["sh", "-c", script, table], stdout=subprocess.PIPE) as feed:
        return run([TWD, "classify", "-", "--costs", tables.cost_file(), "--format", "csv"], feed.stdout)


def start_up() -> Iterator[list[str]]:
    small = [TWD, "classify", PAPER / "table.csv", "--costs", PAPER / "m0.csv"]
    commands = {
        "`import pandas`": [sys.executable, "-c", "import pandas"],
        "the paper's 16 rows, as CSV": [*small, "--format", "csv"],
        "the paper's 16 rows, as tables": small,
        "`twd --help`": [TWD, "--help"],
    }
    times = side_by_side(commands, repeats=10)
    for job, time in times.items():
        yield [job, f"{time.seconds:.3f}", f"{time.seconds / times['`import pandas`'].seconds:.2f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=20_000_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only", default="", help="just the jobs whose names hold this text")
    parser.add_argument("--peers", nargs="+", default=GROUP_PEERS, choices=GROUP_PEERS)
    asked = parser.parse_args()
    compileall.compile_dir(
        Path(twd_cli.__file__).parent, quiet=1
    )  # as installing does, and has for the peers
    header = ["Job", "twd, s", "Peers, s", "Against the fastest", "twd's peak MiB"]
    print_table(header, races(asked.rows, asked.seed, asked.repeats, asked.only, asked.peers))
    if not asked.only:
        time = ten_times(asked.rows, asked.seed)
        print(f"\n{10 * asked.rows:,} rows from a pipe: {time.seconds:.1f} s, {time.peak_mib:.0f} MiB")
        print_table(["Start-up", "Seconds", "Of importing pandas"], start_up())


if __name__ == "__main__":
    main()
