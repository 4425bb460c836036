from dataclasses import replace

import numpy as np
import pytest
from models import planes_model, random_model, visits
from states import encode_state

from edgefourier.errors import EdgefourierError
from edgefourier.fleet import Fate, merge_states
from edgefourier.fleet.distance import Probes, distance
from edgefourier.logs.schema import Input, Schema
from edgefourier.model import Adaptation, Factor, Kind, Model, Refusal, State, decode, encode, fingerprint
from edgefourier.model.packed import HANDLE_BYTES
from edgefourier.model.state import BELIEVED
from edgefourier.model.terms import ONE, ZERO
from edgefourier.runtime import Runtime

pytestmark = pytest.mark.filterwarnings("error", "ignore:the new model needs")

SCHEMA = Schema(tuple(map(Input, ["a", "b", "c", "a long and unused name"])), "label", ("no", "yes"))
RAMPS = tuple(Factor(Kind.RAMP, at, ZERO - (ONE << 18), knee=125, shift=18) for at in range(3))
"""Each is its input, from -1 to 1."""
MODEL = Model(
    SCHEMA,
    fingerprint(SCHEMA),
    RAMPS,
    np.array([[[0, 100, 0, 0]], [[0, -100, 0, 0]]], np.int8),
    gates=None,
    start=1,
    corrected=4,
    adaptation=Adaptation(penalty_cap=64, score_shift=8, step_shift=14, decay_shift=8),
)
ROOMY = {"max_bytes": 100_000, "max_ram": 100_000}
X = np.random.default_rng(0).uniform(-1, 1, (1000, 4)).astype(np.float32)


def state(weights, labels=500, novelty=100, active=0, model=MODEL):
    live = (np.array(weights, ndmin=2) * ONE).astype(int).tolist()
    trackers = [[0, 0]] * len(model.schema.classes)
    return encode_state(
        State(0, 0, BELIEVED, active, 0, 0, labels, 32 * novelty, [0] * model.concepts, trackers, live), model
    )


def fates(merged):
    return [(verdict.fate, verdict.concept) for verdict in merged.verdicts]


def probabilities(model, concept):
    runtime = Runtime(encode(model))
    runtime.pin(concept)
    return runtime.predict(X).probabilities[:, 1]


def test_what_one_device_learnt_spares_the_next_most_of_its_labels():
    y = (X[:, 1] + X[:, 2] > 0).astype(np.int32)

    def labels_needed(model):
        runtime = Runtime(encode(model))
        for count in range(500):
            if np.mean(runtime.predict(X[500:]).labels == y[500:]) > 0.9:
                return count
            runtime.feedback(X[count], y[count])
        pytest.fail("never learnt")

    scout = Runtime(encode(MODEL.stripped()))
    scout.replay(X, y)
    merged = merge_states(MODEL, {"scout": scout.save()}, **ROOMY)
    assert merged.verdicts[0].novelty == scout.novelty
    assert merged.model.schema == SCHEMA
    assert 5 * labels_needed(merged.model) <= labels_needed(MODEL)


def test_a_device_in_a_known_concept_adds_nothing():
    device = Runtime(encode(MODEL))
    device.replay(X, (X[:, 0] > 0).astype(np.int32))
    merged = merge_states(MODEL, {"home": device.save()}, **ROOMY)
    assert fates(merged) == [(Fate.WEAK, None)]
    assert encode(merged.model) == encode(MODEL)


def test_like_states_are_pooled_by_their_labels_in_any_order():
    states = {
        "other": state([0, 0, 0, 90], labels=350),
        "small": state([0, 8, 80, 0], labels=100, active=1),
        "large": state([0, 0, 100, 0], labels=300),
        "known": state([0, -90, 5, 0]),
        "unsure": state([0, 0, -90, 0], novelty=31),
    }
    merged = merge_states(MODEL, states, **ROOMY)
    assert fates(merged) == [(Fate.ADDED, 3), (Fate.ADDED, 2), (Fate.ADDED, 2), (Fate.KNOWN, 1), (Fate.WEAK, None)]
    assert merged.model.weights[:, 0].tolist() == [[0, 100, 0, 0], [0, -100, 0, 0], [0, 2, 95, 0], [0, 0, 0, 90]]
    assert (merged.model.start, merged.model.fingerprint) == (MODEL.start, MODEL.fingerprint)
    assert encode(merge_states(MODEL, dict(reversed(states.items())), **ROOMY).model) == encode(merged.model)


def test_terms_without_a_correction_and_the_gate_come_from_the_active_concept():
    weights, gates = np.array([[[0, 0, 0, 50]], [[0, 0, 70, 0]]], np.int8), np.arange(8, dtype=np.int8).reshape(2, 4)
    model = replace(MODEL, weights=weights, gates=gates, corrected=2)
    new = merge_states(model, {"s": state([3, 120], active=1, model=model)}, **ROOMY).model
    assert new.weights[2, 0].tolist() == [3, 120, 70, 0]
    assert new.gates.tolist() == [*gates.tolist(), gates[1].tolist()]


def test_weights_too_large_for_a_byte_rescale_the_model_and_not_its_answers():
    saved = state([0, 0, 500, -200])
    device = Runtime(encode(MODEL))
    device.restore(saved)
    new = merge_states(MODEL, {"s": saved}, **ROOMY).model
    assert (new.adaptation.score_shift, new.adaptation.step_shift) == (6, 16)
    assert probabilities(new, 2) == pytest.approx(device.predict(X).probabilities[:, 1], abs=0.01)
    assert probabilities(new, 0) == pytest.approx(probabilities(MODEL, 0), abs=0.01)


