"""`record`: a board's serial output as a log."""

import signal
import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from edgefourier.errors import EdgefourierError, EdgefourierWarning
from edgefourier.files import PathLike, check_writable
from edgefourier.logs.captures.text import marked
from edgefourier.progress import Progress, silent

_WAIT_SECONDS = 0.05
_PAUSE_SECONDS = 0.5


@dataclass(frozen=True)
class Recording:
    rows: int
    """Added to the file."""
    rows_per_second: float | None
    """None if the rows all came at once."""
    comments: int
    """Lines that were not rows."""


def record(
    port: str,
    output: PathLike,
    *,
    label: str | None = None,
    baud: int = 115200,
    seconds: float | None = None,
    progress: Progress = silent,
) -> Recording:
    """Add the rows that a board prints to a CSV file, until Ctrl-C, the time is up or the port goes. Needs pyserial."""
    from edgefourier.logs.captures.live import whole_lines
    from edgefourier.logs.captures.recording import Recorder

    if baud <= 0 or not (seconds is None or seconds > 0):
        raise EdgefourierError("--baud and --seconds must be more than 0")
    check_writable(output)
    recorder, rate, heard = Recorder(str(port), Path(output), label), _Rate(), time.monotonic()
    with _interruption() as interrupted, _open(str(port), baud) as device:
        # Bytes that come at once are from a board that was already printing, perhaps in the middle of a line.
        early = device.read(1)
        doubtful = early not in (b"", b"\r", b"\n")
        data = _data(device, early, interrupted, time.monotonic() + (seconds or float("inf")))
        try:
            for text in whole_lines(data, str(port), "utf-8"):
                lines, now = [f"{line}\n" for line in marked(text).split("\n")[:-1]], time.monotonic()
                if lines and doubtful:
                    lines[0], doubtful = lines[0] if lines[0][0].isalpha() else f"# {lines[0]}", False
                heard = now if lines else heard
                recorder.add(lines, pause=now - heard > _PAUSE_SECONDS)
                rate.add(now, recorder.rows)
                speed = "" if rate.value is None else f" at {rate.value:,.1f} rows a second"
                progress(f"recording{speed}", recorder.rows, 0)
        finally:
            recorder.close()
    return Recording(recorder.rows, rate.value, recorder.comments)


@dataclass
class _Rate:
    """From the first rows written to the latest, which leaves out the time that the board took to start."""

    value: float | None = None
    _first: tuple[float, int] | None = None
    _rows: int = 0

    def add(self, now: float, rows: int) -> None:
        if rows > self._rows:
            self._first, self._rows = self._first or (now, rows), rows
            if now > self._first[0]:
                self.value = (rows - self._first[1]) / (now - self._first[0])


def _open(port: str, baud: int) -> Any:
    try:
        import serial
    except ImportError as error:
        raise EdgefourierError("record needs pyserial; install it with: pip install pyserial") from error
    try:
        return serial.Serial(port, baud, timeout=_WAIT_SECONDS)
    except (OSError, ValueError, OverflowError) as error:
        raise EdgefourierError(
            f"cannot open {port} ({error}); close any serial monitor, or list the ports with: "
            "python -m serial.tools.list_ports"
        ) from error


def _data(device: Any, first: bytes, interrupted: threading.Event, deadline: float) -> Iterator[bytes]:
    """What has come, or nothing after a short wait. A read for more than is waiting would lose it if the port went."""
    yield first
    try:
        while not interrupted.is_set() and time.monotonic() < deadline:
            yield device.read(max(1, device.in_waiting))
        yield device.read(device.in_waiting)
    except OSError:
        warnings.warn(f"{device.port} has gone, so the recording ends here", EdgefourierWarning, 2)


@contextmanager
def _interruption() -> Iterator[threading.Event]:
    """Ctrl-C only sets a flag, since an exception could fall between reading a line and writing it."""
    from pyarrow import enable_signal_handlers

    asked = threading.Event()
    signals = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    before = {number: signal.signal(number, lambda *_: asked.set()) for number in signals}
    enable_signal_handlers(False)  # Arrow's own, while it splits a line, would raise or swallow the signal.
    try:
        yield asked
    finally:
        enable_signal_handlers(True)
        for number, handler in before.items():
            signal.signal(number, handler)
