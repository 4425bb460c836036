"""What `pack` achieves on streams whose truth is known. Every figure is on rows that it never saw."""

import numpy as np
import pytest

from edgefourier import EdgefourierError
from edgefourier.evaluation.schedule import Replay, Schedule
from edgefourier.fleet import merge_states
from edgefourier.logs import Hyperplane, MemoryLog, Rbf
from edgefourier.logs.schema import Block, Input, Schema, concatenate, default_names
from edgefourier.model import describe_terms, encode
from edgefourier.model.packed import HANDLE_BYTES
from edgefourier.packing import Options
from edgefourier.packing.pipeline import pack_logs
from edgefourier.runtime import Runtime
from edgefourier.runtime.parity import Parity, compare

EVERY_ROW, NEVER = Schedule(1), Schedule(0)


def rows_of(log):
    return concatenate(list(log.blocks()))


def log_of(x, y, inputs=None):
    inputs = inputs or tuple(map(Input, default_names(x.shape[1])))
    schema = Schema(inputs, "label", tuple(map(str, range(max(2, int(y.max()) + 1)))))
    return MemoryLog(schema, Block(x.astype(np.float32), y.astype(np.int32)))


def packed(log, schedule=EVERY_ROW, **options):
    return pack_logs([log], Options(schedule=schedule, **options))


def answers(model, log, schedule):
    return Replay(encode(model), schedule).run(rows_of(log))


def accuracy(model, log, schedule=EVERY_ROW):
    return np.mean(answers(model, log, schedule).labels == rows_of(log).y)


def planes(seed, **changes):
    return Hyperplane(
        **{"inputs": 6, "concepts": 4, "run_length": 700, "rounds": 3, "noise": 0.05, "seed": seed} | changes
    )


def shaped(rule, seed, rows=5000):
    x = np.random.default_rng(seed).random((rows, 5))
    return log_of(x, rule(x.T))


@pytest.fixture(scope="module")
def recurring():
    return packed(planes(0))


def test_recurring_concepts_are_each_stored_once_beside_the_whole_logs(recurring):
    assert recurring.model.concepts == 1 + 4
    assert recurring.model.gates is None, "the inputs are alike in every concept"
    assert accuracy(recurring.model, planes(1)) > 0.92


def test_the_device_returns_to_each_concept_within_60_labels(recurring):
    field = planes(1)
    active = answers(recurring.model, field, EVERY_ROW).concepts.reshape(-1, field.run_length)[:, 60:]
    assert (active == 1 + np.array(field.schedule)[:, None]).mean(axis=1).min() > 0.97


def test_the_forecast_is_near_what_comes(recurring):
    forecast = recurring.forecast
    assert forecast.accuracy == pytest.approx(accuracy(recurring.model, planes(1)), abs=0.02)
    assert forecast.unlabelled == pytest.approx(accuracy(recurring.model, planes(1), NEVER), abs=0.08)
    assert max(forecast.majority, forecast.last_label) < 0.55
    assert forecast.adapting_helps


def test_concepts_that_the_log_visits_once_are_kept():
    model = packed(planes(0, rounds=1, run_length=1500), Schedule(10)).model
    assert model.concepts == 1 + 4
    assert accuracy(model, planes(1), Schedule(10)) > 0.86


def test_a_concept_that_the_log_never_had_is_learnt_and_brought_home(recurring):
    def novel(seed, rows):
        return planes(seed, concepts=[7], rounds=1, run_length=rows)

    scout, looks = Replay(encode(recurring.model), EVERY_ROW), []
    for seed in range(8):
        scout.run(rows_of(novel(seed, 100)))
        looks.append((scout.runtime.novelty, scout.runtime.save()))
    merged = merge_states(recurring.model, {"scout": max(looks)[1]}, 4096, 4096).model
    before, after = (
        np.mean([accuracy(model, novel(seed, 60)) for seed in range(10, 30)]) for model in (recurring.model, merged)
    )
    assert accuracy(recurring.model, novel(9, 2000)) > 0.85
    assert after > before + 0.1


