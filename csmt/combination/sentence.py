"""All that the weights do not change about one sentence."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from csmt.arrays import Array
from csmt.combination.hypotheses import Hypotheses, Tokens
from csmt.combination.ngrams import SentenceNgrams


@dataclass(frozen=True)
class Sentence:
    hypotheses: Hypotheses
    tokens: Tokens

    @cached_property
    def ngrams(self) -> SentenceNgrams:
        return SentenceNgrams.of(self.tokens.words, len(self.tokens.vocabulary))

    @cached_property
    def agreement(self) -> Array:
        """For each n-gram, the share of the votes that goes to hypotheses holding it."""
        return np.einsum("gh,h->g", self.ngrams.counts > 0, self.hypotheses.weights)
