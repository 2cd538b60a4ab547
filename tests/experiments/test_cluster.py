"""A real scheduler and workers of our own, on loopback."""

import json
import subprocess
import sys
import time
from types import SimpleNamespace

import pytest
from experiments.small import GRID, write_experiment
from pipeline.corpus import files_of, train

from csmt.cli.main import main

distributed = pytest.importorskip("distributed")


def until(condition):
    for _ in range(6000):
        if found := condition():
            return found
        time.sleep(0.02)
    raise TimeoutError


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder, processes = tmp_path_factory.mktemp("cluster"), []
    file = folder / "scheduler.json"

    def start(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, "--host", "127.0.0.1", "--no-dashboard"]
        command += ["--dashboard-address", "127.0.0.1:0", "--scheduler-file", str(file)]
        processes.append(subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL))
        return processes[-1]

    try:
        scheduler = start("scheduler", "--port", "0")
        workers = {name: start("worker", "--name", name, "--nthreads", "1", "--no-nanny") for name in "ab"}
        address = json.loads(until(lambda: file.exists() and file.read_text()))["address"]
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
            yield SimpleNamespace(address=address, client=client, workers=workers, scheduler=scheduler)
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_training_spreads_its_shards_and_writes_the_same_model(cluster, tmp_path):
    settings = {"decoder": "forced", "segmenter": "none", "classes": 0, "approximations": 0}
    train(tmp_path / "here", **settings)
    train(tmp_path / "there", scheduler=cluster.address, **settings)
    assert files_of(tmp_path / "there") == files_of(tmp_path / "here")
    logs = cluster.client.run(lambda dask_worker: [str(event[0]) for event in dask_worker.state.log])
    assert [any(key.startswith("run_shard") for key in keys) for keys in logs.values()] == [True, True]


def test_an_experiment_survives_a_killed_worker(cluster, tmp_path):
    file = write_experiment(tmp_path, GRID.replace('"none", "morfessor"', '"none"'))
    assert main(["experiment", str(file), "--out", str(tmp_path / "here"), "--threads", "1"]) == 0
    command = [sys.executable, "-m", "csmt", "experiment", file, "--out", tmp_path / "there"]
    with subprocess.Popen([*command, "--scheduler", cluster.address], stdout=subprocess.DEVNULL) as run:
        until(lambda: any((tmp_path / "there/stages").glob("align-*")))
        names = cluster.client.run(lambda dask_worker: dask_worker.name)
        busy = until(lambda: [names[address] for address, tasks in cluster.client.processing().items() if tasks])
        cluster.workers[busy[0]].kill()
        assert run.wait(300) == 0
    for part in ("translations", "models"):
        assert files_of(tmp_path / "there" / part) == files_of(tmp_path / "here" / part)


def test_a_lost_scheduler_ends_the_run_and_keeps_its_work(cluster, tmp_path):
    write_experiment(tmp_path)
    command = [sys.executable, "-m", "csmt", "train", "--source", "train.tr", "--target", "train.en", "--out", "model"]
    command += ["--source-lang", "tr", "--target-lang", "en", "--scheduler", cluster.address]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as run:
        until(lambda: any(cluster.client.processing().values()))
        cluster.client.close()
        cluster.scheduler.kill()
        try:
            errors = run.communicate(timeout=120)[1]
        finally:
            run.kill()
    assert run.returncode == 1 and errors.endswith("the connection was lost\n") and "Traceback" not in errors
    assert any((tmp_path / ".model.csmt-work").glob("tokenize-*"))
