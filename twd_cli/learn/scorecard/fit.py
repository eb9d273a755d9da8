"""Fitting a scorecard: learn an accurate ensemble, then copy it with as few terms as will do."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
from threadpoolctl import threadpool_limits

from twd_cli.core.arrays import Ints
from twd_cli.core.counts import Column, Counts
from twd_cli.core.decisions import Beliefs
from twd_cli.learn.folds import Fold, fold_weights, part_of
from twd_cli.learn.scorecard.distil import MANY_VALUES, Draft, distil
from twd_cli.learn.scorecard.effort import Effort
from twd_cli.learn.scorecard.families import Design, FoldDesign
from twd_cli.learn.scorecard.features import Features, Shape, indicators
from twd_cli.learn.scorecard.logistic import Fit, Reals, Regression, as_scores, chances_of, log_loss, slopes
from twd_cli.learn.scorecard.merging import finished
from twd_cli.learn.scorecard.teacher import Teacher
from twd_cli.learn.scorecard.trees import Axes
from twd_cli.learn.thinning import sample, thin
from twd_cli.models.levels import levels_in
from twd_cli.models.scorecard import DIGITS, Scorecard
from twd_cli.options import FitOptions

MOST_REAL_PROBES, PROBES_A_VALUE = 10_000, 5  # or a value that no probe had would get no points
LEAST_MADE_PROBES = 4_000
SWAPPED = 0.2  # the share of a made-up row's cells that come from other rows
PROBE_WEIGHT = 100.0  # probes carry no noise, so the prior should hardly pull against them
LEAST_GAIN = 0.015  # of a conjunction, in log loss over the whole table
LEAST_GAIN_SHARE = 2.5e-5  # the same, as a share of the held-out log loss
MERGING_SHARE = 0.002  # of the held-out log loss, given up for fewer intervals
LEAST_MERGING = 0.1  # in log loss over the whole table, which no data could tell from none
MERGING_ROWS = 5_000  # past this the share shrinks, as finer differences become real
REFIT_VARIANCE = 0.05


@dataclass(frozen=True, eq=False)
class InnerValidation:
    """Design that inner cross-validation held out, and their probabilities."""

    truth: Ints
    weights: Ints
    chances: Beliefs


def fit_scorecard(counts: Counts, options: FitOptions) -> tuple[Scorecard, InnerValidation]:
    counts, present = counts.compact(), np.flatnonzero(counts.class_sizes)
    if len(present) < 2 or not counts.attributes:
        base = np.log(np.maximum(counts.class_sizes, 1) / counts.class_sizes.max()).round(DIGITS)
        card = Scorecard((), counts.class_sizes, base, ())
        chances = card.answer((), len(counts.weights)).beliefs
        return card, InnerValidation(counts.decision.codes, counts.weights, chances)
    codes = np.searchsorted(present, counts.decision.codes)
    met = replace(counts, decision=Column(counts.decision.name, counts.decision.values.take(present), codes))
    # BLAS sums in an order that depends on its threads, and the same input must give the same model.
    with threadpool_limits(1, "blas"):
        draft, mass, allowance, validation = _fit(met, options, np.random.default_rng(options.seed))
    chances = np.zeros((len(validation.truth), len(counts.classes)))
    chances[:, present] = validation.chances
    used = counts.project(attribute.name for attribute in draft.features.attributes)
    return finished(draft, mass, allowance, used), InnerValidation(
        present[validation.truth], validation.weights, chances
    )


def _fit(
    counts: Counts, options: FitOptions, rng: np.random.Generator
) -> tuple[Draft, Reals, float, InnerValidation]:
    """The draft, each cell's curvature, the loss that merging may cost an attribute, and the validation."""
    # Thinning a class only shifts its base points, which is undone below.
    effort = Effort.of(counts)
    large, large_steps = thin(counts, effort.last_entries, rng)
    small, small_steps = thin(large, effort.ensemble_entries, rng)
    features = Features.of(large, options.bins)
    levels = levels_in(small.attributes, features.attributes)
    axes = Axes.of(features, levels, _targets(small))
    rows, joint = Design.of(levels, features, axes), len(levels) > 1

    parts, runs = effort.folds(small)
    pairs = list(fold_weights(small, parts, rng))[-runs:] or [Fold(small.weights, small.weights)]
    splits = [held for _, held in pairs]
    folds = [FoldDesign(*_part(rows, small, training), *_part(rows, small, held)) for training, held in pairs]
    teacher = Teacher(features, axes, folds, rng)
    if joint and (telling := teacher.telling_attributes()) is not None:
        del teacher, folds, rows
        return _fit(counts.project(compress(counts.names, telling)), options, rng)
    ensemble = teacher.ensemble(joint)
    held_targets = np.concatenate([fold.held_targets for fold in folds])
    loss = log_loss(ensemble.held_scores, held_targets) / float(held_targets.sum()) * small.rows
    steps, truth = small_steps * large_steps, held_targets.argmax(axis=1)
    chances = chances_of(ensemble.held_scores + as_scores(np.log(steps))).astype(np.float64)
    validation = InnerValidation(
        truth, np.concatenate([held[held > 0] for held in splits]) * steps[truth], chances
    )

    probe_levels, weights = _probes(small, features, rng)
    probes = Design.of(probe_levels, features, axes)
    targets = chances_of(ensemble.scores(probes)) * weights[:, None]
    del ensemble, teacher, folds, rows
    price = PROBE_WEIGHT * max(LEAST_GAIN, LEAST_GAIN_SHARE * loss)
    draft = distil(features, axes if joint else None, probe_levels, probes, targets, price, rng)
    cells = draft.cells(probes.cells, probe_levels)
    mass = cells.T @ slopes(draft.scores(cells), targets)[1]

    draft = draft.shifted(as_scores(np.log(small_steps)))
    if small is not large or runs < parts:
        draft = _refitted(draft, large)
    share = MERGING_SHARE * min(1, (MERGING_ROWS / large.rows) ** 0.5)
    allowance = PROBE_WEIGHT * max(share * loss, min(LEAST_MERGING, small.rows / 1000)) / len(levels)
    return draft.shifted(as_scores(np.log(large_steps))), mass, allowance, validation


