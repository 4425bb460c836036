"""Small logs as users have them, and one model of them that the tests share."""

import csv
from functools import cache

import numpy as np
import pandas as pd

import edgefourier


def machine(rows=3000, seed=0, run=500):
    """A machine that is worn at high load in one regime and at low load in the other. `site` and `hum` say nothing."""
    random = np.random.default_rng(seed)
    load, regime = random.uniform(0, 10, rows).round(2), np.arange(rows) // run % 2
    return pd.DataFrame(
        {
            "load": load,
            "site": random.choice(["gate", "north"], rows),
            "hum": random.normal(50, 5, rows).round(1),
            "state": np.where((load > 5) != regime, "worn", "ok"),
        }
    )


@cache
def machine_model():
    return edgefourier.pack(machine(), label_every=5)


def steps(labels, rows=600, seed=0):
    """One concept, in which `level` gives the label."""
    random = np.random.default_rng(seed)
    classes = random.permutation(np.arange(rows) % len(labels))
    level = (10 * classes + random.uniform(1, 2, rows)).round(2)
    return pd.DataFrame({"level": level, "label": np.array(labels, object)[classes]})


def slope(sign, rows=2000):
    """One concept, with a blurred boundary that leans by `sign`."""
    a, b, blur = np.random.default_rng(0).standard_normal((3, rows))
    return pd.DataFrame({"a": a, "b": b, "label": np.where(a + sign * b + blur / 2 > 0, "over", "under")})


def column(table, name):
    """One column of what `edgefourier predict` printed."""
    return [row[name] for row in csv.DictReader(table.splitlines(keepends=True))]
