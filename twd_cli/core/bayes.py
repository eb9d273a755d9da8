"""Posteriors from priors and likelihoods, summed in logarithms so that nothing underflows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from twd_cli.core.arrays import Floats


def softmax(logarithms: Floats) -> Floats:
    """[row, class] exponentials that sum to 1. Each row needs a finite entry."""
    by_class = np.ascontiguousarray(logarithms.T)
    weights = np.exp(by_class - by_class.max(axis=0))
    return np.asarray((weights / sum(weights)).T)


def logarithm(values: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return np.log(values)


def exponential(values: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return np.exp(values)


@dataclass(frozen=True, eq=False)
class Evidence:
    priors: Floats  # [class]
    given: Floats  # [observation, class] likelihoods, or their logarithms
    in_logs: bool

    @cached_property
    def log_likelihoods(self) -> Floats:
        return self.given if self.in_logs else logarithm(self.given)

    @cached_property
    def likelihoods(self) -> Floats:
        return exponential(self.given) if self.in_logs else self.given

    @cached_property
    def log_joint(self) -> Floats:
        """The logarithm of prior × likelihood."""
        return self.log_likelihoods + logarithm(self.priors)

    @cached_property
    def joint(self) -> Floats:
        return exponential(self.log_joint) if self.in_logs else self.given * self.priors

    @cached_property
    def log_evidence(self) -> Floats:
        return np.asarray(np.logaddexp.reduce(self.log_joint, axis=1))

    @cached_property
    def posterior(self) -> Floats:
        return softmax(self.log_joint)

    @property
    def likelihood_ratio(self) -> Floats:
        """Of the first class to the second."""
        return exponential(self.log_likelihoods[:, 0] - self.log_likelihoods[:, 1])
