"""Which model a request is for."""

from collections.abc import Iterable
from itertools import chain
from typing import Any

from csmt.decoding.translator import Translator
from csmt.errors import CsmtError
from csmt.text.language import primary_code
from csmt.text.language_names import CODES

Pair = tuple[str, str]

AUTO = "auto"

_SAMPLE = 300  # characters that a language is told from


def name_of_language(code: str) -> str:
    return next((name.title() for name, known in CODES.items() if known == code and len(name) > 3), code)


class Languages:
    def __init__(self, translators: Iterable[Translator]) -> None:
        self.translators: dict[Pair, Translator] = {}
        for translator in translators:
            folder, text = translator.model.folder, translator.model.description.text
            pair = primary_code(text.source_lang), primary_code(text.target_lang)
            if "und" in pair:
                raise CsmtError(f"{folder}: its languages are unknown; import it with --source-lang and --target-lang")
            if pair in self.translators:
                raise CsmtError(f"{folder}: a second model from {pair[0]} to {pair[1]}; serve one for each pair")
            self.translators[pair] = translator

    def listing(self) -> list[dict[str, Any]]:
        return [
            {"code": code, "name": name_of_language(code), "targets": [t for s, t in self.translators if s == code]}
            for code in sorted(set(chain.from_iterable(self.translators)))
        ]

    def pair(self, source: str, target: str) -> Pair:
        pair = (
            (source, target) if (source, target) in self.translators else (primary_code(source), primary_code(target))
        )
        if pair not in self.translators:
            raise self._lacking(source, target)
        return pair

    def detect(self, text: str, target: str | None = None) -> list[dict[str, Any]]:
        """The source languages, likeliest first. Confidence is the percentage of letters in known stems."""
        shares = {
            source: _known_share(translator, text[:_SAMPLE])
            for (source, into), translator in self.translators.items()
            if target is None or into == primary_code(target)
        }
        if not shares:
            raise self._lacking("any language", str(target))
        ranked = sorted(shares, key=lambda source: -shares[source])
        return [{"confidence": round(100 * shares[source], 1), "language": source} for source in ranked]

    def _lacking(self, source: str, target: str) -> CsmtError:
        known = ", ".join(map(" to ".join, self.translators))
        return CsmtError(f"{source[:20]} to {target[:20]} is not supported; this server has {known}")


def _known_share(translator: Translator, text: str) -> float:
    model = translator.model
    segments = chain.from_iterable(model.splitter.segment(model.reader.tokenize(text)))
    stems = [segment for segment in segments if segment.isalpha()]
    return sum(len(stem) for stem in stems if stem in model.source_words.ids) / max(sum(map(len, stems)), 1)
