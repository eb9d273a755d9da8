"""Cross-validating a plan beside the three ways of giving every row the same tests."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from twd_cli.analysis.price_list import PriceList
from twd_cli.analysis.subsets import members
from twd_cli.core.costs import CostMatrix
from twd_cli.core.counts import Counts
from twd_cli.learn.levels import Bins
from twd_cli.learn.methods import Method, fit_method
from twd_cli.learn.plan_assessment import Tested
from twd_cli.learn.plan_fixed import best_fixed_set
from twd_cli.learn.plan_learning import Groundwork, learn_plan


@dataclass(frozen=True, eq=False)
class PlanTrial:
    folds: dict[str, list[Tested]]  # by policy: model, no_tests, all_tests, fixed_set
    fixed_sets: Counter[tuple[str, ...]]  # how many folds chose each


def cross_validate_plan(
    folds: Iterable[tuple[Counts, Counts]],
    costs: CostMatrix,
    prices: PriceList,
    method: Method,
    bins: Bins,
    seed: int,
) -> PlanTrial:
    """The plan, the fixed set and every model are learned from each fold's training rows alone."""
    trial = PlanTrial({}, Counter())
    for training, held in folds:
        ground = Groundwork.of(training, costs, prices, method, bins, seed)
        plan = learn_plan(ground)
        trial.folds.setdefault("model", []).append(Tested.by_plan(held, plan, plan, costs))
        fixed = tuple(ground.counts.names[attribute] for attribute in members(best_fixed_set(ground)))
        trial.fixed_sets[fixed] += 1
        models = {ground.counts.names: ground.model}
        for policy, names in (("no_tests", ()), ("all_tests", training.names), ("fixed_set", fixed)):
            if names not in models:
                models[names] = fit_method(
                    training.project(names), costs, method if names else "table", bins, seed
                ).predictor
            trial.folds.setdefault(policy, []).append(
                Tested.alike(held, models[names], costs, prices.project(names))
            )
    return trial
