"""A model of normal running: its features, its share of the budgets, and its regimes."""

import warnings
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from edgefourier.errors import EdgefourierError, EdgefourierWarning
from edgefourier.logs import Survey
from edgefourier.logs.chunks import ColumnKind, Names
from edgefourier.logs.clocks import find_pace, is_slow
from edgefourier.logs.formats.opening import open_readers
from edgefourier.logs.reading import SourceLog
from edgefourier.logs.schema import Block, Log, Schema
from edgefourier.model import Model, encode, fingerprint
from edgefourier.model.regimes import MAX_INPUTS, NORMAL, Regimes, Scales, regimes_bytes, regimes_ram_bytes
from edgefourier.model.signal_section import encode_front_end
from edgefourier.packing.bounds import set_aside, with_bounds
from edgefourier.packing.engine import Engine
from edgefourier.packing.forecast import Packed
from edgefourier.packing.front_ends import describe_windows, scaled_front_end
from edgefourier.packing.normal.regimes import blank, find_limit, find_scales, forecast_alarms, model_of, with_stored
from edgefourier.packing.normal.running import Running
from edgefourier.packing.normal.scales import measure_readings
from edgefourier.packing.normal.waveforms import require_rows
from edgefourier.packing.options import Options
from edgefourier.packing.passes import sample_all
from edgefourier.packing.windows import FeatureLog
from edgefourier.signals import FrontEnd
from edgefourier.signals.spectrum import spectrum
from edgefourier.text import listing

_PLACES, _STORED = 8, 12  # regimes in RAM and in flash, if they fit. With more places, merging two would take too long
_FEWEST_REGIMES = 2
_FEWEST_STEPS = 3  # of a count. Fewer may be a fan's speeds, tried in turn
_MOST_ROWS = 24_000  # in the sample
_FEATURES = 48  # about as many as leave the usual RAM for those places
_FEWEST_BANDS, _USUAL_BANDS, _MOST_BANDS = 2, 4, 24  # for a channel; the second however many channels there are


@dataclass(frozen=True)
class _NormalLog:
    """A log in which every row has the one class."""

    log: Log

    @property
    def name(self) -> str:
        return self.log.name

    @property
    def schema(self) -> Schema:
        # A fault can make a log look as if it were in other units, so its sizes are not held against later ones.
        notes = {key: note for key, note in self.log.schema.notes.items() if key != "sizes"}
        return Schema(self.log.schema.inputs, "", (NORMAL,), notes)

    def blocks(self) -> Iterator[Block]:
        return (replace(block, y=np.zeros_like(block.y)) for block in self.log.blocks())


def pack_normal(
    sources: Sequence[SourceLog],
    found: Survey,
    front_end: FrontEnd | None,
    options: Options,
    like: Model | None,
    engine: Engine,
    tell: Callable[[str], object],
) -> Packed:
    """`front_end` is a blank one, if the logs are of samples. `like` fixes the features and the scales."""
    assert options.normal is not None
    warn_of_labels(found)
    if like is None:
        _refuse_meters(found)
    logs: Sequence[Log] = [_NormalLog(log) for log in sources]
    schema, count = logs[0].schema, found.rows
    if front_end is not None:
        front_end, channels, tally = scaled_front_end(front_end, logs, found, like, engine)
        front_end = front_end if like else _with_spectrum(front_end, channels, schema, options)
        tell(describe_windows(front_end, tally))
        logs, count = [FeatureLog(log, front_end) for log in logs], tally.windows
    places, stored = _room(schema, front_end, options)
    _require_room(places, stored, schema, front_end, options, like)
    with threadpool_limits(1):
        running = Running.of(sample_all(logs, count, _MOST_ROWS, engine)[0], front_end.framing.hops if front_end else 1)
        if front_end is None and like is None and not options.normal.single_rows:
            numeric = [not column.categories for column in schema.inputs]
            require_rows(found.name, running.x[:, numeric], found.rate, _clocked(sources[0], found))
        if len(running) < 2:
            noun = "window" if front_end else "sample"  # the word that scikit-learn looks for
            raise EdgefourierError(f"{found.name} gives 1 {noun} of normal running, which shows no spread; log more")
        engine.progress("Learning", 0, 0)
        identity = like.fingerprint if like else _fingerprint(schema, front_end)
        levels = np.array(
            [not each.logarithmic for each in front_end.features] if front_end else [True] * len(schema.inputs)
        )
        readings, old = measure_readings(running), like and like.regimes
        regimes = blank(
            old.scales if old else find_scales(running, readings, levels, places, identity), readings, places
        )
        regimes = replace(regimes, limit=find_limit(regimes, running, options.normal.false_alarms))
        regimes = with_stored(regimes, running, stored)
        model = _behind(model_of(regimes, schema, identity), front_end)
        return Packed(with_bounds(model, running.x, options, front_end), None, forecast_alarms(regimes, running))


