"""Standard output for results, and standard error for warnings and progress."""

import errno
import os
import re
import sys
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from edgefourier.errors import EdgefourierWarning
from edgefourier.progress import Progress, silent
from edgefourier.text import printable

_PARTICULARS = re.compile(r"""'.*?'|".*?"|\S*[\d/\\.]\S*""")
_MOST_ALIKE = 20


def show(lines: Iterable[str]) -> None:
    text = "".join(f"{printable(line)}\n" for line in lines)
    write(text.encode(sys.stdout.encoding, "backslashreplace"))


def write(data: bytes) -> None:
    try:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
    except OSError as error:
        # Python flushes once more as it exits, and would print the same error as a traceback.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        closed = error.errno == errno.EINVAL and sys.platform == "win32"  # its word for a pipe whose reader has gone
        raise OSError(errno.EPIPE if closed else error.errno, error.strerror, "standard output") from None


def complain(kind: str, message: str) -> None:
    print(f"{kind}:", "\n  ".join(map(printable, message.split("\n"))), file=sys.stderr)


@contextmanager
def warnings_once() -> Iterator[None]:
    """Each pass over a log raises its warnings again. Of those that are nearly alike, a few will do."""
    said: dict[str, set[str]] = {}

    def say(message: Warning | str, *_: object, **__: object) -> None:
        alike = said.setdefault(_PARTICULARS.sub("", text := str(message)), set())
        if text not in alike and len(alike) <= _MOST_ALIKE:
            alike.add(text)
            complain("warning", text + " (more like this are not shown)" * (len(alike) > _MOST_ALIKE))

    with warnings.catch_warnings(action="always", category=EdgefourierWarning):
        warnings.showwarning = say
        yield


@contextmanager
def opening() -> Iterator[Callable[[str], object]]:
    """Takes the first lines of a result. Someone who is watching sees them at once; a file gets them with the rest."""
    if sys.stdout.isatty() and sys.stderr.isatty():
        yield lambda text: print(*map(printable, text.split("\n")), "", sep="\n", file=sys.stderr)
        return
    texts: list[str] = []
    yield texts.append
    show(line for text in texts for line in [*text.split("\n"), ""])


@contextmanager
def progress_line(*, always: bool = False) -> Iterator[Progress]:
    """One line on a terminal, which is gone when the work is done. Elsewhere, `always` gives a line each second."""
    if not sys.stderr.isatty():
        yield _each_second() if always else silent
        return
    from rich import console, progress

    columns = (
        progress.SpinnerColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.description}", markup=False),
    )
    screen = console.Console(stderr=True, soft_wrap=True)
    with progress.Progress(*columns, console=screen, transient=True, redirect_stdout=False) as line:
        task = line.add_task("starting", total=None)

        def update(stage: str, done: int, total: int) -> None:
            line.update(task, description=_status(stage, done, total))

        yield update


def _each_second() -> Progress:
    due = 0.0

    def update(stage: str, done: int, total: int) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + 1
            print(_status(stage, done, total), file=sys.stderr)

    return update


def _status(stage: str, done: int, total: int) -> str:
    return printable(stage) + (f": {done:,} of {total:,}" if total else f": {done:,}" if done else "")
