"""The scripts that a user would write in twd's place: peers.py JOB TABLE COSTS OUTPUT

They check nothing, and do not put the groups in order, which favours them.
"""

import csv
import sys


def read_costs(path):
    """Each action's cost by true class, in tenths, so that ties are exact here too."""
    with open(path) as file:
        header, *rows = csv.reader(file)
    return {
        action: {row[0]: round(10 * float(row[a])) for row in rows} for a, action in enumerate(header) if a
    }


def polars_action(risks):
    import polars as pl

    least, (*others, last) = pl.min_horizontal(*risks.values()), risks
    action = pl.lit(last)
    for name in reversed(others):
        action = pl.when(risks[name] == least).then(pl.lit(name)).otherwise(action)
    return action.alias("twd_action"), least


def polars_decided(table, costs):
    import polars as pl

    scan, classes = pl.scan_csv(table), list(costs["defer"])
    attributes = [name for name in scan.collect_schema().names() if name not in ("id", "class")]
    counts = scan.group_by(attributes).agg((pl.col("class") == name).sum().alias(name) for name in classes)
    size = pl.sum_horizontal(classes)
    risks = {action: sum(pl.col(name) * cost for name, cost in row.items()) for action, row in costs.items()}
    action, least = polars_action(risks)
    return (
        scan,
        attributes,
        counts.with_row_index("number", 1).select(
            pl.format("X{}", "number").alias("twd_group"),
            *attributes,
            size.alias("twd_size"),
            *((pl.col(name) / size).alias(f"twd_p_{name}") for name in classes),
            *((risk / (10 * size)).alias(f"twd_risk_{name}") for name, risk in risks.items()),
            action,
            (least / (10 * size)).alias("twd_risk"),
        ),
    )


def polars_groups(table, costs, output):
    polars_decided(table, costs)[2].drop("twd_risk").sink_csv(output)


def polars_rows(table, costs, output):
    scan, attributes, groups = polars_decided(table, costs)
    decided = groups.select(*attributes, "twd_action", "twd_risk", "twd_group").collect(engine="streaming")
    scan.join(decided.lazy(), on=attributes, how="left", maintain_order="left").sink_csv(output)


def polars_scores(table, costs, output):
    import polars as pl

    risks = {
        action: sum(pl.col(f"p_{k}") * (cost / 10) for k, cost in row.items())
        for action, row in costs.items()
    }
    action, least = polars_action(risks)
    copies = (pl.col(f"p_{name}").alias(f"twd_p_{name}") for name in costs["defer"])
    pl.scan_csv(table).with_columns(action, least.alias("twd_risk"), *copies).sink_csv(output)


def duckdb_groups(table, costs, output):
    import duckdb

    with open(table) as file:
        attributes = ", ".join(name for name in next(csv.reader(file)) if name not in ("id", "class"))
    classes = list(costs["defer"])
    risks = {
        action: " + ".join(f"{cost} * {name}" for name, cost in row.items()) for action, row in costs.items()
    }
    duckdb.sql(f"""
        copy (
            select 'X' || row_number() over () as twd_group, {attributes}, twd_size,
                {", ".join(f"{name} / twd_size as twd_p_{name}" for name in classes)},
                {", ".join(f"({risk}) / (10 * twd_size) as twd_risk_{name}" for name, risk in risks.items())},
                case least({", ".join(risks.values())})
                    {" ".join(f"when {risk} then '{name}'" for name, risk in risks.items())} end as twd_action
            from (
                select {attributes}, count(*) as twd_size,
                    {", ".join(f"count(*) filter (class = '{name}') as {name}" for name in classes)}
                from read_csv('{table}') group by all
            )
        ) to '{output}'
    """)


def pandas_groups(table, costs, output):
    import pandas as pd

    rows = pd.read_csv(table, dtype="category", usecols=lambda name: name != "id")
    prices = pd.DataFrame(costs)
    counts = rows.groupby(list(rows), observed=True, sort=False).size().unstack(fill_value=0)[prices.index]
    size, weighed = counts.sum(axis=1), counts @ prices
    parts = [
        size.rename("twd_size"),
        counts.div(size, axis=0).add_prefix("twd_p_"),
        weighed.div(10 * size, axis=0).add_prefix("twd_risk_"),
        weighed.idxmin(axis=1).rename("twd_action"),
    ]
    groups = pd.concat(parts, axis=1).reset_index()
    groups.insert(0, "twd_group", "X" + (groups.index + 1).astype(str))
    groups.to_csv(output, index=False)


if __name__ == "__main__":
    job, table, costs, output = sys.argv[1:]
    globals()[job](table, read_costs(costs), output)
