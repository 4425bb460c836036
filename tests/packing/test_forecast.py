"""The forecast comes from rows that a device could not have seen, and says when it cannot tell."""

import numpy as np
import pandas as pd
import pytest
from takes import PACES, shaking, write_takes

import edgefourier
from edgefourier.cli import model_views
from edgefourier.packing.forecast import TOO_SHORT, TOO_UNIFORM, TOO_VARIED
from edgefourier.packing.overlap import OVERLAPPING


def wearer(number, rows=300):
    """The class shows faintly in one input, and plainly in another, but there each wearer has levels of their own."""
    random = np.random.default_rng(number)
    y = random.integers(2, size=rows)
    own = random.normal(2 * number + (y + number // 2) % 2, 0.1)
    return pd.DataFrame({"faint": random.normal(y), "own": own, "who": number, "label": y})


def test_groups_are_held_out_whole():
    log = pd.concat([wearer(number) for number in np.random.default_rng(0).permutation(12)])
    grouped = edgefourier.pack(log, group="who", label_every=0).forecast
    mixed = edgefourier.pack(log.sample(frac=1, random_state=0), ignore=["who"], label_every=0).forecast
    assert (grouped.held_out, mixed.held_out) == ("whole groups", "later rows")
    assert grouped.accuracy < 0.75 < 0.9 < mixed.accuracy


def test_logs_are_held_out_whole():
    forecast = edgefourier.pack([wearer(number) for number in range(12)], ignore=["who"], label_every=0).forecast
    assert forecast.held_out == "whole logs" and forecast.accuracy < 0.75


def test_the_range_holds_what_comes_and_is_narrow_where_nothing_changes():
    log, later = (wearer(number, 4000)[["faint", "label"]] for number in (0, 1))
    model = edgefourier.pack(log, label_every=0)
    forecast = model.forecast
    assert forecast.low < edgefourier.evaluate(model, later, label_every=0).accuracy < forecast.high
    assert forecast.high - forecast.low < 0.12 and forecast.caution is None


@pytest.mark.parametrize(("rows", "order", "caution"), [(120, "faint", TOO_SHORT), (2000, "label", TOO_UNIFORM)])
def test_it_says_when_the_log_cannot_tell(rows, order, caution):
    log = wearer(0, rows)[["faint", "own", "label"]].sort_values(order, kind="stable")
    assert edgefourier.pack(log).forecast.caution == caution


def test_the_last_label_baseline_gets_only_the_labels_that_the_device_would():
    log = wearer(0, 2000)[["own", "label"]]
    log = log.iloc[np.lexsort([log.label, np.arange(2000) // 100])]
    always, mistakes = (edgefourier.pack(log, label_every=1, mistakes_only=each).forecast for each in (False, True))
    assert mistakes.last_label < 0.6 < 0.95 < always.last_label


def said(model):
    return " ".join(model_views.packed("model.efp", model))


@pytest.mark.parametrize("dropouts", [False, True])
def test_one_take_of_each_class_gives_no_figure(tmp_path, dropouts):
    """Only the take tells the classes apart, and its later windows would be answered perfectly."""
    random, ticks = np.random.default_rng(0), 10 * np.arange(3000) + 2000 * dropouts * (np.arange(3000) // 500)
    write_takes(
        tmp_path, 1, lambda _: np.c_[ticks, random.normal(0, random.uniform(20, 200, 3), (3000, 3))], "ms,x,y,z"
    )
    model = edgefourier.pack(tmp_path, label_from="file", window=64)
    assert model.forecast.caution == TOO_UNIFORM and (model.forecast.low, model.forecast.high) == (0, 1)
    assert "cannot tell" in said(model) and "at least three times" in said(model) and "%" not in said(model)


def test_nor_does_one_recording_in_which_the_classes_take_turns():
    random, kinds = np.random.default_rng(0), [*PACES] * 8
    log = pd.DataFrame(np.vstack([shaking(random, kind, 400) for kind in kinds]), columns=[*"xyz"])
    assert edgefourier.pack(log, np.repeat(kinds, 400), window=64).forecast.caution == TOO_UNIFORM


@pytest.mark.parametrize(("hop", "grouped"), [(8, False), (48, False), (64, False), (32, True)])
@pytest.mark.slow
def test_nor_do_shuffled_windows_that_share_samples_unless_groups_part_them(hop, grouped):
    random, kinds = np.random.default_rng(0), [*PACES] * 3
    takes = [shaking(random, kind, 64 + 49 * hop) for kind in kinds]
    windows = np.array([take[start : start + 64] for take in takes for start in range(0, 50 * hop, hop)])
    order, groups = random.permutation(len(windows)), np.arange(len(windows)) // 150
    model = edgefourier.pack(windows[order], np.repeat(kinds, 50)[order], group=groups[order] if grouped else None)
    is_leaky = hop < 64 and not grouped
    assert model.forecast.caution == (OVERLAPPING if is_leaky else None)
    assert ("cannot tell" in said(model)) == is_leaky


def test_a_few_perfect_takes_do_not_promise_perfection(tmp_path):
    random = np.random.default_rng(0)
    model = edgefourier.pack(
        write_takes(tmp_path, 2, lambda kind: shaking(random, kind, 3000)), label_from="file", window=64
    )
    assert model.forecast.accuracy == 1 and 0.85 < model.forecast.low < 0.92
    assert "Accuracy to expect with no labels" in said(model)


def test_a_range_over_forty_points_wide_is_not_shown():
    """The sign that holds for most wearers is reversed for a few."""
    log = pd.concat([wearer(number).assign(own=0) for number in range(9)])
    log["faint"] = (log.faint + 3 * log.label - 2) * np.where(log.who % 4 == 3, -1, 1)
    model = edgefourier.pack(log, group="who", ignore="own", label_every=0)
    assert model.forecast.high - model.forecast.low > 0.4 and model.forecast.caution == TOO_VARIED
    assert "record more takes" in said(model) and "%" not in said(model)


@pytest.mark.parametrize(("length", "told"), [(104, False), (400, True)])
def test_teaching_is_forecast_only_from_enough_windows_apart_from_the_examples(tmp_path, length, told):
    random = np.random.default_rng(6)
    write_takes(tmp_path, 3, lambda kind: shaking(random, kind, length + random.integers(20), random.uniform(200, 400)))
    model = edgefourier.pack(tmp_path, label_from="file", window=64, hop=8, teachable=True)
    taught = model.forecast.teaching
    assert (taught is not None) == told and (not told or min(taught.taught_one, taught.taught_five) > 0.9)
