"""A language model of text other than the hypotheses."""

from dataclasses import dataclass
from pathlib import Path

from csmt.arrays import Array
from csmt.combination.hypotheses import Speller
from csmt.ext.lm import Automaton
from csmt.lm.arpa import read_arpa
from csmt.lm.automaton import compile_ngrams
from csmt.lm.kneser_ney import estimate
from csmt.storage import load_arrays, save_arrays
from csmt.text.reading import FilePath, plain_suffix, stream_sentences
from csmt.text.vocabulary import END, Vocabulary, index_corpus

_ORDER = 3


@dataclass(frozen=True)
class OutsideLm:
    automaton: Automaton
    vocabulary: Vocabulary

    @classmethod
    def read(cls, path: FilePath, speller: Speller) -> "OutsideLm":
        """From a .arpa file of lowercase tokens, or else estimated from raw text."""
        if plain_suffix(path) == ".arpa":
            vocabulary = Vocabulary()
            ngrams = read_arpa(path, vocabulary)
        else:
            vocabulary, corpus = index_corpus(map(speller.words, stream_sentences(path)))
            ngrams = estimate(corpus, len(vocabulary), _ORDER)
        return cls(Automaton(compile_ngrams(ngrams)), vocabulary)

    def ids_of(self, vocabulary: Vocabulary) -> Array:
        ids = self.vocabulary.lookup(vocabulary.words)
        ids[END] = END
        return ids

    def save(self, folder: Path) -> None:
        save_arrays(folder, {**self.automaton.arrays, "words": self.vocabulary.to_array()})

    @classmethod
    def load(cls, folder: Path) -> "OutsideLm":
        arrays = load_arrays(folder)
        vocabulary = Vocabulary.from_array(arrays.pop("words"))
        return cls(Automaton(arrays), vocabulary)
