"""From a pool and a sample of rows to a tuned model within its budgets."""

from dataclasses import replace

from threadpoolctl import threadpool_limits

from edgefourier.learning import Bins, Learner, Pool
from edgefourier.logs.schema import Schema
from edgefourier.model import encode
from edgefourier.packing.budget import Budget, check_budget, name_inputs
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

MOST_CONCEPTS = 16
LOG = []


def build_model(
    schema: Schema,
    fingerprint: int,
    bins: Bins,
    pool: Pool,
    sample: Sample,
    options: Options,
    progress: Progress = silent,
) -> Packed:
    check_budget(schema, options)
    budget, classes = Budget(schema, options.max_bytes, options.max_ram), len(schema.classes)
    recipe = default_recipe(options)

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
        if options.refine:
            sample = mix_if_sorted(sample, options.settings.seed)
        expected = None
        if trials := list(map(trial, unseen_folds(sample))):
            most = min(MOST_CONCEPTS, budget.concepts(1 + min(len(schema.inputs), 8)) - 1)
            recipe = tune(trials, lambda: list(map(trial, recurring_folds(sample))), options, most, progress)
            expected = forecast(trials, recipe)
            LOG.append((recipe, len(trials[0]._qualities)))
            trials.clear()
        model = maker(pool, sample).model(recipe)
    lean = replace(model, fingerprint=fingerprint, schema=name_inputs(schema, model.used_inputs, 0))
    spare = options.max_bytes - len(encode(lean))
    return Packed(replace(lean, schema=name_inputs(schema, model.used_inputs, spare)), expected)
