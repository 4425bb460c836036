"""Whether windows that came ready-cut share samples, as sliding windows do in any order."""

from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from edgefourier.logs import Table
from edgefourier.logs.reading import SourceLog
from edgefourier.packing.forecast import Forecast, Packed

OVERLAPPING = (
    "the array's windows overlap, so those that were held out share samples with those that were fitted; "
    "give each window's recording or wearer as group, with at least three for each class"
)

_RUN = 12  # instants. Fewer may be alike by chance
_LEAST_VALUES = 4  # in a run. A sensor at rest, or a switch, repeats itself anywhere
_LEAST_SHARE = 0.01
_MOST_INSTANTS = 1 << 22


def with_caution(packed: Packed, log: SourceLog) -> Packed:
    """With a forecast that promises nothing, if it was tried on an array of windows that overlap."""
    array, forecast = log.sources[0], packed.forecast
    if not (isinstance(array, Table) and array.window):
        return packed
    if not isinstance(forecast, Forecast) or forecast.held_out == "whole groups":
        return packed
    windows = np.concatenate([block.x for block in log.blocks()]).reshape(-1, array.window, len(log.schema.inputs))
    some = np.random.default_rng(0).permutation(len(windows))[: _MOST_INSTANTS // array.window]
    if not _share_samples(windows[some]):
        return packed
    return replace(packed, forecast=replace(forecast, caution=OVERLAPPING, low=0.0, high=1.0))


def _share_samples(windows: NDArray[np.float32]) -> bool:
    """Of windows by samples by channels: whether some begin with a run of samples that another holds too."""
    run, random = max(_LEAST_VALUES, min(_RUN, windows.shape[1] // 2)), np.random.default_rng(0)
    if windows.shape[1] < run:
        return False
    # Each instant, and then each run of them, is hashed to one number.
    instants = windows.view(np.uint32) @ random.integers(1 << 63, size=windows.shape[2], dtype=np.uint64)
    runs = sliding_window_view(instants, run, axis=1) @ random.integers(1 << 63, size=run, dtype=np.uint64)
    starts, every = runs[:, 0], np.sort(runs, axis=None)
    anywhere = np.searchsorted(every, starts, "right") - np.searchsorted(every, starts)
    elsewhere = anywhere > (runs == starts[:, None]).sum(axis=1)
    values = 1 + np.count_nonzero(np.diff(np.sort(instants[:, :run])), axis=1)
    moving = np.count_nonzero(np.diff(instants[:, :run]), axis=1) >= run // 2
    telling = moving & (values >= _LEAST_VALUES)
    return bool(np.count_nonzero(elsewhere & telling) > _LEAST_SHARE * np.count_nonzero(telling))
