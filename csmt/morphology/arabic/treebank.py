"""Annotated Arabic, reduced to what the segmenters learn from: ATB clitics and a coarse part of speech."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from csmt.errors import CsmtError
from csmt.morphology.arabic.analysis import (
    ARTICLE,
    CONJUNCTIONS,
    IMPERFECT,
    NOUN,
    PERFECT,
    PREPOSITIONS,
    PRONOUNS,
    Analysis,
)
from csmt.morphology.arabic.orthography import fold_alifs, strip_diacritics
from csmt.text.reading import numbered_lines

Piece = tuple[str, str]  # a segment and its tag

_KINDS = dict.fromkeys(("NOUN", "ADJ", "PROPN"), NOUN) | dict.fromkeys(("V", "VERB"), PERFECT + IMPERFECT)
_CONLLU_COLUMNS = 10
_CONLLU_ID = re.compile(r"[1-9]\d{0,5}(-\d{1,6})?|\d+\.\d+")
_ENDS_SENTENCE = {".", "!", "?", "؟", "#"}


class GoldWord(NamedTuple):
    word: str
    n_proclitics: int  # each is one letter
    pronoun: str
    kinds: str  # those that the tag allows; empty if it says nothing
    is_feminine: bool  # the ت before the pronoun stands for ة

    @property
    def cuts(self) -> set[int]:
        return atb_cuts(self.word, self.n_proclitics, self.pronoun)

    def closest(self, analyses: list[Analysis]) -> list[Analysis]:
        """Those that agree best with this annotation. Clitics count for more than the part of speech."""
        cuts = self.cuts
        agreements = [
            (atb_cuts(self.word, a.n_proclitics, a.suffix.pronoun) == cuts, a.kind in self.kinds) for a in analyses
        ]
        best = max(agreements)
        return [analysis for analysis, agreement in zip(analyses, agreements, strict=True) if agreement == best]


def atb_cuts(word: str, n_proclitics: int, pronoun: str) -> set[int]:
    """The offsets in a word at which the ATB scheme splits it."""
    return {*range(1, n_proclitics + 1), len(word) - len(pronoun)} - {len(word)}


def read_treebank(path: Path) -> list[list[GoldWord]]:
    """The sentences of a CoNLL-U file, or of one with a word a line, as in `و+كتاب+ه CONJ+NOUN+PRON`."""
    lines = [(number, line.strip()) for number, line in numbered_lines(path)]
    is_conllu = any(line.count("\t") == _CONLLU_COLUMNS - 1 for _, line in lines)
    sentences = [words for words in (_read_conllu if is_conllu else _read_pairs)(lines, path) if words]
    if not sentences:
        raise CsmtError(f"{path}:1: no annotated words")
    return sentences


def read_treebank_for(sentences: Iterable[Iterable[str]], path: Path | None) -> list[list[GoldWord]]:
    """The treebank, if there is one, with its alifs folded if those of the sentences are."""
    gold = read_treebank(path) if path else []
    if gold and all(fold_alifs(word) == word for word in chain.from_iterable(sentences)):
        return [[example._replace(word=fold_alifs(example.word)) for example in words] for words in gold]
    return gold


def _read_pairs(lines: list[tuple[int, str]], path: Path) -> Iterator[list[GoldWord]]:
    words: list[GoldWord] = []
    for number, line in lines:
        fields = line.split()
        if len(fields) not in (0, 2) or not all(tags.isascii() for tags in fields[1:]):
            raise CsmtError(f"{path}:{number}: expected CoNLL-U, or segments and tags such as `و+كتاب CONJ+NOUN`")
        if fields and not line.startswith("refTok"):
            segments, tags = (field.split("+") for field in fields)
            is_paired = len(segments) == len(tags) and all(segments)
            pieces = list(zip(segments, tags, strict=True)) if is_paired else [(fields[0].replace("+", "") or "+", "")]
            words.append(_gold_word(pieces))
        if not fields or fields[0] in _ENDS_SENTENCE:
            yield words
            words = []
    yield words


def _read_conllu(lines: list[tuple[int, str]], path: Path) -> Iterator[list[GoldWord]]:
    """A word is a multiword token, or a run of tokens with no space between their letters."""
    words: list[tuple[str, list[Piece]]] = []
    last_part, is_open = 0, False
    for number, line in [*lines, (0, "")]:
        if not line:
            yield [_gold_word(pieces, written) for written, pieces in words if pieces]
            words, last_part, is_open = [], 0, False
        elif not line.startswith("#"):
            fields = line.split("\t")
            first, _, last = fields[0].partition("-")
            if len(fields) != _CONLLU_COLUMNS or not _CONLLU_ID.fullmatch(fields[0]) or not fields[1]:
                raise CsmtError(f"{path}:{number}: expected an id, a form and 8 more columns, separated by tabs")
            form = strip_diacritics(fields[1])
            if last:
                words.append((form, []))
                last_part, is_open = int(last), False
            elif "." not in fields[0]:
                if int(first) > last_part and not (is_open and form.isalpha()):
                    words.append(("", []))
                words[-1][1].append((form, fields[3]))
                is_open = int(first) > last_part and form.isalpha() and "SpaceAfter=No" in fields[9]


def _gold_word(pieces: list[Piece], written: str = "") -> GoldWord:
    forms = [strip_diacritics(form) for form, _ in pieces]
    tags = [tag for _, tag in pieces]
    n_proclitics = 0
    for proclitics in (CONJUNCTIONS, PREPOSITIONS):
        n_proclitics += n_proclitics < len(forms) - 1 and forms[n_proclitics] in proclitics
    pronoun = forms[-1] if len(forms) > 1 and tags[-1] == "PRON" and forms[-1] in PRONOUNS else ""
    if pronoun and tags[-2] == "V" and _is_subject(forms[-2], pronoun):
        pronoun = ""
    is_feminine = bool(pronoun) and (forms[-2].endswith("ة") or (forms[-2], tags[-2]) == ("ت", "NSUFF"))
    if n_proclitics and forms[n_proclitics - 1] == "ل" and forms[n_proclitics].startswith(ARTICLE):
        forms[n_proclitics] = forms[n_proclitics][1:]
    if is_feminine:
        forms[-2] = forms[-2][:-1] + "ت"
    kinds = next((_KINDS[tag] for tag in tags if tag in _KINDS), "")
    return GoldWord(written or "".join(forms), n_proclitics, pronoun, kinds, is_feminine)


def _is_subject(verb: str, suffix: str) -> bool:
    """WikiNews tags a verb's subject endings as PRON too. Two of them are spelt like pronouns."""
    return suffix == "ي" or (suffix == "نا" and verb[0] not in "يت")
