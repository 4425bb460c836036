"""From logs to a model, and from devices' saved states to a better one."""

from typing import TYPE_CHECKING, Any

from edgefourier.packing.engines import open_executor
from edgefourier.packing.forecast import Forecast, Packed
from edgefourier.packing.merge import Fate, Merged, Verdict, merge_states
from edgefourier.packing.options import Options
from edgefourier.packing.sample import Sample, Sampler

if TYPE_CHECKING:
    from edgefourier.packing.fleet import pack_logs, pack_sources


def __getattr__(name: str) -> Any:
    """Until build.py exists, the rest of this package must import without it."""
    if name not in __all__:
        raise AttributeError(name)
    from edgefourier.packing import fleet

    return getattr(fleet, name)


__all__ = [
    "Fate",
    "Forecast",
    "Merged",
    "Options",
    "Packed",
    "Sample",
    "Sampler",
    "Verdict",
    "merge_states",
    "open_executor",
    "pack_logs",
    "pack_sources",
]
