"""Which suffix may follow which. Tags are Oflazer's, but for `Pl`, `ImpPl`, `Jus` and `Make`."""

import re
from typing import NamedTuple


class Suffix(NamedTuple):
    tags: str
    template: str  # as in `phonology`; a last K is ğ before a vowel and otherwise k
    slot: str  # what may come next
    after: str = ""  # the kinds of letter that it follows, if not all


def _suffixes(table: str) -> list[Suffix]:
    return [Suffix(*row.split()) for row in table.split(",")]


_PERSON = _suffixes("A1sg (y)Im agreed, A2sg sIn agreed, A1pl (y)Iz agreed, A2pl sInIz agreed")
_THEY = _suffixes("A3pl lAr they")
_SHORT_PERSON = _suffixes("A1sg m end, A2sg n end, A1pl k end, A2pl nIz end") + _THEY
_COPULA = _suffixes("Past (y)DI past, Narr (y)mIş reported, Cond (y)sA past, While (y)ken end, Cop DIr asserted")
_PREDICATE = _PERSON + _COPULA
_TENSED = _PREDICATE + _THEY + _suffixes("AsIf CAsInA end")

_CASE = _PREDICATE + _suffixes(
    "Acc (y)I end, Dat (y)A predicate, Loc DA located, Abl DAn predicate, Gen (n)In located, Ins (y)lA predicate"
)
_CASE_WITH_N = _PREDICATE + _suffixes(
    "Acc nI end, Dat nA predicate, Loc ndA located, Abl ndAn predicate, Gen nIn located, Ins ylA predicate, Equ ncA end"
)
_EQUATIVE = _suffixes("Equ CA end")
_PLURAL = _suffixes("Pl lAr plural")
_POSSESSOR = _suffixes("P1sg (I)m owned, P2sg (I)n owned, P1pl (I)mIz owned, P2pl (I)nIz owned")
_OWNER = _POSSESSOR + _suffixes("P3sg (s)I his, P3pl lArI his")
_INFLECTION = _PLURAL + _OWNER + _CASE
_FROM_NOUN = _suffixes(
    "With lI noun, Without sIz noun, Ness lIK noun, Agt CI noun, Dim CIK noun, Related sAl noun, AsIf CA noun,"
    "Become lAş verb, Acquire lAn verb, Make lA verb"
)

_AFTER_POLARITY = _suffixes(
    "Past DI past, Narr mIş tense, Fut (y)AcAK tense, Prog1 Iyor tense lrtd, Prog2 mAktA tense, Neces mAlI tense,"
    "Cond sA past, Opt (y)A optative, ImpPl (y)In end, ImpPl (y)InIz end, Jus sIn asserted,"
    "Inf1 mAK infinitive, Inf2 mA noun, Inf3 (y)Iş noun, Agt (y)IcI noun, PresPart (y)An noun,"
    "PastPart DIK participle, FutPart (y)AcAK participle, NarrPart mIş adjectival,"
    "ByDoingSo (y)ArAk end, AfterDoingSo (y)Ip end, When (y)IncA until, AsLongAs DIkçA end, SinceDoingSo (y)AlI end,"
    "Able (y)Abil able"
)
_NEGATION = _suffixes("Neg mA negative, WithoutHavingDoneSo mAdAn end, WithoutHavingDoneSo mAksIzIn end")
_AORIST = _suffixes("Aor (I)r tense, AorPart (I)r adjectival")
_PASSIVE = _suffixes("Pass n passive V, Pass In passive l, Pass Il passive rtd")
_VERB = _suffixes("Able (y)A unable, Hastily (y)Iver able") + _AFTER_POLARITY + _NEGATION + _PASSIVE

