"""formats/SPEC.md in plain integers, a row at a time: the twin that the C runtime must match bit for bit.

A row is a sequence of float32 bit patterns. Each module here mirrors the C file of its name. They also run under
MicroPython, joined into one module, so they keep to what it has, and no two define the same name.
"""

from edgefourier.runtime.twin.bounds import Watch
from edgefourier.runtime.twin.calls import Twin
from edgefourier.runtime.twin.events import Trigger
from edgefourier.runtime.twin.parts import TwinPart
from edgefourier.runtime.twin.pool import Places
from edgefourier.runtime.twin.regimes import Normality
from edgefourier.runtime.twin.signal import Sampler
from edgefourier.runtime.twin.teach import Examples

__all__ = ["PARTS", "Twin", "twin_of"]

PARTS: tuple[type[TwinPart], ...] = Sampler, Examples, Trigger, Places, Normality, Watch


def twin_of(model: bytes) -> Twin:
    """One device with every part switched on, just after loading a model."""
    return Twin(model, PARTS)
