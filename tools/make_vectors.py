"""Write the newest format's known answers in formats/, from the twin. Those of a released format never change."""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np

ROOT = Path(__file__).parent.parent
sys.path.append(str(ROOT / "tests"))

from models import every_kind, random_readings, random_rows  # noqa: E402

from edgefourier.model import Model, encode  # noqa: E402
from edgefourier.model.envelope import NEWEST_FORMAT  # noqa: E402
from edgefourier.runtime.twin import twin_of  # noqa: E402

STEPS, WINDOWS = 24, 3
PAUSE = range(7, 19)
"""Steps with no label, so that labels become overdue."""


def case(model: Model, seed: int) -> dict[str, Any]:
    twin, random, front_end, steps = twin_of(encode(model)), np.random.default_rng(seed), model.front_end, []
    found = {"model": encode(model).hex()}
    if front_end is None:
        rows = random_rows(seed, STEPS, len(model.schema.inputs))
    else:
        window, hop = front_end.framing.window, front_end.framing.hop
        readings = random_readings(seed, window + (WINDOWS - 1) * hop, len(front_end.channels))
        rows = front_end.rows(np.stack([readings[hops * hop :][:window] for hops in range(WINDOWS)]))
        found["samples"] = front_end.samples(readings).astype(">i2").tobytes().hex()
    for number, row in enumerate(rows.view(np.uint32).tolist()):
        label = -1 if number in PAUSE else int(random.integers(-1, len(model.schema.classes)))
        age, answer = int(random.choice([0, 0, 300])), twin.step(row)
        steps.append({"row": [f"{bits:08x}" for bits in row], "answer": answer.fields(), "losses": answer.losses})
        steps[-1] |= {"label": label, "age": age}
        if label >= 0:
            twin.feedback(row, label, age)
        if model.teaching is not None and (taught := int(random.integers(-8, model.teaching.classes))) >= 0:
            twin.part("teach").teach(row, taught)
            steps[-1]["teach"] = taught
        if model.regimes is not None:
            twin.taught().teach(row, 0)
            steps[-1]["teach"] = 0
    return found | {"steps": steps, "state": twin.save().hex()}


if __name__ == "__main__":
    cases = ",\n".join(json.dumps(case(model, seed)) for seed, model in enumerate(every_kind()))
    (ROOT / "formats" / f"format{NEWEST_FORMAT}_vectors.json").write_text(f"[\n{cases}]\n")
