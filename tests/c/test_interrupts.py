from pathlib import Path

import pytest
from c.compilers import C99, run
from models import random_signal_model

from edgefourier.c_sources import RUNTIME
from edgefourier.model import encode


@pytest.mark.parametrize("cuts", [0, 1])
def test_a_row_is_whole_or_refused_when_pushes_interrupt_its_making(need, tmp_path, cuts):
    need("cc")
    (tmp_path / "model").write_bytes(encode(random_signal_model(0, 2, 64, (64, 32, cuts))))
    sources = Path(__file__).with_name("interrupts.c"), *RUNTIME.glob("*.c")
    run("cc", *C99, "-O2", f"-I{RUNTIME}", *sources, "-o", tmp_path / "program")
    given, refused = map(int, run(tmp_path / "program", tmp_path / "model").stdout.split())
    assert given and refused


def test_a_row_is_refused_after_a_stall_of_any_number_of_slices(need, tmp_path):
    need("cc")
    (tmp_path / "model").write_bytes(encode(random_signal_model(0, 1, 8, (16, 8, 0))))
    run("cc", f"-I{RUNTIME}", Path(__file__).with_name("stalls.c"), "-o", tmp_path / "program")
    run(tmp_path / "program", tmp_path / "model")
