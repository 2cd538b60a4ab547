"""A stage is a function of its inputs and settings that fills a folder. Folders are cached by a hash of all three.

That gives resuming after a crash, and shared work when several systems are trained in one work folder.
"""

import json
import os
import shutil
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass, is_dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import xxhash

from csmt import __version__
from csmt.errors import CsmtError
from csmt.progress import say
from csmt.storage import checksum, replacing_folder


@dataclass(frozen=True)
class Resources:
    """What a stage may use. Its result does not depend on them."""

    threads: int = 1
    memory: int | None = None  # bytes


class Stage:
    """Calls `function(folder, resources, **arguments)`, with each Stage among the arguments replaced by its folder.

    A Path among the arguments is a user's file, and counts by its content. Any other argument is plain data.
    """

    def __init__(self, label: str, function: Callable[..., None], **arguments: Any) -> None:
        self.label, self.function, self.arguments = label, function, arguments

    @cached_property
    def name(self) -> str:
        settings = json.dumps([__version__, self.arguments], sort_keys=True, default=_identify)
        return f"{self.function.__name__}-{xxhash.xxh3_128_hexdigest(settings.encode())[:20]}"

    def inputs(self) -> Iterator["Stage"]:
        for argument in self.arguments.values():
            yield from (item for item in _listed(argument) if isinstance(item, Stage))

    def lineage(self, is_wanted: Callable[["Stage"], bool] = lambda stage: True) -> dict[str, "Stage"]:
        """By name, the stage and all that it needs, inputs first. What lies behind an unwanted stage is left out."""
        found: dict[str, Stage] = {}

        def visit(stage: Stage) -> None:
            if stage.name not in found and is_wanted(stage):
                for earlier in stage.inputs():
                    visit(earlier)
                found[stage.name] = stage

        visit(self)
        return found

    def is_done(self, work: Path) -> bool:
        return (work / self.name).exists()

    def job(self, work: Path, resources: Resources) -> "Job":
        arguments = {name: _located(argument, work) for name, argument in self.arguments.items()}
        return Job(self.function, work / self.name, resources, arguments)

    def run(self, work: Path, resources: Resources) -> Path:
        """The stage's folder, after making it and whatever it needs."""
        for stage in self.lineage(lambda stage: not stage.is_done(work)).values():
            seconds = stage.job(work, resources)()
            if stage.label:
                say(f"{stage.label}: {seconds:.1f} s")
        return work / self.name

    def cpu_seconds(self, work: Path) -> float:
        """What the finished stage took, in the process that ran it."""
        return float(_cost_file(work / self.name).read_text())


@dataclass(frozen=True)
class Job:
    """A stage whose inputs are ready, as another process can run it."""

    function: Callable[..., None]
    folder: Path
    resources: Resources
    arguments: dict[str, Any]

    def __call__(self) -> float:
        """Fill the folder, and return the seconds that passed."""
        start, cpu_start = time.perf_counter(), time.process_time()
        if not self.folder.exists():  # a cluster repeats a job whose worker died just after it
            with replacing_folder(self.folder) as draft:
                self.function(draft, self.resources, **self.arguments)
                _cost_file(self.folder).write_text(f"{time.process_time() - cpu_start:.3f}")
        return time.perf_counter() - start


def given_texts(**texts: Iterable[str]) -> Stage:
    """A stage that holds lines of text, for `load_text`. A line break inside a line becomes a space."""
    contents = {
        name: "".join(line.replace("\n", " ") + "\n" for line in lines).encode(errors="ignore")
        for name, lines in texts.items()
    }

    def texts_given(folder: Path, resources: Resources, **hashes: str) -> None:
        for name in hashes:
            (folder / name).write_bytes(contents.pop(name))

    return Stage("", texts_given, **{name: xxhash.xxh3_128_hexdigest(data) for name, data in contents.items()})


def stored_texts(work: Path, **texts: Iterable[str]) -> Stage:
    """`given_texts`, finished, and no longer holding them in memory."""
    stage = given_texts(**texts)
    stage.run(work, Resources())
    stage.function = _forgotten
    return stage


def _forgotten(folder: Path, resources: Resources, **hashes: str) -> None:
    raise CsmtError(f"{folder.parent}: the work folder was deleted during training")


def _cost_file(folder: Path) -> Path:
    """Beside the folder, whose files become a model's and must be the same in every run."""
    return folder.with_name(folder.name + ".seconds")


def load_text(path: Path) -> list[str]:
    return path.read_bytes().decode().split("\n")[:-1]


def share(source: Path, destination: Path) -> None:
    """Give a folder's files a second home, by hard links where the file system has them."""
    shutil.copytree(source, destination, copy_function=_link, dirs_exist_ok=True)


def _link(source: str, destination: str) -> None:
    try:
        os.link(source, destination)
    except OSError:
        shutil.copyfile(source, destination)


def _listed(argument: Any) -> list[Any]:
    return argument if isinstance(argument, list) else [argument]


def _located(argument: Any, work: Path) -> Any:
    if isinstance(argument, list):
        return [_located(item, work) for item in argument]
    return work / argument.name if isinstance(argument, Stage) else argument


def _identify(argument: Any) -> Any:
    if is_dataclass(argument) and not isinstance(argument, type):
        return asdict(argument)
    return argument.name if isinstance(argument, Stage) else checksum(argument)
