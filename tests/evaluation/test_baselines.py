import numpy as np
import pytest

from edgefourier.evaluation.baselines import LastLabel, last_label


def test_a_label_is_first_used_for_the_row_after_it_arrives():
    given = np.array([1, -1, 0, -2, 2, -1], np.int32)
    assert last_label(given, 0, 7).tolist() == [7, 1, 1, 0, 0, 2]
    assert last_label(given, 2, 7).tolist() == [7, 7, 7, 1, 1, 0]
    assert last_label(given, 100, 7).tolist() == [7] * 6
    assert last_label(given[:0], 0, 7).tolist() == []


@pytest.mark.parametrize("delay", [0, 1, 30, 500])
def test_blocks_of_any_size_give_the_same_answers(delay):
    given = np.random.default_rng(0).integers(-6, 3, 300).astype(np.int32)
    stream = LastLabel(delay)
    answers = np.concatenate([stream.run(part) for part in np.split(given, [1, 1, 20, 150])])
    assert answers.tolist() == last_label(given, delay, -1).tolist()
