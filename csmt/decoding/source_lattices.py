"""Raw lines to lattices: each token becomes its segmentations side by side, plus ways around what is unknown."""

import struct
from collections.abc import Iterator
from itertools import chain
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from csmt.arrays import Array, offsets_of
from csmt.decoding.lattice import MAX_NODES, NOT_OWN, Lattices, TooLong, arc_type
from csmt.decoding.overrides import Overrides
from csmt.decoding.terms import Forced
from csmt.decoding.transliteration import Transliterator, is_arabic_word
from csmt.model.description import TextSettings
from csmt.model.model import Model
from csmt.morphology.arabic.orthography import romanize
from csmt.morphology.registry import keeps_words_whole
from csmt.morphology.segmenter import Segments
from csmt.text.marks import MORPHEME, SPACING
from csmt.text.markup import is_number, is_protected
from csmt.text.memo import Memo
from csmt.text.vocabulary import UNKNOWN

UNKNOWN_FEATURE = "unknown"  # as in Moses: never tuned, and so costly that anything else wins
UNKNOWN_COST = -100


def arc_features(text: TextSettings) -> dict[str, float]:
    """The features of arcs, with weights to start tuning from."""
    splitters = [name for name in text.segmenters if not keeps_words_whole(name)]
    if not (splitters or text.approximations):
        return {UNKNOWN_FEATURE: 1}
    features = {"copied": 0.5, "copied_name": 0.1}
    if text.approximations:
        features |= {"approximated": 0.0, "approximation_distance": 0.02}
    if len(text.segmenters) > 1:
        features |= {f"split_by_{name}": 0 for name in splitters} | {"segments": 0}
    return features


class Piece(NamedTuple):
    """The arcs of one token, with nodes counted from its start."""

    arcs: bytes
    n_nodes: int
    own_translations: tuple[tuple[str, ...], ...]


class Arc(NamedTuple):
    start: int
    end: int
    word: int
    features: dict[str, float]
    own_translation: tuple[str, ...] | None = None


class Unspelled(tuple[str, ...]):
    """A copied word that waits for the transliterator, which is quicker with a whole batch."""


