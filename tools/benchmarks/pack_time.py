"""The CPU time that `pack` takes on the first half of each log, beside another installed release's command."""

import argparse
import csv
import gzip
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tables import print_table


def first_half(path: Path, folder: Path, ignore: list[str]) -> list[str]:
    """The arguments that pack it."""
    with gzip.open(path, "rt") if path.suffix == ".gz" else path.open() as file:
        header, *rows = file
    (half := folder / "log.csv").write_text("".join([header, *rows[: len(rows) // 2]]))
    ignored = [f"--ignore={name}" for name in next(csv.reader([header])) if name in ignore]
    return ["pack", str(half), "-o", str(folder / "model.efp"), *ignored]


def seconds(command: list[str]) -> float:
    start = os.times()
    subprocess.run(command, check=True, capture_output=True)
    end = os.times()
    return end.children_user + end.children_system - start.children_user - start.children_system


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", help="the other release's `edgefourier`")
    parser.add_argument("logs", nargs="+", type=Path, help="CSV files with the label last")
    parser.add_argument("--ignore", action="append", default=[], metavar="COL", help="in any log that has it")
    arguments = parser.parse_args()
    commands, times = ([sys.executable, "-m", "edgefourier"], [arguments.other]), {}
    with tempfile.TemporaryDirectory() as folder:
        for path in arguments.logs:
            words = first_half(path, Path(folder), arguments.ignore)
            times[path.name.split(".")[0]] = [seconds([*command, *words]) for command in commands]
    times["**All**"] = [sum(each) for each in zip(*times.values(), strict=True)]
    rows = ((name, f"{ours:.1f}", f"{other:.1f}", f"{ours / other:.2f}") for name, (ours, other) in times.items())
    print_table(("CPU seconds", "This release", "The other", "Ratio"), rows)


if __name__ == "__main__":
    main()
