"""The quick ways with arrays, against the plain ones."""

import numpy as np
import pytest

from twd_cli.core.arrays import cuts_below
from twd_cli.core.keys import GroupIndex, grouped


@pytest.mark.parametrize("sizes", [(3, 4, 5), (200, 200, 9), (10**5, 10**5), (2**40, 2**40, 3), (7,) * 30])
@pytest.mark.parametrize("kinds", [5, 2900, 10**6])
def test_groups_are_numbered_as_they_first_appear(sizes, kinds):
    random = np.random.default_rng(kinds)
    rows = np.array(
        [np.random.default_rng(kind).integers(sizes) for kind in random.integers(kinds, size=3000)]
    )
    numbers = {}
    expected = [numbers.setdefault(row, len(numbers)) for row in map(tuple, rows.tolist())]
    group, first = grouped(zip(rows.T, sizes, strict=True), len(rows))
    assert group.tolist() == expected
    assert first.tolist() == list(map(expected.index, range(len(numbers))))


@pytest.mark.parametrize("cuts", [0, 1, 7, 120, 121])
@pytest.mark.parametrize("side", ["left", "right"])
def test_counting_cuts_is_searching_them(cuts, side):
    edges, numbers = (
        np.arange(cuts) / 4,
        np.append(np.random.default_rng(0).integers(-9, 300, 30_000) / 8, [np.inf, -np.inf]),
    )
    assert (cuts_below(edges, numbers, or_at=side == "right") == edges.searchsorted(numbers, side)).all()


@pytest.mark.parametrize("sizes", [(3, 4, 5), (10**5, 10**5), (2**40, 2**40, 3)])
def test_an_index_finds_its_groups_and_no_others(sizes):
    random = np.random.default_rng(0)
    known = np.unique(random.integers(sizes, size=(30, len(sizes))), axis=0)
    asked = np.vstack(
        [
            known[::-1],
            random.integers(sizes, size=known.shape),
            np.column_stack([known[:, :-1], np.full(len(known), -1)]),
        ]
    )
    places = {row: place for place, row in enumerate(map(tuple, known.tolist()))}
    index = GroupIndex(list(zip(known.T, sizes, strict=True)), len(known))
    assert index.find(asked.T, len(asked)).tolist() == [
        places.get(row, -1) for row in map(tuple, asked.tolist())
    ]
