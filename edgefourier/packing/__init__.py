"""From logs to a model, and from devices' saved states to a better one."""

from edgefourier.packing.engines import open_executor
from edgefourier.packing.fleet import pack_logs, pack_sources
from edgefourier.packing.forecast import Forecast, Packed
from edgefourier.packing.merge import Fate, Merged, Verdict, merge_states
from edgefourier.packing.options import Options
from edgefourier.packing.sample import Sample, Sampler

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
