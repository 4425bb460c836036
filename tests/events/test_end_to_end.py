"""`--background`, from takes to firings, on the demo's made-up wand."""

import json
import pickle
import re
from functools import cache

import numpy as np
import pandas as pd
import pytest
from c.compilers import C99, SANITIZERS, build_sketch, run

import edgefourier
from edgefourier import cli
from edgefourier.demos import wand

pytestmark = pytest.mark.slow
SCAN = 'if (scanf("%f %f %f %d", readings, readings + 1, readings + 2, &held) != 4) {\n exit(0);\n }\n'
AXES = list(wand.COLUMNS[:3])


def frame(x, label):
    return pd.DataFrame(x, columns=AXES).assign(label=label)


def performance(gestures=wand.GESTURES * 10, seed=1):
    return frame(*wand.performance(gestures, seed))


def log_of(takes):
    return pd.concat(frame(x, label).assign(take=at) for at, (label, x) in enumerate(takes))


def pack(takes, **options):
    return edgefourier.pack(log_of(takes), label="label", recording="take", background="idle", rate=100, **options)


@cache
def model_with(**options):
    return pack(wand.takes(), **options)


def fired(model, x):
    return [event for event in edgefourier.predict(model, pd.DataFrame(x, columns=AXES)).event if event is not None]


def stretches(rows):
    """The label and the samples of each run of a label."""
    return [
        (own.label.iloc[0], own[AXES].to_numpy())
        for _, own in rows.groupby((rows.label != rows.label.shift()).cumsum())
    ]


def test_a_folder_of_takes_is_the_whole_job(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "takes").mkdir()
    for at, (label, x) in enumerate(wand.takes()):
        pd.DataFrame(x, columns=AXES).to_csv(f"takes/{label}.{at}.csv", index=False)
    performance().to_csv("field.csv", index=False)

    def said(line):
        assert cli.run(line.split()) == 0
        return "".join(capsys.readouterr())

    packing = said("pack takes -o wand.efp --label-from file --background idle --rate 100")
    assert "Found 18 events" in packing and "chose a window of 96" in packing and "too little background" in packing
    assert re.search(r"whole takes.*found +1[78].*false firings.* an hour.*delay", packing, re.DOTALL)
    events = [line.split(",")[-1] for line in said("predict wand.efp field.csv").splitlines()]
    assert list(filter(None, events)) == ["event", *wand.GESTURES * 10]
    scores = json.loads(said("evaluate wand.efp field.csv --json --report page.html"))
    assert (scores["found"], scores["false_firings"], scores["classes"]["flick"]["found"]) == (30, 0, 10)
    assert "false firings" in (tmp_path / "page.html").read_text("utf-8")
    assert re.search(r"18 events.*found +18", said("evaluate wand.efp takes"), re.DOTALL)
    assert "agree bit for bit" in said("verify wand.efp field.csv") and "'idle'" in said("inspect wand.efp")


@pytest.mark.parametrize("kind", ["trimmed", "repeats", "stretches"])
def test_takes_of_any_kind_give_a_model_that_fires_once_for_each_gesture(kind):
    rows, idle = performance(wand.GESTURES * 6, seed=2), [take for take in wand.takes() if take[0] == "idle"]
    if kind == "stretches":
        model = edgefourier.pack(rows, background="idle")
    elif kind == "trimmed":
        model = pack([take for take in stretches(rows) if take[0] != "idle"] + idle, window=112)
    else:
        joined = {name: [x - np.median(x, 0) for label, x in wand.takes() if label == name] for name in wand.GESTURES}
        model = pack([(name, np.add(np.concatenate(each), [0, 0, 1024])) for name, each in joined.items()] + idle)
    assert model.forecast.events == 18 and edgefourier.evaluate(model, performance()).f1 > 0.95


@pytest.mark.parametrize("background", ["handling", "never still", "a second"])
def test_an_hour_of_noise_and_a_stuck_sensor_fire_nothing(background):
    random, takes = np.random.default_rng(0), list(wand.takes())
    if background != "handling":
        walk = 300 * np.sin(np.arange(3000)[:, None] * [0.11, 0.07, 0.19]) + [0, 0, 1024]
        takes = [*takes[:18], ("idle", walk.round()[: 3000 if background == "never still" else 100])]
    model = pack(takes)
    sizes = np.geomspace(0.3, 100, 360_000)[:, None]
    assert fired(model, np.rint([-700, 700, 0] + sizes * random.normal(size=(360_000, 3)))) == []
    for level in 0, 1024, 32767, -32768:
        stuck = np.full((1000, 3), level)
        assert fired(model, stuck) == fired(model, np.vstack([random.normal([0, 0, 1024], 10, (500, 3)), stuck])) == []


