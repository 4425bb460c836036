"""A few windows of each class, kept to be drawn."""

import numpy as np
from numpy.typing import NDArray

from edgefourier.signals.windows import Windows

_TAKES = 4  # of each class


class Takes:
    """The liveliest window in each of a class's first few takes, which is where a gesture lies if the take has one."""

    def __init__(self, channels: list[int]) -> None:
        """Only `channels` are kept."""
        self.channels = channels
        self._kept: dict[int, dict[int, tuple[float, NDArray[np.float32]]]] = {}

    def add(self, windows: Windows) -> None:
        takes = windows.recordings if windows.takes is None else windows.takes
        for at, (label, take) in enumerate(zip(windows.y.tolist(), takes.tolist(), strict=True)):
            if label >= 0 and (take in (own := self._kept.setdefault(label, {})) or len(own) < _TAKES):
                window = np.nan_to_num(windows.x[at][:, self.channels], posinf=0, neginf=0)
                liveliness = float(window.std(axis=0, dtype=np.float64).sum())
                if take not in own or liveliness > own[take][0]:
                    own[take] = liveliness, window

    def by_class(self) -> dict[int, list[NDArray[np.float32]]]:
        """For each class that was met, its windows of samples by channels."""
        return {label: [window for _, window in own.values()] for label, own in sorted(self._kept.items())}