SLOTS: dict[str, list[Suffix]] = {
    "end": [],
    "noun": _INFLECTION + _FROM_NOUN,
    "name": _INFLECTION + _FROM_NOUN + _suffixes("Ord (I)ncI noun") + [s for s in _CASE_WITH_N if s.template[0] == "n"],
    "compound": _PLURAL + _POSSESSOR + _FROM_NOUN,
    "plural": _POSSESSOR + _CASE + _EQUATIVE + _suffixes("P3sg I his, P3pl I his"),
    "owned": _CASE + _EQUATIVE,
    "his": _CASE_WITH_N,
    "relative": _CASE_WITH_N + _PLURAL,
    "pronoun": _CASE + _EQUATIVE + _PLURAL + _suffixes("Without sIz predicate"),
    "located": _PREDICATE + _THEY + _suffixes("Rel ki relative"),
    "adverb": _PREDICATE + _THEY + _suffixes("Rel ki relative, Rel kü relative, Abl DAn predicate, Loc DA located"),
    "predicate": _PREDICATE + _THEY,
    "participle": _PLURAL + _OWNER + _suffixes("Abl DAn end, Loc DA end"),
    "adjectival": _PLURAL + _suffixes("Ness lIK noun, P3sg I his, Acc I end, Dat A end, Abl DAn end"),
    "infinitive": _COPULA + _suffixes("Loc DA end, Abl DAn end, Abl DAnsA end, Ins lA end, Dat A end, Acc I end"),
    # Verbs of one syllable differ in the causative, and all but thirteen of them in the aorist.
    "verb": _VERB + _AORIST + _suffixes("Caus t verb Vlr, Caus DIr verb td"),
    "verb-ir": _VERB + _AORIST + _suffixes("Caus DIr verb"),
    "verb-ar": _VERB + _suffixes("Aor (A)r tense, AorPart (A)r adjectival, Caus DIr verb"),
    "passive": _VERB + _AORIST,
    "able": _AFTER_POLARITY[:-1] + _NEGATION + _AORIST,
    "unable": _NEGATION,
    "negative": _AFTER_POLARITY + _suffixes("Aor z never, Aor+A1sg m end, Aor+A1pl yIz end, AorPart z adjectival"),
    "tense": _TENSED,
    "never": [suffix for suffix in _TENSED if not suffix.tags.startswith("A1")],
    "past": _SHORT_PERSON + _suffixes("Past yDI past, Narr ymIş reported, Cond ysA past"),
    "optative": _THEY + _suffixes("A1sg yIm end, A2sg sIn end, A1pl lIm end, A2pl sInIz end, Past yDI past"),
    "reported": _PERSON + _THEY + _suffixes("Cond sA past, Cop DIr end, AsIf CAsInA end"),
    "until": _suffixes("Dat yA end"),
    "agreed": _suffixes("Cop DIr end"),
    "they": _suffixes("Past DI end, Narr mIş end, Cond sA end, While ken end, Cop DIr end"),
    "asserted": _suffixes("A3pl lAr end"),
}
VERB_SLOTS = ("verb", "verb-ir", "verb-ar", "passive", "negative")
# The slots in which a word may end, each with the morpheme that is then understood.
FINAL = {slot: "" for slot in SLOTS if slot not in ("unable", "adjectival", "participle", "compound")}
FINAL |= dict.fromkeys([*VERB_SLOTS, "able"], "Imp")
FINAL |= dict.fromkeys(["tense", "never", "past", "optative", "reported"], "A3sg")
SILENT = ("Imp", "A3sg")
TAGS = frozenset(tag for slot in SLOTS.values() for suffix in slot for tag in suffix.tags.split("+")).union(SILENT)

_DERIVATIONS = {
    "Noun": "Ness Agt Dim Inf1 Inf2 Inf3 PastPart FutPart",
    "Adj": "With Without Related Rel Ord PresPart NarrPart AorPart",
    "Verb": "Become Acquire Make Caus Pass Able Hastily",
    "Adverb": "AsIf While ByDoingSo AfterDoingSo When AsLongAs SinceDoingSo WithoutHavingDoneSo",
}
_BOUNDARIES = {tag: f"^DB+{pos}" for pos, tags in _DERIVATIONS.items() for tag in tags.split()}
_MORPHEME = re.compile(r"(?<!\^DB)\+(\w+)")


def written(tags: str) -> str:
    """A suffix as it stands in an analysis. A derivation names the part of speech that it makes."""
    return tags and f"{_BOUNDARIES.get(tags, '')}+{tags}"


def morphemes_of(tags: str) -> list[str]:
    """`Noun^DB+Adj+With+Pl` has the morphemes `With` and `Pl`."""
    return _MORPHEME.findall(tags)
