"""Pawlak's measures, which need no costs."""

from fractions import Fraction
from typing import NamedTuple, Self

import numpy as np

from twd_cli.core.arrays import Ints
from twd_cli.core.counts import Groups


class Approximations(NamedTuple):
    lower: Ints  # [class] rows in groups that hold only that class
    upper: Ints  # [class] rows in groups that hold that class at all
    dependency: Fraction  # the share of rows in pure groups

    @classmethod
    def of(cls, groups: Groups) -> Self:
        lower = groups.pooled[np.count_nonzero(groups.patterns, axis=1) == 1].sum(axis=0)
        upper = groups.pooled.sum(axis=1) @ (groups.patterns > 0)
        return cls(lower, upper, Fraction(int(lower.sum()), int(groups.pooled.sum())))
