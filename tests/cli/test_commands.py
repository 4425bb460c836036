import inspect
import json
import re
import tracemalloc
from dataclasses import fields
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from users import column, machine, machine_model, slope, steps

import edgefourier
from edgefourier import api
from edgefourier.api.reading import ReadKeywords
from edgefourier.cli import model_views
from edgefourier.logs import ReadOptions
from edgefourier.packing import Forecast
from edgefourier.packing.flags import Flags
from edgefourier.runtime.parity import Parity


@pytest.mark.slow
def test_the_demo_beats_a_frozen_model_at_each_rate(run):
    lines = [line for line in run("demo").out.splitlines() if "%" in line]
    *rows, (first, *later) = [list(map(float, re.findall(r"([\d.]+)%", line))) for line in lines]
    assert min(later) > first + 10
    assert len(rows) == 3 and rows[0][0] > 88
    assert all(model > max(baselines) + 15 for model, *baselines in rows)


def test_the_demo_log_is_a_clean_csv(run):
    assert "18,000 rows" in run("demo --save-log pump.csv").out
    log = pd.read_csv("pump.csv")
    assert len(log) == 18_000 and set(log.state) == {"ok", "worn", "blocked"}


def test_a_demo_s_log_replaces_only_an_empty_file_or_another_demo_s(run, refused):
    Path("main.c").write_text("\nint main(void) { return 0; }\n")
    for line in "--save-log log.csv", "--signals --save-log log.csv", "--save-log main.c", "--save-log model.efp":
        assert "is not a demo's log" in refused(f"demo {line}")
    Path("demo.csv").touch()
    for flag, rows in ("", 18_000), ("--signals", 172_800), ("", 18_000):
        run(f"demo {flag} --save-log demo.csv")
        assert Path("demo.csv").read_text().count("\n") == 1 + rows


def test_pack_writes_the_same_bytes_as_python_and_prints_the_forecast(run):
    result = run("pack log.csv -o new.efp --label-every 5")
    assert Path("new.efp").read_bytes() == bytes(machine_model()) and not result.err
    forecast = machine_model().forecast
    for name, share in ("one label in 5", forecast.accuracy), ("frozen model", forecast.frozen):
        assert re.search(rf"{name} +{share:.1%}", result.out)
    assert "majority class" in result.out and "last label" in result.out and "does not help" not in result.out


def test_pack_says_when_adapting_does_not_help(run):
    steps(["a", "b"], 2000).to_csv("steady.csv", index=False)
    assert "Adapting does not help" in run("pack steady.csv -o new.efp").out


def test_pack_says_when_a_baseline_is_as_good():
    model = edgefourier.Model(bytes(machine_model()))
    model._forecast = Forecast(rows=100, accuracy=0.8, unlabelled=0.6, frozen=0.6, majority=0.5, last_label=0.9)
    assert "no better than answering the last label" in list(model_views.packed("m", model))[-1]


def test_pack_keeps_to_its_budgets(run):
    run("pack log.csv -o new.efp --max-bytes 200 --max-ram 90")
    summary = json.loads(run("inspect new.efp --json").out)
    assert summary["bytes"] == Path("new.efp").stat().st_size <= 200 and sum(summary["ram"].values()) <= 90


def test_each_flag_of_pack_reaches_the_packer(run, monkeypatch):
    calls = []

    def record(sources, read, options, **rest):
        calls.append((read, options, rest))
        raise edgefourier.EdgefourierError("recorded")

    monkeypatch.setattr(api.packing, "pack_sources", record)
    run(
        "pack log.csv -o new.efp --max-bytes 900 --max-ram 800 --label-every 7 --burst 6 --delay 5 --mistakes-only "
        "--balance --no-refine --method fct --detector adwin --seed 4 --skip-unreadable --like model.efp --label a "
        "--ignore b --ignore c --numeric d --categorical e --separator tab --decimal , --encoding cp1252 --no-header "
        "--skip-lines 2",
        status=2,
    )
    [(read, options, rest)] = calls
    assert read == ReadOptions("a", ("b", "c"), ("d",), ("e",), "tab", ",", "cp1252", False, "2")
    assert (options.max_bytes, options.max_ram, options.refine, options.balance) == (900, 800, False, True)
    assert list(vars(options.schedule).values()) == [7, 6, 5, True, False]
    assert (options.settings.method, options.settings.detector, options.settings.seed) == ("fct", "adwin", 4)
    assert rest["skip_unreadable"] and rest["like"].schema.label == "state"


@pytest.mark.slow
@pytest.mark.workers
def test_pack_takes_a_folder_and_can_skip_a_bad_log(run, refused):
    Path("fleet").mkdir()
    for seed in range(2):
        machine(1000, seed).to_csv(f"fleet/{seed}.csv", index=False)
    Path("fleet/broken.csv").write_text("")
    assert "broken.csv" in refused("pack fleet -o new.efp")
    assert "broken.csv" in run("pack fleet -o new.efp --skip-unreadable").err
    run("pack fleet/0.csv fleet/1.csv -o same.efp --jobs 2")
    assert Path("new.efp").read_bytes() == Path("same.efp").read_bytes()


