"""A classifier for microcontrollers whose world changes and changes back.

The names in `__all__` are the Python API, with the estimators in `edgefourier.sklearn` and `edgefourier.river`.
Every other module is private.
"""

from typing import TYPE_CHECKING

from edgefourier.errors import EdgefourierError, EdgefourierWarning

if TYPE_CHECKING:
    from edgefourier.api import (
        Device,
        Model,
        evaluate,
        explain,
        export,
        learn,
        load,
        merge,
        pack,
        predict,
        record,
        verify,
    )

__version__ = "0.3.0"
__all__ = [
    "Device",
    "EdgefourierError",
    "EdgefourierWarning",
    "Model",
    "evaluate",
    "explain",
    "export",
    "learn",
    "load",
    "merge",
    "pack",
    "predict",
    "record",
    "verify",
]


def __getattr__(name: str) -> object:
    """Import numpy and the rest on first use, so that `edgefourier --help` answers at once."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from edgefourier import api

    return getattr(api, name)


def __dir__() -> list[str]:
    return __all__
