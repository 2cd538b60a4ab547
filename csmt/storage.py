"""Folders of arrays that are written whole or not at all, and checked when opened."""

import hashlib
import json
import os
import shutil
import uuid
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import xxhash

from csmt.arrays import Array
from csmt.errors import CsmtError


def save_arrays(folder: Path, arrays: Mapping[str, Array]) -> None:
    """Unlike np.save, this names the cause on a full disk."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, array in arrays.items():
        with _array_file(folder / f"{name}.npy", array.dtype, array.shape) as file:
            file.write(_bytes_of(array, array.dtype))


def save_joined(folder: Path, parts: Callable[[], Iterable[Mapping[str, Array]]]) -> None:
    """Save the concatenation of each named array, holding one part at a time. `parts` is called twice.

    Integers get the widest type among the parts. An array named `...offsets` continues from the part before.
    """
    dtypes: dict[str, np.dtype[Any]] = {}
    shapes: dict[str, tuple[int, ...]] = {}
    totals: Counter[str] = Counter()
    for part in parts():
        for name, array in part.items():
            if name.endswith("offsets"):
                totals[name] += int(array[-1])
                dtypes[name], shapes[name] = (
                    np.min_scalar_type(totals[name]),
                    (shapes.get(name, [1])[0] + len(array) - 1,),
                )
            else:
                dtypes[name] = max(dtypes.get(name, array.dtype), array.dtype, key=lambda dtype: dtype.itemsize)
                shapes[name] = (shapes.get(name, [0])[0] + len(array), *array.shape[1:])
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        files = {n: stack.enter_context(_array_file(folder / f"{n}.npy", dtypes[n], shapes[n])) for n in dtypes}
        ends: dict[str, int] = {}
        for part in parts():
            for name, array in part.items():
                if name in totals:
                    array = array[int(name in ends) :].astype(np.int64) + ends.get(name, 0)
                    ends[name] = int(array[-1]) if len(array) else ends[name]
                files[name].write(_bytes_of(array, dtypes[name]))


@contextmanager
def _array_file(path: Path, dtype: np.dtype[Any], shape: tuple[int, ...]) -> Iterator[BinaryIO]:
    with open(path, "wb") as file:
        header = {"descr": np.lib.format.dtype_to_descr(dtype), "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
        yield file


def _bytes_of(array: Array, dtype: np.dtype[Any]) -> memoryview:
    return np.ascontiguousarray(array, dtype).reshape(-1).view(np.uint8).data


def load_arrays(folder: Path) -> dict[str, Array]:
    """Map every array of a folder, read-only."""
    return {path.stem: np.asarray(np.load(path, mmap_mode="r")) for path in sorted(folder.glob("[!.]*.npy"))}


def checksum(path: Path) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_64).hexdigest()


def write_manifest(path: Path, fields: Mapping[str, Any]) -> None:
    """Write the fields as JSON, with a checksum of every file beside and below it."""
    files = sorted(file for file in path.parent.rglob("*") if file.is_file() and file != path)
    write_json(path, {**fields, "files": {file.relative_to(path.parent).as_posix(): checksum(file) for file in files}})


def write_json(path: Path, fields: Mapping[str, Any]) -> None:
    with replacing_file(path) as draft:
        draft.write_text(json.dumps(fields, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


def read_manifest(path: Path, version: int) -> dict[str, Any]:
    """The fields of a manifest whose files are all intact, so that kernels can trust what they map."""
    if not path.is_file():
        raise CsmtError(f"{path.parent}: not a csmt {path.stem} folder ({path.name} is missing)")
    with reporting_damage(path):
        fields = json.loads(path.read_text(encoding="utf-8-sig"))
        if fields["format"] != version:
            raise CsmtError(f"{path}: format {fields['format']}, but this csmt reads format {version}; upgrade csmt")
        for name, expected in fields["files"].items():
            file = path.parent / name
            if not file.is_file() or checksum(file) != expected:
                raise CsmtError(f"{file}: damaged or missing; copy or train the {path.stem} again")
    return fields


@contextmanager
def reporting_damage(path: Path) -> Iterator[None]:
    """Turn what a mangled manifest causes into a message."""
    try:
        yield
    except CsmtError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError) as error:
        raise CsmtError(f"{path}: damaged ({type(error).__name__}: {error})") from error


def require_replaceable(folder: Path, marker: str) -> None:
    """Refuse to replace anything but an empty folder or one of our own kind, which holds the file `marker`."""
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return
    try:
        listed = {marker, *json.loads((folder / marker).read_bytes())["files"]}
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        raise CsmtError(f"{folder}: exists and was not written by this command; choose another name") from None
    for path in sorted(path for path in folder.rglob("*") if not path.is_dir()):
        if path.relative_to(folder).as_posix() not in listed and path.name != ".DS_Store":
            raise CsmtError(f"{path}: would be lost if its folder were replaced; move it or choose another name")


def _beside(path: Path, purpose: str) -> Path:
    return path.with_name(f".{path.name}.{purpose}-{uuid.uuid4().hex[:8]}")


@contextmanager
def replacing_file(path: Path) -> Iterator[Path]:
    """Yield a path to write, which replaces `path` once the block has succeeded."""
    path = path.resolve()
    draft = _beside(path, "new")
    try:
        yield draft
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def replacing_folder(folder: Path) -> Iterator[Path]:
    """Yield an empty folder, which takes the place of `folder` once the block has succeeded."""
    folder = folder.resolve()
    draft, earlier = _beside(folder, "new"), _beside(folder, "old")
    draft.mkdir(parents=True)
    try:
        yield draft
        if folder.exists():
            folder.rename(earlier)
        draft.rename(folder)
    finally:
        if earlier.exists() and not folder.exists():
            earlier.rename(folder)
        shutil.rmtree(draft, ignore_errors=True)
        shutil.rmtree(earlier, ignore_errors=True)
