"""One sentence's networks with their features, and the best paths through them."""

from dataclasses import dataclass

import numpy as np

from csmt.arrays import Array, Ragged
from csmt.combination.networks import EMPTY, Networks
from csmt.combination.ngrams import ORDER
from csmt.combination.outside import OutsideLm
from csmt.combination.sentence import Sentence
from csmt.ext.confusion import LatticeSearch
from csmt.text.vocabulary import END
from csmt.tuning.pool import weigh

# The features, with the weights that tuning starts from.
ARC_WEIGHTS = {
    "words": -0.35,
    "empty_arcs": 0.0,
    "word_votes": 0.0,
    "empty_votes": 0.2,
    "log_votes": 0.4,
    "skeleton_words": 0.0,
    "skeleton_prior": 0.3,
}
NGRAM_WEIGHTS = {
    **{f"expected_{n}grams": 1.2 if n > 1 else 0.3 for n in range(1, ORDER + 1)},
    **{f"seen_{n}grams": 0.03 for n in range(2, ORDER + 1)},
    "hypothesis_lm": 0.1,
}
DEFAULT_WEIGHTS = {**ARC_WEIGHTS, **NGRAM_WEIGHTS, "outside_lm": 0.05}
# Without tuning, plain voting counts for more, so that what a minority adds stays out.
UNTUNED_WEIGHTS = {**DEFAULT_WEIGHTS, "words": -0.7, "word_votes": 0.8, "empty_votes": 0.6}

_BEAM = 8
_LOG_SCALE = 1 / 3  # brings logarithms to the spread of the other features, which suits the tuner's steps


@dataclass(frozen=True)
class Paths:
    scores: Array
    features: Array
    arcs: Ragged  # those with words
    last_arcs: Array


class Lattice:
    def __init__(self, sentence: Sentence, networks: Networks, chances: Array, lm: OutsideLm | None) -> None:
        """`chances` holds the probability that each of the sentence's n-grams is right."""
        self.sentence, self.networks = sentence, networks
        self._arc_features = _arc_features(networks, sentence.hypotheses.weights)
        self._ngram_features = _ngram_features(sentence, chances)
        self._lm = lm

    def search(self, weights: Array, n_best: int) -> Paths:
        arc_weights, ngram_weights = np.split(weights[:-1], [len(ARC_WEIGHTS)])
        scores = weigh(self._arc_features, arc_weights), weigh(self._ngram_features, ngram_weights)
        search = LatticeSearch(self.networks, self.sentence.ngrams, *(part.astype(np.float64) for part in scores))
        if self._lm:
            lm_words = self._lm.ids_of(self.sentence.tokens.vocabulary)
            search.use_lm(self._lm.automaton, lm_words, _LOG_SCALE * weights[-1])
        (totals, _), (words, word_offsets), (labels, offsets) = search.run(_BEAM, n_best)
        arcs, ngrams = labels[:, 0], labels[:, 1]
        features = [
            Ragged(self._arc_features[arcs], offsets).sums(),
            Ragged(self._ngram_features[ngrams], offsets).sums(),
            _LOG_SCALE * self._lm.automaton.score(lm_words[words], word_offsets) if self._lm else np.zeros(len(totals)),
        ]
        spoken = Ragged(arcs[self.networks.words[arcs] > END], word_offsets)
        return Paths(totals, np.column_stack(features), spoken, arcs[offsets[1:] - 1])


def _arc_features(networks: Networks, weights: Array) -> Array:
    is_word, is_empty = networks.words > END, networks.words == EMPTY
    votes, skeletons = networks.support(weights), networks.slot_skeletons()
    is_skeletons = np.zeros(len(votes), bool)
    is_skeletons[networks.votes[np.arange(len(skeletons)), skeletons]] = True
    prior = np.zeros(len(votes))
    prior[networks.words == END] = np.log(weights[networks.skeletons])
    columns = is_word, is_empty, votes * is_word, votes * is_empty, _LOG_SCALE * np.log(votes), is_skeletons & is_word
    return np.column_stack([*columns, prior]).astype(np.float32)


def _ngram_features(sentence: Sentence, chances: Array) -> Array:
    ngrams = sentence.ngrams
    has_length = ngrams.lengths[:, None] == np.arange(1, ORDER + 1)
    earned = ngrams.with_suffixes(np.hstack([chances[:, None] * has_length, has_length[:, 1:]]))
    lm = _LOG_SCALE * ngrams.log_probabilities(sentence.hypotheses.weights)
    return np.column_stack([earned, lm]).astype(np.float32)
