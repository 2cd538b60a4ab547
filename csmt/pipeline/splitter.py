"""A segmenter on its own, from raw text to segments."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any, Self

from csmt.errors import CsmtError
from csmt.model.model import Model
from csmt.model.source import SourceReader
from csmt.morphology import registry
from csmt.morphology.arabic.orthography import to_buckwalter
from csmt.morphology.segmenter import Segmenter
from csmt.pipeline.recipe import LEARNED_POLICY, make_recipe
from csmt.pipeline.segmenting import use_policy
from csmt.text.language import Language
from csmt.text.marks import visible
from csmt.text.memo import Memo
from csmt.text.reading import FilePath, TextInput, read_text, require_sentences, several


class Splitter:
    """Tokenises, lowercases and segments, as a model does.

    >>> Splitter.train("tr", "train.tr").split("Evlerimizden geldik.")
    ['ev', '+ler', '+imiz', '+den', 'gel', '+di', '+k', '.']
    """

    def __init__(self, reader: SourceReader, segmenter: Segmenter) -> None:
        self.reader, self.segmenter = reader, segmenter
        self._shown = Memo((lambda segment: to_buckwalter(visible(segment))) if reader.settings.buckwalter else visible)

    @classmethod
    def train(
        cls,
        lang: str,
        text: TextInput | Sequence[TextInput] | None = None,
        segmenter: str | None = None,
        **settings: Any,
    ) -> Self:
        """`settings` are those of `csmt.train`: treebank, policy, normalize_arabic and buckwalter."""
        name = segmenter or registry.default_splitter(Language(lang).code)
        recipe = make_recipe(lang, "und", segmenter=name, **settings)
        if len(recipe.segmenters) > 1:
            raise CsmtError("a+b makes a lattice for the decoder; name one segmenter here")
        if recipe.policy == LEARNED_POLICY:
            raise CsmtError("a policy is learned from parallel text: use csmt train, then csmt segment --model")
        texts = [read_text(each, "<text>") for each in several(text)]
        for each in texts:
            require_sentences(each)
        if not texts and not registry.keeps_words_whole(name):
            raise CsmtError(f"--train is missing: {name} learns from raw text, which may be the text to split")
        reader = SourceReader(recipe.text_settings())
        fitted = registry.segmenter_class(name)(reader.language)
        fitted.fit([tokens for each in texts for tokens in map(reader.tokenize, each.lines) if tokens], recipe.treebank)
        if isinstance(recipe.policy, Path):
            use_policy(fitted, recipe.policy)
        return cls(reader, fitted)

    @classmethod
    def of_model(cls, folder: FilePath) -> Self:
        """If the model has several segmenters, the first that splits words."""
        model = Model(folder)
        return cls(model.reader, model.splitter)

    def split(self, line: str, tags: bool = False) -> list[str]:
        """With `tags`, Turkish suffixes are named as a model knows them, and not spelt: `+Pl` for `+ler` and `+lar`."""
        segment = (
            self.segmenter.segment if tags else getattr(self.segmenter, "segment_as_written", self.segmenter.segment)
        )
        return list(map(self._shown.__getitem__, chain.from_iterable(segment(self.reader.tokenize(line)))))
