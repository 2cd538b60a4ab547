"""Reading annotated Turkish, and finding the analyses of ours that agree with it."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from csmt.errors import CsmtError
from csmt.morphology.turkish.lexicon import APOSTROPHE, Analysis
from csmt.morphology.turkish.prior import pos_of
from csmt.morphology.turkish.roots import NAME, TURKISH
from csmt.morphology.turkish.suffixes import SILENT, TAGS, morphemes_of
from csmt.text.reading import FilePath, name_of, numbered_lines


class Annotated(NamedTuple):
    word: str
    analyses: list[Analysis]  # in Oflazer's tags; the first is right


_UNIVERSAL_POS = {"NOUN": "Noun", "PROPN": "Noun+Prop", "VERB": "Verb", "AUX": "Verb", "ADJ": "Adj", "ADV": "Adverb"}
_UNIVERSAL_POS |= {"PRON": "Pron", "DET": "Det", "NUM": "Num", "ADP": "Postp", "CCONJ": "Conj", "SCONJ": "Conj"}
_UNIVERSAL_FEATURES = {"Polarity=Neg": "Neg", "Voice=Pass": "Pass", "Voice=Cau": "Caus", "Aspect=Prog": "Prog1"}
_UNIVERSAL_FEATURES |= {"Aspect=Hab": "Aor", "Tense=Aor": "Aor", "Tense=Past": "Past", "Tense=Fut": "Fut"}
_UNIVERSAL_FEATURES |= {"Evident=Nfh": "Narr", "Mood=Pot": "Able", "Mood=Cnd": "Cond", "Mood=Des": "Cond"}
_UNIVERSAL_FEATURES |= {"Mood=Nec": "Neces", "Mood=Opt": "Opt", "Mood=Imp": "Imp", "VerbForm=Vnoun": "Inf2"}
_SAME_AS = {"Pl": "A3pl", "ImpPl": "A2pl", "Desr": "Cond", "Ly": "AsIf", "FitFor": "Ness", "Jus": "Imp"}
_MARKUP = re.compile(r"</?(S|DOC|TITLE)>")


def read_treebank(path: FilePath) -> list[list[Annotated]]:
    """The sentences of a CoNLL-U file, or of one with lines `word analysis analysis ...` between `<S>` and `</S>`."""
    lines = [(number, TURKISH.normalize(line).strip()) for number, line in numbered_lines(path)]
    is_conllu = any(re.match(r"1\t([^\t]*\t){8}", line) for _, line in lines)
    read = _read_conllu if is_conllu else _read_candidates
    blocks = groupby(lines, lambda item: bool(item[1]) and not _MARKUP.match(item[1]))
    sentences = [words for is_text, block in blocks if is_text and (words := list(read(name_of(path), list(block))))]
    if not sentences:
        raise CsmtError(f"{name_of(path)}:1: no annotated sentences")
    return sentences


def _read_candidates(name: str, lines: Sequence[tuple[int, str]]) -> Iterator[Annotated]:
    for number, line in lines:
        word, *fields = line.split()
        analyses = [(field[:cut], field[cut + 1 :]) for field in fields if (cut := field.find("+", 1)) > 0]
        if fields == ["***UNKNOWN"]:
            analyses = [(word, "Unknown")]
        if not analyses:
            raise CsmtError(f"{name}:{number}: expected a word and analyses such as ev+Noun+A3sg+Pnon+Nom, or CoNLL-U")
        yield Annotated(word, analyses)


def _read_conllu(name: str, lines: Sequence[tuple[int, str]]) -> Iterator[Annotated]:
    rows = []
    for number, line in lines:
        row = line.split("\t")
        if not line.startswith("#"):
            if len(row) != 10 or not re.fullmatch(r"[0-9]{1,6}([-.][0-9]{1,6})?", row[0]):
                raise CsmtError(f"{name}:{number}: expected the 10 tab-separated fields of CoNLL-U")
            rows += [row] * ("." not in row[0])
    at = 0
    while at < len(rows):
        first, _, last = rows[at][0].partition("-")
        n_parts = max(int(last) - int(first) + 1, 0) if last else 0
        parts = rows[at + 1 : at + 1 + n_parts] or [rows[at]]
        yield Annotated(rows[at][1], [(parts[0][2], "^DB+".join(_oflazer_tags(part[3], part[5]) for part in parts))])
        at += 1 + n_parts


def _oflazer_tags(pos: str, features: str) -> str:
    values = dict(pair.partition("=")[::2] for pair in features.split("|"))
    tags = [_UNIVERSAL_FEATURES[pair] for pair in features.split("|") if pair in _UNIVERSAL_FEATURES]
    if values.get("VerbForm") == "Part":
        tags = [tag for tag in tags if tag not in ("Past", "Fut")] + [values.get("Tense", "Pres") + "Part"]
    for prefix, layer in (("A", ""), ("P", "[psor]")):
        if "Number" + layer in values:
            number = "pl" if values["Number" + layer] == "Plur" else "sg"
            tags.append(prefix + values.get("Person" + layer, "3") + number)
    return "+".join([_UNIVERSAL_POS.get(pos, pos), *tags, values.get("Case", "Nom")])


def as_tokens(sentence: Sequence[Annotated]) -> Iterator[tuple[str, Analysis]]:
    """Lowercase tokens as the tokeniser cuts them, each with its right analysis."""
    for word, ((root, tags), *_) in sentence:
        name, _, suffix = TURKISH.lower(word).partition(APOSTROPHE)
        if name and suffix:
            yield from ((name, (name, NAME)), (APOSTROPHE + suffix, ("", tags)))
        else:
            yield TURKISH.lower(word), (TURKISH.lower(root), tags)


def overt_morphemes(tags: str) -> set[str]:
    """The morphemes of an analysis that are spelt out, in terms common to our tags and a treebank's."""
    found = {_SAME_AS.get(tag, tag) for tag in morphemes_of(tags)}
    if tags.startswith("Pron") and "^DB" not in tags:  # treebanks give a pronoun the person that it stands for
        found = {tag for tag in found if not re.fullmatch("A[123]..", tag)}
    return (found & TAGS).difference(SILENT)


def closest(analyses: Sequence[Analysis], right: Analysis) -> list[int]:
    """Which analyses are nearest to the annotated one. A treebank may split more derivations than we do, or fewer."""
    morphemes, pos = overt_morphemes(right[1]), NAME if NAME in right[1] else pos_of(right[1])
    distances = [
        2 * len(overt_morphemes(tags) ^ morphemes) + 2 * (root != right[0]) + (pos_of(tags) != pos)
        for root, tags in analyses
    ]
    return [at for at, distance in enumerate(distances) if distance == min(distances)]