def test_concepts_with_no_first_order_trace_are_found_through_the_pool():
    def log(seed):
        return shaped(lambda x: (x[0] > 0.5) ^ (np.choose(np.arange(9000) // 1000 % 3, x[1:4]) > 0.5), seed, 9000)

    assert accuracy(packed(log(0), Schedule(10)).model, log(1), Schedule(10)) > 0.88


@pytest.mark.parametrize(
    ("schedule", "least"),
    [
        (Schedule(20, burst=10), 0.79),
        (Schedule(1, delay=100), 0.84),
        (Schedule(1, mistakes_only=True), 0.88),
    ],
    ids=["bursts", "late", "mistakes only"],
)
@pytest.mark.slow
def test_labels_as_they_really_come(schedule, least):
    model = packed(planes(0), schedule).model
    reached = np.mean([accuracy(model, planes(seed), schedule) for seed in range(1, 9)])
    assert reached > least > accuracy(model, planes(1), NEVER) + 0.1


def test_inputs_alone_switch_concepts_where_they_tell_them_apart():
    def log(seed):
        random, concept = np.random.default_rng(seed), np.arange(6000) // 500 % 2
        x = np.column_stack([random.normal(size=6000), random.normal(concept)])
        return log_of(x, (x[:, 0] > 0) ^ concept)

    assert accuracy(packed(log(0), NEVER).model, log(1), NEVER) > 0.95


@pytest.mark.parametrize(
    "rule",
    [
        lambda x: x[0] + x[1] - x[2] > 0.5,
        lambda x: (x[0] - 0.5) ** 2 + (x[1] - 0.5) ** 2 < 0.15,
        lambda x: (x[0] > 0.5) ^ (x[1] > 0.5),
        lambda x: np.where(x[0] > 0.4, x[1] > 0.7, x[2] < 0.2),
    ],
    ids=["plane", "circle", "xor", "tree"],
)
@pytest.mark.slow
def test_a_log_with_no_drift_gives_one_good_concept(rule):
    result = packed(shaped(rule, 0), Schedule(10))
    assert result.model.concepts == 1
    assert not result.forecast.adapting_helps
    assert accuracy(result.model, shaped(rule, 1), NEVER) > 0.97


@pytest.mark.parametrize("schedule", [NEVER, Schedule(10)])
@pytest.mark.parametrize("share", [0.02, 0.005])
def test_a_fault_at_the_top_of_one_input_is_found(share, schedule):
    def rule(x):
        return x[3] > 1 - share

    field = shaped(rule, 1, 20_000)
    found, faults = (
        answers(packed(shaped(rule, 0, 8000), schedule).model, field, schedule).labels == 1,
        field.block.y == 1,
    )
    assert (found & faults).sum() > 0.9 * max(found.sum(), faults.sum())


def test_balancing_trades_accuracy_for_a_rare_class():
    def log(seed):
        random = np.random.default_rng(seed)
        y = random.random(8000) < 0.03
        return log_of(random.normal(size=(8000, 3)) + y[:, None], y)

    field, schedule = log(1), Schedule(10)
    plain, balanced = (answers(packed(log(0), schedule, balance=each).model, field, schedule) for each in (False, True))
    rare = field.block.y == 1
    assert plain.labels[rare].mean() < 0.4 < 0.7 < balanced.labels[rare].mean()
    assert balanced.labels[~rare].mean() < 0.3


@pytest.mark.parametrize("schedule", [NEVER, EVERY_ROW, Schedule(10)])
@pytest.mark.slow
def test_a_log_sorted_by_class_still_tells_the_classes_apart(schedule):
    log, field = (Rbf(inputs=4, classes=4, centroids=4, concepts=1, run_length=2000, rounds=1, seed=s) for s in (0, 1))
    rows = rows_of(log)
    in_order = packed(MemoryLog(log.schema, rows[np.argsort(rows.y, kind="stable")]), schedule).model
    assert accuracy(in_order, field, NEVER) > accuracy(packed(log, NEVER).model, field, NEVER) - 0.01 > 0.8


@pytest.mark.slow
def test_64_classes():
    log, field = (
        Rbf(inputs=12, classes=64, centroids=64, concepts=1, run_length=3000, rounds=1, seed=s) for s in (0, 1)
    )
    assert accuracy(packed(log, NEVER).model, field, NEVER) > 0.85


def test_categories_and_missing_values_can_decide():
    def log(seed):
        random = np.random.default_rng(seed)
        x = np.column_stack([random.integers(6, size=3000), random.normal(size=3000)])
        x[random.random(x.shape) < 0.2] = np.nan
        return log_of(x, (x[:, 0] == 0) | np.isnan(x[:, 1]), (Input("mode", tuple("abcdef")), Input("heat")))

    assert accuracy(packed(log(0), NEVER).model, log(1), NEVER) == 1


def test_no_term_mirrors_or_repeats_a_category():
    random = np.random.default_rng(0)
    x = np.column_stack([random.integers(2, size=2000), random.integers(3, size=2000), random.normal(size=2000)])
    inputs = Input("door", ("open", "shut")), Input("mode", tuple("abc")), Input("heat")
    model = packed(log_of(x, x[:, 2] * (1 - 2 * x[:, 0]) > (x[:, 1] == 1), inputs), NEVER).model
    words = describe_terms(model)
    assert any("door = shut" in term for term in words)
    assert not any("door = open" in term or term.count("mode = b") > 1 for term in words)


@pytest.mark.parametrize(("scale", "offset"), [(1e-30, 0), (1e30, 0), (1, 1e5), (-1e-3, 0), (6e38, -3e38)])
@pytest.mark.slow
def test_an_inputs_units_do_not_matter(scale, offset):
    def log(seed):
        block = shaped(lambda x: x[0] + x[1] > 1, seed, 1500).block
        return log_of(block.x.astype(np.float64) * scale + offset, block.y)

    assert accuracy(packed(log(0), NEVER).model, log(1), NEVER) > 0.97


def test_a_log_with_few_labels_is_learnt_from_them():
    rows = rows_of(planes(0, concepts=1, run_length=20_000, rounds=1))
    y = np.where(np.random.default_rng(0).random(len(rows)) < 0.02, rows.y, -1)
    assert accuracy(packed(log_of(rows.x, y), Schedule(50)).model, planes(1, concepts=1), NEVER) > 0.89


@pytest.mark.parametrize("refine", [True, False])
def test_a_log_too_short_to_hold_rows_out_has_no_forecast(refine):
    result = packed(log_of(np.arange(8.0)[:, None], np.arange(8) > 3), refine=refine)
    assert result.forecast is None
    labels = Runtime(encode(result.model)).predict(np.array([[0], [7]], np.float32)).labels
    assert labels.tolist() == ([0, 1] if refine else [0, 0]), "eight rows are too few for a Hoeffding tree to split"


def test_inputs_that_say_nothing_give_the_majority():
    y = np.random.default_rng(0).random(500) < 0.8
    log = log_of(np.column_stack([np.ones(500), np.full(500, np.nan)]), y)
    assert answers(packed(log, NEVER).model, log, NEVER).labels.all()


@pytest.mark.parametrize("refine", [True, False])
@pytest.mark.slow
def test_budgets_hold_and_a_larger_one_is_never_clearly_worse(refine):
    log, best = planes(0, rounds=2, run_length=500), 0
    for max_bytes, max_ram in (90, 68), (140, 72), (200, 100), (400, 100), (1024, 256), (100_000, 100_000):
        model = packed(log, max_bytes=max_bytes, max_ram=max_ram, refine=refine).model
        assert len(encode(model)) <= max_bytes
        assert model.ram_bytes + HANDLE_BYTES <= max_ram
        reached = accuracy(model, planes(1))
        assert reached > best - 0.025
        best = max(best, reached)


@pytest.mark.parametrize("flag", ["max_bytes", "max_ram"])
def test_the_least_budget_is_named_and_works(flag):
    log = shaped(lambda x: x[0] > 0.5, 0, 300)
    with pytest.raises(EdgefourierError, match=f"--{flag.replace('_', '-')} 10 is too small") as error:
        packed(log, **{flag: 10})
    least = int(str(error.value).split("needs ")[1].split()[0])
    assert accuracy(packed(log, NEVER, **{flag: least}).model, log, NEVER) > 0.95


def test_a_wide_log_spends_nothing_on_the_names_of_unused_inputs():
    x = np.random.default_rng(0).integers(2, size=(600, 400))
    model = packed(log_of(x, x[:, 397]), NEVER, max_bytes=200).model
    assert len(model.schema.inputs) == 400
    assert 397 in model.used_inputs
    assert [at for at, column in enumerate(model.schema.inputs) if column.name] == model.used_inputs


def test_the_same_log_gives_the_same_bytes(recurring):
    assert encode(packed(planes(0)).model) == encode(recurring.model)


def test_a_packed_model_runs_alike_in_c_and_the_twin(recurring):
    assert compare(encode(recurring.model), planes(1, rounds=1).blocks()) == Parity(2800)


@pytest.mark.parametrize("max_ram", [100, 200, 400, 4096])
def test_places_take_the_ram_that_is_left(max_ram):
    model = packed(planes(0, concepts=2, rounds=2), max_ram=max_ram).model
    places, each = model.pool.places if model.pool else 0, 2 * (5 + model.corrected)
    assert model.device_bytes <= max_ram
    assert places == 16 or max_ram - model.device_bytes < (each + 4 if places else 2 * each + 16)


def test_new_concepts_get_terms_that_the_log_had_no_use_for():
    def rules(seed, order):
        x, rule = np.random.default_rng(seed).random((600 * len(order), 5)), np.repeat(order, 600)
        a, b, c, d, e = (x > 0.5).T
        return log_of(x, np.choose(rule, [a ^ b, ~a & ~b, c ^ d, e]))

    model = packed(rules(0, [0, 1] * 4), Schedule(5)).model
    field = rules(1, [2, 0, 3, 1] * 3)
    right = (answers(model, field, Schedule(5)).labels == rows_of(field).y).reshape(3, 4, -1)
    assert (right[-1].mean(axis=1) > [0.65, 0.9, 0.9, 0.9]).all(), "without a product, the first stays at a half"
    assert right[-1, 0, :200].mean() > right[0, 0, :200].mean() + 0.1
