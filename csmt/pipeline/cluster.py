"""Stages, and the shards inside them, as Dask tasks. Arrays travel by the file system that the workers share."""

import logging
import mmap
import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import cloudpickle
from distributed import Client, worker_client

from csmt import __version__, parallel
from csmt.errors import CsmtError
from csmt.pipeline.stages import Job
from csmt.progress import say

_CONNECT_SECONDS = 10
_ALIGNMENT = 64


class Cluster:
    def __init__(self, address: str) -> None:
        logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # a lost connection is told in one line
        try:
            self._client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise CsmtError(f"--scheduler {address}: cannot reach a Dask scheduler ({error})") from None
        if not self._client.nthreads():
            say(f"waiting for a worker to join {address}")
            self._client.wait_for_workers(1)
        self._executor = self._client.get_executor(pure=False)
        self.capacity = _n_slots(self._client)

    @property
    def is_lost(self) -> bool:
        return self._client.status != "running"

    def submit(self, job: Job) -> Future[float]:
        if self.is_lost:
            raise ConnectionError
        try:
            self.capacity = _n_slots(self._client)  # workers come and go
        except OSError as error:
            raise ConnectionError from error
        arguments = {name: each.resolve() if isinstance(each, Path) else each for name, each in job.arguments.items()}
        return self._executor.submit(run_stage, Job(job.function, job.folder, job.resources, arguments), __version__)

    def close(self) -> None:
        self._client.close()


def _n_slots(client: Client) -> int:
    return sum(client.nthreads().values()) or 1


def run_stage(job: Job, version: str) -> float:
    if version != __version__:
        raise CsmtError(f"a worker has csmt {__version__}, and this machine has {version}")
    if not job.folder.parent.is_dir():
        raise CsmtError(
            f"{job.folder.parent}: a worker cannot see this folder; put --out on a file system that all share"
        )
    with parallel.spreading(partial(_spread, job.folder)):
        return job()


def _spread(stage: Path, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
    """A task for each item. A task that is lost with its worker runs again on another."""
    items = list(items)
    with (
        tempfile.TemporaryDirectory(
            prefix=f".{stage.name}.new-", dir=stage.parent, ignore_cleanup_errors=True
        ) as spill,
        worker_client() as client,
    ):
        _save(Path(spill), (function, items))

        def result(index: int) -> Any:
            return client.submit(run_shard, spill, index, pure=False, priority=1).result()

        yield from parallel.map_in_order(result, range(len(items)), 2 * _n_slots(client))


def run_shard(spill: str, index: int) -> Any:
    function, items = _load(Path(spill))
    return function(items[index])


def _save(folder: Path, work: Any) -> None:
    """The arrays go in one file, which each worker maps and reads only as far as its shards need."""
    buffers: list[pickle.PickleBuffer] = []
    outline, spans = cloudpickle.dumps(work, 5, buffers.append), []
    with open(folder / "arrays", "wb") as file:
        for buffer in buffers:
            spans.append((file.tell(), file.tell() + file.write(buffer.raw())))
            file.write(bytes(-file.tell() % _ALIGNMENT))
        file.write(b"\0")  # an empty file cannot be mapped
    (folder / "outline").write_bytes(pickle.dumps((outline, spans)))


@lru_cache(2)
def _load(folder: Path) -> Any:
    outline, spans = pickle.loads((folder / "outline").read_bytes())
    with open(folder / "arrays", "rb") as file:
        arrays = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY))
    return pickle.loads(outline, buffers=[arrays[start:end] for start, end in spans])
