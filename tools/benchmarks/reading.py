"""Two passes over a log, as `pack` makes to survey and then to sample it: beside pandas' two, and as many small takes.

Each figure is the least CPU time of three runs. Memory is the peak of a process of its own.
"""

import argparse
import multiprocessing
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from tables import print_table

from edgefourier.logs import ReadOptions, read_log
from edgefourier.logs.options import Sampling

TAKE_ROWS = 200
SAMPLES = Sampling(window=64, hop=32)


def logs(rows: int) -> Iterator[tuple[str, pd.DataFrame]]:
    random = np.random.default_rng(0)

    def frame(values: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(values).add_prefix("c").assign(label=random.choice(["rest", "walk"], len(values)))

    floats = random.normal(size=(rows, 10)).round(4)
    yield "floats.csv", frame(floats)
    yield "integers.csv", frame(random.integers(-2000, 2000, (rows, 10)))
    yield "gaps.csv", frame(np.where(random.random(floats.shape) < 0.01, np.nan, floats))
    yield "floats.parquet", frame(floats)
    yield "wide.csv", frame(random.normal(size=(max(2, rows // 2000), 8192)).round(2))


def write_takes(folder: Path, count: int) -> None:
    """As a file each in `takes`, and together in `takes.csv`."""
    random = np.random.default_rng(0)
    pool = ["{},{},{}".format(*row) for row in random.integers(-2000, 2000, (100_000, 3)).tolist()]
    (folder / "takes").mkdir()
    with (folder / "takes.csv").open("w") as whole:
        whole.write("x,y,z,take,label\n")
        for take, start in enumerate(random.integers(len(pool) - TAKE_ROWS, size=count)):
            rows, label = pool[start : start + TAKE_ROWS], ("rest", "walk")[2 * take // count]
            (folder / "takes" / f"{label}_{take}.csv").write_text("\n".join(["x,y,z", *rows, ""]))
            whole.write(f",{take},{label}\n".join([*rows, ""]))


def seconds(work: Callable[[], object]) -> float:
    def once() -> float:
        start = time.process_time()
        work()
        return time.process_time() - start

    return min(once() for _ in range(3))


def ours(path: Path, **options: object) -> int:
    with warnings.catch_warnings(action="ignore"):
        return sum(map(len, read_log(path, ReadOptions(**options)).blocks()))


def theirs(path: Path) -> list[int]:
    return [len((pd.read_csv if path.suffix == ".csv" else pd.read_parquet)(path)) for _ in range(2)]


def peak_after(work: Callable[[], object]) -> str:
    work()
    return f"{int(Path('/proc/self/status').read_text().split('VmHWM:')[1].split()[0]) // 1024} MB"


def memory(work: Callable[[], object]) -> str:
    with multiprocessing.get_context("spawn").Pool(1) as process:
        return process.apply(peak_after, [work])


def against_pandas(folder: Path, rows: int) -> Iterator[tuple[str, ...]]:
    for name, frame in logs(rows):
        path = folder / name
        (frame.to_csv if path.suffix == ".csv" else frame.to_parquet)(path, index=False)
        mine, peer = seconds(partial(ours, path)), seconds(partial(theirs, path))
        yield name, "{:,} x {:,}".format(*frame.shape), f"{mine:.2f}", f"{mine / peer:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--takes", type=int, default=5000)
    parser.add_argument("--memory", action="store_true", help="also measure memory, at ten times either too (Linux)")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        print_table(("Log", "Rows x columns", "CPU seconds", "Times pandas'"), against_pandas(folder, arguments.rows))
        write_takes(folder, arguments.takes)
        read_takes = partial(ours, label_from="file", sampling=SAMPLES)
        apart = seconds(partial(read_takes, folder / "takes"))
        together = seconds(partial(ours, folder / "takes.csv", recording="take", sampling=SAMPLES))
        line = f"{arguments.takes:,} x {TAKE_ROWS}", f"{apart:.2f}", f"{together:.2f}", f"{apart / together:.1f}"
        print_table(("Takes x rows", "As files", "In one file", "Ratio"), [line])
        if arguments.memory:
            (more := folder / "more").mkdir()
            write_takes(more, 10 * arguments.takes)
            header, _, body = (folder / "floats.csv").read_text().partition("\n")
            with (more / "floats.csv").open("w") as file:
                file.writelines([f"{header}\n", *[body] * 10])
            works = {"floats.csv": ours, "takes": read_takes}
            lines = [
                (name, *(memory(partial(work, at / name)) for at in (folder, more))) for name, work in works.items()
            ]
            print_table(("Log", "Peak memory", "At ten times the size"), lines)


if __name__ == "__main__":
    main()
