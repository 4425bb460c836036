"""Write the known answers in formats/ from the twin. A released version's vectors never change: only add cases."""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np

ROOT = Path(__file__).parent.parent
sys.path.append(str(ROOT / "tests"))

from models import FRAMINGS, random_model, random_readings, random_rows, random_signal_model, teachable  # noqa: E402

from edgefourier.model import encode  # noqa: E402
from edgefourier.runtime.twin.core import Twin  # noqa: E402
from edgefourier.runtime.twin.teach import Pupil  # noqa: E402

CASES, STEPS, INPUTS = {1: 12, 2: 8}, 24, 3
PAUSE = range(7, 19)
"""Steps with no label, so that labels become overdue."""


def case(version: int, seed: int) -> dict[str, Any]:
    model, random = random_model(seed, INPUTS, version=version), np.random.default_rng(seed)
    twin, steps = Twin(encode(model)), []
    for row in random_rows(seed, STEPS, INPUTS).view(np.uint32).tolist():
        label, age = int(random.integers(-1, len(model.schema.classes))), int(random.choice([0, 0, 300]))
        if version > 1 and len(steps) in PAUSE:
            label = -1
        answer, losses = twin.predict(row)
        twin.observe(row)
        if label >= 0:
            twin.feedback(row, label, age)
        bits = [f"{each:08x}" for each in row]
        steps.append({"row": bits, "answer": answer, "losses": losses, "label": label, "age": age})
    return {"model": encode(model).hex(), "steps": steps, "state": twin.save().hex()}


def signal_case(seed: int) -> dict[str, Any]:
    model = random_signal_model(seed, channels=1 + seed % 2, terms=2)
    framing = (front_end := model.front_end).framing
    readings = random_readings(seed, framing.window + 2 * framing.hop, len(front_end.channels))
    windows = np.stack([readings[hops * framing.hop :][: framing.window] for hops in range(3)])
    rows = [[f"{bits:08x}" for bits in row] for row in front_end.rows(windows).view(np.uint32).tolist()]
    return {
        "model": encode(model).hex(),
        "samples": front_end.samples(readings).astype(">i2").tobytes().hex(),
        "rows": rows,
    }


def teach_case(seed: int) -> dict[str, Any]:
    model, random = teachable(random_model(seed, INPUTS, terms=8, version=2), seed), np.random.default_rng(seed)
    pupil, steps, own = Pupil(encode(model)), [], len(model.schema.classes)
    for row in random_rows(seed, STEPS, INPUTS).view(np.uint32).tolist():
        label, teach = int(random.integers(-1, own)), max(int(random.integers(-8, len(pupil.sums))), -1)
        (answer, gaps), distance = pupil.predict(row), pupil.distance(row)
        pupil.observe(row)
        if label >= 0:
            pupil.feedback(row, label)
        if teach >= 0:
            pupil.teach(row, teach)
        results = {"answer": answer, "gaps": gaps, "distance": distance, "label": label, "teach": teach}
        steps.append({"row": [f"{each:08x}" for each in row], **results})
    return {"model": encode(model).hex(), "steps": steps, "state": pupil.save().hex()}


if __name__ == "__main__":
    text = json.dumps([case(version, seed) for version, cases in CASES.items() for seed in range(cases)])
    for start in '{"model"', '{"row"', '"state"':
        text = text.replace(start, "\n" + start).replace(" \n", "\n")
    (ROOT / "formats" / "vectors.json").write_text(text + "\n")
    signals = ",\n".join(json.dumps(signal_case(seed)) for seed in range(len(FRAMINGS)))
    (ROOT / "formats" / "signal_vectors.json").write_text(f"[\n{signals}]\n")
    taught = ",\n".join(json.dumps(teach_case(seed)) for seed in range(6))
    (ROOT / "formats" / "teach_vectors.json").write_text(f"[\n{taught}]\n")
