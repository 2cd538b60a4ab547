"""The stages that split words. Each writes a corpus, and its segmenter in the folder `segmenter`."""

from collections.abc import Callable, Sequence
from itertools import chain
from pathlib import Path

import numpy as np

from csmt.alignment.training import align_corpus
from csmt.model.description import TextSettings
from csmt.model.source import SourceReader
from csmt.morphology.registry import segmenter_class
from csmt.morphology.segmenter import Reversible, Segmenter, Segments
from csmt.pipeline.corpora import Corpus, load_corpus, save_corpus
from csmt.pipeline.stages import Resources
from csmt.progress import track
from csmt.storage import save_arrays
from csmt.text.language import Language
from csmt.text.reading import read_text
from csmt.text.vocabulary import index_corpus

Sentences = Sequence[Sequence[str]]


def segment_source(
    folder: Path,
    resources: Resources,
    tokens: Path,
    name: str,
    settings: TextSettings,
    treebank: Path | None,
    more_text: Path | None,
    policy: str | Path | None,
) -> None:
    """Also writes `n_segments`, for each token."""
    reader = SourceReader(settings)
    words, corpus = load_corpus(tokens / "source")
    sentences = words.decode(corpus)
    more = [reader.tokenize(line) for line in read_text(more_text).lines] if more_text else []
    segmenter = segmenter_class(name)(reader.language)
    segmenter.fit(sentences + more, treebank)
    if policy:
        use_policy(
            segmenter, policy if isinstance(policy, Path) else _learned_policy(segmenter, sentences, tokens, resources)
        )
    _save(folder, segmenter, segmenter.segment, sentences)


def segment_target(folder: Path, resources: Resources, tokens: Path, name: str, language: str) -> None:
    words, corpus = load_corpus(tokens / "target")
    sentences = words.decode(corpus)
    segmenter = segmenter_class(name)(Language(language))
    assert isinstance(segmenter, Reversible)
    segmenter.fit(sentences)
    _save(folder, segmenter, segmenter.segment_reversibly, sentences)


def _save(
    folder: Path, segmenter: Segmenter, split: Callable[[Sequence[str]], list[Segments]], text: Sentences
) -> None:
    (folder / "segmenter").mkdir()
    segmenter.save(folder / "segmenter")
    n_segments: list[int] = []
    save_corpus(folder, *_segmented(split, text, n_segments))
    save_arrays(folder, {"n_segments": np.array(n_segments, np.int32)})


def _segmented(split: Callable[[Sequence[str]], list[Segments]], text: Sentences, n_segments: list[int]) -> Corpus:
    def flattened(words: Sequence[str]) -> list[str]:
        segments = split(words)
        n_segments.extend(map(len, segments))
        return list(chain.from_iterable(segments))

    return index_corpus(map(flattened, track(text, "splitting words")))


def use_policy(analyzer: Segmenter, policy: Path | dict[str, str]) -> None:
    from csmt.morphology.turkish.analyzer import TurkishAnalyzer

    assert isinstance(analyzer, TurkishAnalyzer)
    analyzer.set_policy(policy)


def _learned_policy(analyzer: Segmenter, text: Sentences, tokens: Path, resources: Resources) -> dict[str, str]:
    from csmt.morphology.turkish.policy import learn_policy

    use_policy(analyzer, {})
    morphemes, source = _segmented(analyzer.segment, text, [])
    target_words, target = load_corpus(tokens / "target")
    links = align_corpus(morphemes, source, target_words, target.slice(0, len(source)), threads=resources.threads)
    return learn_policy(morphemes.words, source, links)
