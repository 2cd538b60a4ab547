import numpy as np
import pytest
import sacrebleu

from csmt.errors import CsmtError
from csmt.metrics.additive import Bleu
from csmt.tuning.mert import line_search
from csmt.tuning.pool import PoolBuilder
from csmt.tuning.tuner import Candidates, tune

START = np.array([0.1, 0.3, 1, -1, 1])
TUNABLE = np.array([True, True, True, True, False])


class Task:
    """Features 0 and 1 together count a candidate's errors, 2 and 3 are noise, and 4 bans some candidates."""

    def __init__(self, n_sentences, seed=0):
        rng = np.random.default_rng(seed)
        words = rng.integers(50, size=(n_sentences, 10))
        wrong = rng.random((n_sentences, 60, 10)) < 0.35
        self.references = [[" ".join(f"w{w}" for w in row) for row in words]]
        spoilt = np.where(wrong, -1, words[:, None])
        self.texts = [[" ".join(f"w{w}" if w >= 0 else "?" for w in row) for row in rows] for rows in spoilt]
        self.features = 3 * rng.normal(size=(n_sentences, 60, 5))
        self.features[..., 0] = self.features[..., 1] - wrong.sum(axis=2)
        self.features[..., 4] = -100 * (rng.random((n_sentences, 60)) < 0.2)
        self.calls = []

    def decode(self, weights):
        self.calls.append(weights)
        best = np.argsort(-self.features @ weights, axis=1)[:, :15]
        texts = [self.texts[i][k] for i, row in enumerate(best) for k in row]
        features = np.take_along_axis(self.features, best[..., None], axis=1).reshape(-1, 5)
        return Candidates(texts, features, 15 * np.arange(len(best) + 1))

    def score(self, weights, metric="bleu"):
        return getattr(sacrebleu, f"corpus_{metric}")(self.decode(weights).texts[::15], self.references).score


@pytest.mark.parametrize("metric", ["bleu", "chrf"])
@pytest.mark.parametrize("optimizer", ["mira", "mert"])
@pytest.mark.parametrize("n_sentences", [30, 200])
def test_tuned_weights_approach_the_true_ones_on_unseen_sentences(n_sentences, optimizer, metric):
    task, unseen = Task(n_sentences), Task(200, seed=1)
    tuning = tune(task.decode, task.references, START, tunable=TUNABLE, metric=metric, optimizer=optimizer)
    assert all(np.abs(w[:4]).sum() == pytest.approx(1) and w[4] == 1 for w in [*task.calls, tuning.weights])
    assert len(tuning.history) == len(task.calls)
    assert tuning.score == pytest.approx(task.score(tuning.weights, metric))
    start, reached, ideal = (unseen.score(w, metric) for w in (START, tuning.weights, np.array([1, -1, 0, 0, 1])))
    assert reached - start > 0.85 * (ideal - start) > 0


@pytest.mark.parametrize("optimizer", ["mira", "mert"])
def test_the_seed_alone_decides_the_result(optimizer):
    task = Task(40)
    one, two, other = (
        tune(task.decode, task.references, START, tunable=TUNABLE, optimizer=optimizer, seed=seed, threads=threads)
        for seed, threads in ((1, 1), (1, 3), (2, 1))
    )
    assert one.weights.tolist() == two.weights.tolist() != other.weights.tolist()


def test_tuning_stops_when_the_lists_stop_changing():
    task = Task(20)
    candidates = task.decode(START)
    tuning = tune(lambda _: candidates, task.references, START, rounds=50)
    assert len(tuning.history) == 2


def test_line_search_finds_what_a_fine_grid_finds():
    task = Task(12)
    candidates, metric = task.decode(START), Bleu(task.references)
    statistics = metric.statistics(candidates.texts, candidates.offsets)
    pool, _ = PoolBuilder(metric, 120).add(candidates.features, np.zeros(180), statistics, candidates.offsets)
    rng = np.random.default_rng(0)
    for _ in range(10):
        scores, slopes = rng.normal(size=180).astype(np.float32), rng.integers(-6, 6, 180).astype(np.float32)

        def at(step, scores=scores, slopes=slopes):
            return metric.score(pool.totals((scores + step * slopes).reshape(12, 15).argmax(1) + pool.offsets[:-1]))

        step, score = line_search(pool, scores, slopes)
        assert score == pytest.approx(at(step))
        assert score >= max(map(at, np.linspace(-0.5, 0.5, 300))) - 1e-9


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"metric": "ter"}, "bleu or chrf"),
        ({"optimizer": "pro"}, "mira or mert"),
        ({"rounds": -1}, "--rounds"),
        ({"references": [["a"], ["a", "b"]]}, "line missing"),
        ({"references": [["a"]]}, "a candidate for each"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    task = Task(3)
    with pytest.raises(CsmtError, match=message):
        tune(task.decode, **{"references": task.references, "weights": START, **settings})
