"""`pack` and `merge`: the two ways to a new model."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any, Literal, Unpack

from edgefourier.api.model import Model, as_model, read_small
from edgefourier.api.reading import ReadKeywords, Rows, as_logs, is_path, is_window_array, read_options
from edgefourier.errors import EdgefourierError
from edgefourier.files import PathLike
from edgefourier.fleet import Verdict, merge_states, open_executor
from edgefourier.fleet.regimes import merge_regimes
from edgefourier.learning import Settings
from edgefourier.logs.formats.table import window_table
from edgefourier.model import encode
from edgefourier.model.labels import Label
from edgefourier.packing import Options
from edgefourier.packing.events.reading import listening_for, require_no_labels
from edgefourier.packing.flags import Flags
from edgefourier.packing.front_ends import windowing_for
from edgefourier.packing.options import normal_for, teachable_for
from edgefourier.packing.pipeline import pack_sources
from edgefourier.progress import Progress, silent

Method = Literal["ep", "ep-accuracy", "fct", "cbdt"]
Detector = Literal["seqdrift2", "adwin"]


def pack(
    log: Rows,
    y: Any = None,
    *,
    window: int | None = None,
    hop: int | None = None,
    rate: float | None = None,
    background: Label | None = None,
    max_bytes: int | None = None,
    max_ram: int | None = None,
    label_every: int | None = None,
    burst: int | None = None,
    delay: int | None = None,
    mistakes_only: bool | None = None,
    balance: bool | None = None,
    steady_shares: bool | None = None,
    teachable: bool = False,
    spare_classes: int | None = None,
    normal: bool = False,
    false_alarms: float | None = None,
    like: Model | PathLike | None = None,
    refine: bool = True,
    method: Method = "ep",
    detector: Detector = "seqdrift2",
    seed: int = 0,
    jobs: int = 1,
    scheduler: str | Executor | None = None,
    skip_unreadable: bool = False,
    progress: Progress = silent,
    describe: Callable[[str], object] | None = None,
    **read: Unpack[ReadKeywords],
) -> Model:
    """Learn the concepts in a log, and pack them for a device that expects one label in `label_every`.

    `log` may also be a folder, a wildcard, or a list of paths or data frames. Each keyword
    is the command line's flag of that name, and `scheduler` may also be an executor. `describe`, such as `print`,
    is given a few lines on what the log was taken to be, before the long work starts.

    With `normal`, the log shows only normal running, and needs no labels. The model then raises alarms.

    With a `window`, rows are raw samples. `log` may then be an array of windows by samples by channels, whose shape
    gives the window; `y`, and `group` if it is given, have an element for each window.

    With a `background`, the other classes are events, and the model fires once for each. It needs no `window`.
    """
    old = None if like is None else as_model(like)._contents
    flags = Flags.of(old).changed(
        label_every=label_every,
        burst=burst,
        delay=delay,
        mistakes_only=mistakes_only,
        max_bytes=max_bytes,
        max_ram=max_ram,
        balance=balance,
        steady_shares=steady_shares,
        false_alarms=false_alarms,
    )
    if is_window_array(log):
        log, y = window_table(log, y, read.pop("group", None)), None
        if window not in (None, log.window):
            raise EdgefourierError(f"the array holds windows of {log.window} samples (its second axis), not {window}")
        window = log.window
    sources, reading = as_logs(log, y), read_options(read)
    listening = listening_for(background, window, hop, rate, old)
    windowing = listening or windowing_for(window, hop, rate, old)
    if listening:
        if normal and background is None:
            raise EdgefourierError("the old model fires for events; leave out --normal, or pack without --like")
        if normal:
            raise EdgefourierError("--background is for labelled events, and --normal for a log with none; give one")
        require_no_labels(flags.label_every or not refine or flags.steady_shares)
        if teachable and spare_classes is None and not (old and old.teaching):
            spare_classes = 1  # What is taught to an event model is a new event.
    for_classes = {"teachable": teachable, "spare_classes": spare_classes, "balance": balance, "no_refine": not refine}
    alarms = normal_for(
        normal, flags.false_alarms, old, label_every=label_every, steady_shares=steady_shares, **for_classes
    )
    options = Options(
        flags.max_bytes,
        flags.max_ram,
        flags.schedule(),
        refine,
        flags.balance,
        Settings(method=method, detector=detector, seed=seed),
        flags.steady_shares,
        teachable=None if alarms else teachable_for(teachable, spare_classes, flags.false_alarms, old),
        normal=alarms,
        expects_no_labels=flags.expects_no_labels(windowing is not None),
    )
    engine = (
        open_executor(jobs, scheduler) if scheduler is None or isinstance(scheduler, str) else nullcontext(scheduler)
    )
    with engine as executor:
        packed = pack_sources(
            sources,
            reading,
            options,
            like=old,
            notes=flags.noted({}),
            windowing=windowing,
            executor=executor,
            skip_unreadable=skip_unreadable,
            progress=progress,
            tell=describe or (lambda _: None),
        )
    model = Model(encode(packed.model))
    model._forecast = packed.forecast
    model._alarm_forecast = packed.alarms
    return model


@dataclass(frozen=True)
class Merger:
    model: Model
    verdicts: tuple[Verdict, ...]
    """What became of each state."""


def merge(
    model: Model | PathLike,
    states: Sequence[bytes | PathLike],
    *,
    max_bytes: int | None = None,
    max_ram: int | None = None,
) -> Merger:
    """A model with, as new concepts or regimes, what devices learnt in the field. Each state is a file or its bytes."""
    if is_path(states) or isinstance(states, bytes):
        raise EdgefourierError("states takes a list, even of one state")
    named = dict(
        (f"state {number}", state) if isinstance(state, bytes) else (str(state), read_small(state))
        for number, state in enumerate(states)
    )
    old = as_model(model)._contents
    flags = Flags.of(old).changed(max_bytes=max_bytes, max_ram=max_ram)
    noted = replace(old, schema=replace(old.schema, notes=flags.noted(old.schema.notes)))
    merged = (
        merge_regimes(noted, named, flags.max_bytes)
        if old.regimes
        else merge_states(noted, named, flags.max_bytes, flags.max_ram)
    )
    return Merger(Model(encode(merged.model)), merged.verdicts)
