"""The one answer, and what a part may do to it."""

from collections.abc import Sequence

from edgefourier.runtime.twin.core import Core

EVENT_FIELDS = "motion", "event"
"""Those that an `edgef_answer` lacks unless events are switched on."""
ANSWER_FIELDS: tuple[str, ...] = (
    "label",
    "confidence",
    "active",
    "unfamiliar",
    "distance",
    "limit",
    "farthest",
    "alarm",
    "enough",
)
ANSWER_FIELDS += EVENT_FIELDS
"""Those of `edgef_answer`, in its order."""
UNFAMILIAR_FIELDS = ANSWER_FIELDS[3:9]
"""Those that it lacks unless some part can tell an unfamiliar row."""


class Answer:
    """A field that belongs to a part is 0 without that part."""

    unfamiliar = distance = limit = farthest = alarm = enough = motion = event = 0
    may_be_learnt = True  # no field: what `may_learn_from` would say of the row
    is_taught = False  # no field: whether the label is of a class that has examples

    def __init__(self, label: int, confidence: int, active: int, losses: list[int]) -> None:
        self.label, self.confidence, self.active, self.losses = label, confidence, active, losses

    def fields(self) -> list[int]:
        return [int(getattr(self, name)) for name in ANSWER_FIELDS]


class TwinPart:
    """A part overrides the hooks that it needs."""

    NAME, TAG = "", 0
    owner: int | None = None  # of its record in a saved state, if it has one

    def __init__(self, core: Core, section: bytes) -> None:
        self.core = core

    def revise(self, answer: Answer, row: Sequence[int]) -> None:
        """Add to a prediction, without changing any state."""

    def watch(self, answer: Answer, row: Sequence[int]) -> None:
        """Take note of the row that was just predicted and is being observed, whether or not it may be learnt from."""

    def restart(self) -> None:
        """Forget what came before a gap."""

    def may_learn_from(self, row: Sequence[int]) -> bool:
        return True

    def save(self) -> bytes:
        """The body of its record."""
        return b""

    def restore(self, body: bytes) -> None:
        """Take all of a record, or raise ValueError and take nothing."""


def rank_of(bits: int) -> int:
    """A float's top half, in the order of the floats, and 0 if it is missing."""
    magnitude = bits >> 16 & 0x7FFF
    return 0 if magnitude > 0x7F80 else 0x8000 - magnitude if bits >> 31 else 0x8000 + magnitude
