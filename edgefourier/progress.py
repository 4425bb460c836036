"""How long work tells its caller where it is."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with the stage in words, how much of it is done, and its total, which is 0 if not known."""


def silent(stage: str, done: int, total: int) -> None:
    """The `Progress` that shows nothing."""
