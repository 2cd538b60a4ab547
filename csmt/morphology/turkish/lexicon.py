"""Every analysis of a word, and the word of an analysis."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from csmt.morphology.turkish.automaton import State, state_name, state_named
from csmt.morphology.turkish.phonology import SOUNDS, count_syllables, sound_of, sound_of_name
from csmt.morphology.turkish.roots import NAME, NAME_SUFFIX, Root, stems_of
from csmt.morphology.turkish.suffixes import written

# A root and its tags, the first of which is its part of speech: ("ev", "Noun+Pl+Loc").
Analysis = tuple[str, str]

APOSTROPHE = "'"
MAX_LETTERS = 50  # no real word is longer, and the readings of a made-up one can double every few letters
_MIN_GUESSED_ROOT = 3
_MIN_FORMS_OF_NEW_ROOT = 3


def is_name_suffix(token: str) -> bool:
    return token.startswith(APOSTROPHE) and token[1:].isalpha()


@dataclass
class Lexicon:
    """Entries are kept as the text in which they are saved, and unpacked only when a word calls for them."""

    roots: dict[str, str] = field(default_factory=dict)  # "lemma pos" → "traits;traits;"
    stems: dict[str, str] = field(default_factory=dict)  # text → "lemma tags state;lemma tags state;"
    names: dict[str, str] = field(default_factory=dict)  # a word seen before an apostrophe → its sound

    def __post_init__(self) -> None:
        self._unpacked: dict[str, list[tuple[str, str, State]]] = {}

    def add(self, roots: Iterable[Root]) -> None:
        for root in roots:
            key = f"{root.lemma} {root.pos}"
            self.roots[key] = f"{self.roots.get(key, '')}{root.traits};"
            for text, state, fused in stems_of(root):
                self.stems[text] = f"{self.stems.get(text, '')}{root.lemma} {root.pos}{written(fused)} {state};"
        self._unpacked.clear()

    def analyze(self, word: str) -> list[Analysis]:
        """The analyses of a lowercase word whose root is known. Suffixes after an apostrophe have an empty root."""
        if len(word) > MAX_LETTERS:
            return []
        if is_name_suffix(word):
            chains = dict.fromkeys(tags for sound in SOUNDS for tags in _after_name(sound, word[1:]))
            return [("", NAME_SUFFIX + tags) for tags in chains]
        found = {}
        stems, unpacked = self.stems, self._unpacked
        for end in range(len(word), 0, -1):
            if (stem := word[:end]) in stems:
                rest = word[end:]
                for lemma, pos, state in unpacked.get(stem) or self._unpack(stem):
                    for tags in state.read(rest):
                        found[lemma, pos + tags] = True
        return list(found)

    def _unpack(self, stem: str) -> list[tuple[str, str, State]]:
        entries = map(str.split, self.stems[stem].split(";")[:-1])
        self._unpacked[stem] = [(lemma, pos, state_named(state)) for lemma, pos, state in entries]
        return self._unpacked[stem]

    def spell(self, lemma: str, pos: str, morphemes: Sequence[str]) -> list[str] | None:
        """The stem and allomorphs of a word, or None if there is no such word."""
        for traits in self.roots.get(f"{lemma} {pos}", ";").split(";")[:-1]:
            for text, state, fused in stems_of(Root(lemma, pos, traits)):
                if not fused or fused in morphemes[:1]:
                    suffixes = state_named(state).spell(morphemes[bool(fused) :])
                    if suffixes is not None:
                        return [text, *[""] * bool(fused), *suffixes]
        return None

    def after_name(self, name: str) -> State:
        """The state in which the suffixes of a lowercase name or a number start."""
        return state_named(state_name("name", self.names.get(name) or sound_of_name(name)))

    def learn_names(self, suffixed: Mapping[tuple[str, str], int]) -> None:
        """Take names from counts of (word, suffix token). The suffixes show how they are said: Mary'nin, Kate'in."""
        votes: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for (name, suffix), count in sorted(suffixed.items()):
            if name.isalpha() and len(suffix) <= MAX_LETTERS:
                sounds = dict.fromkeys([sound_of_name(name), *SOUNDS])
                votes[name].update({sound: count for sound in sounds if _after_name(sound, suffix[1:], "noun")})
        self.names = {name: max(sounds, key=sounds.__getitem__) for name, sounds in votes.items() if sounds}
        self.add(Root(name, NAME) for name in self.names if len(name) > 2 and f"{name} {NAME}" not in self.roots)

    def learn_roots(self, unknown: Iterable[str]) -> None:
        """Add the nouns that each explain several words without an analysis; those that explain most go first."""
        words_of = defaultdict(set)
        for word in unknown:
            for lemma, _ in guess(word):
                words_of[lemma].add(word)
        explained: set[str] = set()
        for lemma in sorted(words_of, key=lambda lemma: (-len(words_of[lemma]), -len(lemma), lemma)):
            words = words_of[lemma] - explained
            if len(words) >= _MIN_FORMS_OF_NEW_ROOT:
                explained |= words
                voices = any(not word.startswith(lemma) for word in words)
                self.add([Root(lemma, "Noun", "Voicing" if voices else "NoVoicing")])


def guess(word: str) -> Iterator[Analysis]:
    """The analyses of a word if any start of it may be a noun. Turkish makes its new verbs from nouns."""
    if word.isalpha() and len(word) <= MAX_LETTERS:
        for end in range(len(word), _MIN_GUESSED_ROOT - 1, -1):
            stem, rest = word[:end], word[end:]
            for tags in state_named(state_name("noun", sound_of(stem))).read(rest):
                if count_syllables(stem):
                    is_voiced = stem[-1] == "ğ" and count_syllables(rest[:1]) and count_syllables(stem) > 1
                    yield stem[:-1] + "k" if is_voiced else stem, "Noun" + tags


def _after_name(sound: str, text: str, slot: str = "name") -> list[str]:
    return state_named(state_name(slot, sound)).read(text)
