"""Minimum error rate training (Och 2003), with random restarts and random directions."""

import numpy as np

from csmt.arrays import Array
from csmt.ext.optimize import envelope
from csmt.parallel import map_in_order
from csmt.tuning.pool import Pool, normalized, weigh

_STARTS = 4
_SWEEPS = 3
_RANDOM_DIRECTIONS = 4
_MIN_GAIN = 0.01
# Weights and directions have norm 1, so a longer step would leave little of the weights.
_REACH = 0.5


def optimize(pool: Pool, start: Array, random: np.random.Generator, threads: int) -> Array:
    """The best of the climbs from the given weights and from random points around them."""
    starts = [start, *(start + normalized(random.normal(size=len(start))) / 2 for _ in range(_STARTS - 1))]
    jobs = zip(starts, random.spawn(_STARTS), strict=True)
    return max(map_in_order(lambda job: _climb(pool, *job), jobs, threads), key=pool.evaluate)


def _climb(pool: Pool, weights: Array, random: np.random.Generator) -> Array:
    weights = normalized(weights)
    scores, score = pool.scores(weights), pool.evaluate(weights)
    for _ in range(_SWEEPS):
        before = score
        directions = np.vstack([np.eye(len(weights)), random.normal(size=(_RANDOM_DIRECTIONS, len(weights)))])
        for direction in map(normalized, random.permutation(directions)):
            step, promised = line_search(pool, scores, weigh(pool.features, direction))
            moved = normalized(weights + step * direction)
            # Normalising shifts the balance with the fixed features, so the promise is checked.
            if promised > score and (reached := pool.evaluate(moved)) > score:
                weights, scores, score = moved, pool.scores(moved), reached
        if score < before + _MIN_GAIN:
            break
    return weights


def line_search(pool: Pool, scores: Array, slopes: Array) -> tuple[float, float]:
    """The middle of the best interval of steps along a direction, and the corpus score there."""
    first, steps, before, after = envelope(scores, slopes, pool.offsets, _REACH)
    order = np.argsort(steps, kind="stable")
    changes = pool.statistics[after[order]] - pool.statistics[before[order]]
    results = pool.metric.score(np.vstack([pool.totals(first), changes]).cumsum(axis=0))
    bounds = np.concatenate([[-_REACH], steps[order], [_REACH]])
    best = np.where(np.diff(bounds) > 1e-6, results, -1).argmax()
    return float(bounds[best] + bounds[best + 1]) / 2, float(results[best])
