"""Splitting punctuation from words, reversibly."""

from collections.abc import Iterable
from itertools import pairwise

import regex

from csmt.text.language import Language
from csmt.text.marks import SPACING
from csmt.text.markup import PLACEHOLDERS, URL
from csmt.text.memo import Memo

_ABBREVIATIONS = {
    "en": "Mr Mrs Ms Dr Prof St Mt Jr Sr vs",
    "tr": "Dr Prof Doç Av Sn Cad Sok",
    "fr": "M MM Dr",
}
# Where an apostrophe starts a suffix (isn 't, Tom 'un) or ends an elided word (l' eau). Elsewhere it is a letter.
_SUFFIX_LANGUAGES = {"en", "tr", "az"}
_ELISION_LANGUAGES = {"fr", "it", "ca"}
_QUOTE_LANGUAGES = _SUFFIX_LANGUAGES | _ELISION_LANGUAGES | {"ar", "de", "es", "pt"}

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_APART = rf"[[\p{{P}}\p{{Sc}}{_UNSPACED}]--[\-_@#&%/\\*·׳״]]"
_ENTITY = r"&#?\w{1,10};"
_KEPT_WHOLE = (
    URL,
    *PLACEHOLDERS,
    r"\[[^\[\]]{0,40}\]",
    _ENTITY,
    r"(?:\p{L}\.){2,}(?!\w)",
    r"\.{2,}",
)
_CLOSING = r"[.,;:!?…%،؛؟。、，！？：；।”»’\p{Pe}]"
_OPENING = r"[¿¡“«‘$£\p{Ps}]"


class Tokenizer:
    """`detokenize(tokenize(line))` is the line, with single spaces.

    Each token has a usual spacing: a comma leans left, a bracket inwards. `tokenize` marks the exceptions.
    """

    def __init__(self, language: Language) -> None:
        code = language.code
        letter = rf"[^{_APART}]" if code in _QUOTE_LANGUAGES else rf"[[^{_APART}]'’‘]"
        inner = r"(?<=\w)\.(?=\w)|(?<=\d)[,:٫٬](?=\d)"
        if code not in _SUFFIX_LANGUAGES | _ELISION_LANGUAGES:
            inner += r"|(?<=\w)['’](?=\w)"
        word = rf"(?:(?!(?<=\d)%(?!\w)|{_ENTITY}){letter}|{inner})+"
        leans_left, leans_right = _CLOSING + r"+$", _OPENING + "$"
        if code in _SUFFIX_LANGUAGES:
            word = rf"(?:(?<=[\w.}}])['’](?=\w))?{word}"
            leans_left += r"|['’]\w"
        elif code in _ELISION_LANGUAGES:
            word += r"(?:['’](?=\w))?"
            leans_right += r"|\w+['’]$"
        titles = [rf"{title}\.(?!\w)" for title in _ABBREVIATIONS.get(code, "").split()]
        percent = [r"%(?=\d)"] if code == "tr" else []  # Turkish writes %5
        self._pieces = regex.compile("|".join([*_KEPT_WHOLE, *titles, *percent, word, r".\p{M}*"]), regex.V1).findall
        self._leans_left = regex.compile(rf"{leans_left}|[{_UNSPACED}]").match
        self._leans_right = regex.compile(leans_right).match
        self._marked = Memo(self._mark)
        self._glued = Memo(self._glue)

    def split_chunk(self, chunk: str) -> list[str]:
        """The unmarked tokens of text that holds no white space."""
        return [chunk] if chunk.isalpha() and max(chunk) < "\u0e00" else self._pieces(chunk)

    def tokenize(self, line: str) -> list[str]:
        marked = self._marked
        return [token for chunk in line.split() for token in marked[chunk]]

    def detokenize(self, tokens: Iterable[str]) -> str:
        return _close_up(" ".join(map(self._glued.__getitem__, tokens)))

    def detokenize_all(self, tokens: list[str], offsets: list[int]) -> list[str]:
        """The text of many sentences, given their tokens in one list."""
        glued = list(map(self._glued.__getitem__, tokens))
        return [_close_up(" ".join(glued[start:end])) for start, end in pairwise(offsets)]

    def _mark(self, chunk: str) -> list[str]:
        pieces = self.split_chunk(chunk)
        tokens = list(pieces)
        if self._leans_left(pieces[0]):
            tokens[0] = SPACING + tokens[0]
        if self._leans_right(pieces[-1]):
            tokens[-1] += SPACING
        for right in range(1, len(pieces)):
            if not (self._leans_right(pieces[right - 1]) or self._leans_left(pieces[right])):
                if pieces[right][0].isalnum():  # marking the punctuation keeps one form of each word
                    tokens[right - 1] += SPACING
                else:
                    tokens[right] = SPACING + tokens[right]
        return tokens

    def _glue(self, token: str) -> str:
        """The token with a mark on each side that touches its neighbour."""
        text = token.strip(SPACING)
        left = bool(self._leans_left(text)) != token.startswith(SPACING)
        right = bool(self._leans_right(text)) != token.endswith(SPACING)
        return SPACING * left + text + SPACING * right


def _close_up(text: str) -> str:
    return text.replace(" " + SPACING, SPACING).replace(SPACING + " ", "").replace(SPACING, "")
