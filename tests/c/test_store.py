"""Two slots over the firmware's own memory, in a C program under AddressSanitizer and UBSan."""

from dataclasses import replace
from pathlib import Path

import pytest
from c.compilers import build, run
from models import random_model, teachable

from edgefourier.model import Adaptation, encode

PLAIN = replace(random_model(2, classes=3, terms=8, concepts=1), corrected=8, adaptation=Adaptation(step_shift=14))
TEACHABLE = teachable(PLAIN, spare=1, axes=2)


@pytest.fixture(scope="module")
def scenario(need, tmp_path_factory):
    need("cc")
    folder = tmp_path_factory.mktemp("store")
    program = build(folder / "store", Path(__file__).with_name("store.c"))

    def play(name, first, second):
        (folder / "first").write_bytes(encode(first))
        (folder / "second").write_bytes(encode(second))
        run(program, name, folder / "first", folder / "second")

    return play


@pytest.mark.parametrize("model", [PLAIN, TEACHABLE], ids=["plain", "teachable"])
def test_a_power_cut_at_any_byte_loses_at_most_the_save_under_way(scenario, model):
    scenario("power_cuts", model, model)


def test_memory_that_fails_or_is_too_small_is_reported_and_loses_nothing(scenario):
    scenario("failures", PLAIN, PLAIN)


def test_examples_outlive_an_update_whose_state_is_smaller_than_the_one_in_the_slots(scenario):
    large = replace(random_model(2, classes=3, terms=60), corrected=60, teaching=TEACHABLE.teaching)
    scenario("update", large, TEACHABLE)
