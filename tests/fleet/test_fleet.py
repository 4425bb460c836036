import os
import pickle
import sys
import threading
import warnings
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pytest

from edgefourier.errors import EdgefourierError, EdgefourierWarning
from edgefourier.evaluation.schedule import Replay, Schedule
from edgefourier.fleet import open_executor
from edgefourier.learning import sample
from edgefourier.logs import Hyperplane, MemoryLog, ReadOptions, Table, write_csv
from edgefourier.logs.schema import UNLABELLED, Block, concatenate
from edgefourier.model import encode, fingerprint
from edgefourier.packing import Options, pipeline
from edgefourier.packing.engine import Engine
from edgefourier.packing.pipeline import pack_logs, pack_sources
from edgefourier.progress import silent

READ, OPTIONS = ReadOptions(), Options()


def device(seed, **fields):
    return Hyperplane(**{"inputs": 3, "concepts": [seed % 2], "run_length": 300, "rounds": 1, "seed": seed, **fields})


def rows_of(log):
    return concatenate(list(log.blocks()))


@pytest.fixture
def folder(tmp_path):
    for seed in range(4):
        write_csv(device(seed), tmp_path / f"{seed}.csv")
    return tmp_path


@dataclass
class Gathered:
    schema: object
    fingerprint: int
    bins: object
    pool: object
    sample: object
    model: object = None
    forecast: object = None


@pytest.fixture
def gather(monkeypatch):
    """Makes packing stop short, and return what a model would have been built from."""
    monkeypatch.setattr(pipeline, "build_model", lambda *arguments: Gathered(*arguments[:5]))
    monkeypatch.setattr(pipeline, "with_bounds", lambda model, *_: model)


@dataclass
class Counted:
    """A log that counts how often it is read."""

    log: Hyperplane
    reads: int = 0

    def __getattr__(self, name):
        return getattr(self.log, name)

    def blocks(self):
        self.reads += 1
        return self.log.blocks()


def test_a_new_device_follows_concepts_that_no_one_log_had_together():
    logs = [device(seed, inputs=6, concepts=[seed % 3], run_length=1000, noise=0) for seed in range(6)]
    model = pack_logs(logs, OPTIONS).model
    rows = rows_of(device(9, inputs=6, concepts=3, run_length=2000, noise=0))
    hits = Replay(encode(model), Schedule(10)).run(rows).labels == rows.y
    assert hits.reshape(3, 2, -1)[:, 1].mean(axis=1).min() > 0.88


@pytest.mark.workers
def test_the_bytes_are_the_same_for_any_workers_and_any_order_of_files(folder):
    expected = encode(pack_sources([folder], READ, OPTIONS).model)
    with open_executor(2) as processes, ThreadPoolExecutor(3) as threads:
        for executor in processes, threads:
            files = sorted(folder.iterdir(), reverse=True)
            assert encode(pack_sources(files, READ, OPTIONS, executor=executor).model) == expected


@pytest.mark.usefixtures("gather")
@pytest.mark.workers
def test_logs_too_long_to_keep_give_the_same_sample_and_pool_on_workers():
    logs = [device(seed, concepts=2, run_length=9000) for seed in range(3)]
    here = pack_logs(logs, OPTIONS)
    with open_executor(2) as executor:
        there = pack_logs(logs, OPTIONS, executor=executor)
    assert len(here.sample.block) < sum(log.rows for log in logs)
    assert np.array_equal(here.sample.block.x, there.sample.block.x)
    assert [pickle.dumps(each.spectrum) for each in here.pool.concepts] == [
        pickle.dumps(each.spectrum) for each in there.pool.concepts
    ]


def test_results_come_in_order_whichever_finishes_first():
    finished = [threading.Event() for _ in range(4)]

    class Backwards(Executor):
        def submit(self, function, task):
            future, place = Future(), task()

            def finish():
                assert all(later.wait(30) for later in finished[place + 1 :])
                future.set_result(function(task))
                finished[place].set()

            threading.Thread(target=finish).start()
            return future

    results = Engine(Backwards(), False, silent).run("", [("log", partial(int, place)) for place in range(4)], 4)
    assert list(results) == [(0, 0), (1, 1), (2, 2), (3, 3)]


def test_work_in_flight_is_bounded():
    started = []

    class Eager(Executor):
        def submit(self, function, task):
            future = Future()
            future.set_result(function(task))
            return future

    results = Engine(Eager(), False, silent).run("", [("log", partial(started.append, 1))] * 20, 3)
    assert max(len(started) - place for place, _ in results) == 3


@pytest.mark.usefixtures("gather")
def test_logs_share_a_schema_and_each_is_a_stream_of_its_own(tmp_path):
    (tmp_path / "a.csv").write_text("size,colour,label\n1.5,red,p\n2.5,red,q\n")
    (tmp_path / "b.csv").write_text("size,colour,label\n")
    (tmp_path / "c.csv").write_text("Colour,size,label\nblue,3.5,r\n")
    table = Table([{"size": 4.5, "colour": "green", "label": "p"}])
    got = pack_sources([tmp_path, table], READ, OPTIONS)
    assert got.schema.inputs[1].categories == ("blue", "green", "red")
    assert got.fingerprint == fingerprint(got.schema)
    assert got.sample.block.x.tolist() == [[1.5, 2], [2.5, 2], [3.5, 0], [4.5, 1]]
    assert got.sample.block.y.tolist() == [0, 1, 2, 0]
    assert got.sample.starts.tolist() == [0, 2, 3]


