"""The model folder: everything needed to go from raw text to raw text. docs/model-format.md lists its files."""

import json
from dataclasses import asdict
from pathlib import Path

from csmt.errors import CsmtError
from csmt.ext.labels import Labels
from csmt.model.corrections import CORRECTIONS, Corrections
from csmt.model.description import FORMAT, MANIFEST, Description, from_json
from csmt.model.ensemble import ENSEMBLE, MEMBERS
from csmt.model.language_models import open_language_model
from csmt.model.moses_text import MOSES_UNIT, MosesReader, MosesWriter
from csmt.model.source import SourceReader
from csmt.model.target import TargetWriter
from csmt.morphology.approximation import Approximator
from csmt.morphology.registry import keeps_words_whole, segmenter_class
from csmt.morphology.segmenter import Reversible, Segmenter
from csmt.storage import checksum, load_arrays, read_manifest, reporting_damage, save_arrays, write_json, write_manifest
from csmt.tables.labellings import LABELS
from csmt.tables.table import PhraseTable
from csmt.text.language import Language
from csmt.text.reading import FilePath
from csmt.text.vocabulary import Vocabulary

VOCABULARY, TABLE, LANGUAGE_MODELS = "vocabulary", "table", "lm"
SEGMENTERS, TARGET_SEGMENTER, APPROXIMATION, RECASER = "segmenters", "target-segmenter", "approximation", "recaser"
TRANSLITERATOR = "transliterator"


def save_vocabularies(folder: Path, source: Vocabulary, target: Vocabulary) -> None:
    save_arrays(folder / VOCABULARY, {"source": source.to_array(), "target": target.to_array()})


def seal(folder: Path, description: Description) -> None:
    """Finish a folder whose parts are in place."""
    write_manifest(folder / MANIFEST, {"format": FORMAT, **asdict(description)})


class Model:
    """An opened folder. Its files are checked, then mapped; nothing in it is run."""

    def __init__(self, folder: FilePath) -> None:
        self.folder = Path(folder)
        manifest = read_manifest(self.folder / MANIFEST, FORMAT)
        if ENSEMBLE in manifest:
            raise CsmtError(f"{self.folder}: an ensemble; this takes one model, such as a copy of one in {MEMBERS}/")
        self._files = manifest.pop("files")
        del manifest["format"]
        with reporting_damage(self.folder / MANIFEST):
            try:
                self.description: Description = from_json(Description, manifest)
            except CsmtError as error:
                raise CsmtError(f"{self.folder / MANIFEST}: {error}") from None
            self._open_parts()

    def _open_parts(self) -> None:
        description, text = self.description, self.description.text
        vocabularies = load_arrays(self.folder / VOCABULARY)
        self.source_words, self.target_words = (Vocabulary.from_array(vocabularies[s]) for s in ("source", "target"))
        self.table = PhraseTable.load(self.folder / TABLE)
        self.labels = Labels(load_arrays(self.folder / TABLE / LABELS)) if description.has_labels else None
        self.language_models = [
            open_language_model(self.folder / LANGUAGE_MODELS / lm.name, lm, self.target_words)
            for lm in description.language_models
        ]
        options = self.table.options
        if (
            options.scores.shape[1] != len(description.table_features)
            or (any(lm.is_bilingual for lm in self.language_models) and len(options.contexts) != len(options.words))
            or len(self.table.word_rows) != len(self.source_words)
        ):
            raise ValueError("it does not describe the table")

        self.reader = MosesReader(text, self.folder) if text.unit == MOSES_UNIT else SourceReader(text)
        self.segmenters = [self._segmenter(name, f"{SEGMENTERS}/{name}", text.source_lang) for name in text.segmenters]
        joiner = self._segmenter(text.target_segmenter, TARGET_SEGMENTER, text.target_lang)
        writer_class = MosesWriter if text.unit == MOSES_UNIT else TargetWriter
        self.writer = writer_class(text, joiner if isinstance(joiner, Reversible) else None)
        self.recaser = Model(self.folder / RECASER) if text.casing == "recase" else None
        has_transliterator = text.romanize and f"{TRANSLITERATOR}/{MANIFEST}" in self._files
        self.transliterator = Model(self.folder / TRANSLITERATOR) if has_transliterator else None
        self.corrections = Corrections.load(self.folder / CORRECTIONS) if CORRECTIONS in self._files else None
        self.approximator = None
        if text.approximations:
            folder, language = self.folder / APPROXIMATION, self.reader.language
            self.approximator = Approximator.load(folder, language, self.source_words, self.segmenters)

    def _segmenter(self, name: str, place: str, language: str) -> Segmenter:
        return segmenter_class(name).load(self.folder / place, Language(language))

    @property
    def splitter(self) -> Segmenter:
        """The first segmenter that splits words, if any does."""
        named = zip(self.description.text.segmenters, self.segmenters, strict=True)
        return next((segmenter for name, segmenter in named if not keeps_words_whole(name)), self.segmenters[0])

    def store_corrections(self, corrections: Corrections) -> None:
        """Not atomic, so for a draft of a model."""
        corrections.save(self.folder / CORRECTIONS)
        self._write_manifest(self.description, self._files | {CORRECTIONS: checksum(self.folder / CORRECTIONS)})
        self.corrections = corrections

    def redescribe(self, description: Description) -> None:
        """Store new weights or settings, in one atomic step."""
        self._write_manifest(description, self._files)

    def _write_manifest(self, description: Description, files: dict[str, str]) -> None:
        with reporting_damage(self.folder / MANIFEST):
            if json.loads((self.folder / MANIFEST).read_bytes())["files"] != self._files:
                raise CsmtError(f"{self.folder}: was replaced or updated meanwhile, and so is left as it now is")
        write_json(self.folder / MANIFEST, {"format": FORMAT, **asdict(description), "files": files})
        self.description, self._files = description, files
