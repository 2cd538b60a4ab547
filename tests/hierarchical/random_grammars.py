"""Small random grammars, and a parser that lists every derivation, sharing no code with ours."""

import math
import random
from collections import Counter
from dataclasses import dataclass
from itertools import product

import kenlm
import numpy as np

from csmt.arrays import Ragged
from csmt.lm.arpa import write_arpa
from csmt.lm.kneser_ney import estimate
from csmt.model.description import Description, LanguageModel
from csmt.model.language_models import save_language_model
from csmt.model.model import save_vocabularies, seal
from csmt.storage import save_arrays
from csmt.tables.options import NO_IDS, NO_REORDERINGS, Options
from csmt.tables.table import PhraseTable
from csmt.text.vocabulary import Vocabulary

SOURCE, TARGET, GAPS = list("abc"), list("tuvwxyz"), (1, 2)
SHAPES = ["w", "w", "w", "ww", "w1", "1w", "w1w", "1w2", "w1w2", "1w2w", "1ww", "w1w2w"]
N_LABELS = 3


@dataclass(frozen=True)
class Rule:
    source: tuple
    target: tuple
    score: float | None  # None for a copied word
    labellings: tuple = ()  # ((own, first gap's, second gap's), share)


@dataclass(frozen=True)
class Tree:
    rule: Rule
    fillers: tuple

    def words(self):
        return [word for s in self.rule.target for word in (self.fillers[s - 1].words() if s in GAPS else [s])]

    def rules(self):
        return [self.rule, *(rule for filler in self.fillers for rule in filler.rules())]

    def labels(self):
        """The distribution of its label, the log fit of all its rules, and the number of mismatches."""
        below = [filler.labels() for filler in self.fillers]
        fit, mismatches = (sum(part[column] for part in below) for column in (1, 2))
        own, prior = Counter(), Counter()
        for (label, *wanted), share in self.rule.labellings:
            own[label] += share * math.prod(part[0][want] for part, want in zip(below, wanted, strict=False))
            prior[label] += share
        if not own.total():
            return prior, fit, mismatches + bool(below)
        return Counter({label: own[label] / own.total() for label in own}), fit + math.log(own.total()), mismatches


@dataclass
class RandomGrammar:
    description: Description
    rules: list
    lms: list

    def trees(self, words):
        if len(words) > self.description.max_span:
            return
        if len(words) == 1 and all(rule.source != words for rule in self.rules):
            yield Tree(Rule(words, words, None), ())
        for rule in self.rules:
            for spans in _matches(rule.source, words):
                yield from (Tree(rule, fillers) for fillers in product(*map(self.trees, spans)))

    def derivations(self, words):
        """Each is a list of trees."""
        if not words:
            yield []
        for end in range(1, len(words) + 1):
            for tree, rest in product(self.trees(words[:end]), self.derivations(words[end:])):
                yield [tree, *rest]

    def features(self, trees):
        text, rules = text_of(trees), [rule for tree in trees for rule in tree.rules()]
        each_join, once = self.description.glue_scores
        features = {f"lm{number}": lm.score(text) * math.log(10) for number, lm in enumerate(self.lms)} | {
            "p": sum(rule.score or 0 for rule in rules),
            "unknown": -100 * sum(rule.score is None for rule in rules),
            "glue": each_join * len(trees) + once,
            "word_penalty": -len(text.split()) - 2,
            "phrase_penalty": len(rules) + len(trees) + 2,
        }
        if self.description.has_labels:
            features["label_fit"] = sum(tree.labels()[1] for tree in trees)
            features["label_mismatch"] = -sum(tree.labels()[2] for tree in trees)
        return features

    def score(self, trees):
        return sum(self.description.weights[name] * value for name, value in self.features(trees).items())


def text_of(trees):
    return " ".join(word for tree in trees for word in tree.words())


