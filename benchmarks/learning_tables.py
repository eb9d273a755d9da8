"""The tables on which learners are compared: (name, table with the class last, costs with deferring last)."""

import numpy as np
import pandas as pd
import polars as pl
from sklearn import datasets

from benchmarks.tables import CLASSES, words

MOST_ROWS = 6_000
TOO_SLOW_FOR_EBM = ("letter", "soybean", "splice")


def at_most(rows, table):
    return table.sample(rows, random_state=0) if len(table) > rows else table


def in_folder(folder):
    cases = []
    for path in sorted(folder.glob("*.csv")):
        if path.stem not in TOO_SLOW_FOR_EBM and (prices := folder / "costs" / path.name).exists():
            table = pd.read_csv(path, keep_default_na=False, na_values=["", "?"], skipinitialspace=True)
            texts = [
                name for name in table if table[name].dtype.kind not in "if" or name == table.columns[-1]
            ]
            table[texts] = table[texts].astype(object).fillna("?").astype(str).astype(object)
            if table.columns[0] in texts and table.iloc[:, 0].nunique() > 0.95 * len(table):
                table = table.iloc[:, 1:]  # row names
            cases.append(
                (path.stem, at_most(MOST_ROWS, table), pd.read_csv(prices, index_col=0, dtype={"true": str}))
            )
    return cases


def bundled_and_generated():
    """Each with costs drawn at random: a class's mistakes cost from 2.5 to 12 deferrals."""
    random = np.random.default_rng(0)
    friedman, response = datasets.make_friedman1(1500, noise=2, random_state=0)
    diabetes, progress = datasets.load_diabetes(return_X_y=True, scaled=False)
    digits, digit = datasets.load_digits(return_X_y=True)
    loops = np.isin(digit, [3, 8, 9])
    made = mixed(random, 3000).to_pandas()
    sources = {
        "breast-diagnostic": datasets.load_breast_cancer(return_X_y=True),
        "diabetes-progress": (diabetes, progress > np.median(progress)),
        "digits-3-8-9": (digits[loops], digit[loops]),
        "friedman": (friedman, np.digitize(response, [12, 17])),
        "clusters": datasets.make_classification(1500, 15, n_informative=5, flip_y=0.08, random_state=0),
        "rare": datasets.make_classification(3000, 10, n_informative=4, weights=[0.93], random_state=1),
        "spheres": datasets.make_hastie_10_2(1500, random_state=0),
        "mixed": (made.iloc[:, :-1], made["class"]),
    }
    cases = []
    for name, (cells, labels) in sources.items():
        table = pd.DataFrame(cells).rename(columns=lambda column: f"x{column}")
        table["class"] = [f"c{label}" for label in labels]
        classes = sorted(set(table["class"]))
        errors = (1 - np.eye(len(classes))) * random.uniform(2.5, 12, (len(classes), 1)).round(1)
        cases.append(
            (name, table, pd.DataFrame(errors, pd.Index(classes, name="true"), classes).assign(defer=1.0))
        )
    return cases


def mixed(random, rows):
    """Ten numbers and ten words, nearly every row distinct, with trends, a bend and two joint effects."""
    texts = words(10, 0)(random, rows).drop("class")
    x = random.normal(size=(10, rows)).round(4)
    first, second = ((texts[name] == texts[name].min()).to_numpy() for name in ("a1", "a2"))
    leans = [
        0 * x[0],
        2 * x[0] + np.abs(x[1]) - 2 * first,
        2 * x[2] - x[0] + x[3] * x[4] + 4 * (second & (x[5] > 0)) - 1,
    ]
    truth = (np.array(leans) + random.gumbel(size=(len(leans), rows))).argmax(axis=0)
    numbers = pl.DataFrame({f"n{index + 1}": column for index, column in enumerate(x)})
    return numbers.hstack(texts).with_columns(pl.Series("class", CLASSES).gather(truth))
