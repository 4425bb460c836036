"""When to ask for a label, in plain Python integers."""

from edgefourier.runtime.twin.core import Core, clamp, dot, shrink


class Asker:
    def __init__(self, every: int, core: Core) -> None:
        self._every, self._core, self._doubt = every, core, 10922
        self._credit = self._phase = self._waited = 0

    def ask(self) -> bool:
        """Whether the row that was last predicted is worth a label."""
        if not self._every or self._core.classes == 1:
            return False
        ticks, self._phase = divmod(self._phase + 6, self._every)
        for _ in range(ticks):
            self._doubt += 1 + (self._doubt >> 5) if self._doubt < 1 << 24 else 0
        self._waited += ticks
        if doubtful := 256 * (clamp(self._lead(), 0) + 1) < self._doubt * self._waited:
            self._doubt -= self._doubt >> 3
        self._credit = min(self._credit + 1, 8 * self._every)
        if asks := self._credit >= self._every and (doubtful or self._waited >= 18):
            self._credit, self._waited = self._credit - self._every, 0
        return asks

    def _lead(self) -> int:
        core = self._core
        least, second = sorted(core.losses)[:2]
        if core.concepts == 1 or core._gates or core.pinned:
            return second - least
        penalty, rival = min((core.penalties[at], at) for at in range(core.concepts) if at != core.active)
        sums = [0] * core._first + [64 * dot(column, core._row_values) for column in core._weights[rival]]
        own = sums.pop(core.losses.index(least))
        return penalty + shrink(own - max(sums), core._score_shift)
