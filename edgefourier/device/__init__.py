"""A model on its way to firmware: source bundles, and replay on emulated chips.

Importing this loads nothing heavy, so that a command line can list `CHIPS` and `TARGETS` at once.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Literal, get_args

from edgefourier.device.chips import BY_NAME

Target = Literal["c", "arduino", "platformio", "zephyr", "esp-idf"]
TARGETS: tuple[Target, ...] = get_args(Target)
CHIPS = tuple(BY_NAME)

__all__ = ["CHIPS", "TARGETS", "ChipReport", "Target", "export", "verify_on_chip"]

if TYPE_CHECKING:
    from edgefourier.device.bundles import export
    from edgefourier.device.parity import ChipReport, verify_on_chip
else:
    _HOMES = {"export": "bundles", "ChipReport": "parity", "verify_on_chip": "parity"}

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
