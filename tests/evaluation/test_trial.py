import numpy as np
import pytest
from models import random_model, random_rows
from sklearn import metrics
from users import machine, machine_model

import edgefourier
from edgefourier.evaluation.metrics import Confusion
from edgefourier.evaluation.schedule import Schedule
from edgefourier.evaluation.timeline import Timeline
from edgefourier.evaluation.trial import run_trials
from edgefourier.logs.schema import Block
from edgefourier.model import encode
from edgefourier.runtime import Runtime


def test_metrics_are_scikit_learns():
    random = np.random.default_rng(0)
    y = random.integers(-2, 3, 500).astype(np.int32)
    answers = np.where((random.random(500) < 0.5) & (y >= 0), y, random.integers(0, 4, 500))
    confusion = Confusion(4)
    confusion.add(y, answers)
    y, answers = y[y != -1], answers[y != -1]
    assert confusion.accuracy == metrics.accuracy_score(y, answers)
    assert confusion.kappa == pytest.approx(metrics.cohen_kappa_score(y, answers))
    assert confusion.recall == [*metrics.recall_score(y, answers, labels=[0, 1, 2], average=None), None]
    assert (confusion.counts[:4] == metrics.confusion_matrix(y, answers, labels=range(4))).all()


def test_kappa_is_undefined_where_chance_is_always_right():
    confusion = Confusion(2)
    confusion.add(np.ones(5, np.int32), np.ones(5, np.uint8))
    assert (confusion.accuracy, confusion.kappa) == (1, None)


def test_a_timeline_stays_small_and_loses_no_count():
    codes, timeline = np.random.default_rng(0).integers(-1, 3, 100_000), Timeline(3)
    for part in np.split(codes, [1, 512, 513, 30_000]):
        timeline.add(part)
    spans = np.split(codes, range(timeline.span, len(codes), timeline.span))
    assert timeline.counts.tolist() == [np.bincount(span[span >= 0], minlength=3).tolist() for span in spans]
    assert 256 <= len(spans) <= 512


@pytest.mark.parametrize("mistakes_only", [False, True])
@pytest.mark.parametrize("delay", [0, 100, 1000])
def test_a_trial_is_what_firmware_would_do_row_by_row(delay, mistakes_only):
    model, x = encode(random_model(2, classes=3)), random_rows(0, 1500, 4)
    y = np.repeat(np.random.default_rng(0).choice([0, 1, 1, 2], 150), 10).astype(np.int32)
    device, answers, latest, last_labels = Runtime(model), [], np.bincount(y).argmax(), []
    for row in range(len(y)):
        answers.append(device.predict(x[row, None]).labels[0])
        last_labels.append(latest)
        device.observe(x[row])
        if (due := row - delay) >= 0 and due % 3 == 2 and not (mistakes_only and answers[due] == y[due]):
            device.feedback(x[due], latest := y[due], delay)
    blocks = [Block(x, y)[start : start + 70] for start in range(0, len(y), 70)]
    [trial] = run_trials(model, blocks, [Schedule(3, delay=delay, mistakes_only=mistakes_only)])
    assert trial.accuracies() == {
        "model": np.mean(answers == y),
        "frozen": np.mean(Runtime(model).predict(x).labels == y),
        "last_label": np.mean(last_labels == y),
        "majority": np.bincount(y).max() / len(y),
    }


def test_unlabelled_rows_are_not_scored_and_unknown_labels_are_misses():
    rows = machine(400, seed=1)
    rows.loc[:99, "state"], rows.loc[300:, "state"] = None, "melted"
    with pytest.warns(edgefourier.EdgefourierWarning, match="melted"):
        result = edgefourier.evaluate(machine_model(), rows, label_every=1)
    assert (result.rows, result.labels_given, result.unknown_labels) == (300, 200, 100)
    assert result.accuracy == sum(row[label] for label, row in result.confusion.items()) / 300
