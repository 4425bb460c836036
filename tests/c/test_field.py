"""What firmware meets in the field, as C programs under AddressSanitizer and UBSan."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from c.compilers import build, run
from models import random_model, random_signal_model, teachable

from edgefourier.c_sources import RUNTIME
from edgefourier.emulation.chips import BY_NAME, FIRMWARE
from edgefourier.errors import EdgefourierError
from edgefourier.model import Adaptation, Factor, Kind, encode
from edgefourier.model.terms import positions
from edgefourier.runtime import Runtime

HERE = Path(__file__).parent
SEEDS = range(6)
EVERY_PART = teachable(random_signal_model(0, features=6, classes=3), axes=2)


@pytest.fixture(scope="module")
def sanitized(need, tmp_path_factory):
    need("cc")
    return build(tmp_path_factory.mktemp("field") / "scenarios", HERE / "scenarios.c")


@pytest.fixture
def scenario(sanitized, tmp_path):
    def play(name, *models, program=sanitized):
        paths = [tmp_path / f"{number}.efp" for number in range(len(models))]
        for path, model in zip(paths, models, strict=True):
            path.write_bytes(encode(model))
        run(program, name, *paths)

    return play


def threshold_model(cut, weights, adaptation):
    above = Factor(Kind.ABOVE, 0, int(positions(np.float32([cut]))[0]))
    model = random_model(0, inputs=1, classes=2)
    weights = np.int8(weights)[:, None]
    return replace(model, terms=(above,), weights=weights, gates=None, start=0, corrected=2, adaptation=adaptation)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_model_runs_the_same_at_any_offset(scenario, seed):
    scenario("unaligned", random_model(seed))


@pytest.mark.parametrize("seed", SEEDS)
def test_the_reported_ram_is_enough_and_one_byte_less_is_refused(scenario, seed):
    scenario("exact_ram", random_model(seed))


@pytest.mark.parametrize("seed", SEEDS)
def test_every_damaged_update_is_refused_and_the_old_model_goes_on(scenario, seed):
    scenario("swap", random_model(seed, classes=3), random_model(seed + 1, classes=3))


@pytest.mark.parametrize("name", ["unaligned", "exact_ram"])
def test_a_model_with_every_part_runs_in_one_buffer_of_any_alignment(scenario, name):
    scenario(name, EVERY_PART)


def test_a_swap_takes_every_part_of_the_new_model_or_none(scenario):
    scenario("swap", EVERY_PART, teachable(random_signal_model(1, features=6, classes=3, terms=3), axes=3))


def test_one_binary_loads_another_shape_and_can_tell_that_it_is_one(scenario):
    scenario("another_shape", random_model(0, inputs=3, classes=2), random_model(2, inputs=9, classes=7))


@pytest.mark.parametrize("seed", [0, 2, 4])
def test_a_restored_device_goes_on_as_if_power_had_held(scenario, seed):
    model = random_model(seed)
    scenario("power_loss", model, replace(model, weights=~model.weights))


def test_wrong_arguments_are_refused_and_change_nothing(scenario):
    scenario("wrong_arguments", random_model(0))


def test_integer_readings_become_the_floats_that_the_log_held(scenario):
    scenario("integers", threshold_model(2**24, [[0, 100]], Adaptation()))


@pytest.mark.slow
def test_the_state_survives_a_hundred_million_of_the_worst_labels(scenario, tmp_path):
    traps = ["-O2", "-fsanitize=signed-integer-overflow,shift", "-fno-sanitize-recover=all"]
    never_sure = Adaptation(penalty_cap=255, score_shift=14, step_shift=8)  # so the weights are driven to their limits
    model = threshold_model(0, [[-128, 127]], never_sure)
    scenario("endurance", model, program=build(tmp_path / "fast", HERE / "scenarios.c", traps))


def test_the_cortex_m0_loads_at_any_offset_though_it_faults_on_an_unaligned_word(need, tmp_path):
    need("arm-none-eabi-gcc", "qemu-system-arm")
    chip, model = BY_NAME["cortex-m0"], encode(random_model(2, classes=3))
    (tmp_path / "job.bin").write_bytes(model)
    others = [chip.compile(tmp_path, RUNTIME / "edgefourier.c"), *chip.support(tmp_path), FIRMWARE / "job.S"]
    host = Runtime(model)
    host.replay(np.float32([[0.5, -1, 2, -3]]), np.int32([1]))

    def output(*options):
        return chip.run(chip.link(tmp_path, [chip.compile(tmp_path, HERE / "offsets.c", *options), *others]))

    assert output() == 8 * host.save()
    with pytest.raises(EdgefourierError, match="status 3"):
        output("-DREAD_A_WORD")
