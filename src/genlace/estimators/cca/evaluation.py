"""Tune and fit in training subjects, measure in held-out ones, and test by permutation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from genlace.association.resampling import Exchange, combine_splits, permutation_p
from genlace.estimators.cca.consensus import conclude
from genlace.estimators.cca.method import Method, Probe
from genlace.estimators.cca.splits import EVERYONE, HELD_OUT, Blocks, Layout, without
from genlace.numerics.canonical import Weights
from genlace.numerics.permutations import permuted_dots
from genlace.numerics.types import Floats, Ints
from genlace.parallel import map_blocks, spans

_HELD_OUT_BATCH, _REFIT_BATCH = 2500, 20
_PLACES_AT_ONCE = 2**24


@dataclass(frozen=True, eq=False)
class Evaluation:
    """One method's results. The last axis of every array is the component."""

    weights: Weights
    """From all subjects, whether or not a component is significant."""
    stability: Weights
    training: Floats
    held_out: Floats
    """Splits x components."""
    levels: list[float]
    """What each split's tuning chose."""
    observed: Floats
    """The test statistic: splits x components, or one row after refitting."""
    null: Floats
    """Permutations x the shape of ``observed``."""

    @property
    def split_p_values(self) -> Floats:
        """In the shape of ``observed``."""
        return permutation_p(self.observed, self.null)

    @property
    def p_values(self) -> Floats:
        """A component counts only if those before it do."""
        combined = np.where(self.weights.x.any(axis=0), combine_splits(self.split_p_values), 1)
        return np.maximum.accumulate(combined)


def evaluate(
    methods: Sequence[Method], layout: Layout, n_components: int, n_permutations: int, refit: bool
) -> list[Evaluation]:
    """Put each method through the same splits and permutations."""
    results = [_cross_validate(method, layout, n_components) for method in methods]
    if refit:
        tests = [_refit_test(method, layout, n_components, n_permutations) for method in methods]
    else:
        by_split = [[p for _, probes in results for p in probes[s]] for s in range(len(HELD_OUT))]
        tests = np.split(_held_out_test(by_split, layout, n_permutations), len(methods), axis=2)
    pairs = zip(results, tests, strict=True)
    return [replace(result, observed=test[0], null=test[1:]) for (result, _), test in pairs]


def _cross_validate(
    method: Method, layout: Layout, n_components: int
) -> tuple[Evaluation, list[list[Probe]]]:
    tuned = list(map_blocks(partial(_tuned_fit, method, n_components), HELD_OUT, label="Tuning"))
    levels, fits = [level for level, _ in tuned], [weights for _, weights in tuned]
    final, stability = conclude(method, fits, levels)
    # The first feature is always loaded, so that a side is never empty.
    x, y = (np.union1d(np.hstack(side).nonzero()[0], 0) for side in zip(final, *fits, strict=True))
    selection = method.select(x, y)

    def components(weights: Weights) -> list[Weights]:
        return Weights(weights.x[x], weights.y[y]).pairs()

    def probe(split: int) -> list[Probe]:
        held, training = map(layout.subjects, (HELD_OUT[split], without(EVERYONE, HELD_OUT[split])))
        nothing = np.zeros((held.size, 1), np.float32)
        return [
            selection.probe(pair, held, training) if pair.x.any() else Probe(0.0, nothing, nothing)
            for pair in components(fits[split])
        ]

    def training(pair: Weights) -> float:
        return selection.correlation(pair, layout.subjects(EVERYONE)) if pair.x.any() else 0.0

    probes = list(map_blocks(probe, range(len(HELD_OUT)), label="Holding out"))
    held_out = np.array([[probe.correlation for probe in split] for split in probes])
    trained = np.array(list(map_blocks(training, components(final))))
    untested = np.empty(0)
    return Evaluation(final, stability, trained, held_out, levels, untested, untested), probes


def _tuned_fit(method: Method, n_components: int, held_out: Blocks) -> tuple[float, Weights]:
    """Choose a level by three-fold validation within the training blocks, and fit them all.

    A more cautious level wins unless another beats it by more than a standard error.
    """
    training = without(EVERYONE, held_out)
    sums, scores = method.sums(training), np.zeros((len(method.levels), 3))
    for fold in range(3):
        inner = without(training, training[fold::3])
        seen = method.sums(inner)
        unseen = sums - seen
        for place, level in enumerate(method.levels):
            scores[place, fold] = method.agreement(
                unseen, method.fit(seen, inner, level, 1).pair(0)
            )
    gaps = scores[scores.mean(axis=1).argmax()] - scores
    close = gaps.mean(axis=1) <= gaps.std(axis=1, ddof=1) / np.sqrt(3)
    level = method.levels[int(close.argmax())]
    return level, method.fit(sums, training, level, n_components)


class _Batch(NamedTuple):
    probes: list[Probe]
    exchange: Exchange
    key: tuple[int, int]
    draws: slice


def _held_out_test(probes: list[list[Probe]], layout: Layout, n_permutations: int) -> Floats:
    """(1 + permutations) x splits x probes, the observed statistic first."""
    batches = [
        _Batch(probes[split], exchange, (layout.seed, split), draws)
        for split, exchange in enumerate(map(layout.exchange, HELD_OUT))
        for draws in spans(
            1 + n_permutations, min(_HELD_OUT_BATCH, _PLACES_AT_ONCE // exchange.size)
        )
    ]
    values = list(map_blocks(_permute_held_out, batches, label="Permuting", portable=True))
    return np.vstack(values).reshape(len(HELD_OUT), 1 + n_permutations, -1).swapaxes(0, 1)


def _permute_held_out(batch: _Batch) -> Floats:
    orders = _orders(batch.exchange, batch.key, batch.draws)
    values = np.empty((len(orders), len(batch.probes)))
    for column, (_, left, right, studentised) in zip(values.T, batch.probes, strict=True):
        column[:] = permuted_dots(left, right, orders)
        if studentised:
            column /= np.sqrt(permuted_dots(left**2, right**2, orders)).clip(1e-30)
    return values


def _refit_test(method: Method, layout: Layout, n_components: int, n_permutations: int) -> Floats:
    """Every component is held against the strongest one that a permutation gives.

    The statistic is the training correlation at the level where it stands out most. Every order
    makes that choice, so the test stays exact.
    """
    refit, exchange = method.refitter(), layout.exchange(EVERYONE)
    permute = partial(_permute_and_refit, refit, exchange, (layout.seed, len(HELD_OUT)))
    batches = spans(1 + n_permutations, _REFIT_BATCH)
    first = np.concatenate(list(map_blocks(permute, batches, label="Refitting", portable=True)))
    values = np.tile(first, n_components)
    values[0] = refit(np.arange(layout.order.size), n_components)
    return standard_scores(values, first).max(axis=1, keepdims=True)


def standard_scores(values: Floats, null: Floats) -> Floats:
    """In standard deviations from the mean of the permutations, which are ``null``'s first axis."""
    spread = null.std(axis=0)
    return (values - null.mean(axis=0)) / np.where(spread > 1e-7, spread, np.inf)


def _permute_and_refit(
    refit: Callable[[Ints, int], Floats], exchange: Exchange, key: tuple[int, int], draws: slice
) -> Floats:
    return np.array([refit(order, 1) for order in _orders(exchange, key, draws)])


def _orders(exchange: Exchange, key: tuple[int, int], draws: slice) -> Ints:
    """Draw 0 is the subjects as they are."""
    orders = exchange.draw(draws.stop - draws.start, np.random.default_rng([*key, draws.start]))
    if draws.start == 0:
        orders[0] = np.arange(exchange.size)
    return orders
