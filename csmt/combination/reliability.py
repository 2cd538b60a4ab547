"""What references teach about the systems: whose n-grams come true, and whose capitals."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from csmt.arrays import Array
from csmt.combination.hypotheses import Tokens
from csmt.combination.ngrams import ORDER
from csmt.combination.sentence import Sentence
from csmt.storage import load_arrays, save_arrays
from csmt.text.vocabulary import N_RESERVED, Vocabulary
from csmt.tuning.pool import weigh

_N_COMMON_WORDS = 50
_RIDGE = 1.0
_IDENTITY_RIDGE = 30.0  # for the weights of single systems and words
_NEWTON_STEPS = 7
_MIN_SHARE = 1e-3
_STYLE_SHARPNESS = 8.0
_USUAL_PRECISION = 0.58


@dataclass(frozen=True)
class Reliability:
    """A logistic regression for each length: the chance that an n-gram is in a reference, given who holds it.

    Every n-gram of the tuning set is an example, so a few hundred sentences settle a weight for each system and
    length. Tuning so many weights to BLEU would fit noise. Systems that err alike come to share their weight.
    """

    n_systems: int
    common_words: Vocabulary
    coefficients: list[Array]

    @classmethod
    def fit(cls, sentences: Sequence[Sentence], references: Sequence[Tokens]) -> "Reliability":
        counts = Counter(word for sentence in sentences for word in sentence.tokens.vocabulary.words[N_RESERVED:])
        n_systems = len(sentences[0].hypotheses.firsts)
        model = cls(n_systems, Vocabulary(word for word, _ in counts.most_common(_N_COMMON_WORDS)), [])
        n_identities = n_systems + len(model.common_words) - N_RESERVED
        truths = list(map(_in_references, sentences, references))
        logits = [np.zeros(len(sentence.ngrams)) for sentence in sentences]
        for length in range(ORDER):
            levels = [sentence.ngrams.levels[length] for sentence in sentences]
            inputs = [model._inputs(sentence, length, known) for sentence, known in zip(sentences, logits, strict=True)]
            labels = np.concatenate([truth[level] for truth, level in zip(truths, levels, strict=True)])
            model.coefficients.append(_regress(np.vstack(inputs), labels, n_identities))
            for known, level, rows in zip(logits, levels, inputs, strict=True):
                known[level] = weigh(rows, model.coefficients[-1])
        return model

    def chances(self, sentence: Sentence) -> Array:
        logits = np.zeros(len(sentence.ngrams))
        for length, level in enumerate(sentence.ngrams.levels):
            logits[level] = weigh(self._inputs(sentence, length, logits), self.coefficients[length])
        return _logistic(logits)

    def save(self, folder: Path) -> None:
        arrays = {f"coefficients{length}": values for length, values in enumerate(self.coefficients)}
        save_arrays(folder, {**arrays, "words": self.common_words.to_array(), "n_systems": np.array([self.n_systems])})

    @classmethod
    def load(cls, folder: Path, n_systems: int) -> "Reliability":
        arrays = load_arrays(folder)
        if arrays["n_systems"] != n_systems:
            raise ValueError("the list of selected systems was changed")
        coefficients = [arrays[f"coefficients{length}"] for length in range(ORDER)]
        return cls(n_systems, Vocabulary.from_array(arrays["words"]), coefficients)

    def _inputs(self, sentence: Sentence, length: int, logits: Array) -> Array:
        """A row for each n-gram of `length + 1` words. `logits` holds the verdicts on shorter ones."""
        ngrams, hypotheses, vocabulary = sentence.ngrams, sentence.hypotheses, sentence.tokens.vocabulary
        level, shares = ngrams.levels[length], sentence.agreement + _MIN_SHARE
        share, words, bigram_shares = shares[level], ngrams.words[level], shares[ngrams.levels[1]]
        holders = np.einsum("gh,hs->gs", ngrams.counts[level] > 0, hypotheses.shares)
        head_count = holders.mean(axis=1) + _MIN_SHARE
        repeats = np.einsum("gh,h->g", ngrams.counts[level], hypotheses.weights) / share
        harmony = (bigram_shares**2).sum() / bigram_shares.sum()
        columns = [share, share**2, np.log(share), head_count**2, np.log(head_count), np.log(np.maximum(repeats, 1))]
        columns += [
            harmony * share,
            np.tile([1, harmony, np.log(sentence.tokens.words.lengths.mean())], (len(share), 1)),
        ]
        if length:
            parts = np.column_stack([ngrams.contexts[level], ngrams.suffixes[level]])
            columns += [np.sort(logits[parts]), np.log(np.sort(shares[parts]))]
        else:
            shapes = np.array([(len(word), word[:1].isalnum(), word[:1].isdigit()) for word in vocabulary.words])[words]
            columns += [np.log1p(shapes[:, 0]), shapes[:, 1:], words < N_RESERVED]
        common = self.common_words.lookup(vocabulary.words)[words]
        columns += [holders, common[:, None] == np.arange(N_RESERVED, len(self.common_words))]
        return np.column_stack(columns).astype(np.float32)


def guess_chances(sentence: Sentence) -> Array:
    """Without references: an n-gram's agreement, scaled so that each length has a usual precision on average."""
    chances = np.zeros(len(sentence.ngrams))
    for length, level in enumerate(sentence.ngrams.levels, 1):
        if len(shares := sentence.agreement[level]):
            chances[level] = _USUAL_PRECISION**length * shares / np.average(shares, weights=shares)
    return chances


def style_weights(sentences: Sequence[Sentence], references: Sequence[Tokens]) -> Array:
    """A weight for each system, from how often it spells a word as the references do when systems disagree."""
    tried = np.full(sentences[0].hypotheses.shares.shape[1], 2.0)
    right = tried / 2
    for sentence, reference in zip(sentences, references, strict=True):
        tokens, wanted = sentence.tokens, set(reference.spellings())
        uses = defaultdict(list)
        for word, *use in zip(tokens.words.values.tolist(), tokens.spellings(), tokens.words.row_ids(), strict=True):
            uses[word].append(use)
        for word, found in uses.items():
            if tokens.vocabulary.words[word] in reference.vocabulary.ids and len(dict(found)) > 1:
                for spelling, hypothesis in found:
                    tried += sentence.hypotheses.shares[hypothesis]
                    right += sentence.hypotheses.shares[hypothesis] * (spelling in wanted)
    return np.exp(_STYLE_SHARPNESS * (right / tried - 1))


def _in_references(sentence: Sentence, references: Tokens) -> Array:
    ids = sentence.tokens.vocabulary.lookup(references.vocabulary.words)
    return sentence.ngrams.count(references.words.with_values(ids[references.words.values])).sum(axis=1) > 0


def _logistic(logits: Array) -> Array:
    return (1 + np.tanh(logits / 2)) / 2


def _regress(inputs: Array, labels: Array, n_identities: int) -> Array:
    """Ridge-penalised logistic regression by Newton's method. The last columns get the stronger penalty."""
    inputs = inputs.astype(np.float64)
    ridge = np.repeat([_RIDGE, _IDENTITY_RIDGE], [inputs.shape[1] - n_identities, n_identities])
    coefficients = np.zeros(len(ridge))
    for _ in range(_NEWTON_STEPS):
        chances = _logistic(inputs @ coefficients)
        curvature = (inputs.T * (chances * (1 - chances))) @ inputs + np.diag(ridge)
        coefficients += np.linalg.solve(curvature, (labels - chances) @ inputs - ridge * coefficients)
    return coefficients.round(5)  # drops the digits that depend on how BLAS shares out its sums
