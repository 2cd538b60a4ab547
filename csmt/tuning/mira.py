"""Batch k-best MIRA (Cherry and Foster 2012)."""

import numpy as np

from csmt.arrays import Array
from csmt.ext.optimize import mira_epoch
from csmt.tuning.pool import Pool, normalized, weigh

# Smaller steps than the paper's 0.01 keep the weights near where the lists came from, and generalise better.
_MAX_STEP = 0.003
_UPDATES = 20_000
_MIN_EPOCHS, _MAX_EPOCHS = 15, 40


def optimize(pool: Pool, start: Array, random: np.random.Generator, threads: int) -> Array:
    """The best of the running averages of the weights. Each update needs the last, so one thread does the work."""
    weights = start.astype(np.float32)
    total = np.zeros(len(start))
    background = pool.best_totals(start)
    best, best_score = start, -1.0
    for _ in range(min(max(_UPDATES // len(pool), _MIN_EPOCHS), _MAX_EPOCHS)):
        fixed = pool.fixed * np.abs(weights).sum()
        gains = weigh(pool.statistics, _gradient(pool, background))
        order = random.permutation(len(pool))
        total += mira_epoch(pool.features, fixed, gains, pool.offsets, order, weights, _MAX_STEP)
        totals = pool.best_totals(total)
        background = (background + totals) / 2
        if (score := float(pool.metric.score(totals))) >= best_score:
            best, best_score = normalized(total), score
    return best


def _gradient(pool: Pool, background: Array) -> Array:
    """What one more of each statistic adds to the corpus score, in words.

    This stands for the paper's pseudo-corpus, and serves any metric. Wide differences round off the corner of
    BLEU's brevity penalty.
    """
    centre = background + 1
    widths = np.maximum(0.01 * centre, 0.5)
    rise = pool.metric.score(centre + np.diag(widths)) - pool.metric.score(centre - np.diag(widths))
    return rise / (2 * widths) * pool.n_words / 100
