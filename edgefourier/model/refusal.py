"""Why a model or a saved state is refused."""

from enum import IntEnum

from edgefourier.errors import EdgefourierError


class Status(IntEnum):
    """The C runtime's `edgef_status`."""

    OK = 0
    FORMAT = 1
    VERSION = 2
    DAMAGED = 3
    FOREIGN = 4
    SPACE = 5
    ARGUMENT = 6
    PART = 7
    WINDOW = 8
    UNFAMILIAR = 9
    STORE = 10
    PARTIAL = 11


class Refusal(EdgefourierError):
    """An error for which the C runtime returns `status`."""

    def __init__(self, message: str, status: Status = Status.FORMAT) -> None:
        super().__init__(message)
        self.status = status


def require(holds: bool, fault: str) -> None:
    """Refuse a model that breaks one of the format's rules."""
    if not holds:
        raise Refusal(f"not a valid edgefourier model: {fault}")
