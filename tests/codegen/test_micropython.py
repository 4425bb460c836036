"""The MicroPython module, under MicroPython, against the C runtime."""

import ast
import json
import os
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from c.compilers import run
from models import (
    ODD_FLOATS,
    bounded,
    random_model,
    random_readings,
    random_rows,
    random_signal_model,
    teachable,
    with_regimes,
)

from edgefourier.codegen.bundles import export
from edgefourier.logs.schema import Input, Schema
from edgefourier.model import Refusal, encode
from edgefourier.model.envelope import seal
from edgefourier.runtime import Runtime

MODELS = {
    "rows": random_model(2, classes=3),
    "windows": random_signal_model(0, channels=3, features=6, classes=3),
    "teachable": teachable(random_model(2, classes=3, terms=12), spare=1, axes=3),
    "normal": bounded(with_regimes(random_model(2))),
    "teachable windows": teachable(random_signal_model(2, features=6, classes=3), spare=1, axes=3),
}
MODELS |= {  # An example samples at its model's rate.
    kind: model.behind(replace(model.front_end, rate=1e5)) for kind, model in MODELS.items() if model.front_end
}
each_kind = pytest.mark.parametrize("model", MODELS.values(), ids=list(MODELS))
# Evaluates each line of its input, and prints the value or the kind of error. Floats come as bits, to be exact.
INTERPRETER = """
import json, struct, sys
from binascii import hexlify, unhexlify
from model_efp import *
device = load()
front = front_end() if "front_end" in globals() else None
floats = lambda text: struct.unpack(">%df" % (len(text) // 8), unhexlify(text))
saved = lambda: hexlify(device.save()).decode()
answer = lambda it: [device.classes.index(it.label), round(255 * it.confidence), it.concept]
for line in open("calls"):
    try:
        print(json.dumps(eval(line.strip())))
    except (ValueError, TypeError) as error:
        print(json.dumps(type(error).__name__))
"""


@pytest.fixture
def micropython(need, tmp_path):
    need("micropython")
    return lambda *arguments, **options: run(
        "micropython", *arguments, cwd=tmp_path, env=os.environ | {"MICROPYPATH": str(tmp_path)}, **options
    )


@pytest.fixture(params=["native", pytest.param("32-bit", marks=pytest.mark.slow)])
def check_calls(request, need, micropython, tmp_path):
    """Export a model, and check that each of some expressions has the value that it is paired with."""

    def interpret():
        if request.param == "native":
            return micropython("-c", INTERPRETER)
        need("node", "micropython.mjs")
        runner = Path(__file__).with_name("micropython32.mjs")
        return run("node", runner, shutil.which("micropython.mjs"), INTERPRETER, cwd=tmp_path)

    def check(model, calls):
        export(model, tmp_path, "micropython")
        (tmp_path / "calls").write_text("".join(f"{call}\n" for call, _ in calls), "utf-8")
        values = map(json.loads, interpret().stdout.split("\n")[:-1])
        for (call, expected), value in zip(calls, values, strict=True):
            assert value == expected, call

    return check


def floats(values):
    return f"floats('{values.astype('>f4').tobytes().hex()}')"


def restoring(runtime, state):
    """The calls that restore a state and then save, with what C gives."""
    try:
        outcome = runtime.restore(state)
    except Refusal:
        outcome = "ValueError"
    return [(f"device.restore(unhexlify('{state.hex()}'))", outcome), ("saved()", runtime.save().hex())]


@each_kind
def test_the_module_passes_its_self_test_and_its_example_goes_on_after_a_restart(micropython, tmp_path, model):
    export(model, tmp_path, "micropython")
    assert micropython("model_efp.py").stdout == "self-test passed\n"
    first, second = (micropython("examples/model/main.py").stdout.splitlines() for _ in range(2))
    assert first[0] == "self-test passed" and first[1].startswith("starting afresh") and len(first) == 7
    assert second[1] == "going on from the saved state"
    assert Runtime(encode(model)).restore((tmp_path / "model.efs").read_bytes())


@each_kind
def test_the_module_runs_precompiled_in_a_small_heap_and_under_cpython(need, micropython, tmp_path, model):
    need("mpy-cross")
    module, _ = export(model, tmp_path, "micropython")
    assert run(sys.executable, "-I", "-S", module).stdout == "self-test passed\n"
    run("mpy-cross", module)
    module.unlink()
    assert micropython("-X", "heapsize=80K", "examples/model/main.py").stdout.startswith("self-test passed")


