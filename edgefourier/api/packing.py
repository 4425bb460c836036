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
    """Learn from a log, and pack a model that fits a device's flash and RAM.

    Parameters
    ----------
    log : path, data frame, array, sequence of dicts, or a list of logs
        Rows in time order, or windows by samples by channels. A path may be a folder or a wildcard.
    y : array-like, optional
        For a log in memory, the label of each row or window, with None or NaN where there is none.
    window : int, optional
        The rows are raw samples, and this many make one answer. An array of windows gives its own.
        With `normal`, 1 says that each row is a reading of its own.
    hop : int, optional
        Rows from one window to the next. By default half a window, or for events an eighth.
    rate : float, optional
        Samples a second. By default, from the log.
    background : label, optional
        The class of nothing happening. The others are then events, each fired once. It needs no `window`.
    max_bytes : int, optional
        The most that the model's file may take. By default 4096.
    max_ram : int, optional
        The most RAM that the device's state may take. By default 4096.
    label_every : int, optional
        The device will get one label in this many rows, or none for 0. By default 10, or with a window none.
    burst : int, optional
        How many labels come in a row, at the same mean rate.
    delay : int, optional
        How many rows late they come.
    mistakes_only : bool, optional
        Whether they come only if the answer was wrong.
    balance : bool, optional
        Whether each class counts the same, however rare.
    steady_shares : bool, optional
        Whether to follow slow drift with no labels. A class that lasts is then learnt away.
    teachable : bool
        Whether a device can learn classes from examples.
    spare_classes : int, optional
        How many classes exist only once taught. It implies `teachable`.
    normal : bool
        Whether the log shows only normal running. It then needs no labels, and the model raises alarms.
    false_alarms : float, optional
        The share of ordinary rows that a `teachable` or `normal` model calls unfamiliar. By default 0.01.
    like : Model or path, optional
        A model to replace. Its numbering is kept, and its budgets and label schedule are the defaults.
        Unless `max_ram` is given, the new model takes no more RAM than it does.
    refine : bool
        Whether to refit the learner's spectra. If not, they are packed as they are.
    method : {"ep", "ep-accuracy", "fct", "cbdt"}
        How the learner pools concepts.
    detector : {"seqdrift2", "adwin"}
        How it detects drift.
    seed : int
        The same log and seed give the same result.
    jobs : int
        How many local processes work on the logs.
    scheduler : str or concurrent.futures.Executor, optional
        The address of a Dask cluster, or any executor, to work on them instead.
    skip_unreadable : bool
        Whether to warn of a log that cannot be read, and go on without it.
    progress : callable, optional
        Is given a stage in words, how much of it is done, and its total or 0.
    describe : callable, optional
        Such as `print`. Is given a few lines on what the log was taken to be, before the long work starts.
    **read
        How to read the log: the keywords below, which every function that reads one takes.

    Other Parameters
    ----------------
    label : str, optional
        The column to predict. By default the model's, or the one called "label", or else the last.
    label_from : {"file", "folder"}, optional
        Label each file's rows with its name, or with its folder's.
    pattern : str, optional
        How paths hold `{label}`, `{group}`, `{take}` and `{sensor}`, such as "{label}/{take}.csv".
    recording : str, optional
        A column that changes where a take begins.
    group : str, optional
        The column of the wearer, unit or site. To pack an array of windows, give a value for each window.
    ignore : str or list of str, optional
        Columns to leave out.
    numeric : str or list of str, optional
        Columns to read as numbers, with any other text as missing.
    categorical : str or list of str, optional
        Columns to read as categories.
    separator : str, optional
        The character between cells. By default, whichever fits.
    decimal : {".", ","}, optional
        The decimal mark.
    encoding : str, optional
        Of a text file. By default UTF-8.
    header : bool, optional
        Whether the first row names the columns. By default, that is judged from the rows.
    skip_lines : str, optional
        Lines that are not data, counted from 1, such as "2,7-9".

    Returns
    -------
    Model
        With the accuracy to expect as its `forecast`, or the false alarms as its `alarm_forecast`.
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
    if single_rows := window == 1 and (normal or bool(old and old.regimes)) and not (old and old.front_end):
        window = None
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
        normal,
        flags.false_alarms,
        single_rows,
        old,
        label_every=label_every,
        steady_shares=steady_shares,
        **for_classes,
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
            keep_ram=max_ram is None,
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
    """Add what devices learnt in the field to a model, as new concepts or regimes.

    Parameters
    ----------
    model : Model or path
        The one that the devices ran.
    states : list of bytes or paths
        What each device saved.
    max_bytes, max_ram : int, optional
        As for `pack`. By default, those that the model was packed with.

    Returns
    -------
    Merger
        The new `model`, and what became of each state.
    """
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
