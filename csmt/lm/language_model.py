"""Language models of tokenised text, for use on their own."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from typing import BinaryIO

import numpy as np

from csmt.arrays import Array
from csmt.errors import CsmtError
from csmt.ext.lm import Automaton
from csmt.lm import kneser_ney
from csmt.lm.arpa import escape, read_arpa, write_arpa
from csmt.lm.automaton import compile_ngrams
from csmt.lm.kenlm_binary import is_kenlm_binary, load_kenlm_binary
from csmt.lm.ngrams import DEFAULT_ORDER, LN_10, Ngrams, check_order
from csmt.parallel import thread_count
from csmt.text.reading import FilePath, TextInput, name_of, stream_sentences
from csmt.text.vocabulary import UNKNOWN, Vocabulary, index_corpus

_BATCH_SENTENCES = 10_000


@dataclass(frozen=True)
class Perplexity:
    """The end of each sentence counts as a token."""

    perplexity: float
    perplexity_of_known: float
    n_tokens: int
    n_unknown: int


class LanguageModel(ABC):
    """Made by `estimate` or `load`. A text is a file or a list of lines, with white space between tokens."""

    order: int

    @staticmethod
    def estimate(
        *texts: TextInput, order: int = DEFAULT_ORDER, prune: Sequence[int] = (), threads: int | None = None
    ) -> "LanguageModel":
        """Interpolated modified Kneser-Ney. N-grams of length n seen at most `prune[n - 1]` times are left out."""
        check_order(order)
        kneser_ney.check_pruning(prune, order)
        threads = thread_count(threads)
        vocabulary, corpus = index_corpus(map(str.split, chain.from_iterable(map(stream_sentences, texts))))
        return _NgramModel(kneser_ney.estimate(corpus, len(vocabulary), order, prune, threads), vocabulary)

    @staticmethod
    def load(path: FilePath) -> "LanguageModel":
        """Read an ARPA file or a KenLM binary file."""
        if is_kenlm_binary(path):
            return _KenlmModel(path)
        vocabulary = Vocabulary()
        return _NgramModel(read_arpa(path, vocabulary), vocabulary)

    def score(self, sentence: str) -> float:
        """The log10 probability of a sentence, including its end."""
        return float(self._score_tokens([sentence.split()])[0].sum())

    def perplexity(self, text: TextInput) -> Perplexity:
        sentences = map(str.split, stream_sentences(text))
        totals, counts = np.zeros(2), np.zeros(2, int)  # of known and of unknown tokens
        while batch := list(islice(sentences, _BATCH_SENTENCES)):
            log_probs, is_unknown = self._score_tokens(batch)
            totals += np.bincount(is_unknown, log_probs, 2)
            counts += np.bincount(is_unknown, minlength=2)
        overall, known = 10 ** -(totals.sum() / counts.sum()), 10 ** -(totals[0] / counts[0])
        return Perplexity(float(overall), float(known), int(counts.sum()), int(counts[1]))

    @abstractmethod
    def write_arpa(self, stream: BinaryIO, threads: int | None = None) -> None: ...

    @abstractmethod
    def _score_tokens(self, sentences: Sequence[list[str]]) -> tuple[Array, Array]:
        """For each word and sentence end, its log10 probability and whether it is unknown."""


class _NgramModel(LanguageModel):
    def __init__(self, ngrams: Ngrams, vocabulary: Vocabulary) -> None:
        self.order = ngrams.order
        self._ngrams = ngrams
        self._vocabulary = vocabulary

    def write_arpa(self, stream: BinaryIO, threads: int | None = None) -> None:
        write_arpa(self._ngrams, self._vocabulary.words, stream, thread_count(threads))

    @cached_property
    def _automaton(self) -> Automaton:
        return Automaton(compile_ngrams(self._ngrams))

    @cached_property
    def _is_unknown(self) -> Array:
        """By word id. Pruning can leave a word of the vocabulary out of the model."""
        is_unknown = np.ones(len(self._vocabulary), bool)
        is_unknown[self._ngrams.levels[0].words] = False
        is_unknown[UNKNOWN] = True
        return is_unknown

    def _score_tokens(self, sentences: Sequence[list[str]]) -> tuple[Array, Array]:
        corpus = self._vocabulary.encode(sentences)
        log_probs = self._automaton.score_tokens(corpus.values, corpus.offsets).astype(float) / LN_10
        return log_probs, np.insert(self._is_unknown[corpus.values], corpus.offsets[1:], False)


class _KenlmModel(LanguageModel):
    def __init__(self, path: FilePath) -> None:
        self._name = name_of(path)
        self._model = load_kenlm_binary(path)
        self.order = self._model.order

    def write_arpa(self, stream: BinaryIO, threads: int | None = None) -> None:
        raise CsmtError(f"{self._name}: a KenLM binary file cannot be turned back into ARPA")

    def _score_tokens(self, sentences: Iterable[list[str]]) -> tuple[Array, Array]:
        scores = np.array([row for words in sentences for row in self._model.full_scores(" ".join(map(escape, words)))])
        return scores[:, 0], scores[:, 2] > 0
