"""From examples and a front end to an event model: one concept, with a ramp on each feature, that never adapts."""

import math
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from edgefourier.events.examples import Examples, made_up_events
from edgefourier.learning import choose_bins
from edgefourier.learning.sample import Sample
from edgefourier.logs.schema import Block, Schema
from edgefourier.model import Model
from edgefourier.model.adaptation import OFF
from edgefourier.model.firing import MAX_REACH, SECTION_BYTES, Firing
from edgefourier.model.packed import BIT
from edgefourier.model.parts import HANDLE_BYTES, section_cost
from edgefourier.model.teaching import SHARPNESS_UNIT
from edgefourier.model.terms import ONE, RAMP_BYTES, term_values
from edgefourier.packing.axes import Cells
from edgefourier.packing.bounds import set_aside, with_bounds
from edgefourier.packing.budget import Budget
from edgefourier.packing.events.motion import motion_terms
from edgefourier.packing.factors import Factors
from edgefourier.packing.options import Options
from edgefourier.packing.recipe import Recipe, assemble
from edgefourier.packing.regression import Targets, fit_whole
from edgefourier.packing.teachable import plan_teaching
from edgefourier.packing.windows import feature_schema, options_behind
from edgefourier.signals import FrontEnd
from edgefourier.signals.bank import Feature

# In the squared distance within which nine in ten windows of a known event lie from its mean:
_USUAL, _REACH = 0.9, 2  # a taught class is seen within so many times that,
_NATS = 3  # and that much distance costs it this much. A sharper one fires at what is merely nearest to it.


class _EventCells(Cells):
    """For axes that suit events that are not in the log, of which `others` are the made-up classes' terms.

    Half of all noise is the background's, so that the axes play down whatever aimless movement also changes.
    """

    def __init__(self, background: int, others: list[NDArray[np.int8]], sample: Sample) -> None:
        super().__init__(sample)
        self._background, self._others = background, others

    def spreads(self, values: NDArray[np.float64]) -> list[NDArray[np.float64]]:
        within, sessions, classes = super().spreads(values)
        background = values[self.y == self._background]
        offsets = np.array([own.mean(axis=1) for own in self._others]) - background.mean(axis=0)
        events = (within + np.mean([np.cov(own) for own in self._others], axis=0)) / 2
        return [(events + np.cov(background.T, bias=True)) / 2, sessions, classes + offsets.T @ offsets / len(offsets)]


def fit_events(
    schema: Schema,
    front_end: FrontEnd,
    motion: list[Feature],
    examples: Examples,
    rule: Firing,
    options: Options,
    time: int,
) -> Model:
    """`time` is the instructions allowed for each window. The model is not yet behind the front end."""
    left = options_behind(front_end, schema, options, time, takes=True)
    schema, rows, y = feature_schema(schema, front_end), front_end.rows(examples.x), examples.y
    real = Block(rows, y)[examples.places >= 0]
    last = motion_terms(real.x, [front_end.features.index(one) for one in motion], real.y, rule.background)
    left = replace(
        left,
        max_bytes=left.max_bytes - section_cost(SECTION_BYTES),
        max_ram=left.max_ram - rule.ram_bytes - HANDLE_BYTES,
    )
    flash, ram = set_aside(len(schema.inputs), left)
    whole = Budget(schema, left.max_bytes - flash, left.max_ram - ram)
    budget = replace(
        whole,
        max_bytes=whole.max_bytes - len(last) * (RAMP_BYTES + whole.columns + max(whole.name_bytes)),
        max_ram=whole.max_ram - len(last) - 1,
        max_terms=whole.max_terms - len(last),
    )
    factors, targets = (
        Factors(choose_bins(schema, real), rows, range(rows.shape[1])),
        Targets.of(y, len(schema.classes)),
    )
    sample = Sample(real, np.zeros(1, np.intp))
    plan = plan_teaching(budget, factors, sample, replace(options, overlap=left.overlap)) if options.teachable else None
    budget, first = (budget, ()) if plan is None else (plan.budget, plan.terms)
    taken = {factor.input for factor in first}
    plain = (*first, *sorted((f for f in factors.plain(rows, targets) if f.input not in taken), key=lambda f: f.input))
    terms = (*plain[: max(budget.count(plain, 1) - 1, 0)], *last)
    weights = fit_whole(term_values(terms, rows) * np.float32(1 / ONE), targets, 0, True, len(y))
    model = assemble(whole, Recipe(rate=OFF), terms, weights[None])
    if plan is not None:
        others = made_up_events(examples[y != rule.background], 0, options.settings.seed)
        values = [term_values(plan.terms, front_end.rows(others.x[others.y == at]))[1:] for at in np.unique(others.y)]
        plan = replace(plan, cells=partial(_EventCells, rule.background, values))
        model, rule = _softened(plan.finish(model, sample, [])[0], rule, real)
    return replace(with_bounds(model, real.x, left, front_end), firing=rule)


def _softened(model: Model, firing: Firing, real: Block) -> tuple[Model, Firing]:
    """With a taught class held to the spread of the events that the log has.

    A new gesture may well pass the log's bounds in some windows and not in others, so that does not move it.
    """
    assert model.teaching is not None
    teaching = replace(model.teaching, space=replace(model.teaching.space, stride=0), cautious=False)
    teaching.means[:, -1] = 0
    events = real[real.y != firing.background]
    offsets = teaching.space.positions(model.terms, events.x) - teaching.means[events.y]
    usual = max(float(np.quantile((offsets**2).sum(axis=1), _USUAL)), 1)
    sharpness = min(max(round(_NATS / math.log(2) * BIT * SHARPNESS_UNIT / usual), 1), 255)
    firing = replace(firing, reach=min(round(_REACH * usual), MAX_REACH))
    return replace(model, teaching=replace(teaching, sharpness=sharpness)), firing
