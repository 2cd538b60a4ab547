"""Roots, the stems that each has before suffixes, and the dictionary that they come from."""

import re
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from csmt.errors import CsmtError
from csmt.morphology.turkish.automaton import ANY, BEFORE_VOWEL, BEFORE_Y, NOT_BEFORE_VOWEL, forms, state_name
from csmt.morphology.turkish.phonology import FRONTED, PLAIN, count_syllables, sound_of
from csmt.text.language import Language
from csmt.text.reading import read_text

TURKISH = Language("tr")
NAME = "Prop"
NAME_SUFFIX = "Apos"  # the part of speech of a token such as 'un


class Root(NamedTuple):
    lemma: str
    pos: str
    traits: str = ""  # separated by commas, as Zemberek names them


class Stem(NamedTuple):
    text: str
    state: str
    tags: str = ""  # morphemes that have fused with the root


_SLOTS = {"Adverb": "adverb", "Postp": "adverb", "Ques": "predicate"}
_SLOTS |= dict.fromkeys(["Conj", "Det", "Dup", "Interj"], "end")
_VOICED = {"p": "b", "ç": "c", "t": "d", "k": "ğ", "g": "ğ"}
_TRAITS = {"Voicing", "NoVoicing", "InverseHarmony", "LastVowelDrop", "Doubling", "Aorist_A", "Aorist_I"}
# Rare roots that many forms of a common word could pass for: buy-du, bu-ydu.
_MISLEADING = {("buy", "Verb")}
_DICTIONARIES = ("master-dictionary", "non-tdk", "proper", "person-names")

# Irregular stems as text, slot and fused morpheme. They take the place of a pronoun's regular one.
_PRONOUNS = {
    "ben": "bana predicate Dat, benim located Gen, benimle predicate Ins, ben pronoun",
    "sen": "sana predicate Dat, seninle predicate Ins, sen pronoun",
    "biz": "bizim located Gen, bizimle predicate Ins, biz pronoun",
    "siz": "sizinle predicate Ins, siz pronoun",
    "o": "onunla predicate Ins, onsuz predicate Without, o his",
    "bu": "bununla predicate Ins, bunsuz predicate Without, bu his",
    "şu": "şununla predicate Ins, şu his",
    "kim": "kiminle predicate Ins, kim noun",
    "onlar": "onlar owned",
    "bunlar": "bunlar owned",
    "şunlar": "şunlar owned",
}
_EXTRA_STEMS = {
    ("de", "Verb"): Stem("di", state_name("verb-ar", "eV", BEFORE_Y)),
    ("ye", "Verb"): Stem("yi", state_name("verb-ar", "eV", BEFORE_Y)),
    ("su", "Noun"): Stem("suy", state_name("noun", "od", BEFORE_VOWEL)),
    ("ne", "Pron"): Stem("ney", state_name("noun", "ed", BEFORE_VOWEL)),
}


def stems_of(root: Root) -> list[Stem]:
    """The stems of a root. Where two would take a suffix, the first is the usual one."""
    lemma, pos, traits = root.lemma, root.pos, root.traits.split(",")
    if pos == "Pron" and lemma in _PRONOUNS:
        rows = [row.split() for row in _PRONOUNS[lemma].split(",")]
        return [Stem(text, state_name(slot, sound_of(text)), *fused) for text, slot, *fused in rows]
    if traits[0].startswith("="):
        return _compound_stems(lemma, traits[0][1:])
    stems = [_EXTRA_STEMS[lemma, pos]] if (lemma, pos) in _EXTRA_STEMS else []
    if pos == "Pron" and lemma[-1] in "ıiuü":  # an old possessive: kendi-ne, hepsi-ni
        stems.append(Stem(lemma, state_name("his", sound_of(lemma))))
    slot = _slot(root, traits)
    if pos == "Verb" and "Voicing" not in traits:
        return stems + [Stem(*form) for form in forms(lemma, slot)]

    def stem(text: str, demand: str) -> Stem:
        vowel = sound_of(lemma)[0]
        vowel = FRONTED.get(vowel, vowel) if "InverseHarmony" in traits else vowel
        return Stem(text, state_name(slot, vowel + sound_of(text)[1], demand))

    changed = _before_vowel(root, traits)
    if changed == lemma:
        return [*stems, stem(lemma, ANY)]
    return [*stems, stem(lemma, NOT_BEFORE_VOWEL), stem(changed, BEFORE_VOWEL)]


