"""Arrays of windows, in the Python API and in scikit-learn."""

import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from users import machine_model, shaker, shaker_model

import edgefourier
from edgefourier import Device, EdgefourierError
from edgefourier.sklearn import WindowClassifier


def windows(takes=3, seed=0):
    log = shaker(takes, 384, seed)
    return log[["ax", "az"]].to_numpy().reshape(-1, 64, 2), log.state.to_numpy()[::64], log["take"].to_numpy()[::64]


def test_an_array_of_windows_packs_and_predicts():
    (x, y, takes), (new, truth, _) = windows(), windows(seed=1)
    model = edgefourier.pack(x, y, group=takes, hop=16)
    assert (model.summary.signal.window, model.summary.signal.hop) == (64, 16)
    assert (edgefourier.predict(model, new).label == truth).mean() > 0.95
    assert edgefourier.evaluate(model, new, truth).rows == edgefourier.verify(model, new, truth).rows == len(new)


def test_a_window_gets_one_answer_however_it_is_given():
    log, device = shaker(1, 384, seed=2), Device(shaker_model())
    x = log[["ax", "az"]].to_numpy().reshape(-1, 64, 2)
    stacked, streamed = device.predict_many(x), device.predict_many(log[["az", "ax"]])
    assert streamed.end[::2].tolist() == stacked.end.tolist() == list(range(64, len(log) + 1, 64))
    assert streamed.confidence[::2].tolist() == stacked.confidence.tolist()
    assert [device.predict(window).label for window in x] == stacked.label.tolist()
    assert device.predict(log[["az", "ax"]][-64:]) == device.predict(x[-1]) == device.predict(x[-1].tolist())
    assert (device.probabilities(x).argmax(axis=1) == np.searchsorted(shaker_model().classes, stacked.label)).all()


@pytest.mark.filterwarnings("ignore:the new model needs")
def test_a_device_adapts_to_windows_as_to_rows_and_merges_what_it_learnt():
    x, y, _ = windows(20, seed=1)
    order = np.random.default_rng(0).permutation(len(y))
    x, swapped = x[order], np.select([y == "hum", y == "still"], ["still", "hum"], y)[order]
    model = edgefourier.pack(shaker(), window=64, recording="take", label_every=1)
    one_by_one, replayed = Device(model), Device(model)
    for window, label in zip(x, swapped, strict=True):
        one_by_one.observe(window)
        one_by_one.feedback(window, label)
    answers = replayed.replay(x, swapped).label
    assert one_by_one.save() == replayed.save() == pickle.loads(pickle.dumps(replayed)).save()
    assert (answers == swapped)[-50:].mean() > 0.9
    merged = edgefourier.merge(model, [replayed.save()]).model
    assert (merged.summary.concepts, merged.summary.signal) == (model.summary.concepts + 1, model.summary.signal)


@pytest.mark.filterwarnings("ignore:the array")
def test_a_wrong_shape_or_a_window_with_no_reading_is_refused():
    (x, y, _), device = windows(), Device(shaker_model())
    holed = x.copy()
    holed[3, :40] = np.nan
    for call, cause in [
        (lambda: device.predict_many(x.transpose(0, 2, 1)), r"shape \(64, 2\), which is samples by channels"),
        (lambda: device.predict(x[0, :63]), "one window of 64 samples"),
        (lambda: device.predict_many(holed), "1 of the array's windows lack a reading"),
        (lambda: Device(machine_model()).predict_many(np.zeros((2, 5, 3))), "packed without a window"),
        (lambda: edgefourier.pack(x, y[1:]), "54 windows need as many labels"),
        (lambda: edgefourier.pack(x, y, window=32), "windows of 64 samples"),
    ]:
        with pytest.raises(EdgefourierError, match=cause):
            call()


def test_the_estimator_cross_validates_and_takes_one_channel_as_a_table():
    x, y, takes = windows()
    assert cross_val_score(WindowClassifier(label_every=0), x, y, cv=2, params={"groups": takes}).min() > 0.85
    fitted = clone(WindowClassifier(rate=100)).fit(x[:, :, 0], y == "hum")
    assert fitted.score(x[:, :, 0], y == "hum") == 1 and "Hz" in "".join(fitted.model_.summary.inputs)
    assert fitted.partial_fit(x[:, :, 0], y == "hum").predict_proba(x[:5, :, 0]).shape == (5, 2)


def test_values_in_place_of_a_column_s_name_are_refused():
    with pytest.raises(edgefourier.EdgefourierError, match="recording= takes the name of a column"):
        edgefourier.pack(np.zeros((9, 64, 1)), np.arange(9) % 2, recording=np.arange(9))
