"""Held-out cost and fitting time beside the peers, then fit and predict at scale.

python -m benchmarks.learning [FOLDER] [--quick] [--only cost|unseen|scale]

FOLDER holds NAME.csv, with the class last, and costs/NAME.csv.
"""

import argparse
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
from interpret.glassbox import ExplainableBoostingClassifier
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from threadpoolctl import threadpool_limits

import twd_cli
from benchmarks import learning_tables, tables
from benchmarks.measure import TWD, print_table, run

FOLDS = 5
QUICK_TABLES, QUICK_ROWS, QUICK_SCALE = 3, 400, 20_000


def encoded(classifier):
    numbers = make_pipeline(SimpleImputer(add_indicator=True), StandardScaler())
    words = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    columns = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")), remainder=words
    )
    return make_pipeline(columns, classifier)


PEERS = {
    "EBM": lambda: ExplainableBoostingClassifier(outer_bags=2, max_rounds=2000, n_jobs=1, random_state=0),
    "Logistic": lambda: encoded(LogisticRegression(max_iter=1000)),
    "Forest": lambda: encoded(RandomForestClassifier(random_state=0)),
    "Boosting": lambda: encoded(HistGradientBoostingClassifier(random_state=0)),
}
METHODS = {"twd": "auto", "Counts": "table"}
NAMES = ["twd", *PEERS, "Counts"]


def one_fold(name, training, held, costs):
    """The held-out rows' actions, the CPU seconds of the fit, and the model's size."""
    start = time.process_time()
    if name in METHODS:
        fitted = twd_cli.fit(training, costs, method=METHODS[name], id="none", values="exact")
        seconds = time.process_time() - start
        actions = twd_cli.predict(held, fitted).to_frame()["twd_action"]
        return actions, seconds, [fitted.summary.get(key, 0) for key in ("terms", "conjunctions")]
    classifier = twd_cli.ThreeWayClassifier(costs, PEERS[name]()).fit(
        training.iloc[:, :-1], training.iloc[:, -1]
    )
    seconds = time.process_time() - start
    return classifier.decide(held.iloc[:, :-1]), seconds, [0, 0]


def compared(table, costs):
    """Each model's cost per row in deferrals; twd's and EBM's seconds; twd's terms and conjunctions."""
    truth, prices = table.iloc[:, -1], (costs / costs.iloc[0, -1]).stack()
    cost, seconds, size = dict.fromkeys(NAMES, 0.0), dict.fromkeys(NAMES, 0.0), np.zeros(2)
    for training, held in StratifiedKFold(FOLDS, shuffle=True, random_state=0).split(table, truth):
        for name in NAMES:
            actions, spent, terms = one_fold(name, table.iloc[training], table.iloc[held], costs)
            cost[name] += prices.loc[list(zip(truth.iloc[held], actions, strict=True))].sum() / len(table)
            seconds[name] += spent / FOLDS
            size += np.array(terms) / FOLDS
    return [*cost.values(), seconds["twd"], seconds["EBM"], *size]


def cost_table(title, cases, quick):
    def line(name, figures):
        formats = [".3f"] * len(NAMES) + [".2f", ".2f", ".0f", ".0f"]
        return [name, *map(format, figures, formats)]

    def lines():
        for name, table, costs in cases[:QUICK_TABLES] if quick else cases:
            found.append(compared(learning_tables.at_most(QUICK_ROWS, table) if quick else table, costs))
            yield line(name, found[-1])
        yield line("**Mean**", np.mean(found, axis=0))

    found = []
    print(f"\n## {title}")
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        print_table(["Table", *NAMES, "twd, s", "EBM, s", "Terms", "Conjunctions"], lines())
    means = dict(zip([*NAMES, "ours", "theirs"], np.mean(found, axis=0), strict=False))
    best = min(PEERS, key=means.get)
    print(
        f"\ntwd costs {means['twd'] / means[best]:.3f} of the best peer ({best}) and "
        f"{means['twd'] / means['Counts']:.3f} of the counts, "
        f"and fits {means['theirs'] / means['ours']:.1f}× as fast as EBM."
    )


def scale_table(folder, quick):
    rows = QUICK_SCALE if quick else 1_000_000
    inputs = {
        f"{rows:,} rows, 10 numbers and 10 words": (
            tables.written("mixed", learning_tables.mixed, rows, 1),
            tables.cost_file(),
        )
    }
    if (folder / "adult.csv").exists() and not quick:
        inputs["adult.csv"] = folder / "adult.csv", folder / "costs/adult.csv"

    def lines(model):
        for name, (table, costs) in inputs.items():
            for job, flags in {"fit": ["--costs", costs, "-o", model], "predict": ["--model", model]}.items():
                timing = run([TWD, job, table, *flags, "-q"])
                yield (
                    name,
                    job,
                    f"{timing.seconds:.1f}",
                    f"{timing.cpu_seconds:.1f}",
                    f"{timing.peak_mib:.0f}",
                )

    print("\n## Whole processes")
    with tempfile.TemporaryDirectory() as scratch:
        print_table(
            ["Input", "Command", "Seconds", "CPU seconds", "Peak MiB"], lines(Path(scratch, "model.json"))
        )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", nargs="?", type=Path, default=Path(__file__).parents[2] / "shared/data")
    parser.add_argument("--quick", action="store_true", help="a few small tables, to see that it runs")
    parser.add_argument("--only", choices=["cost", "unseen", "scale"])
    options = parser.parse_args()
    if options.only in (None, "cost"):
        if cases := learning_tables.in_folder(options.folder):
            cost_table(f"Tables in {options.folder.name}", cases, options.quick)
        else:
            print(f"\nThere are no tables with costs in {options.folder}.")
    if options.only in (None, "unseen"):
        cost_table("Bundled and generated tables", learning_tables.bundled_and_generated(), options.quick)
    if options.only in (None, "scale"):
        scale_table(options.folder, options.quick)


if __name__ == "__main__":
    main()
