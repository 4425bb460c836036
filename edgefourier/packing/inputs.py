"""What a model's input makes of logs: rows, of which nothing that follows asks where they came from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from edgefourier.logs.schema import Block, Log
from edgefourier.model import Model, fingerprint
from edgefourier.packing.forecast import Packed
from edgefourier.packing.options import Options
from edgefourier.signals import FrontEnd
from edgefourier.signals.hint import suggest_window


@dataclass(frozen=True)
class Rows:
    logs: Sequence[Log]
    count: int
    """Of rows in all, for progress; 0 if not known."""
    options: Options
    """With what the input leaves of the budgets."""
    fingerprint: int
    check: Callable[[Block], None] = lambda _: None
    """Looks at a sample of the rows before they are learnt."""
    finish: Callable[[Packed], Packed] = lambda packed: packed
    """Puts the input in front of the model that was fitted to the rows."""
    front_end: FrontEnd | None = None
    """What made the rows, if they are of windows."""
    limit: int | None = None
    """The most rows to fit, if not as many as usual."""


def plain_rows(logs: Sequence[Log], count: int, options: Options, like: Model | None) -> Rows:
    """The logs' own rows."""
    schema = logs[0].schema
    return Rows(
        logs, count, options, like.fingerprint if like else fingerprint(schema), partial(suggest_window, schema)
    )
