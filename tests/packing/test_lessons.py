"""Teaching must not leave a device worse off."""

import numpy as np
import pandas as pd
import pytest

import edgefourier


def collars(seed, between_animals, between_takes):
    """Animals by takes by classes by rows by inputs. A collar slips round, so each take lies elsewhere."""
    random = np.random.default_rng(seed)
    x = random.normal(0, 1.1, (5, 1, 10)) + random.normal(0, between_animals, (16, 1, 5, 1, 10))
    x = x + random.choice([-1, 1], (16, 4, 5, 1, 1)) * random.normal(0, 0.7, (5, 1, 10))
    return x + random.normal(0, between_takes, (16, 4, 5, 1, 10)) + random.normal(0, 0.6, (16, 4, 5, 12, 10))


def rows(x):
    return x.reshape(-1, 10), np.indices(x.shape[:-1])[-2].ravel()


def packed(x):
    (table, y), animals = rows(x), np.indices(x.shape[:-1])[0].ravel()
    log = pd.DataFrame(table).add_prefix("x").assign(animal=animals, label=y)
    return edgefourier.pack(log, group="animal", teachable=True, label_every=0)


def accuracy(model, animal, count):
    device, (x, y) = edgefourier.Device(model), rows(animal[1:])
    if count:
        device.teach_many(*rows(animal[0, :, :count]))
    return np.mean(device.predict_many(x).label == y)


@pytest.mark.parametrize(("between_animals", "between_takes", "gain"), [(0.1, 0.8, -0.01), (1, 0.3, 0.08)])
def test_five_examples_of_one_take_lose_to_neither_one_nor_none(between_animals, between_takes, gain):
    x = collars(0, between_animals, between_takes)
    model = packed(x[:8])
    none, one, five = np.mean([[accuracy(model, animal, count) for count in (0, 1, 5)] for animal in x[8:]], axis=0)
    assert five > none + gain and five > one - 0.01


def test_a_class_that_has_changed_outright_goes_by_its_examples():
    x = collars(0, 0.1, 0.3)
    device, changed = edgefourier.Device(packed(x[:8])), np.random.default_rng(1).normal([-2, 2] * 5, 0.6, (12, 10))
    assert np.mean(device.predict_many(changed).label == 0) < 0.1
    device.teach_many(changed[:3], [0] * 3)
    answers = device.predict_many(changed[3:])
    assert (answers.label == 0).all() and (answers.unfamiliar < 1).all()
