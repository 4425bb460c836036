"""Time and memory of one `pack`, in a process of its own. Memory is read from /proc, so this needs Linux."""

import multiprocessing
import re
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from edgefourier.fleet import open_executor
from edgefourier.logs import ReadOptions
from edgefourier.model import encode
from edgefourier.packing import Options
from edgefourier.packing.front_ends import windowing_for
from edgefourier.packing.passes import LEARNING
from edgefourier.packing.pipeline import pack_sources


@dataclass(frozen=True)
class Reading:
    """From the start of the job, which includes starting any workers."""

    seconds: float
    cpu_seconds: float
    """This and the memory are the coordinator's alone."""
    peak_megabytes: float


@dataclass(frozen=True)
class Metered:
    model: bytes
    per_log: Reading
    """When every log has been surveyed, sampled and learnt."""
    whole: Reading


def meter_pack(logs: list[Path], jobs: int = 1, window: int | None = None) -> Metered:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        return fresh.submit(_pack, logs, jobs, window).result()


def _pack(logs: list[Path], jobs: int, window: int | None) -> Metered:
    start, cpu_start = time.perf_counter(), time.process_time()
    latest, windowing = {}, windowing_for(window, None, None, None)

    def read() -> Reading:
        peak = re.findall(r"VmHWM:\s*(\d+) kB", Path("/proc/self/status").read_text())[0]
        return Reading(time.perf_counter() - start, time.process_time() - cpu_start, int(peak) * 1024 / 1e6)

    def note(stage: str, done: int, total: int) -> None:
        latest[stage] = read()

    with open_executor(jobs) as executor:
        packed = pack_sources(logs, ReadOptions(), Options(), windowing=windowing, executor=executor, progress=note)
    return Metered(encode(packed.model), latest[LEARNING], read())
