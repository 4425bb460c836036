"""One score for a recipe, and the search for the best."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgefourier.model.adaptation import MAX_PATIENCE, OFF
from edgefourier.packing.options import Options
from edgefourier.packing.recipe import Recipe
from edgefourier.packing.trials import Future, Trial, wrong_share

_LADDERS: dict[str, tuple[Any, ...]] = {
    "memory_cap": (0, 4, 8, 16, 32),
    "memory_bonus": (0, 4, 8, 16, 24, 32, 48, 64),
    "rate": (5, 4, 3, 2, 1, 0),
    "sharpness": (0.25, 0.35, 0.5, 0.7, 1.0, 1.4, 2.0, 2.8),
    "level_rate": (OFF, 8, 6, 4, 2),
    "loss_cap": (255, 12),
    "penalty_cap": (8, 16, 32),
    "gated": (False, True),
    "fresh_cap": (24, 40, 64, 128),
    "cautious": (True, False),
}
"""The values to try, in an order in which neighbours are alike."""
_CONCEPT_LADDERS = _LADDERS | {"rate": (4, 3, 2), "sharpness": (0.35, 0.5, 0.7, 1.0)}
"""The field brings old concepts back and new ones too, where folds may show only one or the other. Without places, a
slower correction or surer weights could not learn a new one, and a faster correction would hide an old one's return."""
_FEW_TERMS = 48  # a step moves a score in proportion to the terms, so with fewer the slowest of those rates is too slow

_FEW_EXTRAS = 3  # the first few earn most of what a small model can gain from them
_LEAST_EARNING = 3e-5  # of each term: a hundred must earn about a third of a point
_SPARSE, _SPARSE_CAPS, _DENSE_CAPS = 10, {"fresh_cap": 24}, {"penalty_cap": 40}
"""With a label in so many rows or fewer, a visit to a concept has few, so a change is likelier at each."""
_LEAST_PENALTY_CAP = 16  # beside places, for weights that are as sure as they were fitted
_LARGE = 0.01  # a gain of about a point
_UNEXPECTED = 0.15  # the weight of the future in which no label comes or, if none is expected, in which they do
_TERM_PRICE, _SMALL_BUDGET = 1e-3, 1024  # terms cost time too, and so small a budget speaks of a slow chip
_CONCEPT_WORK = 4  # rescoring a concept, at each label or for a gate, takes the instructions of this many terms
_CLEAR = 1e-3  # the least gain that is worth a change: where folds are easy, the first recipe is the safer guess
_HARM_WEIGHT = 4  # so high that no gain with right labels pays for harm with wrong ones
_HARMLESS = 0.01  # what wrong labels may cost for nothing: about a point of accuracy
_BEYOND_DOUBT = 3.0  # standard errors
_PATIENCE = 64  # rows by which any label may be late, beyond twice the gap between labels
_RARE_MISTAKES = 16  # a good model errs about this seldom, so labels for mistakes alone have longer gaps
_MAX_HORIZON = 255


def first_recipe(options: Options, y: NDArray[np.int32]) -> Recipe:
    """Where tuning starts, and where it stays if the held-out rows are too few or too easy to tell recipes apart."""
    schedule = options.schedule
    gap = schedule.label_every * schedule.burst * (_RARE_MISTAKES if schedule.mistakes_only else 1)
    recipe = Recipe(horizon=min(schedule.delay, _MAX_HORIZON), patience=min(_PATIENCE + 2 * gap, MAX_PATIENCE))
    if not (options.refine and schedule.label_every):
        recipe = replace(recipe, rate=OFF)
    elif schedule.delay <= _MAX_HORIZON:
        # A fresh label counts as far as classes last, but for no more than the odds that it is right.
        wrong = wrong_share(schedule)
        trust = math.log2((1 - wrong) / wrong * max(int(y.max()), 1))
        bonus = _rung(_LADDERS["memory_bonus"], min(_persistence(y, 1 + schedule.delay), trust))
        recipe = replace(recipe, memory_bonus=bonus)
    if schedule.mistakes_only:  # every label then speaks against the concept in force, so unsure weights would win
        recipe = replace(recipe, least_share=1 / 2)
    if options.balance:  # the correction follows the labels' own shares, and so would undo the balance
        recipe = replace(recipe, rate=OFF)
    recipe = replace(
        recipe, places=options.may_keep_concepts and max(options.max_bytes, options.max_ram) > _SMALL_BUDGET
    )
    if options.refine:  # half, since successive rows are far from being independent evidence
        recipe = replace(recipe, memory_cap=_rung(_LADDERS["memory_cap"], _persistence(y, 1) / 2))
    return replace(recipe, **options.held)


