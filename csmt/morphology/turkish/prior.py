"""How likely an analysis is out of context: P(root) times a bigram model of its tags, fitted by EM."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from csmt.arrays import Ragged, pack, rank
from csmt.morphology.turkish.lexicon import Analysis
from csmt.morphology.turkish.suffixes import TAGS, morphemes_of
from csmt.text.memo import Memo

_ROUNDS = 6
# What a root counts for before any word is seen. Closed classes have no other forms to vouch for them.
_PSEUDOCOUNTS = {"Prop": 0.005, "Dup": 0.01, "Interj": 0.02, "Adj": 0.1, "Adverb": 0.3}
_PSEUDOCOUNTS |= dict.fromkeys(["Conj", "Det", "Num", "Postp", "Pron", "Ques"], 3.0)
_OPEN_CLASS_PSEUDOCOUNT = 0.05
_OWN_SHARE = 0.05
_TAG_PSEUDOCOUNT = 0.02
_UNSEEN_STEP = -9.0
# Few forms tell these from their commoner rivals (evleri is also ev+Pl+P3sg, and evin ev+Gen), so EM needs a push.
_HANDICAPS = {"Noun P3pl": -2.0, "Adj P3pl": -2.0, "Pl P3pl": -1.0, "Noun P2sg": -0.7, "Pl P2sg": -1.0}
_POS = re.compile(r"\w*")


def pos_of(tags: str) -> str:
    return _POS.findall(tags)[0]


def _steps(tags: str) -> list[str]:
    return [f"{before} {after}" for before, after in pairwise([pos_of(tags), *morphemes_of(tags), "."])]


def _pseudocount(pos: str) -> float:
    return _PSEUDOCOUNTS.get(pos, _OPEN_CLASS_PSEUDOCOUNT)


@dataclass
class Prior:
    roots: dict[str, float] = field(default_factory=dict)  # "lemma pos" → count
    steps: dict[str, float] = field(default_factory=dict)  # "tag tag" → log probability

    def __post_init__(self) -> None:
        self._of_tags = Memo(self._score_tags)

    def _score_tags(self, tags: str) -> tuple[str, float, float]:
        pos = pos_of(tags)
        return " " + pos, _pseudocount(pos), sum(self.steps.get(step, _UNSEEN_STEP) for step in _steps(tags))

    def score(self, lemma: str, tags: str) -> float:
        """The log probability, but for a constant."""
        pos, pseudocount, score = self._of_tags[tags]
        return score + math.log(self.roots.get(lemma + pos, 0.0) + pseudocount)


def fit_prior(words: Sequence[tuple[Sequence[Analysis], int]]) -> Prior:
    """Fit to words, each given as its analyses and its count.

    Plain EM would let a rare dictionary entry swallow a common form that is spelt like it (evin "kernel" for ev+in).
    So counts are damped, and a root is judged almost wholly by the other words that it explains.
    """
    roots: dict[str, int] = {}
    chains: dict[str, int] = {}
    steps: dict[str, int] = {}
    poses = Memo(pos_of)
    analyses = [analysis for options, _ in words for analysis in options]
    root_ids = np.array([roots.setdefault(f"{lemma} {poses[tags]}", len(roots)) for lemma, tags in analyses])
    chain_ids = np.array([chains.setdefault(tags, len(chains)) for _, tags in analyses])
    chain_steps = Ragged.from_rows([[steps.setdefault(step, len(steps)) for step in _steps(tags)] for tags in chains])
    histories = np.unique([step.split(" ")[0] for step in steps], return_inverse=True)[1]
    word_ids = np.repeat(np.arange(len(words)), [len(options) for options, _ in words])
    word_roots = rank(pack(word_ids, root_ids, len(roots)))[1]
    weights = np.log2(1 + np.array([count for _, count in words]))[word_ids]
    pseudocounts = np.array([_pseudocount(root.rpartition(" ")[2]) for root in roots])[root_ids]
    handicaps = np.array([_HANDICAPS.get(step, 0.0) for step in steps])

    likelihoods = 0.1 ** chain_steps.lengths[chain_ids]
    for _ in range(_ROUNDS):
        counts = weights * likelihoods / np.bincount(word_ids, likelihoods)[word_ids]
        root_counts = np.bincount(root_ids, counts)
        step_counts = np.bincount(chain_steps.values, np.bincount(chain_ids, counts)[chain_steps.row_ids()])
        totals = np.bincount(histories, step_counts)[histories] + _TAG_PSEUDOCOUNT * len(TAGS)
        step_scores = np.log((step_counts + _TAG_PSEUDOCOUNT) / totals) + handicaps
        support = root_counts[root_ids] - (1 - _OWN_SHARE) * np.bincount(word_roots, counts)[word_roots]
        chain_scores = chain_steps.with_values(step_scores[chain_steps.values]).sums()
        likelihoods = (support + pseudocounts) * np.exp(chain_scores)[chain_ids]
    return Prior(_rounded(roots, root_counts.tolist()), _rounded(steps, step_scores.tolist()))


def _rounded(names: Mapping[str, int], values: Sequence[float]) -> dict[str, float]:
    return {name: round(value, 3) for name, value in zip(names, values, strict=True)}