def test_predict_prints_what_python_gives(run):
    table, expected = run("predict model.efp later.csv").out, edgefourier.predict("model.efp", "later.csv")
    assert table.startswith("prediction,confidence,concept,unfamiliar\n")
    assert column(table, "prediction") == expected.label.tolist()
    assert list(map(int, column(table, "concept"))) == expected.concept.tolist()
    confidence = np.array(column(table, "confidence"), float)
    assert (
        confidence == pytest.approx(expected.confidence, abs=5e-4) and 0.49 < confidence.min() < confidence.max() <= 1
    )


def test_a_rows_own_label_has_no_effect_on_its_prediction(run):
    later = pd.read_csv("later.csv")
    later.loc[700:, "state"] = later.state[700:].map({"ok": "worn", "worn": "ok"})
    later.to_csv("flipped.csv", index=False)
    true, flipped = (run(f"predict model.efp {log}.csv").out.splitlines()[1:] for log in ("later", "flipped"))
    assert true[:701] == flipped[:701] and true[701:] != flipped[701:]


@pytest.mark.slow
def test_predict_needs_no_more_memory_for_a_longer_log(run, monkeypatch):
    monkeypatch.setattr("edgefourier.logs.captures.text._BATCH_CHARACTERS", 20_000)
    monkeypatch.setattr("edgefourier.cli.commands.write", len)
    peaks = []
    for rows in 15_000, 60_000:
        machine(rows).to_csv("long.csv", index=False)
        tracemalloc.start()
        run("predict model.efp long.csv")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]


def test_evaluate_scores_what_predict_prints(run):
    hits = np.array(column(run("predict model.efp later.csv").out, "prediction")) == pd.read_csv("later.csv").state
    scores = json.loads(run("evaluate model.efp later.csv --label-every 1 --json").out)
    assert scores["accuracy"] == hits.mean() > 0.9 and scores["frozen"] < 0.65
    assert re.search(rf"this model +{hits.mean():.1%} +kappa", run("evaluate model.efp later.csv --label-every 1").out)


def test_evaluate_follows_the_schedule(run):
    def scores(flags):
        return json.loads(run(f"evaluate model.efp later.csv --json {flags}").out)

    assert [scores(f"--label-every {every}")["labels_given"] for every in (1, 20, 0)] == [2000, 100, 0]
    mistakes = scores("--label-every 1 --mistakes-only")
    assert mistakes["labels_given"] == round(2000 * (1 - mistakes["accuracy"]))
    assert scores("--label-every 20 --burst 30")["labels_given"] == 90
    assert scores("--delay 200")["accuracy"] < scores("")["accuracy"] - 0.2


def test_inspect_accounts_for_every_byte(run):
    summary = json.loads(run("inspect model.efp --json").out)
    assert summary["bytes"] == sum(summary["flash"].values()) == Path("model.efp").stat().st_size
    assert summary["concepts"] == len(summary["strongest"]) >= 2 and summary["terms"] >= 2
    assert re.search(r"bits +for worn +.*load", run("inspect model.efp").out)


def test_verify_agrees(run):
    assert "agree bit for bit on 2,000 rows" in run("verify model.efp later.csv").out
    assert json.loads(run("verify model.efp later.csv --json").out)["first_differing_row"] is None


def test_verify_ends_with_status_1_and_the_row_at_a_difference(run, monkeypatch):
    monkeypatch.setattr(api.firmware, "compare", lambda *_: Parity(rows=17, first_difference=17, detail="scores"))
    machine(20).to_csv("short.csv", index=False)
    assert "row 17: scores" in run("verify model.efp short.csv", status=1).out


def test_verify_on_a_chip_gives_its_costs(run, need):
    need("arm-none-eabi-gcc", "qemu-system-arm")
    machine(50).to_csv("short.csv", index=False)
    costs = json.loads(run("verify model.efp short.csv --chip cortex-m0 --json").out)
    assert all(costs[key] > 0 for key in ("code_bytes", "stack_bytes", "predict_instructions", "feedback_instructions"))
    table = run("verify model.efp short.csv --chip cortex-m0").out
    assert re.search(rf"code +{costs['code_bytes']:,}", table)
    assert re.search(rf"step +{costs['step_instructions']:,.0f} +{costs['step_instructions_worst']:,}", table)


def test_export_lists_the_files_it_wrote(run):
    listed = run("export model.efp -o firmware --for arduino --name pump").out.splitlines()
    assert all(Path(file).is_file() for file in listed) and any(file.endswith("pump.ino") for file in listed)


