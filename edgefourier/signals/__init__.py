"""Raw samples as rows: cutting windows, the bank of integer features, and choosing among them."""

from edgefourier.signals.bank import Band, Feature, Reading, Total, TotalKind
from edgefourier.signals.framing import Framing
from edgefourier.signals.front_end import FrontEnd

__all__ = ["Band", "Feature", "Framing", "FrontEnd", "Reading", "Total", "TotalKind"]
