"""How the package tells a user that something is wrong."""

import warnings


class EdgefourierError(ValueError):
    """A mistake in a user's files or options. The message names the cause and the remedy."""


class EdgefourierWarning(UserWarning):
    """Something was left out or looks suspect, and the work went on."""


def warn(message: str) -> None:
    warnings.warn(message, EdgefourierWarning, 2)
