"""Finding the terms of a glossary in a sentence, inflected or not."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from csmt.model.model import Model
from csmt.morphology.inflection import affixes_of, host_of
from csmt.morphology.segmenter import Segments
from csmt.text.marks import MORPHEME
from csmt.text.memo import Memo

_HEAD = 3  # the letters of a word that no suffix changes
_MAX_PREFIX = 4  # the letters of Arabic clitics before a noun


class Forced(NamedTuple):
    """What stands in for a token: a translation, between the affixes that are still to be translated."""

    translation: tuple[str, ...]
    prefixes: Segments = ()
    suffixes: Segments = ()


class Term(NamedTuple):
    keys: tuple[str, ...]
    translation: tuple[str, ...]


class Terms:
    """The longest term wins, and then the leftmost."""

    def __init__(self, model: Model, terms: Iterable[Term]) -> None:
        self._language = model.reader.language
        self._splitter = model.splitter
        self._alone = Memo(lambda key: model.splitter.segment([key])[0])
        self._by_start: defaultdict[str, list[Term]] = defaultdict(list)
        for keys, translation in (term for term in terms if term.keys):
            for head in {keys[0][: min(_HEAD, len(keys[0]) - 1)], host_of(self._alone[keys[0]])[:_HEAD]}:
                self._by_start[head].append(Term(keys, translation))

    def find(self, keys: Sequence[str], forced: dict[int, Forced]) -> dict[int, Forced]:
        """Add, by position, the terms that overlap none there. The later tokens of a term translate as nothing."""
        if not self._by_start:
            return forced
        segments = self._splitter.segment(keys)
        matches = [match for at in range(len(keys)) for match in self._matches_at(keys, segments, at)]
        for *_, start, parts in sorted(matches, key=lambda match: match[:3]):
            if not any(at in forced for at in range(start, start + len(parts))):
                forced.update(enumerate(parts, start))
        return forced

    def _matches_at(
        self, keys: Sequence[str], segments: list[Segments], at: int
    ) -> Iterator[tuple[int, int, int, list[Forced]]]:
        """Each with what ranks it: its length in tokens and then in letters, negated, and its position."""
        starts = range(1 + _MAX_PREFIX * (self._language.code == "ar"))
        heads = {keys[at][start : start + size] for start in starts for size in range(_HEAD + 1)}
        heads.add(host_of(segments[at])[:_HEAD])
        for term in dict.fromkeys(term for head in sorted(heads) for term in self._by_start.get(head, ())):
            parts: list[Forced] = []
            for place, key in zip(range(at, len(keys)), term.keys, strict=False):
                affixes = ((), ()) if keys[place] == key else self._affixes(key, keys[place], segments[place])
                if affixes is None:
                    break
                parts.append(Forced(() if parts else term.translation, *affixes))
            if len(parts) == len(term.keys):
                yield -len(parts), -sum(map(len, term.keys)), at, parts

    def _affixes(self, key: str, word: str, segments: Segments) -> tuple[Segments, Segments] | None:
        """Those that make `word` of a term's `key`, if any do."""
        added = affixes_of(self._splitter, self._language, segments, word, key, self._alone[key])
        if added is None:
            return None
        return tuple(s for s in added if s.endswith(MORPHEME)), tuple(s for s in added if s.startswith(MORPHEME))
