"""Running a task for each log, here or on an executor, with the same results and warnings."""

import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from dataclasses import dataclass
from typing import Generic, TypeVar

from threadpoolctl import threadpool_limits

from edgefourier.errors import EdgefourierError, EdgefourierWarning
from edgefourier.progress import Progress

T = TypeVar("T")

_PROCESS_STATE = threading.RLock()
"""Warning filters and the BLAS thread count belong to the whole process, so its threads take turns."""


@dataclass(frozen=True)
class _Outcome(Generic[T]):
    result: T | EdgefourierError
    warned: list[tuple[str, type[Warning]]]


def _attempt(task: Callable[[], T]) -> _Outcome[T]:
    result: T | EdgefourierError
    with _PROCESS_STATE, threadpool_limits(1), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", EdgefourierWarning)
        try:
            result = task()
        except EdgefourierError as error:
            result = error
    return _Outcome(result, [(str(warning.message), warning.category) for warning in caught])


class Engine:
    """Runs a task for each log, and gives the results in the logs' order whenever they finish."""

    def __init__(self, executor: Executor | None, skip_unreadable: bool, progress: Progress) -> None:
        self.executor = executor
        self.skip_unreadable = skip_unreadable
        self.progress = progress
        self._said: set[str] = set()

    def run(self, stage: str, tasks: Sequence[tuple[str, Callable[[], T]]], in_flight: int) -> Iterator[tuple[int, T]]:
        """The place and result of each named task, less those skipped. At most `in_flight` results wait in memory."""
        self.progress(stage, 0, len(tasks))
        succeeded = False
        for place, outcome in enumerate(self._outcomes((task for _, task in tasks), in_flight)):
            for message, category in outcome.warned:
                self._warn(message, category)
            if isinstance(outcome.result, EdgefourierError):
                self.give_up_on(tasks[place][0], outcome.result, alone=len(tasks) == 1)
            else:
                succeeded = True
                yield place, outcome.result
            self.progress(stage, place + 1, len(tasks))
        if not succeeded:
            raise EdgefourierError(f"none of the {len(tasks)} logs can be read; the warnings say why")

    def give_up_on(self, name: str, error: EdgefourierError, *, alone: bool = False) -> None:
        """Stop the job at a log, or warn that it is skipped."""
        if alone:
            raise error
        message = str(error) if name in str(error) else f"{name}: {error}"
        if not self.skip_unreadable:
            raise EdgefourierError(f"{message} (--skip-unreadable goes on without this log)") from error
        self._warn(f"skipped a log: {message}", EdgefourierWarning)

    def _outcomes(self, tasks: Iterable[Callable[[], T]], in_flight: int) -> Iterator[_Outcome[T]]:
        if self.executor is None:
            yield from map(_attempt, tasks)
            return
        futures: deque[Future[_Outcome[T]]] = deque()
        try:
            for task in tasks:
                futures.append(self.executor.submit(_attempt, task))
                if len(futures) == in_flight:
                    yield futures.popleft().result()
            while futures:
                yield futures.popleft().result()
        finally:
            # A process pool cancels as it shuts down. Were it to break first, Python 3.11 would trip over these.
            if not isinstance(self.executor, ProcessPoolExecutor):
                for future in futures:
                    future.cancel()

    def _warn(self, message: str, category: type[Warning]) -> None:
        """Each pass over a log raises the same warnings again."""
        if message not in self._said:
            self._said.add(message)
            with _PROCESS_STATE:
                warnings.warn(message, category, 3)