def _slot(root: Root, traits: list[str]) -> str:
    if root.lemma == "değil":
        return "predicate"
    if root.pos != "Verb":
        return _SLOTS.get(root.pos, "noun")
    if count_syllables(root.lemma) == 1:
        return "verb-ir" if "Aorist_I" in traits else "verb-ar"
    return "verb-ar" if "Aorist_A" in traits else "verb"


def _before_vowel(root: Root, traits: list[str]) -> str:
    text = root.lemma
    is_regular = root.pos in ("Noun", "Adj") and not {"NoVoicing", "InverseHarmony"}.intersection(traits)
    usually_voices = text.endswith(("nk", "og")) or (text[-1] in "pçtk" and count_syllables(text) > 1)
    if text[-1] in _VOICED and ("Voicing" in traits or (is_regular and usually_voices)):
        text = text[:-1] + ("g" if text.endswith("nk") else _VOICED[text[-1]])
    if "Doubling" in traits:
        text += text[-1]
    if "LastVowelDrop" in traits and root.pos != "Verb":
        text = text[:-2] + text[-1]
    return text


def _compound_stems(lemma: str, bare: str) -> list[Stem]:
    """A compound ends in a possessive, which other suffixes replace: buzdolabı-nı, buzdolap-lar, buzdolab-ım."""
    clipped = bare if sound_of(bare)[1] == "V" else lemma[:-1]
    options = (lemma, "his", ANY), (bare, "compound", NOT_BEFORE_VOWEL), (clipped, "compound", BEFORE_VOWEL)
    return [Stem(text, state_name(slot, sound_of(text), demand)) for text, slot, demand in options]


def dictionary_roots() -> list[Root]:
    """Zemberek's roots, each also without circumflexes, as people often write them."""
    roots = [Root(lemma, "Pron") for lemma in _PRONOUNS]
    for name in _DICTIONARIES:
        for line in _resource(f"{name}.dict"):
            for root in _parse_entry(line):
                roots += [root, Root(root.lemma.translate(PLAIN), root.pos, root.traits.translate(PLAIN))]
    return [root for root in dict.fromkeys(roots) if root[:2] not in _MISLEADING]


def common_words() -> list[str]:
    """Frequent words of general text. They tell a small corpus which roots are in use."""
    return [word for word in _resource("first-10K") if word.isalpha() and word.islower()]


def _resource(name: str) -> list[str]:
    package = find_spec("zeyrek")  # only its data is wanted, so it is never imported
    if package is None or package.origin is None:
        raise CsmtError("the Turkish analyzer needs the dictionary that `pip install zeyrek` provides")
    return [line.strip() for line in read_text(Path(package.origin).parent / "resources" / "tr" / name).lines]


def _parse_entry(line: str) -> Iterator[Root]:
    """The root, if any, of a line such as `hak [P:Noun; A:Doubling, InverseHarmony]`."""
    word, _, notes = line.partition(" ")
    if len(word) < 2 or not word.isalpha():
        return
    fields = dict(re.findall(r"(\w+):([^;\]]*)", notes.replace(" ", "")))
    pos = fields.get("P", "").split(",")[0]
    traits = [trait for trait in re.findall(r"\w+", notes) if trait in _TRAITS]
    if not word.islower():
        pos = NAME
    elif pos in ("", "Verb") and word.endswith(("mak", "mek")) and len(word) > 4:
        word, pos = word[:-3], "Verb"
    elif "Roots" in fields and "CompoundP3sg" in notes:
        traits = ["=" + fields["Roots"].replace("-", "")]
    if not re.search("Implicit(P[12]|Dative)|Informal", notes):
        yield Root(TURKISH.lower(word), {"": "Noun", "Adv": "Adverb"}.get(pos, pos), ",".join(traits))