def tune(recipe: Recipe, trials: Sequence[Trial], options: Options) -> Recipe:
    """Tune the stored concepts, and then the places beside them, which make a replay slower."""
    judge = _Judge(trials, options)
    if not options.refine:
        return judge.climb(recipe, ["penalty_cap", "sharpness", "penalty_cap"])
    stored = _tune_stored(judge.changed(recipe, places=False), judge)
    # On the smallest chips, only a log that has several concepts makes it worth looking out for more.
    places = recipe.places or (stored.several and options.may_keep_concepts)
    placed = judge.changed(stored, places=places, general=stored.several)
    if trials[-1].model(placed).pool is None:
        return _tune_without_places(stored, judge)
    if stored.several:
        # If the log's concepts need more than the plain factors, a new one may well need their products.
        earned = judge.scores(judge.changed(stored, extras=0)) - judge.scores(stored)
        caps = _SPARSE_CAPS if options.schedule.label_every >= _SPARSE else _DENSE_CAPS
        placed = judge.changed(placed, products=bool(earned.mean() > _LARGE))
        eager = judge.changed(placed, rate=_LADDERS["rate"][0], **caps)
        # Places learn what is new, so the correction can be slow and narrow, if that is seen to do better.
        placed = judge.changed(placed, general=False)
        placed = eager if judge.beats(eager, placed, clear=0) else placed
        placed = judge.climb(placed, ["sharpness"])
        # Ready switching among the stored concepts hides new ones, which the folds seldom show.
        least = min(round(_LEAST_PENALTY_CAP * placed.sharpness), recipe.penalty_cap)
        placed = judge.changed(placed, penalty_cap=max(placed.penalty_cap, least))
    return judge.climb(placed, ["fresh_cap"])


def _tune_without_places(recipe: Recipe, judge: "_Judge") -> Recipe:
    """Only the loss cap then guards against wrong labels, and only the correction can learn a new concept."""
    recipe = judge.climb(recipe, ["loss_cap", *["sharpness"] * recipe.several])
    few = recipe.several and recipe.rate != OFF and len(judge.trials[-1].model(recipe).terms) < _FEW_TERMS
    return judge.changed(recipe, rate=min(recipe.rate, _CONCEPT_LADDERS["rate"][1])) if few else recipe


def _tune_stored(recipe: Recipe, judge: "_Judge") -> Recipe:
    """Tune one concept, let several try to beat it, and tune the winner again."""
    trials, options, labelled = judge.trials, judge.options, bool(judge.options.schedule.label_every)
    usual = ["memory_cap", *["memory_bonus", "rate"] * labelled, "sharpness", *["level_rate"] * options.steady_shares]
    best = judge.halved(judge.trimmed(judge.climb(recipe, usual)))
    rival = judge.changed(best, several=True, gated=not labelled, extras=recipe.extras, rate=recipe.rate, sharpness=1.0)
    # Concepts take long to fit, so they must first not clearly lose on the fold that has seen most. They need not
    # win there: its rows may bring a concept that is new, where the other folds show the known ones' return.
    last = _Judge(trials[-1:], options)
    if trials[-1].model(rival).concepts > 1 and last.beats(last.climb(last.trimmed(rival), ["gated"]), best, -1):
        rival = judge.climb(judge.trimmed(rival), ["gated", *usual])
        # Earlier folds may not have met the concepts yet, so a win beyond doubt on that one is enough.
        if judge.beats(rival, best) or last.beats(rival, best, _BEYOND_DOUBT):
            return judge.climb(rival, ["penalty_cap", *usual])
    best = judge.climb(best, ["cautious"])
    # Some gains show only when several values move together: take every gain, and then judge them as one.
    bold = judge.climb(best, usual * 2, doubt=0)
    best = bold if judge.beats(bold, best) else best
    # Steady folds say nothing of the step. To learn a new concept, few terms or sharp weights need a large one.
    slowest = max(len(trials[-1].model(best).terms).bit_length() - math.ceil(math.log2(max(best.sharpness, 1))), 0)
    return best if best.rate == OFF else judge.changed(best, rate=min(best.rate, slowest))


