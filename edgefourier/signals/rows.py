"""A log of samples as the log of rows that a front end makes of it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from edgefourier.errors import EdgefourierError
from edgefourier.logs.schema import Block, Input, Log, Schema
from edgefourier.signals.front_end import FrontEnd
from edgefourier.signals.scale import warn_of_wild, without_wild
from edgefourier.signals.windows import Cutter, Windows
from edgefourier.signals.words import describe


def feature_inputs(front_end: FrontEnd) -> tuple[Input, ...]:
    return tuple(Input(describe(feature, front_end)) for feature in front_end.features)


@dataclass(frozen=True)
class WindowLog:
    """A row for each window. A log that has samples but no whole window is an error."""

    samples: Log
    front_end: FrontEnd
    watch: Callable[[Windows], None] | None = None
    """Is shown the windows that rows are made of."""

    @property
    def name(self) -> str:
        return self.samples.name

    @property
    def schema(self) -> Schema:
        return Schema(feature_inputs(self.front_end), self.samples.schema.label, self.samples.schema.classes)

    def blocks(self) -> Iterator[Block]:
        return map(self.rows, self.windows())

    def rows(self, windows: Windows) -> Block:
        if self.watch:
            self.watch(windows)
        return Block(self.front_end.rows(windows.x), windows.y, windows.groups, windows.recordings, windows.takes)

    def windows(self) -> Iterator[Windows]:
        cutter = Cutter(self.front_end.framing, self.front_end.used_channels)
        wild: list[int] = []
        yield from cutter.cut(without_wild(self.samples.blocks(), self.front_end, wild))
        warn_of_wild(self.name, sum(wild))
        if cutter.tally.rows and not cutter.tally.windows:
            raise EdgefourierError(cutter.tally.why_none(self.name, self.front_end.framing))
        cutter.tally.warn(self.name, self.front_end.framing)
