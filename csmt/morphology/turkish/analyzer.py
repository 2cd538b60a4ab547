"""The `analyzer` segmenter: finite-state analysis, disambiguation in context, and a policy for each morpheme."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields
from itertools import chain, pairwise
from pathlib import Path
from typing import Any, Self

from csmt.errors import CsmtError
from csmt.morphology.segmenter import Segments
from csmt.morphology.turkish import treebank as annotation
from csmt.morphology.turkish.automaton import state_name, state_named
from csmt.morphology.turkish.joining import MERGED, PARTICLES, Joiner
from csmt.morphology.turkish.lexicon import APOSTROPHE, Analysis, Lexicon, guess, is_name_suffix
from csmt.morphology.turkish.perceptron import (
    Example,
    Perceptron,
    Reading,
    Readings,
    annotated_examples,
    borrowed_examples,
    train_perceptron,
)
from csmt.morphology.turkish.phonology import sound_of
from csmt.morphology.turkish.policy import DELETE, KEEP, MERGE, Policy, apply_policy, format_policy, read_policy
from csmt.morphology.turkish.prior import Prior, fit_prior, pos_of
from csmt.morphology.turkish.roots import NAME, NAME_SUFFIX, TURKISH, common_words, dictionary_roots
from csmt.morphology.turkish.suffixes import SILENT, morphemes_of
from csmt.storage import reporting_damage
from csmt.text.language import Language
from csmt.text.marks import MORPHEME
from csmt.text.memo import Memo
from csmt.text.reading import FilePath

UNKNOWN = "Unknown"

_DERIVED = re.compile(r"\^DB\+(?:Noun|Adj\+(?!Rel\b)|Adverb|Verb\+(?:Become|Acquire|Make))")
_DEVOICED = dict(zip("bcdg", "pçtk", strict=True))
_BEAM = 4.5  # context seldom makes up a larger gap in log probability
_NEAR = 3.0
_MAX_READINGS = 6
_GUESSED_LETTER_COST = 1.5
_MIN_GUESSED_SUFFIX = 3  # foreign names often end in what looks like a short suffix
_CONTEXT_TOKENS = 120_000  # of plain text, to train the perceptron on

_TARGET_POLICY = {tag: KEEP if action == DELETE else action for tag, action in read_policy().items()}
_TARGET_POLICY |= dict.fromkeys(SILENT, DELETE) | {"Pron:Ins": MERGE}


class TurkishAnalyzer:
    """Gives a root, then a segment for each tag: `evlerimizden` is `ev +Pl +P1pl +Abl`."""

    def __init__(self, language: Language = TURKISH) -> None:
        if language.code != "tr":
            raise CsmtError(f"the segmenter 'analyzer' is for Turkish, not {language.code!r}; try 'morfessor'")
        self.policy: Policy = read_policy()
        self._use(Lexicon(), Prior(), Perceptron())

    def _use(self, lexicon: Lexicon, prior: Prior, perceptron: Perceptron) -> None:
        self.lexicon, self._prior, self._perceptron = lexicon, prior, perceptron
        self._readings = Memo(self._read)
        self._segments = Memo(lambda key: self._split(self.policy, *key.split("\n")))
        self._reversible = Memo(self._split_reversibly)
        self._joiner = Joiner(lexicon, prior)

    def set_policy(self, policy: Policy | FilePath) -> None:
        """Use another policy, or the one in a file. There is no need to fit again."""
        self.policy = dict(policy) if isinstance(policy, Mapping) else read_policy(policy)
        self._segments.clear()

    def fit(self, sentences: Sequence[Sequence[str]], treebank: Path | None = None) -> None:
        gold = [list(annotation.as_tokens(words)) for words in annotation.read_treebank(treebank)] if treebank else []
        counts: Counter[str] = Counter()
        for word, count in Counter(chain.from_iterable(sentences)).items():
            counts[TURKISH.lower(word)] += count
        endings = set(filter(is_name_suffix, counts))
        pairs = (pair for words in sentences if not endings.isdisjoint(words) for pair in pairwise(words))
        suffixed = Counter((TURKISH.lower(name), suffix) for name, suffix in pairs if suffix in endings)

        lexicon = Lexicon()
        lexicon.add(dictionary_roots())
        lexicon.learn_names(suffixed)
        analyses = {word: lexicon.analyze(word) for word in chain(counts, common_words())}
        unknown = [word for word in counts if not analyses[word]]
        lexicon.learn_roots(unknown)
        analyses |= {word: lexicon.analyze(word) for word in unknown}

        evidence = [(options, counts[word] or 1) for word, options in analyses.items() if options]
        evidence += [([(name, NAME)], count) for (name, _), count in suffixed.items() if name in lexicon.names]
        for (word, right), count in Counter(chain.from_iterable(gold)).items():
            if options := lexicon.analyze(word):
                evidence.append(([options[at] for at in annotation.closest(options, right)], count))
        self._use(lexicon, fit_prior(evidence), Perceptron())
        self._perceptron = train_perceptron(self._examples(sentences, gold))

    def _examples(
        self, sentences: Sequence[Sequence[str]], gold: Sequence[Sequence[tuple[str, Analysis]]]
    ) -> Iterator[Example]:
        sample = sentences[:: 1 + sum(map(len, sentences)) // _CONTEXT_TOKENS]
        lowered = (list(map(TURKISH.lower, words)) for words in sample)
        yield from borrowed_examples((words, self._sentence_readings(words)) for words in lowered)
        for sentence in gold:
            words = [word for word, _ in sentence]
            readings = self._sentence_readings(words)
            right = [
                annotation.closest([option[1:] for option in options], analysis)
                for options, (_, analysis) in zip(readings, sentence, strict=True)
            ]
            yield from annotated_examples(words, readings, right)

    def analyze(self, words: Sequence[str]) -> list[Reading]:
        """The reading of each word in this sentence."""
        return self._perceptron.choose(words, self._sentence_readings(words))

    def segment(self, words: Sequence[str]) -> list[Segments]:
        segments = self._segments
        return [
            segments[f"{root}\n{tags}"] if "+" in tags or tags == "Ques" else (word,)
            for word, (_, root, tags) in zip(words, self.analyze(words), strict=True)
        ]

    def segment_with_root(self, word: str, root: str) -> Segments:
        """A word's segments if it is an inflection of this noun, which the lexicon need not hold; or else none."""
        if self.lexicon.analyze(word):  # an unlikely reading does not count: `kurdum` is no form of the noun `kur`
            readings = self._readings[word]
            fitting = [tags for score, found, tags in readings if found == root and score > readings[0].score - _NEAR]
        else:
            guesses = [(found[:-1], found[-1], tags) for found, tags in guess(word)]
            fitting = [tags for stem, last, tags in guesses if root in (stem + last, stem + _DEVOICED.get(last, last))]
            fitting.sort(key=lambda tags: -self._prior.score("", tags))
        best = next((tags for tags in fitting if pos_of(tags) != "Verb" and not _DERIVED.search(tags)), None)
        return (root, *self._split(self.policy, root, best)[1:]) if best else ()

    def roots(self, word: str) -> list[str]:
        """The roots that a word may have, the likeliest first. Names, numbers and the like have none."""
        readings = self._readings[word]
        if pos_of(readings[0].tags) in (NAME, NAME_SUFFIX, UNKNOWN):
            return []
        return list(dict.fromkeys(root for _, root, tags in readings if pos_of(tags) != NAME))

    def segment_as_written(self, words: Sequence[str]) -> list[Segments]:
        """`segment`, with the suffixes spelt as they are in the words: `yap +a +ma +yacak +sa +n`."""
        return list(map(self._as_written, words, self.analyze(words), self.segment(words)))

    def _as_written(self, word: str, reading: Reading, segments: Segments) -> Segments:
        if not reading.root:
            return (MORPHEME + word.removeprefix(APOSTROPHE),)
        morphemes = [tag for tag in morphemes_of(reading.tags) if tag not in SILENT]
        spelled = self.lexicon.spell(reading.root, pos_of(reading.tags), morphemes)
        allomorphs = (
            spelled[1:] if spelled else state_named(state_name("noun", sound_of(reading.root))).spell(morphemes)
        )
        if len(segments) == 1 or allomorphs is None:
            return segments
        unused = iter(zip(morphemes, allomorphs, strict=True))
        suffixes = (
            "".join(
                next((text for tag, text in unused if tag == wanted), "") for wanted in tags if wanted not in SILENT
            )
            for tags in (segment[1:].split(MERGED) for segment in segments[1:])
        )
        return (segments[0], *(MORPHEME + suffix for suffix in suffixes if suffix))

    def _sentence_readings(self, words: Sequence[str]) -> list[Readings]:
        readings = list(map(self._readings.__getitem__, words))
        for at in range(1, len(words)):
            if not readings[at][0].root and readings[at - 1][0].root:  # a suffix after an apostrophe marks a name
                readings[at - 1] = [Reading(0.0, words[at - 1], NAME)]
        return readings

    def _read(self, word: str) -> Readings:
        lower = word if word.islower() else TURKISH.lower(word)
        score = self._prior.score
        if readings := [Reading(score(root, tags), root, tags) for root, tags in self.lexicon.analyze(lower)]:
            return _rivals(readings) if len(readings) > 1 else readings
        guesses = [
            Reading(score("", tags) - _GUESSED_LETTER_COST * len(root), root, tags)
            for root, tags in guess(lower)
            if len(root) + _MIN_GUESSED_SUFFIX <= len(lower)
        ]
        whole = Reading(score("", "Noun") - _GUESSED_LETTER_COST * len(word), word, UNKNOWN)
        return [max([whole, *guesses])]

    def _split(self, policy: Policy, root: str, tags: str) -> Segments:
        pos, morphemes = pos_of(tags), morphemes_of(tags)
        merged, *groups = apply_policy(policy, pos, morphemes)
        if not root:  # every token needs a segment, even if the policy leaves none
            return _marked([group for group in (merged, *groups) if group] or [morphemes])
        pieces = self.lexicon.spell(root, pos, merged) if merged else ["mi" if pos == "Ques" else root]
        return ("".join(pieces), *_marked(groups)) if pieces else (root, *_marked([merged, *groups]))

    def segment_reversibly(self, words: Sequence[str]) -> list[Segments]:
        lowered = list(map(TURKISH.lower, words))
        result: list[Segments] = []
        for at, (word, (_, root, tags)) in enumerate(zip(words, self.analyze(lowered), strict=True)):
            segments = self._reversible[f"{word}\n{root}\n{tags}"]
            # Suffixes of names, and particles, are spelt after the word before them, so they must return together.
            if segments[0].startswith(MORPHEME) and not self._restores(result, segments, words, at):
                segments = (word,)
            result.append(segments)
        return result

    def _restores(self, before: Sequence[Segments], segments: Segments, words: Sequence[str], at: int) -> bool:
        if not at or (segments[0] not in PARTICLES and before[-1] != (words[at - 1],)):
            return False
        return self.join([words[at - 1], *segments]) == [words[at - 1], words[at]]

    def _split_reversibly(self, key: str) -> Segments:
        word, root, tags = key.split("\n")
        stem, *suffixes = self._split(_TARGET_POLICY, root, tags) if root or "+" in tags else (word,)
        for particle, pos in PARTICLES.items():
            if pos == pos_of(tags) and len(root) == 2 and root[0] == particle[1]:
                return (particle, *suffixes)
        if not root:
            return (stem, *suffixes)
        segments = (stem if word.islower() else TURKISH.capitalize(stem), *suffixes)
        return segments if self.join(segments) == [word] else (word,)

    def join(self, segments: Sequence[str]) -> list[str]:
        return self._joiner.join(segments)

    def save(self, folder: Path) -> None:
        parts = {
            "lexicon": _tables(self.lexicon),
            "prior": _tables(self._prior),
            "perceptron": _tables(self._perceptron),
        }
        (folder / "analyzer.json").write_text(json.dumps(parts, ensure_ascii=False), encoding="utf-8")
        (folder / "policy.txt").write_text(format_policy(self.policy), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path, language: Language = TURKISH) -> Self:
        analyzer = cls(language)
        with reporting_damage(folder / "analyzer.json"):
            parts = json.loads((folder / "analyzer.json").read_bytes())
            analyzer._use(Lexicon(**parts["lexicon"]), Prior(**parts["prior"]), Perceptron(**parts["perceptron"]))
        analyzer.set_policy(folder / "policy.txt")
        return analyzer


def _rivals(readings: list[Reading]) -> Readings:
    """The best reading, and those that context could prefer to it. A part of speech alone is not worth a choice."""
    readings.sort(reverse=True)
    rivals: dict[tuple[str, str], Reading] = {}
    for reading in readings[:_MAX_READINGS]:
        if reading.score >= readings[0].score - _BEAM:
            rivals.setdefault((reading.root, reading.tags.partition("+")[2]), reading)
    return list(rivals.values())


def _marked(groups: Sequence[Sequence[str]]) -> Segments:
    return tuple(MORPHEME + MERGED.join(group) for group in groups)


def _tables(part: Lexicon | Prior | Perceptron) -> dict[str, Any]:
    return {field.name: getattr(part, field.name) for field in fields(part)}
