"""Small inputs with the right answer, each standing for a kind of fault."""

import gzip
import tomllib
from functools import reduce
from pathlib import Path

import pytest


def cases():
    for path in sorted((Path(__file__).parent / "cases").glob("*.toml")):
        book = tomllib.loads(path.read_text(encoding="utf-8"))
        for name, case in book["case"].items():
            yield pytest.param(case | {"files": book["files"] | case.get("files", {})}, id=name)


@pytest.mark.parametrize("case", list(cases()))
def test_case(twd, case):
    for name, file in case["files"].items():
        data = file.encode() if isinstance(file, str) else file["text"].encode(file["encoding"])
        twd.write(name, gzip.compress(data) if name.endswith(".gz") else data)
    if "before" in case:
        twd(case["before"])
    run = twd(case["run"], case.get("stdin"), case.get("exit", 0))
    assert [text for text in case.get("stdout", []) if text not in run.out] == []
    assert [text for text in case.get("stderr", []) if text not in run.err] == []
    for path, wanted in case.get("json", {}).items():
        found = reduce(lambda at, step: at[int(step) if step.isdigit() else step], path.split("."), run.json)
        assert found == (pytest.approx(wanted, abs=1e-9) if isinstance(wanted, float) else wanted)
    for name, wanted in case.get("column", {}).items():
        assert run.column(name) == wanted
