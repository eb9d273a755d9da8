"""The time that reducts take, as whole processes, and how good the learned test plans are."""

import argparse
import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import twd_cli
from benchmarks import tables
from benchmarks.measure import TWD, print_table, run, side_by_side
from benchmarks.populations import KINDS, KnownPopulation

TRAINING_ROWS = 6_000


def all_reducts(folder: Path, uci: Path) -> Iterator[list[object]]:
    names = ("kr-vs-kp", "lymph", "mushroom")
    commands = {
        n: [TWD, "reduct", uci / f"{n}.csv", "--all", "-q", "-o", folder / f"{n}.json"] for n in names
    }
    times = side_by_side({"pandas": [sys.executable, "-c", "import pandas"], **commands}, repeats=7)
    for name in names:
        summary, time = json.loads((folder / f"{name}.json").read_text())["summary"], times[name]
        ratio = time.seconds / times["pandas"].seconds
        yield [
            name,
            summary["reducts"],
            summary["exact"],
            f"{time.seconds:.2f}",
            f"{ratio:.1f}",
            f"{time.peak_mib:.0f}",
        ]


def large_tables(folder: Path, seed: int) -> Iterator[list[object]]:
    costs = ["--costs", tables.cost_file()]
    for rows, attributes in ((1_000_000, 20), (100_000, 500)):
        table = tables.written(f"words{attributes}", tables.words(attributes, seed), rows, seed)
        for job, flags in (("reduct", []), ("reduct", costs), ("sequential", costs)):
            time = run([TWD, job, table, *flags, "-q", "-o", folder / "found.json"])
            summary = json.loads((folder / "found.json").read_text())["summary"]
            found = [summary.get("size", summary.get("stages")), summary["exact"]]
            command = f"`{job}{' --costs' * bool(flags)}`"
            yield [f"{rows:,} × {attributes}", command, *found, f"{time.seconds:.1f}", f"{time.peak_mib:.0f}"]


def known_populations(seed: int, each: int) -> Iterator[list[object]]:
    for kind in KINDS:
        excess = []
        for number in range(each):
            population = KnownPopulation(kind, seed * each + number)
            model = twd_cli.fit(
                population.draw(TRAINING_ROWS), population.costs, test_costs=population.prices
            )
            excess.append(population.true_cost(model) / population.optimum() - 1)
        yield [
            kind,
            f"{sum(share <= 0.05 for share in excess)} of {each}",
            f"{np.mean(excess):.1%}",
            f"{max(excess):.1%}",
        ]


def heart_disease(seed: int, uci: Path) -> Iterator[list[object]]:
    for error in (200, 600, 2000):
        costs = pd.DataFrame(
            {"true": ["<50", ">50_1"], "<50": [0, 2 * error], ">50_1": [error, 0], "defer": 0.4 * error}
        )
        result = twd_cli.evaluate(
            uci / "heart-c.csv", costs, test_costs=uci / "costs/heart-c-tests.csv", seed=seed
        )
        keys = ("mean_cost", "standard_error", "no_tests_cost", "all_tests_cost", "fixed_set_cost")
        yield [f"{error:,}", *(f"{result.summary[key]:.0f}" for key in keys)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="?", type=Path, help="a folder with UCI tables in data/")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--populations", type=int, default=20, help="of each kind")
    parser.add_argument("--only", choices=["speed", "plans"])
    asked = parser.parse_args()
    uci = asked.tables and asked.tables / "data"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if asked.only != "plans":
            if uci:
                header = ["Table", "Reducts", "Exact", "Seconds", "Of importing pandas", "Peak MiB"]
                print_table(header, all_reducts(folder, uci))
            header = ["Rows × attributes", "Command", "Attributes used", "Exact", "Seconds", "Peak MiB"]
            print_table(header, large_tables(folder, asked.seed))
        if asked.only != "speed":
            header = ["Tests", "Within 5%", "Mean excess", "Worst"]
            print_table(header, known_populations(asked.seed, asked.populations))
            if uci:
                header = ["E", "Plan", "Standard error", "No tests", "All tests", "Best fixed set"]
                print_table(header, heart_disease(asked.seed, uci))


if __name__ == "__main__":
    main()
