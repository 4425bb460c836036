"""The MicroPython module's heap and speed under the `micropython` on the PATH, beside the C runtime's speed."""

import argparse
import json
import subprocess
import time
from bisect import bisect_left
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from tables import print_table

import edgefourier
from edgefourier.api.windows import open_for
from edgefourier.logs.schema import concatenate
from edgefourier.runtime import Runtime
from edgefourier.signals.rows import WindowLog

ROWS, INSTANTS = 2000, 20_000
HEAP = "import gc, model_efp; device = model_efp.load(); gc.collect(); print(gc.mem_alloc())"
SELF_TEST = "import model_efp; assert model_efp.self_test()"
SPEED = """
import binascii, json, time, model_efp
rows, labels, instants = json.load(open("log.json"))
device, start = model_efp.load(), time.clock()
for row, label in zip(rows, labels):
    device.step(row)
    device.feedback(row, device.classes[label])
middle = time.clock()
push = instants and model_efp.load().push
for instant in instants:
    push(instant)
print(json.dumps([middle - start, time.clock() - middle, binascii.hexlify(device.save()).decode()]))
"""


def micropython(folder: str, program: str, kilobytes: int) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run(
        ["micropython", "-X", f"heapsize={kilobytes}K", "-c", program], cwd=folder, capture_output=True
    )


def least_heap(folder: str) -> int:
    """In which the module is imported and passes its self-test, in KB."""
    return bisect_left(range(1024), True, 8, key=lambda size: micropython(folder, SELF_TEST, size).returncode == 0)


def measure(path: Path, log: Path) -> list[str]:
    model = edgefourier.load(path)
    opened = open_for(model, log, None, {})
    rows, instants = concatenate(list(opened.blocks())), np.empty((0, 0), np.float32)
    rows = rows[rows.y >= 0][:ROWS]
    if isinstance(opened, WindowLog):
        instants = concatenate(list(opened.samples.blocks())).x[:INSTANTS]

    with TemporaryDirectory() as folder:
        module, _ = edgefourier.export(model, folder, target="micropython")
        from_source = least_heap(folder)
        subprocess.run(["mpy-cross", module], check=True)
        module.unlink()
        held, precompiled = int(micropython(folder, HEAP, 1024).stdout), least_heap(folder)
        Path(folder, "log.json").write_text(json.dumps([rows.x.tolist(), rows.y.tolist(), instants.tolist()]))
        row_seconds, push_seconds, state = json.loads(micropython(folder, SPEED, 65536).stdout)
        size = module.with_suffix(".mpy").stat().st_size

    runtime, start = Runtime(bytes(model)), time.process_time()
    runtime.replay(rows.x, rows.y)
    speeds = [compared(row_seconds, time.process_time() - start, len(rows)), ""]
    if runtime.save().hex() != state:
        raise SystemExit("MicroPython and C learnt different states")
    if len(instants):
        signal, start = Runtime(bytes(model)), time.process_time()
        signal.push(instants)
        speeds[1] = compared(push_seconds, time.process_time() - start, len(instants))
    heaps = (f"{kilobytes:.0f} KB" for kilobytes in (held / 1024, precompiled, from_source))
    return [path.stem, f"{len(bytes(model)):,} B", f"{size:,} B", *heaps, *speeds]


def compared(seconds: float, in_c: float, count: int) -> str:
    return f"{1e6 * seconds / count:.0f} µs ({seconds / in_c:,.0f} times C's)"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path, metavar="MODEL LOG", help="a log needs numbers in every input")
    paths = parser.parse_args().paths
    heading = "Model", "Its file", "The `.mpy`", "Heap held", "Least heap", "From source", "A row", "An instant"
    print_table(heading, map(measure, paths[::2], paths[1::2]))


if __name__ == "__main__":
    main()