def test_eagerness_trades_misses_for_false_firings():
    rows, device = performance(), edgefourier.Device(model_with())
    scores = edgefourier.evaluate(model_with(), rows).by_eagerness
    assert scores[-5].delay > scores[0].delay > scores[5].delay and scores[-5].false_firings <= scores[5].false_firings
    device.set_eagerness(-5)
    events = pickle.loads(pickle.dumps(device)).replay(rows).event
    assert (
        sum(event is not None for event in events) == scores[-5].found + scores[-5].confused + scores[-5].false_firings
    )
    with pytest.raises(edgefourier.EdgefourierError, match="from -5 to 5"):
        device.set_eagerness(6)


def test_steps_fire_as_a_replay_does_and_predictions_never_do():
    x, device = performance(wand.GESTURES)[AXES].to_numpy(), edgefourier.Device(model_with())
    windows = [x[end - 96 : end] for end in range(96, len(x), 12)]
    assert not any(device.predict(window).event for window in windows)
    assert tuple(filter(None, (device.step(window).event for window in windows))) == wand.GESTURES


def test_no_event_is_pieced_together_across_recordings():
    x = next(x for label, x in wand.takes(seed=3) if label == "shake")
    end = int(
        edgefourier.predict(model_with(), frame(x, None)).end[
            edgefourier.predict(model_with(), frame(x, None)).event == "shake"
        ][0]
    )
    single = log_of([(None, x[end - 96 : end])] * 10)
    assert not any(edgefourier.predict(model_with(), single, recording="take").event)


@pytest.mark.parametrize("budget", [{"max_bytes": 900}, {"max_ram": 700}, {"max_ram": 1500, "teachable": True}])
def test_the_budgets_hold(budget):
    model = model_with(**budget)
    assert model.summary.bytes <= budget.get("max_bytes", 4096) and sum(model.summary.ram.values()) <= budget.get(
        "max_ram", 4096
    )
    assert edgefourier.evaluate(model, performance()).f1 > 0.85


def test_an_update_keeps_the_background_the_firmware_and_what_was_taught():
    old = model_with(teachable=True)
    device = edgefourier.Device(old)
    device.teach_many(performance(("zigzag",) * 3, seed=4))
    assert device.examples["zigzag"] == 3 and device.examples["idle"] == 0
    scores = edgefourier.evaluate(
        old, performance((*wand.GESTURES, "zigzag") * 8), teach=performance(("zigzag",) * 5, seed=4)
    )
    assert scores.f1 > 0.9 and scores.classes["zigzag"].found >= 6
    new = edgefourier.pack(log_of(wand.takes(seed=5)), like=old)
    assert new._contents.fingerprint == old._contents.fingerprint and edgefourier.evaluate(new, performance()).f1 > 0.95
    updated = edgefourier.Device(new)
    updated.restore(device.save())
    assert list(filter(None, updated.replay(performance(("zigzag",) * 3)[AXES]).event)) == ["spare 1"] * 3


def test_the_example_learns_a_gesture_from_three_presses_and_then_fires_for_it(need, tmp_path):
    need("cc")
    edgefourier.export(model_with(teachable=True), tmp_path)
    source = (path := tmp_path / "examples/model/main.c").read_text()
    wiring = {
        r"(    readings\[.*\n)+": SCAN,
        r"(read_button\(void\)\n\{\n    return) 0": r"\1 held",
        r"#define EXAMPLE_ROWS \d+": "#include <stdlib.h>\nstatic int held;\n#define EXAMPLE_ROWS 30000",
    }
    for old, new in wiring.items():
        source = re.sub(old, new, source)
    path.write_text(source)
    run("cc", *C99, *SANITIZERS, f"-I{tmp_path}/src", path, *tmp_path.glob("src/*.c"), "-o", tmp_path / "program")

    def session(gestures, presses):
        rows = performance(gestures, seed=6)
        rows["label"] = ((rows.label.shift(-60) == "zigzag") & (rows.label.shift(-30) != "zigzag") & presses).astype(
            int
        )
        lines = rows.to_csv(sep=" ", header=False, index=False)
        return run(tmp_path / "program", input=lines, cwd=tmp_path).stdout.splitlines()[1:]

    assert {"taught example 3 of new class", "saved"} <= set(session(("zigzag",) * 3, True))
    assert session(("circle", "zigzag", "shake", "zigzag"), False) == [
        "examples restored",
        "circle",
        "new class",
        "shake",
        "new class",
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"background": "rest"}, "--background 'rest' is not a label.*'circle', 'flick', 'idle', 'shake'"),
        ({"window": 97}, "try --window 96"),
        ({"label_every": 5}, "takes no labels"),
        ({"max_ram": 100}, "--max-ram 100 is too small"),
    ],
)
def test_a_mistake_is_named(options, message):
    with pytest.raises(edgefourier.EdgefourierError, match=message):
        edgefourier.pack(log_of(wand.takes()), label="label", recording="take", **{"background": "idle"} | options)


