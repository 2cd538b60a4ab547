"""A translation as users get it."""

from dataclasses import asdict
from typing import Any

from csmt.decoding.derivations import Phrase
from csmt.decoding.joined import Batch
from csmt.text.marks import visible


class Translation:
    """`text` and the model's `score`. The details are worked out when first read, so they cost nothing otherwise."""

    __slots__ = ("_batch", "_details", "_index", "score", "text")

    def __init__(self, text: str, score: float, batch: Batch, index: int) -> None:
        self.text, self.score, self._batch, self._index = text, score, batch, index

    @property
    def features(self) -> dict[str, float]:
        """The unweighted value of each feature."""
        return self._detail("features")

    @property
    def source_tokens(self) -> list[str]:
        return self._detail("source_tokens")

    @property
    def target_tokens(self) -> list[str]:
        """As the decoder wrote them: before morphemes are joined and sentences capitalised."""
        return self._detail("target_tokens")

    @property
    def phrases(self) -> list[Phrase]:
        """In target order."""
        return self._detail("phrases")

    @property
    def alignment(self) -> list[tuple[int, int]]:
        """Pairs of indices into `source_tokens` and `target_tokens`."""
        return self._detail("alignment")

    def to_json(self) -> dict[str, Any]:
        details = self._all_details()
        return {"text": self.text, "score": self.score, **details, "phrases": list(map(asdict, details["phrases"]))}

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"Translation(text={self.text!r}, score={self.score:.3f})"

    def _repr_html_(self) -> str:
        from csmt.decoding.explanation import picture
        from csmt.drawing import markup

        return markup(picture(self))

    def __getstate__(self) -> tuple[None, dict[str, Any]]:
        """Another process gets the details, and not the model that they came from."""
        return None, {"text": self.text, "score": self.score, "_details": self._all_details()}

    def _detail(self, name: str) -> Any:
        return self._all_details()[name]

    def _all_details(self) -> dict[str, Any]:
        if not hasattr(self, "_details"):
            batch, index = self._batch, self._index
            self._details: dict[str, Any] = {
                "features": {name: float(values[index]) + 0.0 for name, values in batch.features.items()},
                "source_tokens": list(map(visible, batch.source_tokens(index))),
                "target_tokens": list(map(visible, batch.target_tokens(index))),
                "phrases": batch.phrases(index),
                "alignment": batch.links(index),
            }
        return self._details