def _clocked(log: SourceLog, found: Survey) -> float | None:
    """Rows a second, if a column of times tells that; or 1, if it tells only that they come no faster."""
    if not found.clock:
        return None
    reader = next(open_readers(log.sources[0], log.options))
    at, chunk = Names(reader.columns, reader.name).find(found.clock), next(reader.chunks(()), None)
    if at is None or not chunk:
        return None
    pace = find_pace(reader, at, chunk)
    return (pace and pace.rate) or (1 if is_slow(chunk, at) else None)


def _refuse_meters(found: Survey) -> None:
    """And counts of runs. The log's own stretches lie between each other, so holding them out would not show it."""
    for column, kind in zip(found.columns, found.kinds, strict=True):
        levels, trend, name = sorted(column.levels), column.trend, repr(column.name)
        counts = trend.rises >= _FEWEST_STEPS and not trend.falls and set(np.diff(levels)) == {1}
        if kind is ColumnKind.NUMBER and not column.declared and (counts or column.follows_the_order(restarts=0)):
            raise EdgefourierError(
                f"{found.name}: column {name} only ever moves one way, as a meter or a count does, so it would soon "
                f"leave its range and raise an alarm for good; pass --ignore {name}, or --numeric {name} if it comes "
                "back"
            )


def warn_of_labels(found: Survey) -> None:
    if len(found.class_counts) > 1:
        message = (
            f"{found.name}: column {found.label!r} holds {listing(list(found.class_counts))}, and all of those are "
            "learnt as normal; leave out the rows of any that is a fault"
        )
        warnings.warn(message, EdgefourierWarning, 3)


def _with_spectrum(blank: FrontEnd, channels: list[int], schema: Schema, options: Options) -> FrontEnd:
    """With as many bands as leave room for all the places; or else, with the fewest."""
    most = min(max(_FEATURES // len(channels), _USUAL_BANDS), _MOST_BANDS, 255 // (2 * len(channels)) + 1)
    for bands in range(max(most, _FEWEST_BANDS), _FEWEST_BANDS - 1, -1):
        front_end = blank.with_features(spectrum(blank.framing, channels, bands))
        if min(_room(schema, front_end, options)) >= (_PLACES if bands > _USUAL_BANDS else _PLACES // 2):
            break
    return front_end


def _sizes(schema: Schema, front_end: FrontEnd | None, options: Options) -> tuple[int, int, int]:
    """The inputs, and the flash and the RAM of a model that has one regime in each."""
    inputs = len(front_end.features if front_end else schema.inputs)
    zeros = np.zeros(inputs, np.uint8)
    one = Regimes(Scales(0, zeros.view(np.int8), zeros, zeros), 0, 0, 1, zeros[None].astype(np.int32), zeros[None], 0)
    model = _behind(model_of(one, schema), front_end)
    flash, ram = set_aside(len(schema.inputs), replace(options, overlap=0 if front_end else None))
    return inputs, len(encode(model)) + flash, model.device_bytes + ram


def _room(schema: Schema, front_end: FrontEnd | None, options: Options) -> tuple[int, int]:
    """For how many regimes there is RAM, and flash."""
    inputs, flash, ram = _sizes(schema, front_end, options)
    places = sum(ram + _more_ram(inputs, count) <= options.max_ram for count in range(1, _PLACES + 1))
    return places, sum(flash + _more_flash(inputs, count) <= options.max_bytes for count in range(1, _STORED + 1))


def _require_room(
    places: int, stored: int, schema: Schema, front_end: FrontEnd | None, options: Options, like: Model | None
) -> None:
    inputs, flash, ram = _sizes(schema, front_end, options)
    if inputs > MAX_INPUTS:
        raise EdgefourierError(f"--normal takes {MAX_INPUTS:,} inputs at most, not {inputs:,}; --ignore some columns")
    fewest = like.regimes.places if like and like.regimes else _FEWEST_REGIMES  # units must keep what they have learnt
    for flag, given, room, count, needed in (
        ("--max-bytes", options.max_bytes, stored, _FEWEST_REGIMES, flash + _more_flash(inputs, _FEWEST_REGIMES)),
        ("--max-ram", options.max_ram, places, min(fewest, _PLACES), ram + _more_ram(inputs, min(fewest, _PLACES))),
    ):
        if room < count:
            raise EdgefourierError(
                f"{flag} {given} is too small: {count} regimes of these {inputs:,} inputs need {needed:,} bytes"
            )


def _more_flash(inputs: int, stored: int) -> int:
    return regimes_bytes(inputs, stored) - regimes_bytes(inputs, 1)


def _more_ram(inputs: int, places: int) -> int:
    return regimes_ram_bytes(inputs, places) - regimes_ram_bytes(inputs, 1)


def _behind(model: Model, front_end: FrontEnd | None) -> Model:
    return model if front_end is None else model.behind(front_end)


def _fingerprint(schema: Schema, front_end: FrontEnd | None) -> int:
    return zlib.crc32(encode_front_end(front_end) if front_end else b"", fingerprint(schema)) or 1
