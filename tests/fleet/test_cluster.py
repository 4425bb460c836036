"""A real Dask scheduler and workers, which these tests start on loopback."""

import json
import os
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import pytest
from distributed import Client
from users import shaker

from edgefourier import pack
from edgefourier.errors import EdgefourierError
from edgefourier.fleet import open_executor
from edgefourier.logs import Hyperplane, ReadOptions, write_csv
from edgefourier.model import encode
from edgefourier.packing import Options
from edgefourier.packing.pipeline import pack_sources

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
MISSING = "sys.modules['edgefourier'] = None"


@contextmanager
def running(home, **preludes):
    """The scheduler's address, a client to watch it with, and the workers' processes by name.

    Each worker first runs its line of Python. The scheduler never has the package.
    """
    home.mkdir()
    contact = home / "scheduler.json"
    environment = {**os.environ, "DASK_TEMPORARY_DIRECTORY": str(home)}
    with ExitStack() as stack:

        def start(prelude, role, *flags):
            code = f"import sys; {prelude}; from dask.__main__ import main; main()"
            command = [sys.executable, "-c", code, role, *LOOPBACK, "--scheduler-file", contact, *flags]
            process = stack.enter_context(subprocess.Popen(command, cwd=home, env=environment))
            stack.callback(process.kill)
            return process

        start(MISSING, "scheduler", "--port", "0")
        workers = {
            name: start(prelude, "worker", "--name", name, "--nthreads", "1", "--no-nanny")
            for name, prelude in preludes.items()
        }
        client = stack.enter_context(Client(scheduler_file=str(contact), timeout=120, set_as_default=False))
        client.wait_for_workers(len(workers), timeout=120)
        yield json.loads(contact.read_text())["address"], client, workers


@pytest.fixture
def cluster(tmp_path_factory):
    with running(tmp_path_factory.mktemp("cluster") / "home", a="pass", b="pass") as parts:
        yield parts


@pytest.mark.parametrize(
    ("prelude", "cause"),
    [(MISSING, "import of edgefourier"), ("import edgefourier; edgefourier.__version__ = '0.0.1'", "version 0.0.1")],
)
@pytest.mark.slow
def test_a_worker_without_this_package_is_named(tmp_path, prelude, cause):
    write_csv(Hyperplane(inputs=3, concepts=1, run_length=100, rounds=1), log := tmp_path / "log.csv")
    with running(tmp_path / "home", unfit=prelude) as (address, client, _):
        [worker] = client.nthreads()
        command = [sys.executable, "-m", "edgefourier", "pack", log, "-o", tmp_path / "new.efp", "--scheduler", address]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120)
        assert list(client.nthreads()) == [worker]
    [message] = done.stderr.splitlines()
    assert done.returncode == 2
    assert worker in message and cause in message and "install edgefourier" in message


@pytest.mark.slow
def test_a_worker_killed_mid_job_leaves_the_model_the_same(cluster, tmp_path, monkeypatch):
    address, client, workers = cluster
    monkeypatch.chdir(tmp_path)
    for seed in range(24):
        write_csv(Hyperplane(inputs=3, concepts=[seed % 2], run_length=100, rounds=1, seed=seed), f"{seed}.csv")
    expected = encode(pack_sources(["."], ReadOptions(), Options()).model)
    killed = []

    def kill_a_busy_worker(stage, done, total):
        if (stage, done) == ("Learning", 1):
            held = client.run_on_scheduler(
                lambda dask_scheduler: {
                    worker.name: len(worker.processing) + len(worker.has_what)
                    for worker in dask_scheduler.workers.values()
                }
            )
            busiest = max(held, key=held.get)
            workers[busiest].kill()
            killed.append(held[busiest])

    with open_executor(scheduler=address) as executor:
        packed = pack_sources(["."], ReadOptions(), Options(), executor=executor, progress=kill_a_busy_worker)
    assert killed[0] > 0
    assert len(client.nthreads()) == 1
    assert encode(packed.model) == expected


def test_an_address_with_no_scheduler_gets_a_message(monkeypatch):
    monkeypatch.setattr("edgefourier.fleet.cluster._CONNECT_SECONDS", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(EdgefourierError, match="no Dask scheduler answers"), open_executor(scheduler=address):
            pass


@pytest.mark.slow
def test_recordings_pack_into_the_same_bytes_on_a_cluster(cluster, tmp_path):
    for number, take in shaker().groupby("take"):
        take.drop(columns="take").to_csv(tmp_path / f"{number}.csv", index=False)
    assert pack(tmp_path, window=64, scheduler=cluster[0]) == pack(tmp_path, window=64)