class LatticeBuilder:
    def __init__(
        self, model: Model, overrides: Overrides | None = None, transliterator: Transliterator | None = None
    ) -> None:
        self._transliterator = transliterator
        self._model, self._text, self.overrides = model, model.description.text, overrides
        self.features = list(arc_features(self._text))
        self._arc_type = arc_type(len(self.features))
        self._pack_arc = struct.Struct(f"5i{len(self.features)}f").pack
        self._is_known = model.table.translatable_words().tolist()
        named = zip(self._text.segmenters, model.segmenters, strict=True)
        self._splitters = {name: segmenter for name, segmenter in named if not keeps_words_whole(name)}
        self._has_whole_words = len(self._splitters) < len(model.segmenters)
        self._pieces = Memo(self._piece)

    def build(self, lines: list[str]) -> Lattices:
        return self.of_tokens(list(map(self._model.reader.forms, lines)))

    def of_tokens(self, sentences: list[list[str]]) -> Lattices:
        tokens = list(chain.from_iterable(sentences))
        token_offsets = offsets_of(list(map(len, sentences)))
        _require_short(np.diff(token_offsets), "tokens")
        if UNKNOWN_FEATURE in self.features and not (self._text.protect or self.overrides):
            return self._assemble(self._plain_arcs(tokens), tokens, token_offsets)
        key_of = self._model.reader.keys.__getitem__
        keys = [list(map(key_of, forms)) for forms in sentences] if self._splitters or self.overrides else []
        pieces = list(map(self._pieces.__getitem__, self._cases(sentences, keys, tokens, token_offsets)))
        if self.overrides:
            self._override(self.overrides, pieces, keys, token_offsets)
        packed = list(map(attrgetter("arcs"), pieces))
        arcs = np.frombuffer(bytearray().join(packed), self._arc_type)
        n_arcs = np.fromiter(map(len, packed), np.int64, len(packed)) // arcs.itemsize
        arcs["token"] = np.repeat(np.arange(len(tokens)), n_arcs)
        n_nodes = np.fromiter(map(attrgetter("n_nodes"), pieces), np.int64, len(pieces))
        own = list(chain.from_iterable(map(attrgetter("own_translations"), pieces)))
        return self._assemble((arcs, n_nodes, own), tokens, token_offsets)

    def _assemble(
        self, parts: tuple[Array, Array, list[tuple[str, ...]]], tokens: list[str], token_offsets: Array
    ) -> Lattices:
        arcs, n_nodes, own_translations = parts
        if self._transliterator and (words := [own[0] for own in own_translations if isinstance(own, Unspelled)]):
            spelled = self._transliterator.spell(words)
            own_translations = [(spelled[own[0]],) if isinstance(own, Unspelled) else own for own in own_translations]
        nodes_before = offsets_of(n_nodes)
        node_offsets = nodes_before[token_offsets] + np.arange(len(token_offsets))
        _require_short(np.diff(node_offsets) - 1, "segments")
        first_nodes = nodes_before[:-1] + np.repeat(np.arange(len(token_offsets) - 1), np.diff(token_offsets))
        for side in ("start", "end"):
            arcs[side] += first_nodes[arcs["token"]]
        arcs["own"][arcs["own"] != NOT_OWN] = np.arange(len(own_translations))
        return Lattices(arcs, node_offsets, own_translations, tokens, token_offsets)

    def _plain_arcs(self, tokens: list[str]) -> tuple[Array, Array, list[tuple[str, ...]]]:
        """An arc for each token, and a second to copy it if it has no option of its own."""
        words = self._model.source_words.lookup(map(self._model.reader.keys.__getitem__, tokens))
        unknown = [at for at, word in enumerate(words.tolist()) if not self._is_known[word]]
        places = np.sort(np.concatenate([np.arange(len(tokens)), np.array(unknown, np.int64)]))
        arcs = np.zeros(len(places), self._arc_type)
        arcs["end"], arcs["word"], arcs["own"], arcs["token"] = 1, words[places], NOT_OWN, places
        copies = np.array(unknown, np.int64) + np.arange(len(unknown))
        arcs["own"][copies], arcs["features"][copies] = 0, UNKNOWN_COST
        return arcs, np.ones(len(tokens), np.int64), [self._copy(tokens[at]) for at in unknown]

    def _cases(
        self, sentences: list[list[str]], keys: list[list[str]], tokens: list[str], offsets: Array
    ) -> Iterator[tuple[Any, ...]]:
        """For each token, all that its arcs depend on: its form, whether it opens a line, and its segmentations."""
        opens_line = [False] * len(tokens)
        for at, forms in zip(offsets.tolist(), sentences, strict=False):
            if forms:
                opens_line[at] = len(forms) == 1 or not forms[1].startswith("'")
        paths = (chain.from_iterable(map(segmenter.segment, keys)) for segmenter in self._splitters.values())
        return zip(tokens, opens_line, *paths, strict=True)

    def _piece(self, case: tuple[Any, ...]) -> Piece:
        form, opens_line, *segmentations = case
        if self._text.protect and is_protected(form):
            return self._pack([Arc(0, 1, UNKNOWN, {}, self._copy(form) if is_number(form) else (form,))], 1)
        key = self._model.reader.keys[form]
        paths: dict[Segments, dict[str, float]] = {(key,): {}} if self._has_whole_words else {}
        for name, segments in zip(self._splitters, segmentations, strict=True):
            paths.setdefault(segments, {})[f"split_by_{name}"] = float(segments != (key,))
        last = 1 + sum(len(segments) - 1 for segments in paths)

        arcs: list[Arc] = []
        unknown: list[tuple[Arc, str]] = []
        has_known_path, first_inner = False, 1
        for segments, features in paths.items():
            nodes = [0, *range(first_inner, first_inner + len(segments) - 1), last]
            first_inner += len(segments) - 1
            n_unknown = len(unknown)
            for at, segment in enumerate(segments):
                word = self._model.source_words.ids.get(segment, UNKNOWN)
                arcs.append(Arc(nodes[at], nodes[at + 1], word, {"segments": 1} if at else features))
                if not self._is_known[word]:
                    unknown.append((arcs[-1], segment))
            has_known_path |= len(unknown) == n_unknown

        is_capitalized = form[0].isupper() and not form.isupper()
        is_name = is_capitalized and not opens_line
        if not has_known_path:
            for arc, segment in unknown:
                arcs += self._ways_around(arc, segment, is_whole=(arc.start, arc.end) == (0, last), is_name=is_name)
        if not has_known_path or (is_name and not self._is_known[self._model.source_words.ids.get(key, UNKNOWN)]):
            features = {"copied_name" if is_name else "copied": -1.0, UNKNOWN_FEATURE: UNKNOWN_COST}
            arcs.append(Arc(0, last, UNKNOWN, features, self._copy(form)))
        return self._pack(arcs, last)

    def _override(self, overrides: Overrides, pieces: list[Piece], keys: list[list[str]], offsets: Array) -> None:
        for first, sentence in zip(offsets.tolist(), keys, strict=False):
            forced = overrides.forced(sentence)
            for at, term in forced.items():
                pieces[first + at] = self._forced_piece(term)
            for start, end, translation in overrides.offered(sentence):
                if forced.keys().isdisjoint(range(start, end)):
                    span = sum(piece.n_nodes for piece in pieces[first + start : first + end])
                    piece, added = pieces[first + start], self._pack([Arc(0, span, UNKNOWN, {}, translation)], 0)
                    own = added.own_translations + piece.own_translations
                    pieces[first + start] = Piece(added.arcs + piece.arcs, piece.n_nodes, own)

    def _forced_piece(self, term: Forced) -> Piece:
        def known(affixes: Segments) -> list[tuple[int, tuple[str, ...] | None]]:
            return [(word, None) for word in self._model.source_words.lookup(affixes).tolist() if self._is_known[word]]

        path = [*known(term.prefixes), (UNKNOWN, term.translation), *known(term.suffixes)]
        return self._pack([Arc(at, at + 1, word, {}, own) for at, (word, own) in enumerate(path)], len(path))

    def _ways_around(self, arc: Arc, segment: str, is_whole: bool, is_name: bool) -> list[Arc]:
        """Arcs to take in place of one whose word is unknown."""
        if MORPHEME in segment:
            return [arc._replace(features=arc.features | {"copied": -1}, own_translation=())]
        ways = []
        if self._text.romanize and not is_whole:
            ways.append(arc._replace(features=arc.features | {"copied": -1}, own_translation=self._copy(segment)))
        if not is_name and (approximator := self._model.approximator):
            for distance, word in approximator.candidates(segment, self._text.approximations):
                features = arc.features | {"approximated": -1, "approximation_distance": -distance}
                ways.append(arc._replace(word=word, features=features))
        return ways

    def _copy(self, form: str) -> tuple[str, ...]:
        if self._text.drop_unknown and not any(map(str.isdigit, form)):
            return ()
        if self._transliterator and is_arabic_word(form):
            return Unspelled([self._model.reader.keys[form]])
        return (romanize(form) if self._text.romanize and form.strip(SPACING) else form,)

    def _pack(self, arcs: list[Arc], n_nodes: int) -> Piece:
        arcs.sort(key=attrgetter("start"))
        packed = b"".join(
            self._pack_arc(
                arc.start,
                arc.end,
                arc.word,
                NOT_OWN if arc.own_translation is None else 0,
                0,
                *[arc.features.get(name, 0) for name in self.features],
            )
            for arc in arcs
        )
        return Piece(packed, n_nodes, tuple(arc.own_translation for arc in arcs if arc.own_translation is not None))


def _require_short(lengths: Array, unit: str) -> None:
    if len(lengths) and lengths.max() > MAX_NODES:
        sentence = int(np.argmax(lengths > MAX_NODES))
        raise TooLong(sentence, f"the line has {lengths[sentence]:,} {unit}, and the limit is {MAX_NODES:,}")
