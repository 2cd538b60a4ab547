"""Running a graph of stages: in this process, on a process for each core, or on a Dask cluster."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, Future, ProcessPoolExecutor, wait
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Protocol

from csmt.errors import CsmtError
from csmt.pipeline.stages import Job, Resources, Stage
from csmt.progress import reporting, say


class ClusterLost(CsmtError):
    """No stage is at fault, so the work can resume."""


class Workers(Protocol):
    capacity: int  # how many jobs to hand over at once

    @property
    def is_lost(self) -> bool: ...

    def submit(self, job: Job) -> Future[float]: ...

    def close(self) -> None: ...


class ThisProcess:
    capacity, is_lost = 1, False

    def submit(self, job: Job) -> Future[float]:
        future: Future[float] = Future()
        try:
            with reporting(False):
                future.set_result(job())
        except Exception as error:
            future.set_exception(error)
        return future

    def close(self) -> None:
        pass


class Processes:
    """Each has a pool to itself, so that one that the system kills takes no other job with it."""

    def __init__(self, count: int) -> None:
        self.capacity, self.is_lost = count, False
        self._pools: dict[Future[float], ProcessPoolExecutor] = {}

    def submit(self, job: Job) -> Future[float]:
        finished = next((future for future in self._pools if future.done()), None)
        pool = self._pools.pop(finished) if finished else _new_pool()
        try:
            future = pool.submit(job)
        except BrokenExecutor:
            future = (pool := _new_pool()).submit(job)
        self._pools[future] = pool
        return future

    def close(self) -> None:
        for future, pool in self._pools.items():
            pool.shutdown(wait=future.done())
        if not all(future.done() for future in self._pools):
            for child in multiprocessing.active_children():
                child.terminate()


def _new_pool() -> ProcessPoolExecutor:
    pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _follow_parent)
    # A spawned process runs the main script again if it can find one. No stage needs it, and it may be unguarded.
    main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
    try:
        pool.submit(int)  # starts the process
    finally:
        sys.modules["__main__"] = main
    return pool


def _follow_parent() -> None:
    """Leave interrupts to the parent, and end when it does, however that happens."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def open_workers(n_processes: int, scheduler: str | None = None) -> Iterator[Workers]:
    workers: Workers
    if scheduler is None:
        workers = Processes(n_processes) if n_processes > 1 else ThisProcess()
    elif find_spec("distributed"):
        from csmt.pipeline.cluster import Cluster

        workers = Cluster(scheduler)
    else:
        raise CsmtError("--scheduler needs Dask; in csmt's source folder, run: pip install '.[cluster]'")
    try:
        yield workers
    except Exception as error:
        if scheduler is None or not (workers.is_lost or isinstance(error, CancelledError | ConnectionError)):
            raise
        raise ClusterLost(f"--scheduler {scheduler}: the connection was lost") from None
    finally:
        workers.close()


def unfinished(targets: Iterable[Stage], work: Path) -> dict[str, Stage]:
    """By name, the stages left to run, in an order that finishes one target after another."""
    found: dict[str, Stage] = {}
    for target in targets:
        found.update(target.lineage(lambda stage: stage.name not in found and not stage.is_done(work)))
    return found


def run_stages(targets: Iterable[Stage], work: Path, resources: Resources, workers: Workers) -> dict[str, Exception]:
    """Run all that can be run. Returns, by name, why each other stage failed or lacked an input."""
    waiting = unfinished(targets, work)
    n_labelled, n_told = sum(bool(stage.label) for stage in waiting.values()), 0
    open_names, failures = set(waiting), dict[str, Exception]()
    running: dict[Future[float], Stage] = {}
    while waiting or running:
        for name, stage in list(waiting.items()):
            inputs = [each.name for each in stage.inputs()]
            if causes := [failures[each] for each in inputs if each in failures]:
                failures[name] = causes[0]
                del waiting[name]
            elif len(running) < workers.capacity and open_names.isdisjoint(inputs):
                running[workers.submit(stage.job(work, resources))] = waiting.pop(name)
        while running and not wait(running, 1, FIRST_COMPLETED).done:
            if workers.is_lost:  # Dask may never settle the futures of a dead scheduler
                raise ConnectionError
        for future in [future for future in running if future.done()]:
            stage = running.pop(future)
            try:
                outcome = f"{future.result():.1f} s"
                open_names.remove(stage.name)
            except CancelledError:
                raise
            except Exception as error:
                failures[stage.name] = error
                outcome = f"failed: {cause_of(error)}"
            if stage.label:
                n_told += 1
                say(f"[{n_told}/{n_labelled}] {stage.label}: {outcome}")
    return failures


def cause_of(error: Exception) -> str:
    if isinstance(error, BrokenExecutor):
        return "its process was killed, perhaps for lack of memory"
    return str(error) if isinstance(error, CsmtError) else f"{type(error).__name__}: {error}"
