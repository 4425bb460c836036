"""From a pool and a sample of rows to a tuned model within its budgets."""

from dataclasses import replace

from threadpoolctl import threadpool_limits

from edgefourier.learning import Bins, Learner, Pool
from edgefourier.logs.schema import Schema
from edgefourier.packing.budget import Budget
from edgefourier.packing.factors import choose_factors
from edgefourier.packing.folds import Fold, mix_if_sorted, recurring_folds, unseen_folds
from edgefourier.packing.forecast import Packed
from edgefourier.packing.options import Options
from edgefourier.packing.refinement import Refinement
from edgefourier.packing.sample import Sample
from edgefourier.packing.spectra import Spectra
from edgefourier.packing.trials import Maker, Trial, forecast
from edgefourier.packing.tuning import default_recipe, tune
from edgefourier.progress import Progress, silent

_MOST_CONCEPTS = 24
_LEAST_TERMS = 9  # concepts must leave room for these, or for a term on each input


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
    budget, classes = Budget(schema, options.max_bytes, options.max_ram), len(schema.classes)
    if options.refine:
        sample = mix_if_sorted(sample, options.settings.seed)
    recipe, expected = default_recipe(options, sample.block.y), None

    def maker(pool: Pool, sample: Sample) -> Maker:
        if not options.refine:
            return Spectra(budget, bins, pool)
        factors = choose_factors(bins, pool if recipe.pooled else Pool(), sample.block.x, recipe.ramps)
        return Refinement(budget, factors, sample, options.balance)

    def trial(fold: Fold) -> Trial:
        """The whole log's pool has seen the rows that are held out, so a trial learns its own."""
        learner = Learner(bins, classes, options.settings)
        learner.learn(fold.rest.block)
        return Trial(fold, maker(learner.snapshot(), fold.rest), classes, options)

    with threadpool_limits(1):  # so that sums are taken in one order
        progress("Tuning", 0, 0)
        if recipe.tuned and (trials := list(map(trial, unseen_folds(sample)))):
            most = min(_MOST_CONCEPTS, budget.concepts(min(1 + len(schema.inputs), _LEAST_TERMS)) - 1)
            recipe = tune(recipe, trials, lambda: list(map(trial, recurring_folds(sample))), most, options, progress)
            expected = forecast(trials, recipe)
            trials.clear()
        model = maker(pool, sample).model(recipe)
    return Packed(budget.named(replace(model, fingerprint=fingerprint)), expected)
