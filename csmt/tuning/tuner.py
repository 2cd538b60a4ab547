"""Decode, pool the n-best lists, optimise, repeat. One loop serves every decoder and the combiner."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from csmt.arrays import Array
from csmt.errors import CsmtError
from csmt.metrics.additive import METRICS
from csmt.progress import say
from csmt.text.reading import Text, require_parallel, require_sentences
from csmt.tuning import mert, mira
from csmt.tuning.pool import PoolBuilder, normalized, weigh

__all__ = ["METRICS", "OPTIMIZERS", "Candidates", "Tuning", "check_settings", "tune"]

OPTIMIZERS = {"mira": mira.optimize, "mert": mert.optimize}

# Tuning has converged when a round brings few new candidates, or several in a row bring next to no gain.
_MIN_NEW_SHARE = 0.02
_PATIENCE = 3
_MIN_GAIN = 0.05


@dataclass(frozen=True)
class Candidates:
    """The n-best lists of all sentences, best first. Every sentence has at least one candidate."""

    texts: list[str]  # final, detokenised, cased text
    features: Array  # a row for each text
    offsets: Array  # sentence i owns the rows offsets[i]:offsets[i + 1]


@dataclass(frozen=True)
class Tuning:
    weights: Array
    score: float  # of the decoding with these weights
    history: list[float]  # the score of each decoding, from that with the starting weights on


def tune(
    decode: Callable[[Array], Candidates],
    references: Sequence[Sequence[str]],
    weights: Array,
    *,
    tunable: Array | None = None,
    metric: str = "bleu",
    optimizer: str = "mira",
    rounds: int = 8,
    seed: int = 0,
    threads: int = 1,
) -> Tuning:
    """Improve `weights` in up to `rounds` rounds, each of which optimises and decodes again.

    `references` holds a list of lines for each reference. Weights outside the mask `tunable` keep their values;
    the others always have an L1 norm of 1. The result never scores below the starting weights.
    """
    check_settings(metric, optimizer, rounds, seed)
    _check_references(references)
    weights = np.array(weights, np.float64)
    free = np.ones(len(weights), bool) if tunable is None else np.asarray(tunable, bool)
    weights[free] = normalized(weights[free])
    scorer = METRICS[metric](references)
    builder = PoolBuilder(scorer, sum(len(line.split()) for lines in references for line in lines) / len(references))
    random = np.random.default_rng(seed)
    tried, history = [], []
    for number in range(rounds + 1):
        candidates = decode(weights.copy())
        features, offsets = _arrays(candidates, len(references[0]))
        statistics = scorer.statistics(candidates.texts, offsets)
        tried.append(weights.copy())
        history.append(float(scorer.score(statistics[offsets[:-1]].sum(axis=0))))
        say(f"tuning round {number} of at most {rounds}: {scorer.name} {history[-1]:.2f}")
        if number == rounds or not free.any() or _has_stalled(history):
            break
        pool, n_new = builder.add(features[:, free], weigh(features[:, ~free], weights[~free]), statistics, offsets)
        if n_new < _MIN_NEW_SHARE * len(features):
            break
        weights[free] = OPTIMIZERS[optimizer](pool, weights[free], random, threads)
    best = int(np.argmax(history))
    return Tuning(tried[best], history[best], history)


def _has_stalled(history: list[float]) -> bool:
    # The start does not count: the first rounds often overshoot, until the pool holds bad candidates too.
    earlier = history[1:-_PATIENCE]
    return bool(earlier) and max(history[-_PATIENCE:]) < max(earlier) + _MIN_GAIN


def check_settings(metric: str, optimizer: str, rounds: int, seed: int) -> None:
    for option, name, known in (("metric", metric, METRICS), ("optimizer", optimizer, OPTIMIZERS)):
        if name not in known:
            raise CsmtError(f"--{option} must be {' or '.join(known)}, not {name!r}")
    for option, value in (("rounds", rounds), ("seed", seed)):
        if value < 0:
            raise CsmtError(f"--{option} must be 0 or more, not {value}")


def _check_references(references: Sequence[Sequence[str]]) -> None:
    if not references:
        raise CsmtError("tuning needs a reference")
    texts = [Text(f"<reference {number}>", list(lines)) for number, lines in enumerate(references, 1)]
    require_parallel(texts)
    require_sentences(texts[0])


def _arrays(candidates: Candidates, n_sentences: int) -> tuple[Array, Array]:
    """The features and offsets, checked, since the kernels trust them."""
    features, offsets = np.asarray(candidates.features, np.float64), np.array(candidates.offsets, np.int64)
    if len(offsets) != n_sentences + 1 or offsets[0] != 0 or (np.diff(offsets) < 1).any():
        raise CsmtError(f"tuning needs a candidate for each of the {n_sentences} reference lines")
    if not offsets[-1] == len(features) == len(candidates.texts) or not np.isfinite(features).all():
        raise CsmtError("tuning needs a row of finite features for each candidate")
    return features, offsets
