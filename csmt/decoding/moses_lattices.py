"""Lattices from Moses' PLF and XML input. A lattice has a token for each node but the last, so positions are nodes."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from csmt.decoding.lattice import MAX_NODES, NOT_OWN, Lattices, TooLong, arc_type
from csmt.decoding.source_lattices import UNKNOWN_COST, LatticeBuilder
from csmt.ext.lookup import encode_keys
from csmt.model.model import Model
from csmt.moses.inputs import InputArc, parse_plf, parse_xml
from csmt.text.vocabulary import UNKNOWN

MARKUP_FEATURE = "markup"  # ln of the `prob` of supplied translations
BARRED_FEATURE = "barred"  # minus infinity: the arc is never taken, but jumps still count its word

MAX_STRETCHES = 25_000_000  # pairs of nodes within the distortion limit of each other
MAX_PATHS = 2_000_000  # that spell the start of a phrase


class MosesLatticeBuilder(LatticeBuilder):
    """`form` is "plf" or a mode of XML input. Arcs carry `n_scores` of the `input_features`; any other counts words."""

    def __init__(self, model: Model, form: str, input_features: Sequence[str], n_scores: int) -> None:
        super().__init__(model)
        self._form, self._n_scores, self._n_inputs = form, n_scores, len(input_features)
        self.features += [MARKUP_FEATURE, BARRED_FEATURE, *input_features]
        self._arc_type = arc_type(len(self.features))

    def build(self, lines: list[str]) -> Lattices:
        records: list[tuple[object, ...]] = []
        own: list[tuple[str, ...]] = []
        tokens: list[str] = []
        token_offsets = np.zeros(len(lines) + 1, np.int64)
        for sentence, line in enumerate(lines):
            try:
                words, arcs = self._parse(line)
            except ValueError as error:
                raise TooLong(sentence, str(error)) from None
            first = len(tokens) + sentence
            for arc, word, translation, features in self._ways(arcs):
                own_id = NOT_OWN if translation is None else len(own)
                records.append((first + arc.start, first + arc.end, word, own_id, len(tokens) + arc.start, features))
                if translation is not None:
                    own.append(translation)
            tokens += words
            token_offsets[sentence + 1] = len(tokens)
        packed = np.array(records, self._arc_type)
        widths = None if self._form == "plf" else packed["end"] - packed["start"]
        return Lattices(packed, token_offsets + np.arange(len(token_offsets)), own, tokens, token_offsets, widths)

    def _parse(self, line: str) -> tuple[list[str], list[InputArc]]:
        if self._form == "plf":
            last_node, arcs = parse_plf(line, self._n_scores)
            self._require_within_limits(last_node, arcs)
            first_words = {arc.start: arc.word for arc in reversed(arcs)}
            words = [first_words.get(node, "") for node in range(last_node)]
        else:
            words, arcs = parse_xml(line, self._form)
        if len(words) > MAX_NODES:
            raise ValueError(f"the line has {len(words):,} words or nodes, and the limit is {MAX_NODES:,}")
        return words, arcs

    def _ways(self, arcs: list[InputArc]) -> Iterator[tuple[InputArc, int, tuple[str, ...] | None, tuple[float, ...]]]:
        """Each arc with its word's id, any translation of its own, and its features. An unknown word comes twice."""
        nothing = (0.0,) * self._n_inputs
        for arc in arcs:
            if arc.is_barred:
                yield arc, UNKNOWN, (), (0, 0, -np.inf, *nothing)
            elif arc.translation is not None:
                yield arc, UNKNOWN, arc.translation, (0, *arc.scores, 0, *nothing)
            else:
                inputs = (*arc.scores, -1)[: self._n_inputs] if self._form == "plf" else nothing
                word = self._model.source_words.ids.get(arc.word, UNKNOWN)
                if not self._is_known[word]:
                    yield arc, word, self._copy(arc.word), (UNKNOWN_COST, 0, 0, *inputs)
                yield arc, word, None, (0, 0, 0, *inputs)

    def _require_within_limits(self, last_node: int, arcs: list[InputArc]) -> None:
        limit = self._model.description.distortion_limit
        longest = max((arc.end - arc.start for arc in arcs), default=0)
        if last_node * min(last_node, longest * (last_node if limit is None else limit)) > MAX_STRETCHES:
            raise ValueError(
                f"the lattice has {last_node:,} nodes, which is too many with an arc over {longest:,} of them"
            )
        if len({(arc.start, arc.word) for arc in arcs}) < len(arcs):
            self._count_paths(arcs)

    def _count_paths(self, arcs: list[InputArc]) -> None:
        """Where a word leaves a node twice, the paths that spell one phrase can be exponentially many."""
        tries = self._model.table.tries
        words = self._model.source_words.lookup(arc.word for arc in arcs)
        arriving: defaultdict[int, Counter[tuple[int, bytes]]] = defaultdict(Counter)
        total = 0
        for arc, word, key in zip(arcs, words.tolist(), encode_keys(words, np.arange(len(arcs) + 1)), strict=True):
            for (shard, prefix), count in [((word % len(tries), b""), 1), *arriving[arc.start].items()]:
                if prefix + key in tries[shard]:
                    arriving[arc.end][shard, prefix + key] += count
                    total += count
            if total > MAX_PATHS:
                raise ValueError(f"over {MAX_PATHS:,} paths of the lattice spell phrases; merge arcs of the same word")
