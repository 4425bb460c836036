from dataclasses import replace

import numpy as np
from models import random_model

from edgefourier.learning import Predicate
from edgefourier.logs.schema import Input, Schema
from edgefourier.model import Factor, Kind, Product, describe_terms
from edgefourier.model.terms import positions
from edgefourier.packing.spectra import sign


def ramp(start, knee, shift):
    return Factor(Kind.RAMP, 0, int(positions(np.array([start], np.float32), knee)[0]), -64, 64, knee, shift)


def test_terms_are_put_in_the_users_words():
    schema = Schema((Input("heat"), Input("mode", ("idle", "run")), Input("")), "label", ("a", "b"))
    steps = Predicate(0, "above", -0.1), Predicate(1, "equals", 1), Predicate(2, "missing")
    terms = (*map(sign, steps), Product(1, 2), ramp(-4, 129, 16), ramp(1, 100, 18))
    assert describe_terms(replace(random_model(0), schema=schema, terms=terms)) == [
        "constant",
        "heat > -0.1",
        "mode = run",
        "input 2 is missing",
        "(heat > -0.1) x (mode = run)",
        "heat from -4 to 4",
        "heat from 1 to 16 on a log scale",
    ]
