"""Where the work on each log runs: in this process, in local ones, or on a Dask cluster."""

from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Executor
from contextlib import contextmanager

from edgefourier.errors import EdgefourierError
from edgefourier.fleet.cluster import open_cluster
from edgefourier.fleet.processes import Processes


@contextmanager
def open_executor(jobs: int = 1, scheduler: str | None = None) -> Iterator[Executor | None]:
    """The executor for `--jobs` or `--scheduler`, or None to work in this process. None of them listens on a port."""
    if jobs < 1:
        raise EdgefourierError(f"--jobs must be at least 1, not {jobs}")
    if scheduler is not None:
        if jobs > 1:
            raise EdgefourierError("--jobs starts local processes and --scheduler uses a cluster's; give only one")
        with open_cluster(scheduler) as executor:
            yield executor
    elif jobs == 1:
        yield None
    else:
        with _processes(jobs) as executor:
            yield executor


@contextmanager
def _processes(jobs: int) -> Iterator[Executor]:
    executor = Processes(jobs)
    try:
        yield executor
    except BrokenExecutor as error:
        raise EdgefourierError("a worker process died, perhaps for lack of memory; try fewer --jobs") from error
    finally:
        executor.shutdown(cancel_futures=True)
