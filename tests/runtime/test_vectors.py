"""The C runtime gives the known answers in formats/, and the twin opens their states."""

import json
from dataclasses import replace

import numpy as np
import pytest

from edgefourier.model import Kind, Product, decode, decode_state
from edgefourier.runtime import Runtime
from edgefourier.runtime.twin import twin_of


@pytest.fixture
def cases(root):
    return lambda name: json.loads((root / "formats" / f"{name}.json").read_text())


def floats(bits):
    return np.array([int(each, 16) for each in bits], np.uint32).view(np.float32)


def pushed(runtime, model, samples):
    channels = model.front_end.channels
    samples = np.frombuffer(bytes.fromhex(samples), ">i2").reshape(-1, len(channels))
    rows = runtime.push(model.front_end.readings(samples))
    return [[f"{bits:08x}" for bits in row] for row in rows.view(np.uint32).tolist()]


@pytest.mark.parametrize("name", ["vectors", "teach_vectors", "format3_vectors"])
def test_c_gives_the_known_answers(cases, name):
    for case in cases(name):
        data, state = bytes.fromhex(case["model"]), bytes.fromhex(case["state"])
        runtime, model = Runtime(data), decode(data)
        if "samples" in case:
            assert pushed(runtime, model, case["samples"]) == [step["row"] for step in case["steps"]]
        for step in case["steps"]:
            answers = runtime.replay((row := floats(step["row"]))[None], [-1])
            assert list(answers.fields[0].tolist()[: len(step["answer"])]) == step["answer"]
            if "gaps" in step:
                assert (answers.losses[0] - answers.losses.min()).tolist() == step["gaps"]
                assert answers.distances[0] == step["distance"]
            else:
                assert answers.losses[0].tolist() == step["losses"]
            if step["label"] >= 0:
                runtime.feedback(row, step["label"], step.get("age", 0))
            if step.get("teach", -1) >= 0:
                runtime.teach(row[None], [step["teach"]])
        ours, known = (decode_state(saved, model) for saved in (runtime.save(), state))
        ours = replace(ours, silence=0, pace=0) if model.version == 1 else ours  # which it did not count
        ours = replace(ours, novelty=known.novelty) if name != "format3_vectors" else ours  # which counted bits
        np.testing.assert_equal(vars(ours), vars(known))
        restored, twin = Runtime(data), twin_of(data)
        assert restored.restore(state) and twin.restore(state) and restored.save() == twin.save()
        np.testing.assert_equal(vars(decode_state(twin.save(), model)), vars(known))


@pytest.mark.parametrize("name", ["vectors", "format3_vectors"])
def test_they_cover_every_kind_of_term(cases, name):
    models = [decode(bytes.fromhex(case["model"])) for case in cases(name)]
    assert {getattr(term, "kind", Product) for model in models for term in model.terms} == {*Kind, Product}
    assert {model.gates is None for model in models} == {True, False}