@pytest.mark.parametrize(
    ("right", "wrong"),
    [("-(-x >> shift)", "x >> shift"), ("mass // 2", "0"), ("256 * place", "255 * place")],
    ids=["learning", "teaching", "features"],
)
def test_the_self_test_notices_wrong_arithmetic(micropython, tmp_path, right, wrong):
    module, _ = export(MODELS["teachable windows"], tmp_path, "micropython")
    module.write_text(module.read_text().replace(right, wrong))
    done = micropython(module, status=1)
    assert "self-test failed" in done.stdout + done.stderr


@each_kind
def test_the_module_holds_only_the_parts_that_its_model_uses_and_defines_no_name_twice(tmp_path, model):
    module, _ = export(model, tmp_path, "micropython")
    body = ast.parse(module.read_text()).body
    names = [node.name for node in body if isinstance(node, ast.FunctionDef | ast.ClassDef)]
    targets = [part for node in body if isinstance(node, ast.Assign) for part in ast.walk(node.targets[0])]
    names += [target.id for target in targets if isinstance(target, ast.Name)]
    assert len(names) == len(set(names))
    assert ("Examples" in names, "Sampler" in names) == (model.teaching is not None, model.front_end is not None)


@pytest.mark.parametrize("seed", range(24))
def test_calls_in_any_order_give_the_bits_that_c_does(check_calls, seed):
    model = random_model(seed) if seed < 16 else teachable(random_model(seed, version=3), seed)
    runtime, random, calls = Runtime(encode(model)), np.random.default_rng(seed), []
    for x in random_rows(seed, 100, 4)[:, None]:
        row, answers = floats(x), runtime.predict(x)
        calls.append((f"answer(device.predict({row}))", answers.table[0].tolist()))
        calls.append((f"device.probabilities({row})", pytest.approx(answers.probabilities[0].tolist())))
        label, age = int(random.integers(len(model.schema.classes))), int(random.choice([0, 20, 255, 256]))
        concept = int(random.integers(model.concepts)) if random.random() < 0.5 else None
        match random.choice(["step", "observe", "feedback", "pin", "correct"], p=[0.15, 0.15, 0.6, 0.06, 0.04]):
            case "step":
                calls.append((f"answer(device.step({row}))", runtime.replay(x, [-1]).table[0].tolist()))
            case "observe":
                calls.append((f"device.observe({row})", runtime.observe(x[0])))
            case "feedback":
                calls.append((f"device.feedback({row}, 'c{label}', age={age})", runtime.feedback(x[0], label, age)))
            case "pin":
                calls.append((f"device.pin({concept})", runtime.pin(concept)))
            case "correct":
                calls.append((f"device.correct({age > 0})", runtime.correct(age > 0)))
        if model.teaching is not None:
            ratio = answers.distances[0] / max(model.teaching.threshold, 1)
            calls.append((f"device.predict({row}).unfamiliar", pytest.approx(ratio)))
            label, luck = int(random.integers(model.teaching.classes)), random.random()
            if luck < 0.1:
                calls.append((f"device.teach({row}, device.classes[{label}])", not runtime.teach(x, [label])))
            elif luck < 0.13:
                calls.append((f"device.forget(device.classes[{label}])", runtime.forget(label)))
            elif luck < 0.14:
                calls.append(("device.forget()", runtime.forget(None)))
            calls.append(("[device.examples[label] for label in device.classes]", runtime.examples))
        calls += [("saved()", runtime.save().hex()), ("device.novelty", runtime.novelty)]
    check_calls(model, calls)


@pytest.mark.parametrize("seed", range(16))
def test_the_front_end_gives_the_rows_that_c_does_with_missing_readings_and_restarts(check_calls, seed):
    model, random, calls = random_signal_model(seed), np.random.default_rng(seed), []
    if seed % 4 == 3:
        channels = (replace(own, exponent=int(random.choice([-100, 100]))) for own in model.front_end.channels)
        model = model.behind(replace(model.front_end, channels=tuple(channels)))
    signal, window = Runtime(encode(model)), model.front_end.framing.window
    for length in 2 * window + 3, window - 1, window:
        x = random_readings(random, length, len(model.front_end.channels))
        odd = random.random(x.shape) < 0.1
        x[odd] = random.choice(np.float32([*ODD_FLOATS, 0.49999997, 0.5, -2.5, 32767.5, 1e-28, 3e32]), odd.sum())
        calls += [(f"front.push({floats(one)})", next(iter(signal.push(one).tolist()), None)) for one in x[:, None]]
        calls.append(("front.restart()", signal.restart()))
    check_calls(model, [*calls, ("front.push([])", "ValueError"), ("self_test()", True)])


