"""From a pool and a sample of rows to a tuned model within its budgets."""

from collections.abc import Callable
from dataclasses import replace

from edgefourier.learning import Bins, Learner, Pool
from edgefourier.learning.sample import Sample
from edgefourier.logs.schema import Schema
from edgefourier.model import Model
from edgefourier.packing.budget import Budget
from edgefourier.packing.factors import Factors
from edgefourier.packing.fitting import Fitter
from edgefourier.packing.folds import Fold, is_sorted, make_folds, mixed
from edgefourier.packing.forecast import Packed, forecast
from edgefourier.packing.options import Options
from edgefourier.packing.recipe import Recipe
from edgefourier.packing.regression import one_thread
from edgefourier.packing.spectra import Spectra
from edgefourier.packing.teachable import plan_teaching
from edgefourier.packing.trials import Trial
from edgefourier.packing.tuning import first_recipe, tune
from edgefourier.progress import Progress, silent


def build_model(
    schema: Schema,
    fingerprint: int,
    bins: Bins,
    pool: Pool,
    sample: Sample,
    options: Options,
    progress: Progress = silent,
) -> Packed:
    """Tune a recipe on folds of the sample, then follow it on all of it. The budgets must have been checked."""
    budget, classes = Budget(schema, options.max_bytes, options.max_ram, options.max_terms), len(schema.classes)
    if was_sorted := options.refine and is_sorted(sample.block.y):
        sample = mixed(sample, options.settings.seed)
        options = replace(options, held={"several": False, **options.held})  # any in that order would be made up
    factors = Factors(bins, sample.block.x, options.straight)
    recipe, expected = first_recipe(options, sample.block.y), None
    plan = plan_teaching(budget, factors, sample, options) if options.teachable else None
    budget, first = (budget, ()) if plan is None else (plan.budget, plan.terms)
    tried: list[tuple[Fold, Model]] = []

    def maker(pool: Pool, sample: Sample) -> Callable[[Recipe], Model]:
        if not options.refine:
            return Spectra(budget, bins, pool).model
        pool = Pool() if "pool" in options.without else pool
        return Fitter(budget, factors, bins, pool, sample, options, first).model

    def trial(fold: Fold) -> Trial:
        """The whole log's pool has seen the rows that are held out, so a trial learns its own."""
        learner = Learner(bins, classes, options.settings)
        learner.learn(fold.rest.block)
        return Trial(fold, maker(learner.snapshot(), fold.rest), classes, options)

    with one_thread():
        progress("Tuning", 0, 0)
        if "tuning" not in options.without and (trials := list(map(trial, make_folds(sample, options.overlap)))):
            recipe = tune(recipe, trials, options)
            expected = forecast(trials, recipe, options, was_sorted)
            tried = [(each.fold, each.model(recipe)) for each in trials if each.fold.kind == expected.held_out]
            trials.clear()
        model = budget.named(replace(maker(pool, sample)(recipe), fingerprint=fingerprint))
        if plan is not None:
            model, teaching = plan.finish(model, sample, tried)
            expected = expected and replace(expected, teaching=teaching)
    return Packed(model, expected)
