"""What the systems said for one sentence: as distinct texts, and as words without case or spacing."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from unicodedata import normalize

import numpy as np

from csmt.arrays import Array, Ragged
from csmt.metrics.mbr import posteriors
from csmt.text.language import Language
from csmt.text.marks import SPACING
from csmt.text.memo import Memo
from csmt.text.tokenizer import Tokenizer
from csmt.text.vocabulary import Vocabulary

# One system's output for one sentence: a line, or an n-best list of (line, model score).
Output = str | Sequence[tuple[str, float]]

MAX_SYSTEMS = 64  # the network kernel keeps a bit for each hypothesis
# All pairs are aligned, so runners-up from n-best lists join only while there are fewer hypotheses than this.
_MAX_WITH_RUNNERS_UP = 32
_QUOTES = str.maketrans(dict.fromkeys("“”„«»", '"') | dict.fromkeys("‘’", "'"))
_ODD_SPACE = re.compile(r"(?<!\s) *[^\S ]\s*")


def single_line(text: str) -> str:
    """The text with odd white space made plain. Ordinary spaces stay as they are."""
    return _ODD_SPACE.sub(lambda found: " " * (found.start() > 0 and found.end() < len(text)), text)


@dataclass(frozen=True)
class Hypotheses:
    """The distinct texts, the most trusted first. A system that gave none has abstained."""

    texts: list[str]
    shares: Array  # [text, system]: how much of the system's vote the text gets
    weights: Array  # per text: its share of all votes, when systems count by trust
    firsts: Array  # per system: its best text, or -1

    @classmethod
    def gather(cls, outputs: Sequence[Output], trust: Array) -> "Hypotheses":
        votes: dict[str, Array] = {}
        best = []
        for system, output in enumerate(outputs):
            entries = [(output, 0.0)] if isinstance(output, str) else output
            entries = [(single_line(text), score) for text, score in entries if text.strip()]
            best.append(max(entries, key=lambda entry: entry[1])[0] if entries else None)
            for (text, _), share in zip(entries, posteriors([s for _, s in entries] or [0]), strict=False):
                votes.setdefault(text, np.zeros(len(outputs)))[system] += share
        ranked = sorted(votes, key=lambda text: -(votes[text] * trust).sum())
        leaders = set(best) - {None}
        runners_up = [text for text in ranked if text not in leaders][: max(_MAX_WITH_RUNNERS_UP - len(leaders), 0)]
        texts = [text for text in ranked if text in leaders or text in runners_up]
        shares = np.array([votes[text] for text in texts]).reshape(len(texts), len(outputs))
        shares /= np.maximum(shares.sum(axis=0), 1e-9)
        weights = (shares * trust).sum(axis=1) + 1e-9
        firsts = np.array([-1 if text is None else texts.index(text) for text in best])
        return cls(texts, shares, weights / weights.sum(), firsts)

    def spread(self, system_weights: Array) -> Array:
        """The weight of each text, given those of the systems."""
        return (self.shares * system_weights).sum(axis=1)


@dataclass(frozen=True)
class Tokens:
    """A sentence's hypotheses in a vocabulary of their own."""

    vocabulary: Vocabulary
    words: Ragged  # a row per hypothesis
    forms: list[str]  # per token: its case and spacing, as it would be inside a sentence
    is_capitalized: Array  # per hypothesis

    def spellings(self) -> list[str]:
        return [form.strip(SPACING) for form in self.forms]


class Speller:
    """Takes case and spacing off words, and puts them back."""

    def __init__(self, language: Language) -> None:
        self.language = language
        tokenizer = Tokenizer(language)
        self.tokenize, self.join = tokenizer.tokenize, tokenizer.detokenize
        self._folded = Memo(lambda token: language.lower(normalize("NFC", token.strip(SPACING))).translate(_QUOTES))

    def words(self, text: str) -> list[str]:
        return [self._folded[token] for token in self.tokenize(text)]

    def split(self, texts: Sequence[str]) -> Tokens:
        rows = [self.tokenize(text) or [SPACING] for text in texts]  # a blank reference keeps its row
        starts = list(map(_first_word, rows))
        is_capitalized = np.array(
            [row[start].strip(SPACING)[:1].isupper() for row, start in zip(rows, starts, strict=True)]
        )
        inner = Counter(token for row, start in zip(rows, starts, strict=True) for token in row[start + 1 :])
        for row, start in zip(rows, starts, strict=True):
            if inner[lowered := self.language.lower(row[start])] > inner[row[start]]:
                row[start] = lowered
        forms = [token for row in rows for token in row]
        vocabulary = Vocabulary()
        ids = vocabulary.add(map(self._folded.__getitem__, forms))
        return Tokens(vocabulary, Ragged.from_lengths(ids, list(map(len, rows))), forms, is_capitalized)

    def capitalized(self, forms: list[str]) -> list[str]:
        if not forms:
            return forms
        start = _first_word(forms)
        marks = SPACING * forms[start].startswith(SPACING)
        word = forms[start].removeprefix(marks)
        return [
            *forms[:start],
            marks + (self.language.capitalize(word) if word.islower() else word),
            *forms[start + 1 :],
        ]


def _first_word(tokens: list[str]) -> int:
    return next((at for at, token in enumerate(tokens) if token.strip(SPACING)[:1].isalnum()), 0)
