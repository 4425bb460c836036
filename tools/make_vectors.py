"""Write formats/vectors.json from the twin. A released version's vectors never change: only add cases."""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np

ROOT = Path(__file__).parent.parent
sys.path.append(str(ROOT / "tests"))

from models import random_model, random_rows  # noqa: E402

from edgefourier.model import encode, encode_state  # noqa: E402
from edgefourier.runtime.twin import Twin  # noqa: E402

CASES, STEPS, INPUTS = 12, 24, 3


def case(seed: int) -> dict[str, Any]:
    model, random = random_model(seed, INPUTS), np.random.default_rng(seed)
    twin, steps = Twin(model), []
    for row in random_rows(seed, STEPS, INPUTS).view(np.uint32).tolist():
        label, age = int(random.integers(-1, len(model.schema.classes))), int(random.choice([0, 0, 300]))
        answer, losses = twin.predict(row)
        twin.observe(row)
        if label >= 0:
            twin.feedback(row, label, age)
        bits = [f"{each:08x}" for each in row]
        steps.append({"row": bits, "answer": answer, "losses": losses, "label": label, "age": age})
    return {"model": encode(model).hex(), "steps": steps, "state": encode_state(twin.state, model).hex()}


if __name__ == "__main__":
    text = json.dumps([case(seed) for seed in range(CASES)])
    for start in '{"model"', '{"row"', '"state"':
        text = text.replace(start, "\n" + start).replace(" \n", "\n")
    (ROOT / "formats" / "vectors.json").write_text(text + "\n")
