"""From logs to one model. `pipeline.py` has the steps in order."""

from edgefourier.packing.forecast import Forecast, Packed
from edgefourier.packing.options import Options

__all__ = ["Forecast", "Options", "Packed"]
