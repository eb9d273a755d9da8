"""Fitting a scorecard: learn an accurate ensemble, then copy it with as few terms as will do."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress, islice

import numpy as np
from threadpoolctl import threadpool_limits

from twd_cli.core.arrays import Floats, Ints
from twd_cli.core.counts import Column, Counts
from twd_cli.learn.conjunctions import MANY_VALUES, Draft, imitate
from twd_cli.learn.effort import Effort
from twd_cli.learn.ensemble import Workshop
from twd_cli.learn.families import Fold, Rows
from twd_cli.learn.features import Features, Kind, indicators
from twd_cli.learn.folds import held_out_weights, part_of, sample, thin
from twd_cli.learn.levels import Bins, levels_in
from twd_cli.learn.logistic import Fit, Reals, Regression, as_scores, log_loss, slopes, softmax
from twd_cli.learn.merging import finished
from twd_cli.learn.points import DIGITS, Scorecard
from twd_cli.learn.trees import Axes

MOST_REAL_PROBES, PROBES_A_VALUE = 10_000, 5  # or a value that no probe had would get no points
LEAST_MADE_PROBES = 4_000
SWAPPED = 0.2  # the share of a made-up row's cells that come from other rows
PROBE_WEIGHT = 100.0  # probes carry no noise, so the prior should hardly pull against them
LEAST_GAIN = 0.015  # of a conjunction, in log loss over the whole table
LEAST_GAIN_SHARE = 2.5e-5  # the same, as a share of the held-out log loss
MERGING_SHARE = 0.002  # of the held-out log loss, given up for fewer intervals
LEAST_MERGING = 0.1  # in log loss over the whole table, which no data could tell from none
MERGING_ROWS = 5_000  # past this the share shrinks, as finer differences become real
POLISH_VARIANCE = 0.05


@dataclass(frozen=True, eq=False)
class Trial:
    """Rows that inner cross-validation held out, and their probabilities."""

    truth: Ints
    weights: Ints
    chances: Floats


def fit_scorecard(counts: Counts, bins: Bins = "auto", seed: int = 0, conjunctions: bool = True) -> Scorecard:
    return fit_with_trial(counts, bins, seed, conjunctions)[0]


def fit_with_trial(
    counts: Counts, bins: Bins, seed: int, conjunctions: bool = True
) -> tuple[Scorecard, Trial]:
    counts, present = counts.compact(), np.flatnonzero(counts.class_sizes)
    if len(present) < 2 or not counts.attributes:
        base = np.log(np.maximum(counts.class_sizes, 1) / counts.class_sizes.max()).round(DIGITS)
        card = Scorecard((), counts.class_sizes, base, ())
        return card, Trial(counts.decision.codes, counts.weights, card.beliefs((), len(counts.weights)))
    codes = np.searchsorted(present, counts.decision.codes)
    met = replace(counts, decision=Column(counts.decision.name, counts.decision.values.take(present), codes))
    # BLAS sums in an order that depends on its threads, and the same input must give the same model.
    with threadpool_limits(1, "blas"):
        draft, mass, allowance, trial = _fit(met, bins, conjunctions, np.random.default_rng(seed))
    chances = np.zeros((len(trial.truth), len(counts.classes)))
    chances[:, present] = trial.chances
    used = counts.project(attribute.name for attribute in draft.features.attributes)
    return finished(draft, mass, allowance, used), Trial(present[trial.truth], trial.weights, chances)


def _fit(
    counts: Counts, bins: Bins, joint: bool, rng: np.random.Generator
) -> tuple[Draft, Reals, float, Trial]:
    """The draft, each cell's curvature, the loss that merging may cost an attribute, and the trial."""
    # Thinning a class only shifts its base points, which is undone below.
    effort = Effort.of(counts)
    large, large_steps = thin(counts, effort.last_entries, rng)
    small, small_steps = thin(large, effort.ensemble_entries, rng)
    features = Features.of(large, bins)
    levels = levels_in(small.attributes, features.attributes)
    axes = Axes.of(features, levels, _targets(small))
    rows, joint = Rows.of(levels, features, axes), joint and len(levels) > 1

    parts, runs = effort.folds(small)
    splits = list(islice(held_out_weights(small, parts, rng), runs))
    folds = [Fold(*_part(rows, small, small.weights - held), *_part(rows, small, held)) for held in splits]
    workshop = Workshop(features, axes, folds, rng)
    if joint and (telling := workshop.telling_attributes()) is not None:
        del workshop, folds, rows
        return _fit(counts.project(compress(counts.names, telling)), bins, joint, rng)
    ensemble = workshop.ensemble(joint)
    held_targets = np.concatenate([fold.held_targets for fold in folds])
    loss = log_loss(ensemble.held_scores, held_targets) / float(held_targets.sum()) * small.rows
    steps, truth = small_steps * large_steps, held_targets.argmax(axis=1)
    chances = softmax(ensemble.held_scores + as_scores(np.log(steps))).astype(np.float64)
    trial = Trial(truth, np.concatenate([held[held > 0] for held in splits]) * steps[truth], chances)

    probe_levels, weights = _probes(small, features, rng)
    probes = Rows.of(probe_levels, features, axes)
    targets = softmax(ensemble.scores(probes)) * weights[:, None]
    del ensemble, workshop, folds, rows
    price = PROBE_WEIGHT * max(LEAST_GAIN, LEAST_GAIN_SHARE * loss)
    draft = imitate(features, axes if joint else None, probe_levels, probes, targets, price, rng)
    cells = draft.cells(probes.cells, probe_levels)
    mass = cells.T @ slopes(draft.scores(cells), targets)[1]

    draft = draft.shifted(as_scores(np.log(small_steps)))
    if small is not large or runs < parts:
        draft = _polished(draft, large)
    share = MERGING_SHARE * min(1, (MERGING_ROWS / large.rows) ** 0.5)
    allowance = PROBE_WEIGHT * max(share * loss, min(LEAST_MERGING, small.rows / 1000)) / len(levels)
    return draft.shifted(as_scores(np.log(large_steps))), mass, allowance, trial


