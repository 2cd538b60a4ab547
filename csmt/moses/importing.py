"""A Moses model to a model folder."""

import tempfile
from pathlib import Path

from csmt.lm.arpa import read_arpa
from csmt.model import model as layout
from csmt.model.description import MANIFEST, Description
from csmt.model.language_models import save_kenlm, save_language_model
from csmt.moses.configuration import Configuration, Files
from csmt.moses.settings import Settings
from csmt.moses.tables import TableCompiler
from csmt.parallel import thread_count
from csmt.progress import say
from csmt.storage import replacing_folder, require_replaceable
from csmt.text.reading import FilePath


def import_moses(ini: FilePath, out: FilePath, *, threads: int | None = None) -> None:
    """Write a model that takes and gives Moses' tokens, and scores them as Moses does."""
    settings = Settings(ini)
    configuration = Configuration(settings)
    settings.choice("inputtype", ["0"], "For lattices, use csmt-decode -f")
    for name in ("threads", "verbose"):  # these belong to a run, not to a model
        settings.take(name)
    settings.finish()
    description = configuration.describe()
    require_replaceable(Path(out), MANIFEST)
    with replacing_folder(Path(out)) as draft:
        compile_model(configuration.files, description, draft, thread_count(threads))
        layout.seal(draft, description)


def compile_model(files: Files, description: Description, folder: Path, threads: int) -> None:
    """Put every part in place, for the caller to seal."""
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
