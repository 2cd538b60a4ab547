"""The suffix grammar crossed with harmony: one automaton that both reads and spells suffixes."""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from csmt.morphology.turkish.phonology import VOWEL, VOWELS, realize, sound_of
from csmt.morphology.turkish.suffixes import FINAL, SILENT, SLOTS, VERB_SLOTS, Suffix, written

# What a changed stem demands of the next suffix: kitab-ı, kitap-ta, bekl-iyor, di-yecek.
ANY, BEFORE_VOWEL, NOT_BEFORE_VOWEL, BEFORE_IYOR, BEFORE_Y = "*VCPY"


class Arc(NamedTuple):
    text: str
    tags: str
    written: str
    target: "State"


class State:
    """Its arcs are worked out on first use, so that loading costs nothing."""

    def __init__(self, name: str) -> None:
        self.slot, self.sound, self.demand = name.split("/")
        is_final = self.slot in FINAL and self.demand in (ANY, NOT_BEFORE_VOWEL)
        self._at_end = [written(FINAL[self.slot])] if is_final else []

    @cached_property
    def _arcs(self) -> list[Arc]:
        return [arc for suffix in SLOTS[self.slot] for arc in _allomorphs(suffix, self.sound) if self._admits(arc)]

    @cached_property
    def _arcs_by_letter(self) -> dict[str, list[Arc]]:
        index: dict[str, list[Arc]] = {}
        for arc in self._arcs:
            index.setdefault(arc.text[0], []).append(arc)
        return index

    def _admits(self, arc: Arc) -> bool:
        if self.demand == BEFORE_IYOR:
            return arc.tags == "Prog1"
        if self.demand == BEFORE_Y:
            return arc.text[0] == "y"
        return self.demand == ANY or (arc.text[0] in VOWELS) == (self.demand == BEFORE_VOWEL)

    def read(self, text: str) -> list[str]:
        """The tags of each way to read the text as suffixes."""
        if not text:
            return self._at_end
        found = []
        for allomorph, _, tags, target in self._arcs_by_letter.get(text[0], ()):
            if text.startswith(allomorph):
                for later in target.read(text[len(allomorph) :]):
                    found.append(tags + later)
        return found

    def spell(self, morphemes: Sequence[str]) -> list[str] | None:
        """The allomorph of each morpheme that is not silent, or None if they cannot come here and end a word."""
        return self._spell("".join(f"{tag}+" for tag in morphemes if tag not in SILENT))

    def _spell(self, wanted: str) -> list[str] | None:
        if not wanted:
            return [] if self._at_end else None
        for arc in self._arcs:
            if wanted.startswith(arc.tags + "+"):
                later = arc.target._spell(wanted[len(arc.tags) + 1 :])
                if later is not None:
                    return [arc.text, *[""] * arc.tags.count("+"), *later]
        return None


state_named = cache(State)


def state_name(slot: str, sound: str, demand: str = ANY) -> str:
    return f"{slot}/{sound}/{demand}"


def forms(text: str, slot: str, before: str = "eV") -> Iterator[tuple[str, str]]:
    """A stem or suffix as it stands, and without the vowel that -Iyor displaces; each with the state after it."""
    sound = sound_of(text, before)
    yield text, state_name(slot, sound)
    if slot in VERB_SLOTS and sound[1] == VOWEL and len(text) > 1:
        yield text[:-1], state_name(slot, sound_of(text[:-1], before), BEFORE_IYOR)


@cache
def _allomorphs(suffix: Suffix, sound: str) -> list[Arc]:
    if suffix.after and sound[1] not in suffix.after:
        return []
    text = realize(suffix.template, sound)
    if text.endswith("K"):
        endings = (text[:-1] + "k", NOT_BEFORE_VOWEL), (text[:-1] + "ğ", BEFORE_VOWEL)
        options = [(form, state_name(suffix.slot, sound_of(form), demand)) for form, demand in endings]
    else:
        options = list(forms(text, suffix.slot, sound))
    return [Arc(form, suffix.tags, written(suffix.tags), state_named(name)) for form, name in options]
