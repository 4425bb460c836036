"""The `edgefourier` command: arguments in, tables and progress out."""

import sys
from collections.abc import Sequence

from edgefourier.cli.parser import build_parser
from edgefourier.cli.terminal import complain, warnings_once
from edgefourier.errors import EdgefourierError

MISTAKE = 2
# What a shell reports for a program that the signal killed.
INTERRUPTED, PIPE_CLOSED = 130, 141


def main() -> None:
    sys.exit(run(sys.argv[1:]))


def run(arguments: Sequence[str]) -> int:
    """Run one command, and return its exit status."""
    flags = vars(build_parser().parse_args(arguments))
    try:
        from edgefourier.cli import commands  # It brings in numpy, which --help need not wait for.

        with warnings_once():
            status: int | None = getattr(commands, flags.pop("command"))(**flags)
        return status or 0
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        return PIPE_CLOSED
    except EdgefourierError as error:
        complain("error", str(error))
    except OSError as error:
        complain("error", f"{error.filename}: {error.strerror}" if error.filename else str(error))
    return MISTAKE
