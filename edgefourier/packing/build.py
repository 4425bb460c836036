"""From a pool and a sample of rows to a tuned model within its budgets."""

from dataclasses import replace
from functools import cache

import numpy as np
from threadpoolctl import threadpool_limits

from edgefourier.evaluation.baselines import last_label
from edgefourier.evaluation.schedule import Replay, Schedule
from edgefourier.learning import Bins, Learner, Pool
from edgefourier.logs.schema import Block, Schema, concatenate
from edgefourier.model import Model, encode
from edgefourier.model.adaptation import OFF
from edgefourier.model.packed import BIT
from edgefourier.packing.budget import Budget, name_inputs
from edgefourier.packing.forecast import Forecast, Packed
from edgefourier.packing.options import Options
from edgefourier.packing.recipe import Recipe
from edgefourier.packing.refinement import Refinement
from edgefourier.packing.sample import Sample
from edgefourier.packing.tuning import climb
from edgefourier.progress import Progress, silent
from edgefourier.runtime import Runtime

FOLDS = 3
BYTE = 0.001 / 1024
CONCEPT = 0.003
FIX = {}
LOG = []
_P = np.exp2(-np.arange(32768) / BIT).astype(np.float32)


def build_model(schema, fingerprint, bins, pool, sample, options, progress=silent):
    with threadpool_limits(1):
        return _build(schema, fingerprint, bins, pool, sample, options)


def _build(schema, fingerprint, bins, pool, sample, options):
    budget = Budget(schema, options.max_bytes, options.max_ram)
    block, n = sample.block, len(sample.block)
    cuts = [(n - min(n * 3 // 10, 8000), n)] if n > 12000 else [(n * i // FOLDS, n * (i + 1) // FOLDS) for i in range(FOLDS)]
    folds = []
    for a, b in cuts:
        train = concatenate([block[:a], block[b:]])
        learner = Learner(bins, len(schema.classes), options.settings)
        learner.learn(train)
        starts = np.union1d(sample.starts[sample.starts < a], np.maximum(sample.starts, b) - (b - a))
        test = block[a:b]
        labels = Replay(encode(_dummy(schema)), options.schedule).labels(test.y)
        folds.append((Refinement(budget, bins, learner.snapshot(), train, starts, options.balance), test, labels))
    stripped = _dummy(schema).schema

    @cache
    def replayed(fold, data):
        _, test, labels = folds[fold]
        answers = Runtime(data).replay(test.x, labels, options.schedule.delay, options.schedule.mistakes_only)
        known = np.flatnonzero(test.y >= 0)
        y = test.y[known]
        p = _P[answers.losses[known]]
        brier = (1 - 2 * p[np.arange(len(y)), y] + np.einsum("ij,ij->i", p, p)).mean()
        return float((answers.labels[known] == y).mean()), float(brier)

    @cache
    def both(recipe):
        out = []
        for i, (r, _, _) in enumerate(folds):
            m = r.model(recipe)
            data = encode(replace(m, schema=stripped))
            acc, brier = replayed(i, data)
            out.append((acc, (acc + 1 - brier / 2) / 2 - BYTE * len(data) - CONCEPT * (m.concepts > 1)))
        return np.mean(out, axis=0)

    def worth(recipe):
        return both(recipe)[1]

    labelled = options.schedule.label_every > 0
    adapt = {"memory_cap": (0, 4, 8, 16, 32, 64, 128), "sharpness": (0.18, 0.25, 0.35, 0.5, 0.7, 1.0, 1.4, 2.0)}
    if labelled:
        adapt = {"memory_bonus": (0, 4, 8, 12, 16, 24, 32, 48, 64, 128), "rate": (OFF, 10, 8, 7, 6, 5, 4, 3, 2, 1, 0), "bias_rate": (OFF, 4, 3, 2, 1, 0, -1, -2, -3), **adapt,
                 "bias_decay": (1, 2, 3, 4, 6), "decay": (0, 2, 4, 6, 8), "penalty_cap": (8, 16, 32, 64, 128)}
    if options.schedule.label_every == 1:
        del adapt["memory_cap"]
    else:
        adapt["memory_decay"] = (OFF, 4, 3, 2, 1)
    adapt["level_rate"] = (OFF, 8, 6, 4, 2)
    adapt["level_shift"] = (0, 1)
    shape = {"detailed": (False, True), "terms": (511, 128, 64, 40, 24, 16, 10, 6), "ridge": (3, 5, 7, 9, 11, 13, 15), "blend": (0.0, 0.5, 1.0), "shrinkage": (0.01, 0.05, 0.25, 1.0)}
    multi = {"departure": (-7, -5, -3, -1, 1), "gate_rate": (OFF, 6, 4, 2, 0), "latest": (False, True)}
    if not labelled:
        multi["penalty_cap"] = (8, 16, 32, 64, 128)

    def go(recipe, ladders):
        ladders = {k: v for k, v in ladders.items() if k not in FIX}
        if "terms" in ladders:
            recipe = climb(recipe, {"detailed": ladders["detailed"]} if "detailed" in ladders else {}, worth)
            have = max(len(r.terms(recipe.concepts, recipe.detailed)) for r, _, _ in folds) + 1
            ladders["terms"] = tuple(t for t in ladders["terms"] if t in (511, recipe.terms) or t < have)
        return climb(recipe, ladders, worth)

    recipe = replace(Recipe(rate=6 if labelled else OFF), **FIX)
    recipe = go(go(recipe, adapt), shape)
    most = min(16, budget.concepts(min(len(schema.inputs), 8) + 1) - 1)
    rivals = [recipe]
    if most > 1 and "concepts" not in FIX:
        rival = max((replace(recipe, concepts=k, terms=511, rate=r, detailed=d) for k in {min(3, most), most} for r in {recipe.rate, 8 if labelled else OFF} for d in {recipe.detailed}), key=worth)
        rivals.append(go(go(rival, multi), adapt))
    recipe = max(rivals + [go(recipe, adapt)], key=worth)
    recipe = go(go(recipe, shape), adapt)
    if recipe.concepts > 1:
        recipe = go(recipe, multi)
    model = Refinement(budget, bins, pool, block, sample.starts, options.balance).model(recipe)
    lean = replace(model, fingerprint=fingerprint, schema=name_inputs(schema, model.used_inputs, 0))
    model = replace(lean, schema=name_inputs(schema, model.used_inputs, options.max_bytes - len(encode(lean))))
    LOG.append((recipe, both.cache_info().misses))
    accuracy = both(recipe)[0]
    return Packed(model, Forecast(sum(len(t) for _, t, _ in folds), accuracy, accuracy, accuracy, 0.5, 0.5))


def _dummy(schema):
    from edgefourier.model import Adaptation
    cols = 1 if len(schema.classes) == 2 else len(schema.classes)
    return Model(schema, 0, (), np.zeros((1, cols, 1), np.int8), None, 0, 0, Adaptation()).stripped()