def _targets(counts: Counts) -> Reals:
    """[entry, class] rows."""
    targets = np.zeros((len(counts.weights), len(counts.classes)), dtype=np.float32)
    targets[np.arange(len(targets)), counts.decision.codes] = counts.weights
    return targets


def _part(rows: Rows, counts: Counts, weights: Ints) -> tuple[Rows, Reals]:
    return rows.take(np.flatnonzero(weights)), _targets(part_of(counts, weights))


def _probes(counts: Counts, features: Features, rng: np.random.Generator) -> tuple[Sequence[Ints], Reals]:
    """The levels and weights of rows on which to copy the ensemble: real ones, and made-up ones near them.

    On real rows alone, the copy could lean on coincidences among the attributes.
    """
    real = sample(counts, max(MOST_REAL_PROBES, PROBES_A_VALUE * max(features.sizes)), rng)
    made = max(LEAST_MADE_PROBES, len(real.weights) // 2)
    source, other = rng.choice(len(real.weights), (2, made), p=real.weights / real.rows)
    swapped = max(SWAPPED, 1 / len(real.attributes))
    levels = [
        np.append(level, level[np.where(rng.random(made) < swapped, rng.permutation(other), source)])
        for level in levels_in(real.attributes, features.attributes)
    ]
    shares = np.append(real.weights / real.rows, np.full(made, 1 / made)) / 2
    return levels, (shares * PROBE_WEIGHT * counts.rows).astype(np.float32)


def _doubt(draft: Draft) -> Reals:
    """[feature] how far it may move. Of many values each had few rows, so those may move further."""
    features, variance = draft.features, draft.variance * POLISH_VARIANCE
    values = np.flatnonzero(features.kinds == Kind.VALUE)
    owners, squares = features.owners[values], (draft.fit.coefficients[values] ** 2).mean(axis=1)
    sizes = np.bincount(owners)[owners]
    variance[values] += np.where(sizes > MANY_VALUES, 2 * np.bincount(owners, squares)[owners] / sizes, 0)
    return variance


def _polished(draft: Draft, counts: Counts) -> Draft:
    """The draft's points, moved towards what rows that the ensemble never saw have to say."""
    levels = levels_in(counts.attributes, draft.features.attributes)
    cells = draft.cells(indicators(levels, draft.features.sizes), levels)
    regression = Regression(cells, draft.basis, _targets(counts), offset=draft.scores(cells))
    still = Fit(np.zeros_like(draft.fit.base), np.zeros_like(draft.fit.coefficients))
    move = regression.solve(_doubt(draft), still, steps=30, tolerance=3e-5)
    return replace(draft, fit=Fit(draft.fit.base + move.base, draft.fit.coefficients + move.coefficients))
