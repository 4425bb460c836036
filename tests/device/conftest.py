import pytest

from edgefourier.device.chips import BY_NAME


@pytest.fixture(params=BY_NAME)
def chip(request, need):
    chip = BY_NAME[request.param]
    need(f"{chip.toolchain}gcc", chip.emulator.split()[0])
    return chip
