"""Small files for tests."""

import csv
import io
from fractions import Fraction

COSTS = "true,yes,no,defer\nyes,0,4,1\nno,4,0,1\n"


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return text.getvalue()


def cost_csv(costs, actions=None):
    actions = actions or list(next(iter(costs.values())))
    return as_csv(
        [["true", *actions], *([truth, *(row[a] for a in actions)] for truth, row in costs.items())]
    )


def random_rows(random, classes, attributes=2, most=40):
    """Few values and few rows, so that groups are mixed and ties are common."""
    rows = random.randint(1, most)
    return [
        [*random.choices(["low", "mid", "high"], k=attributes), random.choice(classes)] for _ in range(rows)
    ]


def random_costs(random, classes, actions):
    scale = random.choice([1, Fraction(1, 10), Fraction(1, 3), 10**17, 10**30])
    return {truth: {action: random.randint(-1, 4) * scale for action in actions} for truth in classes}


def table_csv(rows):
    return as_csv([[*(f"a{n + 1}" for n in range(len(rows[0]) - 1)), "d"], *rows])
