"""Lexical approximation (Mermer et al. 2009): known words that can stand in for an unknown one.

Candidates share a key with the word: a root for Turkish; a BAMA root, or failing that the skeleton, for Arabic.
The nearest by edit distance come first, and among those the most frequent.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from csmt.arrays import Array, Ragged
from csmt.morphology.segmenter import Segmenter
from csmt.storage import load_arrays, save_arrays
from csmt.text.language import Language
from csmt.text.vocabulary import Vocabulary

LANGUAGES = ("tr", "ar")

KeyFunction = Callable[[str], list[str]]

_MAX_WORD_LENGTH = 60
_MIN_SKELETON = 2


class Approximator:
    def __init__(self, passes: Sequence[KeyFunction], keys: Vocabulary, members: Ragged, words: Vocabulary) -> None:
        self._passes, self._keys, self._members, self._words = passes, keys, members, words

    def candidates(self, word: str, limit: int) -> list[tuple[int, int]]:
        """The edit distance and id of the best known words."""
        from rapidfuzz.distance import Levenshtein

        for keys in _keys_by_pass(self._passes, word):
            rows = [self._members[self._keys.ids[key]].tolist() for key in keys if key in self._keys.ids]
            if known := list(dict.fromkeys(member for row in rows for member in row)):
                distances = [Levenshtein.distance(word, self._words.words[member]) for member in known]
                return sorted(zip(distances, known, strict=True))[:limit]  # frequent words have low ids
        return []

    @classmethod
    def load(cls, folder: Path, language: Language, words: Vocabulary, loaded: Sequence[Segmenter]) -> "Approximator":
        arrays = load_arrays(folder)
        members = Ragged(arrays["members"], arrays["offsets"])
        return cls(_passes(folder, language, loaded), Vocabulary.from_array(arrays["keys"]), members, words)


def build_approximator(
    folder: Path, language: Language, words: Vocabulary, known: Array, loaded: Sequence[Segmenter]
) -> None:
    """Index the `known` word ids. Turkish takes roots from an analyzer among the `loaded` segmenters, if any."""
    if language.code == "ar":
        from csmt.morphology.arabic.bama import Bama, bama_available

        if bama_available():
            save_arrays(folder / "bama", Bama.installed().to_arrays())
    elif not any(hasattr(segmenter, "roots") for segmenter in loaded):
        from csmt.morphology.turkish.analyzer import TurkishAnalyzer

        analyzer = TurkishAnalyzer(language)
        analyzer.fit([[words.words[word]] for word in known.tolist()])
        (folder / "analyzer").mkdir(parents=True)
        analyzer.save(folder / "analyzer")

    passes = _passes(folder, language, loaded)
    members = defaultdict(list)
    for word in known.tolist():
        for keys in _keys_by_pass(passes, words.words[word]):
            for key in keys:
                members[key].append(word)
    index = Vocabulary(members)
    rows = Ragged.from_rows([members.get(key, []) for key in index.words])
    save_arrays(folder, {"keys": index.to_array(), "members": rows.values.astype(np.int32), "offsets": rows.offsets})


def _keys_by_pass(passes: Sequence[KeyFunction], word: str) -> list[list[str]]:
    """Numbers, addresses, affixes and the like have no keys."""
    if not word.isalpha() or len(word) > _MAX_WORD_LENGTH:
        return []
    return [[f"{number}{key}" for key in keys_of(word)] for number, keys_of in enumerate(passes)]


def _passes(folder: Path, language: Language, loaded: Sequence[Segmenter]) -> list[KeyFunction]:
    if language.code == "tr":
        from csmt.morphology.turkish.analyzer import TurkishAnalyzer

        analyzers = [segmenter for segmenter in loaded if isinstance(segmenter, TurkishAnalyzer)]
        return [(analyzers[0] if analyzers else TurkishAnalyzer.load(folder / "analyzer", language)).roots]
    if not (folder / "bama").is_dir():
        return [_skeletons]
    from csmt.morphology.arabic.bama import Bama

    return [Bama.from_arrays(load_arrays(folder / "bama")).roots, _skeletons]


def _skeletons(word: str) -> list[str]:
    from csmt.morphology.arabic.orthography import skeleton

    consonants = skeleton(word)
    return [consonants] if len(consonants) >= _MIN_SKELETON and not word.isascii() else []
