"""Where windows, hops and slices begin and end."""

from dataclasses import dataclass, replace

from edgefourier.errors import EdgefourierError

MIN_WINDOW = 4
MAX_WINDOW = 16_384
"""At full scale, a longer one could overflow 32 bits."""
MAX_SLICES = 16
_ROOMY_HOP = 32  # values of a band


@dataclass(frozen=True)
class Framing:
    """A window is a whole number of hops, and each hop is cut into 2**cuts slices. Lengths are in samples."""

    window: int
    hop: int
    cuts: int = 0

    @property
    def hops(self) -> int:
        return self.window // self.hop

    @property
    def slices(self) -> int:
        """In a window."""
        return self.hops << self.cuts

    @property
    def edges(self) -> list[int]:
        """Where each of a window's slices starts, and where the last stops."""
        return [self.hop * number >> self.cuts for number in range(self.slices + 1)]

    def values_before(self, place: int, level: int) -> int:
        """How many values a band of this level has in a window before this place."""
        return place // self.hop * (self.hop >> level) + (place % self.hop >> level)

    def crosses_hops(self, level: int) -> bool:
        """Whether this level's responses run on from hop to hop, since too few would fit within one."""
        return self.hops > 1 and self.hop >> level < _ROOMY_HOP

    def cut_at(self, edges: set[int]) -> "Framing":
        """With the fewest slices that have these edges."""
        ways = (replace(self, cuts=cuts) for cuts in range(MAX_SLICES.bit_length()))
        return next(framing for framing in ways if edges.issubset(framing.edges))


def framing_for(window: int, hop: int | None) -> Framing:
    """What `--window` and `--hop` ask for. By default the hop is half of an even window, and all of an odd one."""
    if not MIN_WINDOW <= window <= MAX_WINDOW:
        raise EdgefourierError(f"--window must be from {MIN_WINDOW} to {MAX_WINDOW:,} samples, not {window:,}")
    fitting = [window // hops for hops in range(MAX_SLICES, 0, -1) if window % hops == 0 and window // hops > 1]
    if hop is None:
        return Framing(window, window if window % 2 else window // 2)
    if hop not in fitting:
        raise EdgefourierError(
            f"--hop {hop} does not fit --window {window}, which must be a whole number of hops, {MAX_SLICES} at most; "
            f"choose from {', '.join(map(str, fitting))}"
        )
    return Framing(window, hop)
