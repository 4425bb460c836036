"""Made-up takes of an accelerometer, as a folder of files."""

import numpy as np

PACES = {"rest": 0.04, "walk": 0.12, "run": 0.3}


def shaking(random, kind, count, size=300):
    """Three channels whose class shows in their frequency."""
    phases = PACES[kind] * np.arange(count)[:, None] + random.random(3)
    return np.rint(size * np.sin(2 * np.pi * phases) + random.normal(0, 60, (count, 3)))


def write_takes(folder, count, make, header="x,y,z"):
    """KIND_N.csv for each class and take, from make(kind)."""
    folder.mkdir(exist_ok=True)
    for kind in PACES:
        for take in range(count):
            np.savetxt(folder / f"{kind}_{take}.csv", make(kind), "%.10g", ",", header=header, comments="")
    return folder
