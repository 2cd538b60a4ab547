"""Requests that arrive while a model is busy are translated together, as a batch costs much less than its lines."""

import asyncio
from collections import deque
from concurrent.futures import Executor
from typing import NamedTuple

from csmt.decoding.translator import Translator

_BATCH_CHARACTERS = 20_000  # a batch takes no more requests once it has this many


class Job(NamedTuple):
    lines: list[str]
    answer: asyncio.Future[list[str]]


class Batcher:
    """Belongs to one event loop. It keeps up to `threads` batches in the pool, and never waits to fill one."""

    def __init__(self, translator: Translator, pool: Executor, threads: int) -> None:
        self.translator, self._pool, self._threads = translator, pool, threads
        self._waiting: deque[Job] = deque()
        self._workers: list[asyncio.Task[None]] = []

    async def translate(self, lines: list[str]) -> list[str]:
        job = Job(lines, asyncio.get_running_loop().create_future())
        self._waiting.append(job)
        self._workers = [worker for worker in self._workers if not worker.done()]
        if len(self._workers) < self._threads:
            self._workers.append(asyncio.create_task(self._work()))
        return await job.answer

    async def _work(self) -> None:
        while self._waiting:
            jobs, size = [], 0
            while self._waiting and size < _BATCH_CHARACTERS:
                jobs.append(self._waiting.popleft())
                size += sum(map(len, jobs[-1].lines))
            await self._answer(jobs)

    async def _answer(self, jobs: list[Job]) -> None:
        lines = [line for job in jobs for line in job.lines]
        try:
            found = await asyncio.get_running_loop().run_in_executor(self._pool, self.translator.translate_batch, lines)
        except Exception as error:
            if len(jobs) > 1:  # only the request at fault should fail
                for job in jobs:
                    await self._answer([job])
            elif not jobs[0].answer.cancelled():
                jobs[0].answer.set_exception(error)
            return
        translations = iter(found)
        for job in jobs:
            texts = [next(translations).text for _ in job.lines]
            if not job.answer.cancelled():
                job.answer.set_result(texts)