def _matches(symbols, words):
    """The words in each gap, for every way in which the symbols cover the words."""
    if not (symbols and words):
        yield from [[]] * (symbols == words)
    elif symbols[0] in GAPS:
        for end in range(1, len(words) + 1):
            yield from ([words[:end], *rest] for rest in _matches(symbols[1:], words[end:]))
    elif symbols[0] == words[0]:
        yield from _matches(symbols[1:], words[1:])


def _random_rule(rng, source):
    target = rng.choices(TARGET, k=rng.choice([0, 1, 1, 2, 3])) + [symbol for symbol in source if symbol in GAPS]
    rng.shuffle(target)
    shares = [rng.uniform(0.1, 1) for _ in range(rng.randint(1, 3))]
    labellings = tuple((tuple(rng.choices(range(N_LABELS), k=3)), share / sum(shares)) for share in shares)
    return Rule(source, tuple(target), -rng.uniform(0, 3), labellings)


def make_grammar(folder, seed, decoder="hiero"):
    rng = random.Random(seed)
    sources = [tuple(rng.choice(SOURCE) if s == "w" else int(s) for s in shape) for shape in SHAPES * 2]
    rules = [_random_rule(rng, source) for source in sources]
    vocabularies = Vocabulary(SOURCE), Vocabulary(TARGET)
    source_ids, target_ids = (
        Ragged.from_rows([[words.ids.get(symbol, symbol) for symbol in side] for side in sides])
        for words, sides in zip(vocabularies, [sources, [rule.target for rule in rules]], strict=True)
    )
    scores = np.array([[rule.score] for rule in rules], np.float32)
    links = np.zeros(len(target_ids.values), np.uint8)
    options = Options(NO_IDS, scores, target_ids.offsets, target_ids.values, links, NO_IDS, NO_IDS, NO_REORDERINGS)
    table = PhraseTable.from_phrases(source_ids, options, len(vocabularies[0]))
    table.save(folder / "table")
    save_vocabularies(folder, *vocabularies)
    by_score = dict(zip(scores[:, 0].tolist(), rules, strict=True))
    _save_labels(folder, [by_score[score].labellings for score in table.options.scores[:, 0].tolist()])

    lms = [_make_lm(folder, f"lm{number}", vocabularies[1], rng) for number in range(rng.randint(1, 2))]
    models = tuple(LanguageModel(f"lm{number}") for number in range(len(lms)))
    names = ["p", "glue", "word_penalty", "phrase_penalty", *(model.name for model in models)]
    names += ["label_fit", "label_mismatch"] * (decoder != "hiero")
    description = Description(
        {name: rng.uniform(-0.2, 1) for name in names} | {"unknown": 1},
        ("p",),
        models,
        decoder,
        reordering="none",
        max_span=rng.choice([3, 4, 20]),
        glue_scores=(rng.uniform(-1, 1), rng.uniform(-1, 1)),
    )
    seal(folder, description)
    return RandomGrammar(description, rules, lms)


def _save_labels(folder, rows):
    labels, shares = zip(*[labelling for row in rows for labelling in row], strict=True)
    arrays = {"labels": np.array(labels, np.uint8), "shares": np.array(shares, np.float32)}
    offsets = np.cumsum([0, *map(len, rows)])
    save_arrays(folder / "table" / "labels", arrays | {"offsets": offsets, "n_labels": np.array([N_LABELS])})


def _make_lm(folder, name, words, rng):
    """Half are pruned, as those have n-grams that nothing extends."""
    text = Ragged.from_rows([[rng.randint(3, 8) for _ in range(rng.randint(1, 7))] for _ in range(100)])
    order = rng.randint(2, 5)
    ngrams = estimate(text, len(words), order, rng.choice([(), (0, 1)]))
    save_language_model(folder / "lm" / name, ngrams)
    with open(folder / f"{name}.arpa", "wb") as file:
        write_arpa(ngrams, words.words, file)
    return kenlm.Model(str(folder / f"{name}.arpa"))
