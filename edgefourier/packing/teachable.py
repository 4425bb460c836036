"""Making a model teachable: its share of the budgets, and the settings that held-out rows decide."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from edgefourier.errors import EdgefourierError
from edgefourier.learning.sample import Sample
from edgefourier.logs.schema import MAX_CLASSES, Block
from edgefourier.model import Factor, Kind, Model, encode, parts
from edgefourier.model.teaching import (
    MAX_POSITION,
    MAX_SPAN,
    SHARPNESS_UNIT,
    Space,
    Teaching,
    teaching_bytes,
    teaching_ram_bytes,
)
from edgefourier.packing.axes import Cells, find_space, widened
from edgefourier.packing.budget import Budget
from edgefourier.packing.factors import Factors
from edgefourier.packing.folds import Fold
from edgefourier.packing.forecast import TeachingForecast
from edgefourier.packing.lessons import USUAL_WEIGHT, accuracies, best_sharpness, best_weight, can_tell, weighted
from edgefourier.packing.options import Options, Teachable
from edgefourier.packing.regression import Targets
from edgefourier.runtime import Runtime

_MOST_AXES, _BYTES_AN_AXIS = 16, 256  # more axes gained little; a small budget is better spent on terms
_ROWS_SHARE = 0.6  # of flash, for a wide log's axes and their terms; the rest is kept for products and concepts
_UNSEEN = 2  # how much farther out unseen rows are taken to lie than fitted ones, if none can be held out
_STRIDE = 1.1  # times the farthest that a familiar row lies


def axis_count(classes: int, options: Options) -> int:
    """As many as the budgets allow. They may take half of the RAM."""
    assert options.teachable is not None
    total, counts = (
        classes + options.teachable.spare,
        range(min(_MOST_AXES, options.max_bytes // _BYTES_AN_AXIS), 1, -1),
    )
    return next((count for count in counts if 2 * teaching_ram_bytes(count, total) <= options.max_ram), 1)


def section_cost(axes: int, span: int, classes: int, bounds: int) -> tuple[int, int]:
    """The flash and the RAM that teaching adds to a model."""
    flash = parts.section_cost(teaching_bytes(axes, span, classes, bounds))
    return flash, teaching_ram_bytes(axes, classes) + parts.HANDLE_BYTES


@dataclass(frozen=True)
class Plan:
    """What is settled before the rest of a teachable model is fitted."""

    wanted: Teachable
    terms: tuple[Factor, ...]
    """Those that the axes read, with which the model must start."""
    axes: int
    budget: Budget
    """What is left for the rest, these terms included."""
    overlap: int
    """How many of the rows that follow one share samples with it."""
    cells: Callable[[Sample], Cells] = Cells
    """What the axes take for noise and for signal."""

    def finish(
        self, model: Model, sample: Sample, trials: Sequence[tuple[Fold, Model]]
    ) -> tuple[Model, TeachingForecast | None]:
        """The model with its teaching. Each trial is a fold, and a model that was fitted on the rest of it."""
        untuned = [(fold, self._untuned(trial, fold.rest)) for fold, trial in trials]
        model = self._untuned(model, sample)
        if untuned:
            distances = np.concatenate([_distances(own, fold.held_out) for fold, own in untuned])
        else:
            distances = _UNSEEN * _distances(model, sample.block)
        assert model.teaching is not None
        space = model.teaching.space
        threshold = _threshold(distances, self.wanted.false_alarms, space.stride or MAX_POSITION)
        if self.wanted.like is None:
            space = replace(space, stride=min(math.ceil(_STRIDE * math.sqrt(threshold + 1)), MAX_POSITION))
        strided = [(fold, self._strided(own, fold, space, threshold)) for fold, own in untuned]
        weight, lessons = best_weight(strided, self.overlap)
        teaching = self._teaching(replace(model.teaching, space=space), Cells(sample))
        teaching = replace(teaching, threshold=threshold, sharpness=best_sharpness(lessons))
        model = weighted(replace(model, teaching=teaching), weight)
        if not can_tell(lessons, model):
            return model, None
        untaught, one, five = accuracies(lessons)
        return model, TeachingForecast(untaught, one, five, float(np.mean(distances > threshold)))

    def _strided(self, model: Model, fold: Fold, like: Space, threshold: int) -> Model:
        """A trial's model as devices will have it. Untuned, one example that is out of range would lose its class."""
        assert model.teaching is not None
        space = replace(model.teaching.space, stride=like.stride)
        teaching = replace(model.teaching, space=space, threshold=threshold)
        return replace(model, teaching=self._teaching(teaching, Cells(fold.rest)))

    def _untuned(self, model: Model, sample: Sample) -> Model:
        """A model whose gaps are differences of distances, and to which a row that is out of range is very far."""
        cells, like = self.cells(sample), self.wanted.like
        if like is None or like.teaching is None:
            space = replace(find_space(cells, self.terms, self.axes, self.overlap), stride=MAX_POSITION)
        else:
            space = widened(like.teaching.space, cells, self.overlap)
        none = np.zeros(len(model.schema.classes) + self.wanted.spare, np.uint8)
        return replace(
            model, teaching=self._teaching(Teaching(space, none, none[:, None], 0, SHARPNESS_UNIT, True), cells)
        )

    def _teaching(self, teaching: Teaching, cells: Cells) -> Teaching:
        """With the stored means of these rows' classes, and any that `merge` gave the old model's spare ones."""
        means = cells.means(teaching.space.positions(self.terms, cells.x), teaching.classes)
        weights = USUAL_WEIGHT * np.isin(np.arange(teaching.classes), cells.y)
        if (like := self.wanted.like) is not None and like.teaching is not None:
            kept = np.arange(min(like.spare_classes, self.wanted.spare))
            old, new = kept + len(like.schema.classes), kept + teaching.classes - self.wanted.spare
            weights[new], means[new] = like.teaching.weights[old], like.teaching.means[old]
        return replace(teaching, weights=weights.astype(np.uint8), means=means.round().astype(np.uint8))