@pytest.mark.parametrize("kind", ["rows", "teachable"])
def test_it_asks_for_the_labels_that_c_does(check_calls, kind):
    runtime, x = Runtime(encode(MODELS[kind])), random_rows(1, 300, 4)
    runtime.ask(7)
    calls = [("device.ask_every(7)", None)]
    for number, row in enumerate(x):
        answers = runtime.replay(row[None], [number % 3])
        calls.append((f"answer(device.step({floats(row)}))", answers.table[0].tolist()))
        calls.append(("device.ask()", asked := bool(runtime.given[0] >= 0)))
        calls += [(f"device.feedback({floats(row)}, 'c{number % 3}')", None)] * asked
    assert calls.count(("device.ask()", True)) > 15
    check_calls(MODELS[kind], calls)


@pytest.mark.parametrize("model", [random_model(0, terms=4), MODELS["rows"], MODELS["teachable"]])
def test_it_takes_the_states_that_c_takes_and_no_other_changes_it(check_calls, model):
    runtime, x = Runtime(encode(model)), random_rows(0, 60, 4)
    runtime.replay(x, np.arange(60) % 2)
    if model.teaching is not None:
        runtime.teach(x, np.arange(60) % 4)
    saved, fresh = runtime.save(), Runtime(encode(model))
    states = [saved, saved + b"\0", *(saved[:length] for length in range(len(saved)))]
    for at in range(len(saved) - 5):
        for part in b"\0", b"\2", b"\xff", b"\x80\0":
            states.append(seal(saved[:at] + part + saved[at + len(part) : -5]))
    calls = [call for state in states for call in restoring(fresh, state)]
    assert {outcome for _, outcome in calls[::2]} >= {True, "ValueError"}
    check_calls(model, [*calls, ("self_test()", True)])


def test_examples_carry_over_to_a_model_with_the_same_axes_and_more_classes(check_calls):
    old, teaching = Runtime(encode(MODELS["teachable"])), MODELS["teachable"].teaching
    old.teach(random_rows(0, 9, 4), [0, 1, 3] * 3)
    more = replace(teaching, weights=np.insert(teaching.weights, 3, 8), means=np.insert(teaching.means, 3, 9, axis=0))
    model = replace(random_model(6, classes=4, terms=12), teaching=more)
    examples = {"c0": 3, "c1": 3, "c2": 0, "c3": 0, "spare 1": 3}
    check_calls(model, [*restoring(Runtime(encode(model)), old.save()), ("device.examples", examples)])


def test_an_update_is_loaded_only_if_it_is_whole_and_of_the_same_schema_and_parts(check_calls):
    update, x = encode(random_model(6, classes=3)), random_rows(0, 1, 4)
    refused = [b"", update[:-1], update[:40] + b"?" + update[41:], seal(update[:5] + b"\4" + update[6:-5])]
    refused += [encode(random_model(6, classes=2)), encode(MODELS["teachable"])]
    calls = [(f"answer(load({update!r}).predict({floats(x)}))", Runtime(update).predict(x).table[0].tolist())]
    check_calls(MODELS["rows"], calls + [(f"load({data!r})", "ValueError") for data in refused])


def test_a_wrong_argument_is_refused_and_changes_nothing(check_calls):
    wrong = ["step([1, 2, 3])", "observe([1] * 5)", "feedback([1] * 4, 0)", "feedback([1] * 4, 'spare 1')", "pin(9)"]
    wrong += [
        "feedback([1] * 4, 'c0', age=-1)",
        "teach([1] * 4, 'c9')",
        "teach([], 'c0')",
        "forget(0)",
        "ask_every(-1)",
    ]
    calls = [(f"device.{call}", "ValueError") for call in wrong] + [("device.step(['1'] * 4)", "TypeError")]
    check_calls(MODELS["teachable"], [*calls, ("saved()", Runtime(encode(MODELS["teachable"])).save().hex())])


def test_categories_and_labels_are_values_as_on_the_host_and_any_text_stays_text(check_calls, micropython):
    texts = '"""\nraise SystemExit(3) #', "$name [teach] \\", "größe\u2028\r😀"
    inputs = Input(texts[0], texts), Input(texts[1], ("5", "7")), Input(texts[2]), Input("x")
    model = replace(MODELS["rows"], schema=Schema(inputs, "label", ("-1", "0", "2")))
    runtime, calls = Runtime(encode(model)), [("device.classes", [-1, 0, 2])]
    for number in range(6):
        row = [texts[number % 3], [5, 7.0, None][number // 2], number / 2, None]
        runtime.feedback(np.float32([number % 3, [0, 1, np.nan][number // 2], number / 2, np.nan]), number % 3)
        calls += [(f"device.feedback({row!r}, {[-1, 0, 2][number % 3]})", None), ("saved()", runtime.save().hex())]
    check_calls(model, [*calls, ("device.predict(['other', 5, 0, 0])", "ValueError")])
    assert micropython("examples/model/main.py").stdout.count("\n") == 7
