"""What becomes of a winning tree's spectrum: steps 10 to 14 of Algorithm EP, and Algorithm Aggregation."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from edgefourier.fourier import Spectrum
from edgefourier.learning.attributes import Attributes, Codes
from edgefourier.learning.pool import Concept, agreement, join_ranges, merge
from edgefourier.learning.settings import Settings
from edgefourier.learning.walsh import Classifier

_TIE_ROWS = 4  # a lead of so few rows is a tie too, however short the segment
# Two rough trees of one concept are each right on about half of the rows where they differ. A lead in accuracy above
# both of these means that the labels have changed, however much the two agree elsewhere.
_CLEAR_LEAD = 0.03
_CLEAR_SHARE_OF_DISPUTES = 0.4


@dataclass(frozen=True)
class Segment:
    """The rows between two changes, and the latest of its labelled rows as evidence."""

    start: int
    stop: int
    rows: int
    """How many had labels."""
    codes: Codes
    labels: NDArray[np.int32]
    answers: NDArray[np.uint8]
    """Concepts x evidence rows: the class that each stored concept gives."""


def store(
    concepts: list[Concept], spectrum: Spectrum, segment: Segment, attributes: Attributes, settings: Settings
) -> int | None:
    """Account for a segment in `concepts`, given its winner's spectrum. Returns the place whose spectrum changed."""
    spectrum = spectrum.threshold(settings.energy)
    answers = Classifier(spectrum, attributes).predict(segment.codes)
    accuracy = float(np.mean(answers == segment.labels))
    leads = accuracy - (segment.answers == segment.labels).mean(axis=1)
    ranges = ((segment.start, segment.stop),)

    # A duplicate gives the same answers, so the tie test is the duplicate test too.
    if concepts and leads.min() <= max(settings.accuracy_tie, _TIE_ROWS / len(answers)):
        best = int(leads.argmin())
        known = concepts[best]
        concepts[best] = replace(known, rows=known.rows + segment.rows, ranges=join_ranges(known.ranges, ranges))
        return None

    new = Concept(spectrum, segment.rows, ranges, accuracy, max(accuracy * segment.rows, 1.0))
    margins: list[float] = []  # by how much each stored concept passes the test for a merge
    if settings.method == "ep":
        clear = np.maximum(_CLEAR_LEAD, _CLEAR_SHARE_OF_DISPUTES * (segment.answers != answers).mean(axis=1))
        agreements = [agreement(answers, other) for other in segment.answers]
        margins = np.where(leads > clear, -1, np.subtract(agreements, settings.alpha)).tolist()
    elif settings.method == "ep-accuracy":
        margins = [settings.accuracy_tie - abs(concept.accuracy - accuracy) for concept in concepts]

    if max(margins, default=-1) >= 0:
        place = int(np.argmax(margins))
        concepts[place] = merge(concepts[place], new, settings.max_terms)
    elif len(concepts) < settings.pool_size:
        place = len(concepts)
        concepts.append(new)
    else:
        place = int(np.argmin([concept.rows for concept in concepts]))
        concepts[place] = new
    return place
