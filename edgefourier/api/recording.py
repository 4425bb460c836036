"""`record`: a board's serial output as a log."""

import errno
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
_PAUSE_SECONDS, _PAUSE_LINES = 0.5, 10
"""A board has fallen silent once it has sent nothing for this long, and for as long as so many lines take."""
_BITS_A_BYTE = 10
_BUSY = "another program has {}; close any serial monitor or plotter"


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
    """Add the rows that a board prints to a CSV file, until Ctrl-C, the time is up or the port goes. Needs pyserial.

    Parameters
    ----------
    port : str
        Such as "/dev/ttyACM0" or "COM3", or a URL that pyserial takes.
    output : path
        The file to add to. It is never replaced.
    label : str, optional
        The class of these rows, added as a last column.
    baud : int
        The port's speed.
    seconds : float, optional
        Stop after so long.
    progress : callable, optional
        Is given a stage in words, how much of it is done, and its total or 0.

    Returns
    -------
    Recording
        How many rows were added, and at what rate.
    """
    from edgefourier.logs.captures.live import whole_lines
    from edgefourier.recorder import SILENCE, Recorder

    if baud <= 0 or not (seconds is None or seconds > 0):
        raise EdgefourierError("--baud and --seconds must be more than 0")
    check_writable(output)
    recorder, rate, heard = Recorder(str(port), Path(output), label), _Rate(), time.monotonic()
    with _interruption() as interrupted, _open(str(port), baud) as device:
        # Bytes that come at once are from a board that was already printing, perhaps in the middle of a line.
        early = device.read(1)
        doubtful, recorder.was_waiting = early not in (b"", b"\r", b"\n"), bool(early)
        data = _data(device, early, interrupted, time.monotonic() + (seconds or float("inf")))
        try:
            for text in whole_lines(_with_silences(data, SILENCE.encode()), str(port), "utf-8"):
                lines, now = [f"{line}\n" for line in marked(text).split("\n")[:-1]], time.monotonic()
                if lines and doubtful:
                    lines[0], doubtful = lines[0] if lines[0][0].isalpha() else f"# {lines[0]}", False
                heard = now if lines else heard
                recorder.add(lines, pause=now - heard > _PAUSE_SECONDS)
                rate.add(now, recorder.rows, len(text), SILENCE in text and rate.is_quick)
                speed = "" if rate.value is None else f" at {rate.value:,.1f} rows a second"
                progress(f"recording{speed}", recorder.rows, 0)
        finally:
            recorder.close(rate.value if rate.is_the_boards(baud) else None)
    return Recording(recorder.rows, rate.value, recorder.comments)


class _Rate:
    """Over the time in which rows were coming, which leaves out the board's start and its silences."""

    def __init__(self) -> None:
        self._latest: tuple[float, int] | None = None
        self._rows = self._characters = self._silences = 0
        self._seconds = 0.0

    @property
    def value(self) -> float | None:
        return self._rows / self._seconds if self._seconds else None

    @property
    def is_quick(self) -> bool:
        """Rows come too often for a pause to be part of one."""
        return (self.value or 0) * _PAUSE_SECONDS > 1

    def add(self, now: float, rows: int, characters: int, after_silence: bool) -> None:
        if after_silence and self._latest:
            self._latest, self._silences = None, self._silences + 1
        if self._latest and rows > self._latest[1]:
            self._seconds, self._rows = self._seconds + now - self._latest[0], self._rows + rows - self._latest[1]
            self._characters += characters
        if rows and (self._latest is None or rows != self._latest[1]):
            self._latest = now, rows

    def is_the_boards(self, baud: int) -> bool:
        """Not if the run was short, if the port's speed set the pace, or if the board prints what it has stored."""
        is_full = 0.85 < _BITS_A_BYTE * self._characters / baud / max(self._seconds, 1e-9) < 1.05
        return self._seconds >= 0.8 and not is_full and self._silences <= 2


def _open(port: str, baud: int) -> Any:
    try:
        import serial
    except ImportError as error:
        raise EdgefourierError("record needs pyserial; install it with: pip install pyserial") from error
    try:
        return serial.serial_for_url(port, baud, timeout=_WAIT_SECONDS, exclusive=True)
    except (OSError, ValueError, OverflowError) as error:
        # Windows says only that access is denied.
        if getattr(error, "errno", None) in (errno.EBUSY, errno.EWOULDBLOCK) or "PermissionError(13" in str(error):
            raise EdgefourierError(_BUSY.format(port)) from error
        raise EdgefourierError(
            f"cannot open {port} ({error}); list the ports with: python -m serial.tools.list_ports"
        ) from error


def _data(device: Any, first: bytes, interrupted: threading.Event, deadline: float) -> Iterator[bytes]:
    """What has come, or nothing after a short wait. A read for more than is waiting would lose it if the port went."""
    data, is_last = bytearray(first), False
    try:
        while not is_last:
            yield bytes(data)
            data.clear()
            is_last = interrupted.is_set() or time.monotonic() >= deadline
            data += device.read(max(1, device.in_waiting))  # The last read waits too, for bytes on their way.
            while len(data) < 1 << 12 and (waiting := device.in_waiting):  # A socket says only that there is a byte.
                data += device.read(waiting)
        yield bytes(data)
    except OSError as error:
        yield bytes(data)
        # A program that takes no lock shows itself only by taking bytes that were waiting.
        time.sleep(4 * _WAIT_SECONDS)
        if "multiple access" in str(error) and Path(device.port).exists():
            raise EdgefourierError(_BUSY.format(f"{device.port} and takes some of its bytes")) from error
        warnings.warn(f"{device.port} has gone, so the recording ends here", EdgefourierWarning, 2)


def _with_silences(data: Iterator[bytes], mark: bytes) -> Iterator[bytes]:
    """With the mark wherever the board fell silent, or paused in the middle of a line."""
    began, heard, lines, is_within, is_marked = 0.0, 0.0, 0, False, True
    for some in data:
        now = time.monotonic()
        usual = (heard - began) / (lines - 1) if lines > 2 else float("inf")
        if some:
            began, heard, lines = began or now, now, lines + some.count(b"\n")
            is_within, is_marked = not some.endswith((b"\r", b"\n")), False
        elif not is_marked and now - heard > max(_PAUSE_SECONDS, 0 if is_within else _PAUSE_LINES * usual):
            some, is_marked = mark, True
        yield some


@contextmanager
def _interruption() -> Iterator[threading.Event]:
    """Ctrl-C only sets a flag, since an exception could fall between reading a line and writing it."""
    asked = threading.Event()
    signals = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    before = {number: signal.signal(number, lambda *_: asked.set()) for number in signals}
    try:
        yield asked
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
