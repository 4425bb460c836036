"""When to ask for a label, in plain Python integers."""

from edgefourier.runtime.twin.core import Twin, clamp, dot, shrink


class Asker:
    """The twin of edgefourier_ask.c."""

    def __init__(self, every: int, twin: Twin) -> None:
        self._every, self._twin, self._doubt = every, twin, 10922
        self._credit = self._phase = self._waited = 0

    def ask(self) -> bool:
        """Whether the row that the twin last predicted is worth a label."""
        if not self._every:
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
        twin = self._twin
        least, second = sorted(twin.losses)[:2]
        if twin.concepts == 1 or twin._gates or twin._pinned:
            return second - least
        penalty, rival = min((twin._penalties[at], at) for at in range(twin.concepts) if at != twin._active)
        sums = [0] * twin._first + [64 * dot(column, twin._row_values) for column in twin._weights[rival]]
        own = sums.pop(twin.losses.index(least))
        return penalty + shrink(own - max(sums), twin._score_shift)
