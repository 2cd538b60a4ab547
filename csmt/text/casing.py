"""Letter case at the start of sentences: taken off for training, and put back after translating."""

from collections import Counter

import numpy as np
import regex

from csmt.arrays import Array, Ragged
from csmt.text.language import Language
from csmt.text.marks import SPACING
from csmt.text.markup import ENDS_SENTENCE
from csmt.text.vocabulary import Vocabulary

OTHER, WORD, STOP, CLOSING, OPENING = range(5)

_KINDS = regex.compile(
    rf"(?s)(?P<word>(?!{SPACING}?(?:<.*>|&#?\w+;)).*\w)"
    rf"|(?P<stop>{SPACING}?(?:[.!?؟]$|{ENDS_SENTENCE}))"
    rf"|(?P<closing>{SPACING}[\"']|[”’»)])"
    rf"|(?P<opening>[\"']{SPACING}|[“‘«])"
).match
_KIND_IDS = {"word": WORD, "stop": STOP, "closing": CLOSING, "opening": OPENING}


def kind_of(token: str) -> int:
    found = _KINDS(token)
    return _KIND_IDS[str(found.lastgroup)] if found else OTHER


def sentence_starts(kinds: Ragged) -> Array:
    """The positions of the words that start a sentence. In `"Go!" he said.` only `Go` does; in `"Go!" "No."` both."""
    before = np.roll(kinds.values, 1)
    is_stop = (kinds.values == STOP) | ((kinds.values == OPENING) & (before == CLOSING))
    telling = np.flatnonzero(is_stop | (kinds.values == WORD) | (kinds.values == CLOSING))
    lines = np.searchsorted(kinds.offsets, telling, side="right")
    follows_break = np.ones(len(telling), bool)
    follows_break[1:] = is_stop[telling[:-1]] | (lines[1:] != lines[:-1])
    return telling[follows_break & (kinds.values[telling] == WORD)]


def truecase(vocabulary: Vocabulary, corpus: Ragged, language: Language) -> tuple[Ragged, bool]:
    """Give each sentence's first word its most frequent casing elsewhere.

    Also returns whether the corpus starts its sentences with capitals.
    """
    kinds = np.array(list(map(kind_of, vocabulary.words)), np.int8)
    starts = sentence_starts(corpus.with_values(kinds[corpus.values]))
    at_start = np.bincount(corpus.values[starts], minlength=len(vocabulary))
    elsewhere = (np.bincount(corpus.values, minlength=len(vocabulary)) - at_start).tolist()
    usual = np.arange(len(vocabulary), dtype=np.int32)
    votes: Counter[bool] = Counter()
    for word_id in np.flatnonzero(at_start).tolist():
        word = vocabulary.words[word_id]
        lowered = language.lower(word[0]) + word[1:]
        if language.capitalize(lowered) != lowered:
            votes[word != lowered] += int(at_start[word_id])
        lowered_id = vocabulary.ids.get(lowered, word_id)
        if elsewhere[lowered_id] >= max(elsewhere[word_id], 1):
            usual[word_id] = lowered_id
    words = corpus.values.copy()
    words[starts] = usual[words[starts]]
    return corpus.with_values(words), votes[True] > votes[False]