@dataclass(frozen=True)
class _Judge:
    trials: Sequence[Trial]
    options: Options

    def scores(self, recipe: Recipe) -> NDArray[np.float64]:
        """For each span of held-out rows: its loss with the promised labels and with none, and the terms' price."""
        model = self.trials[-1].model(recipe)
        every = self.options.schedule.label_every
        rescorings = 1 / max(every, 1) + (model.gates is not None)
        work = len(model.terms) + _CONCEPT_WORK * (model.concepts - 1) * rescorings
        price = _TERM_PRICE * work * (self.options.max_bytes <= _SMALL_BUDGET)
        silent = self._losses(recipe, "silent")
        promised = self._losses(recipe, "promised") if every else silent
        likely, other = (silent, promised) if self.options.expects_no_labels else (promised, silent)
        return (1 - _UNEXPECTED) * likely + _UNEXPECTED * other + price

    def harm(self, recipe: Recipe) -> float:
        """By how much labels of which some are wrong do worse than no labels. It counts on top of the scores."""
        if not self.options.schedule.label_every:
            return 0
        harm = float(np.mean(self._losses(recipe, "mistaken") - self._losses(recipe, "silent")))
        return _HARM_WEIGHT * max(harm - _HARMLESS, 0)

    def beats(self, recipe: Recipe, other: Recipe, doubt: float = 1.0, clear: float = _CLEAR) -> bool:
        """Whether it is better by `doubt` standard errors. A search that takes every gain fits the folds' noise.

        `clear` is added to that error, so that a trifling gain is not worth leaving the safer recipe for.
        """
        gains = self.scores(other) - self.scores(recipe)
        lead = gains.mean() + self.harm(other) - doubt * (_error(gains) + clear)
        return bool(lead > 0 and lead > self.harm(recipe))

    def climb(self, recipe: Recipe, names: Iterable[str], doubt: float = 1.0) -> Recipe:
        """Walk each ladder in turn while the score does not worsen: onward or, if that gains nothing, back."""
        for name in names:
            ladder, start = (_CONCEPT_LADDERS if recipe.several and not recipe.places else _LADDERS)[name], recipe
            if name in self.options.held or getattr(recipe, name) not in ladder:
                continue
            here = ladder.index(getattr(recipe, name))
            for values in ladder[here + 1 :], ladder[:here][::-1]:
                for value in values if recipe == start else ():
                    other = self.changed(recipe, **{name: value})
                    if self.beats(other, recipe, doubt):
                        recipe = other
                    elif self.scores(other).mean() > self.scores(recipe).mean() - 1e-9:
                        break
        return recipe

    def trimmed(self, recipe: Recipe) -> Recipe:
        """With few or no terms beyond the plain factors, if the rest earn next to nothing. Fewer outlast drift."""
        for extras in (_FEW_EXTRAS, 0) if self.options.max_bytes <= _SMALL_BUDGET else (0,):
            fewer = self.changed(recipe, extras=extras)
            earned, last = self.scores(fewer) - self.scores(recipe), self.trials[-1]
            dropped = len(last.model(recipe).terms) - len(last.model(fewer).terms)
            # Concepts get the benefit of the doubt, since one that the log lacks may need any term.
            needed = _CLEAR - _error(earned) if recipe.several else max(_CLEAR, _LEAST_EARNING * dropped)
            if earned.mean() >= needed:
                break
            recipe = fewer
        return recipe

    def halved(self, recipe: Recipe) -> Recipe:
        """With half the terms beyond the plain factors, again and again, while weights outnumber rows.

        With so few rows, more terms do not get the benefit of the doubt: any gain from fewer will do.
        """
        last = self.trials[-1]
        while (model := last.model(recipe)).weights.size > len(last.fold.rest.block):
            extras = len(model.terms) - len(last.model(replace(recipe, extras=0)).terms)
            if not self.beats(fewer := self.changed(recipe, extras=extras // 2), recipe, doubt=0):
                break
            recipe = fewer
        return recipe

    def changed(self, recipe: Recipe, **changes: Any) -> Recipe:
        return replace(recipe, **changes | dict(self.options.held))

    def _losses(self, recipe: Recipe, future: Future) -> NDArray[np.float64]:
        if future == "silent":  # so that recipes which differ only in what labels do share one replay
            recipe = replace(recipe, rate=OFF, memory_bonus=0, places=False)
        return np.concatenate([trial.losses(recipe, future) for trial in self.trials])


def _error(spans: NDArray[np.float64]) -> float:
    """The standard error of their mean."""
    return float(spans.std(ddof=1)) / math.sqrt(len(spans))


def _persistence(y: NDArray[np.int32], lag: int) -> float:
    """By how many bits a row's class is likelier than any other to be the class `lag` rows later."""
    pairs = (y[lag:] >= 0) & (y[:-lag] >= 0)
    shares = np.bincount(y[y >= 0]) / np.count_nonzero(y >= 0)
    changes = np.count_nonzero(pairs & (y[lag:] != y[:-lag]))
    by_chance = np.count_nonzero(pairs) * (1 - float(shares @ shares))
    return math.log2(1 + np.count_nonzero(shares) * max(float((by_chance + 10) / (changes + 10)) - 1, 0))


def _rung(quarter_bits: tuple[int, ...], bits: float) -> int:
    return min(quarter_bits, key=lambda rung: abs(rung - 4 * bits))