def test_a_slight_overflow_leaves_the_old_concepts_exact():
    new = merge_states(MODEL, {"s": state([0, 0, 150, -75.5])}, **ROOMY).model
    assert new.adaptation == MODEL.adaptation
    assert new.weights[:, 0].tolist() == [*MODEL.weights[:, 0].tolist(), [0, 0, 127, -64]]


def test_a_budget_goes_to_the_state_with_most_labels():
    states = {"few": state([0, 0, 90, 0], labels=100), "many": state([0, 0, 0, 90], labels=900)}
    ram = MODEL.ram_bytes + HANDLE_BYTES + 2
    merged = merge_states(MODEL, states, 4096, ram)
    assert fates(merged) == [(Fate.NO_ROOM, None), (Fate.ADDED, 2)]
    assert f"--max-ram {ram + 2}" in merged.verdicts[0].reason
    assert merged.model.ram_bytes + HANDLE_BYTES == ram


def test_unused_names_make_room_only_when_needed():
    states, size = {"s": state([0, 0, 90, 0])}, len(encode(MODEL))
    assert merge_states(MODEL, states, size + 4, 4096).model.schema == SCHEMA
    lean = merge_states(MODEL, states, size + 3, 4096).model
    assert [column.name for column in lean.schema.inputs] == ["a", "b", "c", ""]
    assert lean.concepts == 3
    merged = merge_states(MODEL, states, len(encode(lean)) - 1, 4096)
    assert merged.verdicts[0].reason.endswith(f"--max-bytes {len(encode(lean))}")
    assert merged.model.concepts == 2


def test_a_model_already_over_budget_is_refused():
    with pytest.raises(EdgefourierError, match=r"nothing added.*--max-bytes"):
        merge_states(MODEL, {}, 20, 4096)


@pytest.mark.parametrize(("concepts", "terms"), [(255, 4), (128, 511)])
def test_the_formats_limits_hold(concepts, terms):
    weights = np.zeros((concepts, 1, terms), np.int8)
    model = replace(MODEL, terms=(RAMPS * 170)[: terms - 1], weights=weights)
    merged = merge_states(model, {"s": state([0, 0, 90, 0], model=model)}, **ROOMY)
    assert fates(merged) == [(Fate.NO_ROOM, None)]
    assert "format's limit" in merged.verdicts[0].reason


def test_damaged_and_foreign_states_are_refused_by_name():
    good = state([0, 0, 90, 0])
    bad = {
        "damaged": good[:20] + b"\xff" + good[21:],
        "cut short": good[:-3],
        "another model": Runtime(encode(replace(MODEL, start=0))).save(),
        "not an edgefourier saved state": encode(MODEL),
    }
    for reason, data in bad.items():
        with pytest.raises(Refusal, match=rf"^unit7\.efs: .*{reason}"):
            merge_states(MODEL, {"good.efs": good, "unit7.efs": data}, **ROOMY)


@pytest.mark.parametrize("seed", range(40))
def test_any_model_and_states_merge_into_a_model_that_loads(seed):
    model, random = random_model(seed), np.random.default_rng(seed)
    shape = model.weights.shape[1], model.corrected
    states = {str(at): state(random.integers(-511, 512, shape), model=model) for at in range(3)}
    merged = merge_states(model, states, **ROOMY)
    Runtime(data := encode(merged.model))
    added = {verdict.concept for verdict in merged.verdicts if verdict.fate is Fate.ADDED}
    assert added == set(range(model.concepts, decode(data).concepts))


def test_the_distance_is_near_the_runtimes_disagreement_on_even_inputs():
    model = replace(MODEL, weights=np.array([[[0, 100, 30, 0]], [[10, 40, -60, 50]]], np.int8))
    first, second = map(Probes(model).answers, model.weights.astype(float))
    expected = np.abs(probabilities(model, 0) - probabilities(model, 1)).mean()
    assert distance(first, second) == pytest.approx(expected, abs=0.03)
    assert distance(first, first) == 0


@pytest.mark.parametrize(
    "step", [Factor(Kind.ABOVE, 0, ZERO), Factor(Kind.EQUALS, 0, ZERO + (127 << 23)), Factor(Kind.EQUALS, 0, 0)]
)
def test_probes_fall_on_both_sides_of_a_step(step):
    probes = Probes(replace(MODEL, terms=(step,)))
    follows, always = probes.answers(np.array([[0, 500.0]])), probes.answers(np.array([[500.0, 0]]))
    assert distance(follows, always) == pytest.approx(0.5, abs=0.05)


def test_every_kept_concept_comes_home_and_places_make_way():
    model = planes_model()
    scouts = {name: Runtime(encode(model)) for name in ("north", "south")}
    scouts["north"].replay(*visits([1, 2, 0]))
    scouts["south"].replay(*visits([2, 0], 200, seed=1))
    merged = merge_states(model, {name: scout.save() for name, scout in scouts.items()}, 4096, model.device_bytes)
    assert [(verdict.fate, verdict.novelty) for verdict in merged.verdicts] == [(Fate.ADDED, 64), (Fate.ADDED, 32)]
    assert "its concept 1: added as 2" in merged.verdicts[0].reason and merged.verdicts[1].concept == 1
    assert (merged.model.concepts, merged.model.pool.places) == (3, model.pool.places - 1)
    newcomer, (x, y) = Runtime(encode(merged.model)), visits([1, 2], 100, seed=2)
    assert np.mean(newcomer.replay(x, y).labels == y) > 0.9 and not newcomer.kept
