"""Latin spellings for unknown Arabic words, chosen among those that a character model offers."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from csmt.decoding.translation import Translation
from csmt.morphology.arabic.orthography import romanize
from csmt.text.vocabulary import Vocabulary

_N_CANDIDATES = 20
_NAME_BONUS = 0.5  # in the character model's score
_ARABIC_WORD = re.compile("[\u0621-\u063a\u0641-\u064a]{2,30}")


def is_arabic_word(token: str) -> bool:
    """Letters only: where the vowels are written, a table reads them better."""
    return bool(_ARABIC_WORD.fullmatch(token))


@dataclass(frozen=True)
class Transliterator:
    n_best: Callable[[list[str], int], list[list[Translation]]]
    target_words: Vocabulary

    def spell(self, words: Iterable[str]) -> dict[str, str]:
        distinct = list(dict.fromkeys(words))
        return dict(zip(distinct, map(self._best, distinct, self.n_best(distinct, _N_CANDIDATES)), strict=True))

    def _best(self, word: str, candidates: list[Translation]) -> str:
        """Names among the target words are preferred. Other words are not, as they would pass for translations."""
        spellings = []
        for each in candidates:
            name = each.text.capitalize()
            is_known = name in self.target_words.ids
            spellings.append((each.score + _NAME_BONUS, name) if is_known else (each.score, each.text))
        return romanize(max(spellings)[1] or word)  # the model copies a letter that it never saw
