"""A bounded sample of any number of logs, in stretches of consecutive rows."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edgefourier.logs.schema import Block


@dataclass(frozen=True)
class Sample:
    """Stretches of rows, in log order and then row order. No stretch spans two logs."""

    block: Block
    starts: NDArray[np.intp]
    """The first row of each stretch."""
