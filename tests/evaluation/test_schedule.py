import numpy as np
import pytest

from edgefourier import EdgefourierError
from edgefourier.evaluation.schedule import Dispenser, Schedule


def given_rows(schedule, y, block=None):
    dispenser, y = Dispenser(schedule), np.array(y, np.int32)
    parts = [dispenser.labels(y[at : at + (block or len(y))]) for at in range(0, len(y), block or len(y))]
    return np.flatnonzero(np.concatenate(parts) >= 0).tolist()


@pytest.mark.parametrize("block", [1, 3, None])
def test_which_rows_get_their_label(block):
    full, sparse = [1] * 12, [-1, 1, -1, -1, -1, 1, 1, -1, -1, -1, -1, 1]
    assert given_rows(Schedule(1), full, block) == list(range(12))
    assert given_rows(Schedule(0), full, block) == []
    assert given_rows(Schedule(4), full, block) == [3, 7, 11]
    assert given_rows(Schedule(3, burst=2), full, block) == [4, 5, 10, 11]
    assert given_rows(Schedule(4), sparse, block) == [5, 11]


@pytest.mark.parametrize("field", [{"label_every": -1}, {"burst": 0}, {"delay": 1_000_001}])
def test_a_schedule_out_of_range_names_its_flag(field):
    with pytest.raises(EdgefourierError, match=next(iter(field)).replace("_", "-")):
        Schedule(**field)