def plan_teaching(budget: Budget, factors: Factors, sample: Sample, options: Options) -> Plan:
    """Axes read the plain factors that say most, as many as fit; or, to replace a teachable model, what its axes do."""
    wanted, own = options.teachable, len(budget.schema.classes)
    assert wanted is not None
    if own + wanted.spare > MAX_CLASSES:
        raise EdgefourierError(f"a model has at most {MAX_CLASSES} classes, so at most {MAX_CLASSES - own} spare ones")

    def plan(terms: Sequence[Factor], axes: int, share: float = 1) -> Plan | None:
        bounds = sum(term.kind is Kind.RAMP for term in terms)
        flash, ram = section_cost(axes, 1 + len(terms), own + wanted.spare, bounds)
        left = replace(budget, max_bytes=budget.max_bytes - flash, max_ram=budget.max_ram - ram)
        allowed = replace(left, max_bytes=left.max_bytes - int((1 - share) * budget.room))
        return (
            Plan(wanted, tuple(terms), axes, left, options.overlap or 0)
            if allowed.count(tuple(terms), 1) > len(terms)
            else None
        )

    if wanted.like is not None and wanted.like.teaching is not None:
        space = wanted.like.teaching.space
        kept = wanted.like.terms[: space.span - 1]
        plain = [term for term in kept if isinstance(term, Factor) and term.parent is None]
        if len(set(plain)) < len(kept) or len(space.bounds) != sum(term.kind is Kind.RAMP for term in plain):
            raise EdgefourierError("the old model's axes are not of a kind that pack writes; pack without --like")
        found = plan(plain, len(space.axes))
    else:
        labelled = sample.block[sample.block.y >= 0]
        plain = factors.plain(labelled.x, Targets.of(labelled.y, own, options.balance))[: MAX_SPAN - 1]
        axes, share = axis_count(own, options), _ROWS_SHARE if options.overlap is None else 1
        plans = (plan(plain[:count], min(axes, count), share if count > 1 else 1) for count in range(len(plain), 0, -1))
        if not plain:
            raise EdgefourierError("no input varies, so there is nothing to teach by; pack without --teachable")
        found = next(filter(None, plans), None)
    if found is None:
        raise EdgefourierError(
            "the budgets leave no room for teaching; raise --max-bytes or --max-ram, or ask for fewer --spare-classes"
        )
    return found


def _distances(model: Model, rows: Block) -> NDArray[np.uint32]:
    """From the nearest class, of each row whose own class the model has rows of, if that is known.

    One that is out of range is at least a stride away, however far along that axis a class's mean has moved.
    """
    assert model.teaching is not None
    known = (rows.y < 0) | (model.teaching.weights[rows.y.clip(0)] > 0)
    outside = model.teaching.space.positions(model.terms, rows.x[known])[:, -1].astype(np.uint32)
    return np.maximum(Runtime(encode(model.stripped())).predict(rows.x[known]).distances, outside**2)


def _threshold(distances: NDArray[np.uint32], rate: float, stride: int) -> int:
    """What that share of the distances passes. Rows that are out of range always do, and use up at most half of it."""
    inside = distances[distances < stride**2]
    if not len(inside):
        return stride**2 - 1
    left = max(rate - (1 - len(inside) / len(distances)), rate / 2)
    return max(int(np.quantile(inside, 1 - left, method="higher")), 1)