def _targets(counts: Counts) -> Reals:
    """[entry, class] rows."""
    targets = np.zeros((len(counts.weights), len(counts.classes)), dtype=np.float32)
    targets[np.arange(len(targets)), counts.decision.codes] = counts.weights
    return targets


def _part(rows: Design, counts: Counts, weights: Ints) -> tuple[Design, Reals]:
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


def _refit_variance(draft: Draft) -> Reals:
    """[feature] how far it may move. Of many values each had few rows, so those may move further."""
    features, variance = draft.features, draft.variance * REFIT_VARIANCE
    values = np.flatnonzero(features.shapes == Shape.VALUE)
    owners, squares = features.owners[values], (draft.fit.coefficients[values] ** 2).mean(axis=1)
    sizes = np.bincount(owners)[owners]
    variance[values] += np.where(sizes > MANY_VALUES, 2 * np.bincount(owners, squares)[owners] / sizes, 0)
    return variance


def _refitted(draft: Draft, counts: Counts) -> Draft:
    """The draft's points, moved towards what rows that the ensemble never saw have to say."""
    levels = levels_in(counts.attributes, draft.features.attributes)
    cells = draft.cells(indicators(levels, draft.features.sizes), levels)
    regression = Regression(cells, draft.basis, _targets(counts), offset=draft.scores(cells))
    still = Fit(np.zeros_like(draft.fit.base), np.zeros_like(draft.fit.coefficients))
    move = regression.solve(_refit_variance(draft), still, steps=30, tolerance=3e-5)
    return replace(draft, fit=Fit(draft.fit.base + move.base, draft.fit.coefficients + move.coefficients))
