"""The query gives `predict`'s answers in SQLite, DuckDB and a real PostgreSQL server."""

import io
import os
import shutil
import socket
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest
import sqlglot
from sqlglot import exp

import twd_cli

MODELS = Path(__file__).parent.parent / "models"
CITIES = ["o'fallon", "Évry", "St. Paul", "x*/; DROP TABLE t; --", "back\\slash", "良好"]
TYPES = {
    "order": "DOUBLE",
    'the "city"': "TEXT",
    "opened": "DATE",
    "owner": "BOOLEAN",
    "zip": "INT",
    "amount": "INT",
}
TWO = {"good": {"approve": 0, "it's no": 3, "refer": 1}, "bad": {"approve": 6, "it's no": 0, "refer": 1}}
BY_ROW = {
    "good": {"approve": "-amount/50", "decline": 0, "refer": "min(30, 2000/amount)"},
    "bad": {"approve": "0.3*amount + 4", "decline": 0, "refer": "max(5, amount/20)"},
}


def loans(rows, seed, classes):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "order": rng.uniform(0, 3, rows).round(1),
            'the "city"': rng.choice(CITIES, rows),
            "opened": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(900, size=rows), "D"),
            "owner": rng.random(rows) < 0.4,
            "zip": rng.choice([501, 1002, 90210], rows),
            "amount": rng.integers(1, 900, rows),
        }
    )
    lean = (
        -3
        + table["order"]
        + 2 * table['the "city"'].isin(CITIES[:2])
        + 1.5 * (table["opened"] > "2021-06-01")
    )
    lean += 2 * (table["owner"] & (table["zip"] == 501)) - 1.5 * (table['the "city"'] == CITIES[3])
    table["d"] = np.array(["good", "bad", "late"])[
        np.digitize(lean + rng.logistic(size=rows), [0, 2][: classes - 1])
    ]
    table['the "city"'] = table['the "city"'].mask(
        rng.random(rows) < 0.1, rng.choice(["ÉVRY", "O'Fallon ", "ST. PAUL."], rows)
    )
    table["order"] = table["order"].mask(rng.random(rows) < 0.05)
    return table


@pytest.fixture(scope="module")
def postgres():
    """A server of its own on loopback, and the command that reaches it."""
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)
    if programs is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL is not installed")
    with tempfile.TemporaryDirectory() as folder, socket.create_server(("127.0.0.1", 0)) as spare:
        port, user = (
            spare.getsockname()[1],
            "postgres" if os.geteuid() == 0 else None,
        )  # it refuses to run as root
        spare.close()
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            subprocess.run(
                [programs / program, "-D", "data", *arguments],
                user=user,
                cwd=folder,
                check=True,
                stdout=subprocess.DEVNULL,
            )

        run("initdb", "-U", "twd", "-A", "trust", "-E", "UTF8", "--no-sync", "--locale=C.UTF-8")
        run("pg_ctl", "start", "-w", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k {folder}")
        yield [
            programs / "psql",
            "-X",
            "-q",
            "--csv",
            "-v",
            "ON_ERROR_STOP=1",
            "-h",
            "127.0.0.1",
            "-p",
            str(port),
            "-U",
            "twd",
            "postgres",
        ]
        run("pg_ctl", "stop", "-m", "immediate")


@pytest.fixture(params=["sqlite", "duckdb", "postgres"])
def queried(request):
    dialect = request.param

    def run(model, table, types, costs=None):
        names = ", ".join(
            f"{exp.to_identifier(name, quoted=True).sql()} {kind}"
            for name, kind in {"n": "INT", **types}.items()
        )
        cells = table[list(types)].astype(object).where(table.notna(), None).itertuples()
        values = exp.values(
            [tuple(str(c.date()) if isinstance(c, pd.Timestamp) else c for c in row) for row in cells]
        ).sql(dialect)
        script = [
            sqlglot.transpile(f'CREATE TEMPORARY TABLE "group" ({names})', write=dialect)[0],
            f'INSERT INTO "group" {values}',
        ]
        query = twd_cli.export(model, costs, dialect=dialect, from_="group")
        if dialect == "postgres":
            done = subprocess.run(
                request.getfixturevalue("postgres"),
                input=";".join([*script, query]),
                capture_output=True,
                text=True,
            )
            assert not done.stderr
            return pd.read_csv(io.StringIO(done.stdout)).sort_values("n", ignore_index=True)
        with closing((sqlite3 if dialect == "sqlite" else duckdb).connect(":memory:")) as database:
            *_, cursor = map(database.execute, [*script, query])
            return pd.DataFrame(
                cursor.fetchall(), columns=[own[0] for own in cursor.description]
            ).sort_values("n", ignore_index=True)

    return run


def assert_same(found, wanted):
    assert found["twd_action"].tolist() == wanted["twd_action"].tolist()
    for name in ["twd_risk", "twd_score", *(name for name in wanted if name.startswith("twd_p_"))]:
        assert found[name].astype(float).to_numpy() == pytest.approx(
            wanted[name].to_numpy(), nan_ok=True, abs=1e-8
        ), name


@pytest.fixture(
    scope="module",
    params=[
        (2, TWO, "scorecard"),
        (3, (4, 1), "scorecard"),
        (2, BY_ROW, "scorecard"),
        (2, TWO, "table"),
        (3, (2, 1), "table"),
    ],
)
def model(request):
    classes, costs, method = request.param
    return twd_cli.fit(loans(1500, 0, classes), costs, method=method)


def test_every_row_gets_predicts_answer(model, queried):
    new = loans(500, 1, 2).astype({"owner": object, "zip": "Int64"})
    new.loc[:20, 'the "city"'], new.loc[15:40, ['the "city"', "owner", "opened"]], new.loc[50:60, "zip"] = (
        "Lyon",
        None,
        7,
    )
    new.loc[58:70, "zip"] = None
    assert_same(queried(model, new, TYPES), model.predict(new, explain=True).to_frame())


@pytest.mark.parametrize("name", ["1-scorecard", "1-table"])
def test_models_of_format_1(queried, name):
    new, path = pd.read_csv(MODELS / "new.csv"), MODELS / f"{name}.json"
    assert_same(
        queried(path, new, {"kids": "DOUBLE", "status": "TEXT", "months": "DOUBLE"}),
        twd_cli.predict(new, path, explain=True).to_frame(),
    )


def test_a_row_whose_costs_cannot_be_had_gets_no_action(queried):
    new = loans(3, 1, 2).assign(amount=pd.array([5, None, 0], "Int64"))
    model = twd_cli.fit(loans(200, 0, 2), TWO, method="table", attributes="zip")
    assert queried(model, new, TYPES, BY_ROW)["twd_action"].isna().tolist() == [False, True, True]


def test_the_command_and_what_it_refuses(twd):
    query = twd(f"export {MODELS}/2-scorecard.json --to sql --from risk.loans").out
    assert "FROM risk.loans s" in query
    assert all(
        f"/* {term} */" in query
        for term in twd_cli.load(MODELS / "2-scorecard.json")["terms"]["twd_term"][1:]
    )
    for dialect in ("snowflake", "bigquery", "mysql", "tsql", "spark"):
        assert (
            len(sqlglot.parse(twd(f"export {MODELS}/2-scorecard.json --dialect {dialect}").out, dialect)) == 1
        )
    assert "is an ensemble" in twd(f"export {MODELS}/2-ensemble.json", code=2).err
    assert "is a plan" in twd(f"export {MODELS}/1-plan.json", code=2).err
    assert "duckdb" in twd(f"export {MODELS}/2-table.json --dialect cobol", code=2).err
