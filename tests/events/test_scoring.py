"""Firings against events, on cases worked by hand."""

import numpy as np
import pytest

from edgefourier.events.clips import Clip, Event
from edgefourier.events.scoring import Scorecard
from edgefourier.events.words import background_caution


def card_of(firings, *events, length=1000):
    card = Scorecard(window=50)
    card.add(Clip(np.zeros((length, 1), np.float32), tuple(Event(*each) for each in events), "", 0), firings)
    return card


@pytest.mark.parametrize(
    ("firings", "verdicts"),
    [
        ([(101, 1)], ["found"]),
        ([(190, 1)], ["found"]),
        ([(100, 1)], ["missed", "false"]),
        ([(191, 1)], ["missed", "false"]),
        ([(120, 1), (150, 1)], ["found", "false"]),
        ([(120, 2)], ["confused"]),
        ([(120, 2), (150, 1)], ["found", "false"]),
        ([(520, 2)], ["missed"]),
    ],
)
def test_an_event_is_found_once_from_its_start_until_a_window_after_its_end(firings, verdicts):
    assert [one.verdict for one in card_of(firings, (100, 140, 1), (500, 540, -1)).outcomes] == verdicts


def test_the_scores_are_in_an_event_s_terms():
    scores = card_of([(150, 1), (330, 1), (900, 2)], (100, 140, 1), (300, 340, 2), (600, 640, 2)).scores(rate=10)
    assert (scores.events, scores.found, scores.confused, scores.missed, scores.false_firings) == (3, 1, 1, 1, 1)
    assert (scores.f1, scores.delay, scores.false_per_hour, scores.background_samples) == (1 / 3, 10, 36, 880)


def test_too_little_background_is_said():
    assert "108 an hour" in background_caution(card_of([]).scores(rate=10))
    assert "1,000 samples" in background_caution(card_of([]).scores(rate=None))
    assert background_caution(card_of([], length=6000).scores(rate=10)) is None
