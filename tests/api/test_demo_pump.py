"""What the tutorial for rows gets from the demo's pump."""

import pytest

from edgefourier import evaluate, pack
from edgefourier.demos.pump import table


@pytest.mark.slow
def test_concepts_are_kept_though_the_log_ends_in_a_new_one():
    header, *cells = table()
    rows = [dict(zip(header, row, strict=True)) for row in cells]
    model = pack(rows[:12000], max_bytes=1024, max_ram=256, label_every=10)
    assert model.summary.concepts > 3
    assert evaluate(model, rows[12000:]).accuracy > 0.88
