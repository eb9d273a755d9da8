"""Pawlak's measures, which need no costs."""

from fractions import Fraction

import numpy as np

from twd_cli.core.arrays import Ints
from twd_cli.core.counts import Groups


def lower_approximations(groups: Groups) -> Ints:
    """[class] rows in groups that hold only that class."""
    pure = np.count_nonzero(groups.patterns, axis=1) == 1
    return np.asarray(groups.pooled[pure].sum(axis=0))


def upper_approximations(groups: Groups) -> Ints:
    """[class] rows in groups that hold that class at all."""
    return np.asarray(groups.pooled.sum(axis=1) @ (groups.patterns > 0))


def dependency(groups: Groups) -> Fraction:
    """The share of rows in pure groups."""
    return Fraction(int(lower_approximations(groups).sum()), int(groups.pooled.sum()))
