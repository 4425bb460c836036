"""Repeat the experiments of the EP paper and the memoFT thesis, and print our figures beside theirs as Markdown."""

import argparse
from pathlib import Path

import ensembles
import plots
import transforms
from streams import find_real
from threadpoolctl import threadpool_limits

from edgefourier.errors import EdgefourierError


def main() -> None:
    parser = argparse.ArgumentParser(prog="python tools/papers", description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="holds logs named electricity*, spam* or flight*")
    parser.add_argument("--plots", type=Path, metavar="DIR", help="also draw the plots, into this folder")
    parser.add_argument("--quick", action="store_true", help="few and short runs, whose figures mean little")
    arguments = parser.parse_args()
    try:
        real = find_real(arguments.folder) if arguments.folder else {}
        if arguments.plots:
            arguments.plots.mkdir(parents=True, exist_ok=True)
    except (EdgefourierError, OSError) as error:
        parser.error(str(error))

    with threadpool_limits(1):
        trials = ensembles.measure(real, arguments.quick)
        print(*ensembles.tables(trials), sep="\n\n", end="\n\n", flush=True)
        costs = transforms.measure(real, arguments.quick)
        print(*transforms.tables(costs), transforms.inside_ep(real, arguments.quick), sep="\n\n")
    if arguments.plots:
        plots.accuracy(trials).savefig(arguments.plots / "papers-accuracy.png")
        plots.memoft(costs).savefig(arguments.plots / "papers-memoft.png")


if __name__ == "__main__":
    main()
