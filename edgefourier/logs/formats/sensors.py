"""The files of one take's sensors as one table, with a row for each reading of the fastest."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edgefourier.errors import EdgefourierError
from edgefourier.logs.cells import is_label, is_time
from edgefourier.logs.chunks import Cells, Chunk, Coded, Reader, encode
from edgefourier.logs.clocks import Pace, clock_times, find_pace, seconds_in
from edgefourier.logs.options import ReadOptions

MAX_CELLS = 1 << 24
_FASTER = 0.9  # a sensor must have less than this share of another's period to count as faster


@dataclass(frozen=True)
class _Sensor:
    columns: dict[str, Cells]
    """Less its clocks."""
    times: NDArray[np.float64]
    pace: Pace
    has_clock: bool


def join_sensors(readers: Mapping[str, Reader], options: ReadOptions) -> Reader:
    """Over the time that all cover. The others' latest readings are held, but not across a gap in their clocks."""
    name, shared = next(iter(readers.values())).name, [*options.markers.values(), options.label or ""]
    sensors = [_load(sensor, reader, shared) for sensor, reader in readers.items()]
    in_seconds, clocked = all(own.pace.seconds for own in sensors), all(own.has_clock for own in sensors)
    scales = [own.pace.seconds if in_seconds and own.pace.seconds else 1.0 for own in sensors]
    clocks = [(own.times - (0 if clocked else own.times[0])) * by for own, by in zip(sensors, scales, strict=True)]
    periods = [own.pace.period * by for own, by in zip(sensors, scales, strict=True)]
    lead = next(at for at, period in enumerate(periods) if _FASTER * period <= min(periods))
    start = max(clock[0] for clock in clocks)
    stop = min(clock[-1] + period for clock, period in zip(clocks, periods, strict=True))
    if not len(times := clocks[lead][(start <= clocks[lead]) & (clocks[lead] < stop)]) or not (in_seconds or clocked):
        raise EdgefourierError(f"the sensors beside {name} share no stretch of time; give them one clock, in one unit")
    columns: dict[str, Cells] = {"time (s)" if in_seconds else "ticks": times}
    for at, (sensor, clock) in enumerate(zip(sensors, clocks, strict=True)):
        rows = np.searchsorted(clock, times, "right") - 1
        rows = np.flatnonzero((start <= clock) & (clock < stop)) if at == lead else rows
        stale = times - clock[rows] > sensor.pace.jitter * scales[at]
        for column, cells in sensor.columns.items():
            if isinstance(cells, Coded):
                columns.setdefault(column, Coded(cells.codes[rows], cells.words))
            else:
                columns[column] = np.where(stale, np.nan, np.asarray(cells)[rows])
    names = tuple(sorted(columns, key=is_label))
    chunk = Chunk([columns[own] for own in names], range(1, len(times) + 1))
    return Reader(name=name, columns=names, costly=True, chunks=lambda _: iter([chunk]))


def _load(sensor: str, reader: Reader, shared: Collection[str]) -> _Sensor:
    """In the order of its clock. Columns go by the sensor's name and their own, but for the label and the `shared`."""
    verbatim = reader.names.find_all(shared)
    verbatim |= {at for at, name in enumerate(reader.columns) if is_label(name)}
    chunks: list[Chunk] = []
    for chunk in reader.chunks(verbatim):
        chunks.append(chunk)
        if sum(map(len, chunks)) * len(reader.columns) > MAX_CELLS:
            raise EdgefourierError(f"{reader.name} is over the limit of {MAX_CELLS:,} cells for a sensor's file")
    if not chunks:
        raise EdgefourierError(f"{reader.name} is empty; remove it, or choose the sensors by the pattern")
    likely = [at for at, name in enumerate(reader.columns) if is_time(name) or seconds_in(name) or not at]
    paces = {at: pace for at in likely if at not in verbatim and (pace := find_pace(reader, at, chunks[0]))}
    if clocks := [at for at, pace in paces.items() if pace.is_steady]:
        at = next((at for at in clocks if paces[at].seconds), clocks[0])
        times, pace = np.concatenate([clock_times(chunk, at)[0] for chunk in chunks]), paces[at]
    elif rate := next(iter(reader.rates.values()), None):
        times, pace = np.arange(float(sum(map(len, chunks)))), Pace(1, 3, 1 / rate, True)
    else:
        raise EdgefourierError(f"{reader.name} has no clock by which to join it to the other sensors of its take")
    order, columns = np.argsort(times, kind="stable")[: np.isfinite(times).sum()], dict[str, Cells]()
    for at, name in ((at, name) for at, name in enumerate(reader.columns) if name and at not in clocks):
        parts = [] if at in verbatim else [chunk.numbers(at) for chunk in chunks]
        if parts and not any(words for _, words in parts):
            columns[f"{sensor}.{name}"] = np.concatenate([values for values, _ in parts])[order]
        else:
            codes, words = encode([text for chunk in chunks for text in chunk.texts(at)])
            columns[name if at in verbatim else f"{sensor}.{name}"] = Coded(codes[order], words)
    return _Sensor(columns, times[order], pace, bool(clocks))