@pytest.mark.usefixtures("gather")
@pytest.mark.parametrize(("bound", "reads"), [(300, 1), (299, 2)])
def test_a_log_that_the_sample_holds_is_read_once(monkeypatch, bound, reads):
    monkeypatch.setattr(sample, "MAX_ROWS", bound)
    log = Counted(device(0))
    pool = pack_logs([log], OPTIONS).pool
    assert log.reads == reads
    assert sum(concept.rows for concept in pool.concepts) == 300


@pytest.mark.usefixtures("gather")
def test_progress_counts_logs_or_the_rows_of_a_single_one(folder):
    calls = []
    pack_sources([folder], READ, OPTIONS, progress=lambda *call: calls.append(call))
    assert calls == [(stage, done, 4) for stage in ("Surveying", "Sampling", "Learning") for done in range(5)]
    pack_sources([folder / "0.csv"], READ, OPTIONS, progress=lambda *call: calls.append(call))
    assert {("Sampling", 300, 300), ("Learning", 300, 300)} <= set(calls)


BAD_LOGS = {
    "empty": b"",
    "binary": b"x0,x1,x2,label\n\x00\xff\x00\n1,2,3,0\n",
    "ragged": b"x0,x1,x2,label\n1,2,3,0\n1,2\n1,2,3,1\n",
    "garbled": b"x0,x1,x2,label\n1.5,2,3,0\n1.2ERR,2,3,1\n2.5,2,3,1\n",
    "other columns": b"u,v,label\n1,2,0\n",
}


@pytest.mark.usefixtures("gather")
@pytest.mark.parametrize("fault", BAD_LOGS)
def test_an_unreadable_log_is_named_and_stops_the_job_unless_skipped(folder, fault):
    expected = pack_sources([folder], READ, OPTIONS)
    (folder / "1-bad.csv").write_bytes(BAD_LOGS[fault])
    with pytest.raises(EdgefourierError, match=r"1-bad\.csv"):
        pack_sources([folder], READ, OPTIONS)
    with pytest.warns(EdgefourierWarning, match=r"skipped a log: .*1-bad\.csv"):
        got = pack_sources([folder], READ, OPTIONS, skip_unreadable=True)
    assert got.schema == expected.schema
    assert np.array_equal(got.sample.block.x, expected.sample.block.x)


@pytest.mark.filterwarnings("ignore:skipped a log")
def test_skipping_never_leaves_only_the_odd_log_or_none(folder):
    (folder / "0-odd.csv").write_bytes(BAD_LOGS["other columns"])
    with pytest.raises(EdgefourierError, match=r"do not fit the first, .*0-odd\.csv"):
        pack_sources([folder], READ, OPTIONS, skip_unreadable=True)
    with pytest.raises(EdgefourierError, match="none of the 2 logs"):
        pack_sources([folder / "a.csv", folder / "b.csv"], READ, OPTIONS, skip_unreadable=True)


@pytest.mark.usefixtures("gather")
@pytest.mark.workers
def test_warnings_and_errors_of_workers_reach_the_user_once(folder):
    with (folder / "2.csv").open("a") as file:
        file.write("0.5,0.")
    with open_executor(2) as executor:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            pack_sources([folder], READ, OPTIONS, executor=executor)
        with pytest.raises(EdgefourierError, match=r"absent\.csv does not exist.*--skip-unreadable"):
            pack_sources([folder / "0.csv", folder / "absent.csv"], READ, OPTIONS, executor=executor)
    assert [str(each.message) for each in caught] == [
        f"{folder / '2.csv'}, line 302: left out the last line, which is cut off"
    ]


def test_a_faulty_table_is_named_by_its_place():
    with pytest.raises(EdgefourierError, match="table 2"):
        pack_sources([Table(np.eye(2), [0, 1]), Table(np.eye(2), [0])], READ, OPTIONS)


def test_a_hopeless_budget_is_refused_before_the_rows_are_read():
    log = Counted(device(0))
    with pytest.raises(EdgefourierError, match="--max-bytes 10"):
        pack_logs([log], Options(max_bytes=10))
    assert log.reads == 0


def test_logs_that_cannot_be_packed_together_are_refused():
    rows = rows_of(device(0))
    unlabelled = MemoryLog(device(0).schema, Block(rows.x, np.full_like(rows.y, UNLABELLED)))
    cases = {"nothing to pack": [], "differ": [device(0), replace(device(1), inputs=4)], "has a label": [unlabelled]}
    for message, logs in cases.items():
        with pytest.raises(EdgefourierError, match=message):
            pack_logs(logs, OPTIONS)


@pytest.mark.parametrize(
    ("jobs", "scheduler", "message"),
    [(0, None, "at least 1"), (2, "tcp://127.0.0.1:1", "only one"), (1, "tcp://127.0.0.1:1", "pip install .dask")],
)
def test_an_engine_that_cannot_start_says_why(monkeypatch, jobs, scheduler, message):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(EdgefourierError, match=message), open_executor(jobs, scheduler):
        pass


@pytest.mark.workers
def test_a_worker_process_that_dies_gets_a_message():
    with pytest.raises(EdgefourierError, match="fewer --jobs"), open_executor(2) as executor:
        executor.submit(os._exit, 1).result()
