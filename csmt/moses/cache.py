"""Compiled Moses models, kept between runs.

An entry is named by a hash of the files' contents, so it is never stale, and new weights or a copied table reuse it.
"""

import atexit
import hashlib
import os
import re
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from csmt.errors import CsmtError
from csmt.model.description import FORMAT, Description
from csmt.model.model import Model, seal
from csmt.moses.configuration import Files
from csmt.moses.settings import Line
from csmt.parallel import thread_count
from csmt.progress import say
from csmt.storage import checksum, replacing_folder

DEFAULT_GIGABYTES = 10

_ENTRY = re.compile(r"[0-9a-f]{32}")
_DRAFT = re.compile(r"\.[0-9a-f]{32}\.\w+-\w+")


def open_compiled(files: Files, description: Description, version: str) -> Model:
    """The model of these files, with this description's weights and limits, as this version of csmt compiles it."""
    key = _key(files, version)
    model = _open(_cache_folder() / key) or _compile_once(key, files, description, version)
    model.description = description
    return model


def _cache_folder() -> Path:
    import platformdirs

    return Path(os.environ.get("CSMT_CACHE") or platformdirs.user_cache_path("csmt", False)) / "moses"


def _key(files: Files, version: str) -> str:
    tables = [(checksum(table.path), table.features) for table in [*files.tables, files.reordering] if table]
    models = [(checksum(path), name) for name, path in files.language_models.items()]
    facts = (version, FORMAT, files.max_phrase_length, files.has_gaps, tables, models)
    return hashlib.blake2b(repr(facts).encode(), digest_size=16).hexdigest()


def _open(entry: Path) -> Model | None:
    """None if it is absent or damaged."""
    try:
        model = Model(entry)
    except (CsmtError, OSError):
        return None
    with suppress(OSError):
        os.utime(entry)
    return model


def _compile_once(key: str, files: Files, description: Description, version: str) -> Model:
    """Jobs that start together wait for the first, and then find its work."""
    from filelock import FileLock

    from csmt.moses.importing import compile_model

    limit = Line("CSMT_CACHE_GB", "").number(os.environ.get("CSMT_CACHE_GB") or str(DEFAULT_GIGABYTES)) * 1e9
    cache = _writable(_cache_folder())
    with FileLock(cache / "lock"):
        if model := _open(cache / key):
            return model
        say(f"compiling the model once, into {cache / key}")
        with replacing_folder(cache / key) as draft:
            compile_model(files, description, draft, thread_count(None))
            if _key(files, version) != key:
                raise CsmtError(f"{files.tables[0].path}: the model's files changed while they were read; run again")
            seal(draft, description)
        _trim(cache, cache / key, limit)
        return Model(cache / key)


def _writable(cache: Path) -> Path:
    with suppress(OSError):
        cache.mkdir(0o700, parents=True, exist_ok=True)
    if cache.is_dir() and os.access(cache, os.W_OK):
        return cache
    say(f"cannot write to {cache}, so the compiled model is not kept; set CSMT_CACHE to a folder")
    temporary = tempfile.mkdtemp(prefix="csmt-")
    atexit.register(shutil.rmtree, temporary, ignore_errors=True)
    return Path(temporary)


def _trim(cache: Path, newest: Path, limit: float) -> None:
    """Remove the entries used longest ago, and the drafts of jobs that were killed. The caller holds the lock."""
    others = [path for path in cache.iterdir() if _ENTRY.fullmatch(path.name) and path != newest]
    unwanted = [path for path in cache.iterdir() if _DRAFT.fullmatch(path.name)]
    room = limit - _size(newest)
    for entry in sorted(others, key=os.path.getmtime, reverse=True):
        room -= _size(entry)
        if room < 0:
            unwanted.append(entry)
    for path in unwanted:
        shutil.rmtree(path, ignore_errors=True)


def _size(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*"))
