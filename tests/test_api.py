import io

import pandas as pd
import pytest

import twd_cli

COSTS = pd.DataFrame({0: [0, 5], 1: [5, 0], "defer": [1, 1]})


def test_rows_keep_a_frames_index_and_types():
    scores = pd.DataFrame({"p_1": [0.99, 0.01, 0.5]}, index=[2, 0, 0])
    decided = twd_cli.decide(scores, COSTS, block_bytes=2).to_frame()
    pd.testing.assert_frame_equal(decided[["p_1"]], scores)
    assert list(decided["twd_action"]) == ["1", "0", "defer"]
    table = pd.DataFrame([[3, 0], [3, 1], [4, 1]], index=list("cab"))
    rows = twd_cli.classify(table, COSTS, decision=1)["rows"]
    assert rows["twd_action"].to_dict() == {"c": "defer", "a": "defer", "b": "1"}


@pytest.mark.parametrize(
    "cells",
    [
        pd.arrays.SparseArray([0, 0, 1]),
        pd.Categorical(["x", "x", None]),
        pd.array([None, None, 1], dtype="Int64"),
        pd.period_range("2024-01", periods=2, freq="M")[[0, 0, 1]],
        pd.cut([1, 1, 9], 2),
        pd.to_datetime(["2024-01-01", "2024-01-01", None]),
        [1j, 1j, 2],
        [1, 1.0, "?"],
    ],
)
def test_any_column_type_can_be_an_attribute(cells):
    assert list(
        twd_cli.classify(pd.DataFrame({"a": cells, "d": [0, 1, 1]}), COSTS)["groups"]["twd_size"]
    ) == [2, 1]


def test_what_is_not_a_table_is_a_usage_error():
    with pytest.raises(twd_cli.UsageError, match="not this StringIO"):
        twd_cli.classify(io.StringIO("a,d\nx,0\n"), COSTS)
