"""`evaluate` where tests have prices."""

from dataclasses import replace

from twd_cli.analysis.price_list import PriceList
from twd_cli.files.inputs import Inputs
from twd_cli.files.model_use import ModelUse
from twd_cli.files.price_file import PriceFile
from twd_cli.files.progress import watched
from twd_cli.learn.assessment import splits
from twd_cli.learn.levels import Bins
from twd_cli.learn.methods import Method
from twd_cli.learn.plan import Plan
from twd_cli.learn.plan_assessment import PaidAssessment, Tested
from twd_cli.views.evaluate import Policy
from twd_cli.views.plan_evaluate import POLICIES, PlanEvaluateView
from twd_cli.views.reading import reading_facts, reading_notes
from twd_cli.words import listed


def cross_validated_plan(
    file: PriceFile, inputs: Inputs, folds: int, places: int | None, method: Method, bins: Bins, seed: int
) -> PlanEvaluateView:
    from twd_cli.learn.plan_validation import cross_validate_plan  # loads scipy

    costs, folds = inputs.costs, min(folds, inputs.counts.rows)
    trial = cross_validate_plan(
        watched("Folds", splits(inputs.counts, folds, seed), folds),
        costs,
        file.of(inputs.table),
        method,
        bins,
        seed,
    )
    found = {policy: PaidAssessment.of(parts, costs, places) for policy, parts in trial.folds.items()}
    subject, *rivals = (Policy(policy, POLICIES[policy], found[policy].bill) for policy in POLICIES)
    ((fixed_set, times),) = trial.fixed_sets.most_common(1)
    facts = [
        *reading_facts(inputs),
        ("Prices", file.name),
        ("Held out", f"{folds} folds, seed {seed}"),
        (
            "Fixed set",
            f"{listed(fixed_set, 12) or 'no tests'} (in {times} of the folds; each chooses its own)",
        ),
    ]
    figures = {"method": method, "folds": folds, "seed": seed, "fixed_set": ",".join(fixed_set)}
    return PlanEvaluateView(subject, facts, reading_notes(inputs), found["model"], rivals, figures)


def saved_with_tests(
    inputs: Inputs, use: ModelUse, file: PriceFile | None, places: int | None
) -> PlanEvaluateView:
    """A plan pays for what it orders, at its own prices unless given others. Other models pay for all."""
    predictor = use.model.predictor
    prices = PriceList(())
    if file is not None:
        columns = [
            inputs.table.table.column(attribute.name, "the model needs it") for attribute in use.attributes
        ]
        prices = file.of(inputs.table).project(columns)
    if isinstance(predictor, Plan):
        plan = predictor if file is None else replace(predictor, prices=prices)
        tested = Tested.by_plan(inputs.counts, plan, use, use.costs)
    else:
        tested = Tested.alike(inputs.counts, use, use.costs, prices)
    assessment = PaidAssessment.of([tested], use.costs, places)
    facts = [
        *reading_facts(inputs),
        ("Prices", "as fitted" if file is None else file.name),
        ("Model", f"{use.name}: a {use.method}"),
    ]
    subject = Policy("model", f"The {use.method}", assessment.bill)
    return PlanEvaluateView(subject, facts, reading_notes(inputs), assessment)