def test_with_two_takes_of_a_gesture_it_cannot_tell_what_to_expect():
    assert "at least 3 times" in pack(list(wand.takes())[4:]).forecast.caution


@pytest.mark.parametrize("compiled", [False, True])
def test_each_chip_fires_as_the_host_does(chip, compiled):
    rows = pd.concat([performance((name,), seed=7).assign(take=at) for at, name in enumerate(wand.GESTURES)])
    model = model_with(max_ram=1200)
    assert len(fired(model, rows[AXES])) == 3
    result = edgefourier.verify(model, rows, chip=chip.name, compiled=compiled)
    assert result.first_differing_row is None and result.rows > 200


@pytest.mark.parametrize("teachable", [False, True])
def test_micropython_fires_as_the_host_does_and_runs_the_example(need, tmp_path, teachable):
    need("micropython")
    model = model_with(teachable=True) if teachable else model_with()
    edgefourier.export(model, tmp_path, target="micropython")
    x = performance(wand.GESTURES, seed=7)[AXES].to_numpy()
    (tmp_path / "readings.json").write_text(json.dumps(x.tolist()))
    example = (tmp_path / "examples/model/main.py").read_text()
    example = re.sub(r"(?s)    return \[\n.*?\n    \]", "    return next(READINGS)", example, count=1)
    example = re.sub(r"time\.sleep_us.*", "pass", example).replace("range(100)", f"range({(len(x) - 96) // 12})")
    (tmp_path / "main.py").write_text(f"import json\nREADINGS = iter(json.load(open('readings.json')))\n{example}")
    lines = run("micropython", "-X", "heapsize=8M", "main.py", cwd=tmp_path).stdout.splitlines()
    assert lines[2:] == fired(model, x) == list(wand.GESTURES)


@pytest.mark.parametrize("options", [{"max_ram": 1200}, {"max_ram": 1100, "teachable": True}], ids=["plain", "taught"])
def test_the_examples_build_without_a_warning_and_the_sketch_fits_an_uno(need, tmp_path, options):
    need("cc", "arduino-builder")
    edgefourier.export(model_with(**options), tmp_path / "c")
    sources = tmp_path / "c/examples/model/main.c", *tmp_path.glob("c/src/*.c")
    run("cc", *C99, f"-I{tmp_path}/c/src", *sources, "-o", tmp_path / "program")
    assert run(tmp_path / "program", cwd=tmp_path).stdout == "self-test passed\n"
    edgefourier.export(model_with(**options), tmp_path / "libraries/edgefourier", target="arduino")
    built = build_sketch(tmp_path)
    assert int(re.search(r"Global variables use (\d+) bytes", built.stdout)[1]) < 1750


def test_a_long_window_tells_a_knock_from_the_double_knock_that_it_is_part_of():
    random, ring = np.random.default_rng(0), np.exp(-np.arange(12) / 3) * np.cos(2.2 * np.arange(12))

    def take(label):
        x, first = random.normal(0, 8, (400, 3)), random.integers(100, 200)
        for start in [first, first + random.integers(22, 36)][: ["idle", "knock", "double"].index(label)]:
            x[start : start + 12] += random.uniform(300, 600) * np.outer(ring, [1, 0.4, 0.7])
        return x.round()

    model = pack([(label, take(label)) for label in ["knock", "double", "idle"] * 10], window=112)
    assert sum(fired(model, take(label)) == [label] for label in ["knock", "double"] * 20) >= 38