def test_merge_adds_what_a_device_learnt(run):
    device = edgefourier.Device(model := edgefourier.pack(slope(1), label_every=1))
    device.replay(slope(-1, 400))
    model.save("one.efp")
    Path("field.state").write_bytes(device.save())
    Path("idle.state").write_bytes(edgefourier.Device(model).save())
    table = run("merge one.efp field.state idle.state -o new.efp").out
    assert re.search(r"field.state .* added", table) and re.search(r"idle.state .* weak", table)
    assert edgefourier.load("new.efp").summary.concepts == model.summary.concepts + 1


@pytest.mark.parametrize("method", ["ep", "ep-accuracy", "fct", "cbdt"])
def test_learn(run, method):
    result = json.loads(run(f"learn log.csv --method {method} --json").out)
    assert result["accuracy"] > 0.8 and result["rows"] == 3000 and result["rows_per_second"] > 0
    assert (result["pool_bytes"] > 0) == (method != "cbdt")
    assert f"{result['accuracy']:.1%}" in run(f"learn log.csv --method {method}").out


@pytest.mark.parametrize("command", ["pack", "predict", "evaluate", "verify", "learn"])
def test_each_command_that_reads_a_log_takes_every_reading_option(run, command):
    flags = [field.name for field in fields(ReadOptions) if field.name not in ("labelled", "sampling")]
    assert list(ReadKeywords.__annotations__) == flags
    text = run(f"{command} --help").out
    assert all(f"--{flag.replace('_', '-')}" in text for flag in flags)


@pytest.mark.parametrize("command", ["pack", "evaluate", "export", "merge", "learn"])
def test_help_states_the_defaults_that_hold(run, command):
    parameters = inspect.signature(getattr(edgefourier, command)).parameters
    entries = (" ".join(entry.split()) for entry in re.split(r"\n  (?=-)", run(f"{command} --help").out))
    stated = dict(
        re.findall(r"^--([\w-]+) .*\(default: (?:the old model's, or )?(\S+)\)", "\n".join(entries), re.MULTILINE)
    )
    defaults = {
        flag: parameters[{"for": "target"}.get(flag, flag.replace("-", "_"))] for flag in stated.keys() - {"encoding"}
    }
    assert defaults and all(
        stated[flag] == str(getattr(Flags, own.name) if own.default is None else own.default)
        for flag, own in defaults.items()
    )


def test_the_version_is_the_same_everywhere(run, root):
    version = run("--version").out.split()[-1]
    assert f'\nversion = "{version}"' in (root / "pyproject.toml").read_text()
    assert f'EDGEF_VERSION "{version}"' in (root / "c_src/src/edgefourier.h").read_text()


def test_explain_prints_reasons_that_add_up_to_the_lead(run):
    line = "explain model.efp later.csv --row 700"
    found, answer = (
        json.loads(run(f"{line} --json").out),
        column(run("predict model.efp later.csv").out, "prediction")[699],
    )
    assert found["label"] == answer and sum(reason["bits"] for reason in found["reasons"]) == found["lead"]
    out = run(f"{line} --all-terms --against {found['rival']}").out
    assert f"answers {answer}" in out and f"over {found['rival']} is {found['lead']:.2f} bits" in out
    assert re.findall(r"^ +([-+][\d.]+) ", out, re.MULTILINE) == [f"{one['bits']:+.2f}" for one in found["reasons"]]


def test_inspect_lists_every_term_if_asked(run):
    model = edgefourier.pack(
        slope(1).assign(**{f"c{at}": slope(1).a * at + slope(1).b ** at for at in range(1, 5)}), label="label"
    )
    model.save("many.efp")
    short, whole = (re.findall(r"bits .*", run(f"inspect many.efp {flag}").out) for flag in ("", "--all-terms"))
    assert len(short) < len(whole) == model.summary.concepts * model.summary.terms
    assert len(json.loads(run("inspect many.efp --json").out)["effects"][0]) == model.summary.terms


def test_evaluate_prints_precision_and_each_group(run):
    machine(1000, seed=1).assign(unit=np.repeat(["u1", "u2"], 500)).to_csv("units.csv", index=False)
    out, result = (
        run("evaluate model.efp units.csv --group unit").out,
        api.evaluate("model.efp", "units.csv", group="unit"),
    )
    assert re.search(rf"ok +\d+ +{result.recall['ok']:.1%} +{result.precision['ok']:.1%}", out)
    assert re.search(rf"u2 +500 +{result.groups['u2'].accuracy:.1%} +{result.groups['u2'].frozen:.1%}", out)
    assert json.loads(run("evaluate model.efp units.csv --group unit --json").out)["groups"]["u1"]["rows"] == 500


def test_a_compiled_model_is_exported_and_verified(run, need):
    need("cc")
    assert "model.efp.c" in run("export model.efp -o compiled --compiled").out
    assert "model_data" not in Path("compiled/src/model.efp.h").read_text()
    assert "The compiled model and its Python twin agree" in run("verify model.efp later.csv --compiled").out
