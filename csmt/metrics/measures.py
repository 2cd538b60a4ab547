"""The measures that sacreBLEU lacks, written as its metrics so that its resampling and tests serve them too."""

import math
from abc import abstractmethod
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import cache, reduce
from operator import or_
from typing import Any

from rapidfuzz.distance import Levenshtein
from sacrebleu.metrics.base import Metric, Score, Signature
from sacrebleu.metrics.helpers import extract_all_word_ngrams
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

Words = tuple[str, ...]
Statistics = Sequence[float]


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else 0.0


class Measure(Metric):
    """A score computed from statistics that add up over sentences of 13a tokens."""

    name: str
    variant: str

    def __init__(self, lowercase: bool) -> None:
        super().__init__()
        self._lowercase = lowercase
        self._tokenize = Tokenizer13a()

    @abstractmethod
    def count(self, words: Words, references: list[Words]) -> Statistics: ...

    @abstractmethod
    def score(self, totals: Statistics) -> float: ...

    def get_signature(self) -> Signature:
        signature = Signature(vars(self))
        for key, value in (("case", "lc" if self._lowercase else "mixed"), ("tok", "13a"), ("variant", self.variant)):
            signature.update(key, value)
        return signature

    def _preprocess_segment(self, sent: str) -> str:
        return self._tokenize(sent.lower() if self._lowercase else sent)

    def _extract_reference_info(self, refs: Sequence[str]) -> dict[str, Any]:
        return {"references": [tuple(line.split()) for line in refs]}

    def _compute_segment_statistics(self, hypothesis: str, ref_kwargs: dict[str, Any]) -> list[float]:
        return list(self.count(tuple(hypothesis.split()), ref_kwargs["references"]))

    def _compute_score_from_stats(self, stats: list[float]) -> Score:
        return Score(self.name, self.score(list(map(float, stats))))

    def _aggregate_and_compute(self, stats: list[list[float]]) -> Score:
        return self._compute_score_from_stats([sum(column) for column in zip(*stats, strict=True)])


class Wer(Measure):
    name, variant = "WER", "closest-reference"

    def errors(self, words: Words, reference: Words) -> int:
        return Levenshtein.distance(words, reference)

    def count(self, words: Words, references: list[Words]) -> Statistics:
        pairs = [(self.errors(words, reference), len(reference)) for reference in references]
        return min(pairs, key=lambda pair: (pair[0], -pair[1]))

    def score(self, totals: Statistics) -> float:
        return 100 * totals[0] / max(totals[1], 1)


class Per(Wer):
    """The fewest edits if words may be reordered freely."""

    name = "PER"

    def errors(self, words: Words, reference: Words) -> int:
        return max(len(words), len(reference)) - (Counter(words) & Counter(reference)).total()


class Gtm(Measure):
    """The F-measure of a maximum matching with all references together, capped at their mean length."""

    name, variant = "GTM", "exponent=1"

    def count(self, words: Words, references: list[Words]) -> Statistics:
        pooled = Counter(word for reference in references for word in reference)
        mean_length = pooled.total() / len(references)
        return min((Counter(words) & pooled).total(), mean_length), len(words) + mean_length

    def score(self, totals: Statistics) -> float:
        return 200 * _ratio(totals[0], totals[1])


class Nist(Measure):
    name, variant = "NIST", "mteval-v13a,order=5"
    _ORDER = 5
    _BETA = math.log(0.5) / math.log(2 / 3) ** 2  # the penalty is a half at two thirds of the length

    def __init__(self, lowercase: bool, references: Sequence[Sequence[str]]) -> None:
        super().__init__(lowercase)
        self._counts: Counter[Words] = Counter()
        for lines in references:
            for line in lines:
                words = tuple(self._preprocess_segment(line).split())
                self._counts.update({**self._ngrams(words), (): len(words)})

    def _ngrams(self, words: Words) -> Counter[Words]:
        return extract_all_word_ngrams(" ".join(words), 1, self._ORDER)[0]

    def count(self, words: Words, references: list[Words]) -> Statistics:
        information = [0.0] * self._ORDER
        for ngram, n in (self._ngrams(words) & reduce(or_, map(self._ngrams, references))).items():
            information[len(ngram) - 1] += n * math.log2(self._counts[ngram[:-1]] / self._counts[ngram])
        counts = [max(len(words) - n, 0) for n in range(self._ORDER)]
        return [*information, *counts, sum(map(len, references)) / len(references)]

    def score(self, totals: Statistics) -> float:
        information, counts = totals[: self._ORDER], totals[self._ORDER : -1]
        ratio = min(_ratio(counts[0], totals[-1]), 1)
        return sum(map(_ratio, information, counts)) * math.exp(self._BETA * math.log(ratio) ** 2) if ratio else 0.0


class MeteorAligner:
    """Links equal words, then equal stems. Like NLTK's, it takes the last free partner, from the last word back."""

    def __init__(self, stem: Callable[[str], str] | None, stemmer: str) -> None:
        self.variant = f"exact+stem({stemmer})" if stem else "exact"
        self._stages: list[Callable[[str], str]] = [str, cache(stem)] if stem else [str]
        self.count = cache(self._count)  # four measures ask for each pair

    def _count(self, words: Words, reference: Words) -> Statistics:
        """Links, chunks, words and reference words."""
        links: dict[int, int] = {}
        for form in self._stages:
            taken, free = set(links.values()), defaultdict(list)
            for j, word in enumerate(reference):
                if j not in taken:
                    free[form(word)].append(j)
            for i in reversed(range(len(words))):
                if i not in links and (partners := free[form(words[i])]):
                    links[i] = partners.pop()
        return len(links), sum(links.get(i - 1) != j - 1 for i, j in links.items()), len(words), len(reference)


class Meteor(Measure):
    """Each sentence is scored against the reference that gives it the highest METEOR."""

    name = "METEOR"
    _ALPHA, _BETA, _GAMMA = 0.9, 3, 0.5

    def __init__(self, lowercase: bool, aligner: MeteorAligner) -> None:
        super().__init__(lowercase)
        self._aligner = aligner
        self.variant = f"{aligner.variant},alpha={self._ALPHA},beta={self._BETA},gamma={self._GAMMA}"

    def count(self, words: Words, references: list[Words]) -> Statistics:
        rows = (self._aligner.count(words, reference) for reference in references)
        return max(rows, key=lambda row: Meteor.score(self, row))

    def score(self, totals: Statistics) -> float:
        links, chunks, given, wanted = totals
        mean = _ratio(links, self._ALPHA * wanted + (1 - self._ALPHA) * given)
        return 100 * mean * (1 - self._GAMMA * _ratio(chunks, links) ** self._BETA)


class Precision(Meteor):
    name = "precision"

    def score(self, totals: Statistics) -> float:
        return 100 * _ratio(totals[0], totals[2])


class Recall(Meteor):
    name = "recall"

    def score(self, totals: Statistics) -> float:
        return 100 * _ratio(totals[0], totals[3])


class F1(Meteor):
    name = "F1"

    def score(self, totals: Statistics) -> float:
        return 200 * _ratio(totals[0], totals[2] + totals[3])
