"""A Moses model to a model folder."""

import tempfile
from dataclasses import replace
from pathlib import Path

from csmt.errors import CsmtError
from csmt.lm.arpa import read_arpa
from csmt.model import model as layout
from csmt.model.description import MANIFEST, Description
from csmt.model.language_models import save_kenlm, save_language_model
from csmt.model.moses_text import MOSES_UNIT, save_truecaser
from csmt.moses.configuration import Configuration, Files
from csmt.moses.settings import Settings
from csmt.moses.tables import TableCompiler
from csmt.parallel import thread_count
from csmt.progress import say
from csmt.storage import replacing_folder, require_replaceable
from csmt.text.language import Language
from csmt.text.reading import FilePath
from csmt.text.vocabulary import Vocabulary

_FOR_LATTICES = "For lattices, use csmt-decode -f"


def import_moses(
    ini: FilePath,
    out: FilePath,
    *,
    source_lang: str | None = None,
    target_lang: str | None = None,
    truecase_model: FilePath | None = None,
    threads: int | None = None,
) -> None:
    """Write a model that scores as Moses does. It takes and gives Moses' tokens, or raw text if given languages."""
    if bool(source_lang) != bool(target_lang) or (truecase_model and not source_lang):
        raise CsmtError("for raw text, give both --source-lang and --target-lang")
    languages = [Language(code).code for code in (source_lang, target_lang) if code]
    description, files = _read_model(Settings(ini))
    require_replaceable(Path(out), MANIFEST)
    with replacing_folder(Path(out)) as draft:
        if truecase_model:
            save_truecaser(draft, truecase_model)
        source = compile_model(files, description, draft, thread_count(threads))
        if languages:
            is_lowercased = not truecase_model and all(word == word.lower() for word in source.words)
            text = replace(
                description.text,
                source_lang=languages[0],
                target_lang=languages[1],
                unit=MOSES_UNIT,
                normalize=True,
                casing="truecase" if is_lowercased else "none",
                capitalize=True,
            )
            description = replace(description, text=text)
        layout.seal(draft, description)


def _read_model(settings: Settings) -> tuple[Description, Files]:
    configuration = Configuration(settings)
    settings.choice("inputtype", ["0", *["3"] * configuration.files.has_gaps], _FOR_LATTICES)
    if configuration.input_feature:
        settings.refuse(configuration.input_feature.line, "the feature InputFeature", _FOR_LATTICES)
    for name in ("threads", "verbose"):  # these belong to a run, not to a model
        settings.take(name)
    settings.finish()
    return configuration.describe(), configuration.files


def compile_model(files: Files, description: Description, folder: Path, threads: int) -> Vocabulary:
    """Put every part in place, for the caller to seal. Returns the source words."""
    say(f"reading {', '.join(str(table.path) for table in [*files.tables, files.reordering] if table)}")
    with tempfile.TemporaryDirectory(dir=folder, ignore_cleanup_errors=True) as scratch:
        source, target = TableCompiler(files, Path(scratch)).compile(folder / layout.TABLE, threads)
    for lm in description.language_models:
        path, place = files.language_models[lm.name], folder / layout.LANGUAGE_MODELS / lm.name
        say(f"reading {path}")
        if lm.kind == "kenlm":
            save_kenlm(place, path)
        else:
            save_language_model(place, read_arpa(path, target))
    layout.save_vocabularies(folder, source, target)
    return source
