"""Algorithm EP (Sakthithasan, Pears, Bifet and Pfahringer 2015) and its relatives, a block of rows at a time."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edgefourier.errors import EdgefourierError
from edgefourier.fourier import Transformer, Tree
from edgefourier.learning._kernel import lib
from edgefourier.learning.aggregation import Segment, store
from edgefourier.learning.attributes import Attributes, Codes
from edgefourier.learning.bins import Bins
from edgefourier.learning.forest import Forest, Votes
from edgefourier.learning.pool import Concept, Pool
from edgefourier.learning.settings import DEFAULT_SETTINGS, Settings
from edgefourier.learning.walsh import Classifier
from edgefourier.learning.window import Window, change_point
from edgefourier.logs.schema import MAX_CLASSES, UNLABELLED, Block

_CHUNK_ROWS = 2048  # the pool votes this far ahead of the forest


@dataclass(frozen=True)
class Drift:
    """A change of concept, with rows counted from the start of the stream."""

    changed_at: int
    """The estimated first row of the new concept."""
    detected_at: int
    """The first row to be predicted after the alarm."""
    tree: Tree
    """The winning tree as of the change. It predicts from `learner.attributes.rows(x)`."""


class Learner:
    """Learns one stream. How the stream is cut into blocks makes no difference to any result."""

    def __init__(self, bins: Bins, classes: int, settings: Settings = DEFAULT_SETTINGS) -> None:
        if not 2 <= classes <= MAX_CLASSES:
            raise EdgefourierError(f"a learner needs 2 to {MAX_CLASSES} classes, not {classes}")
        self.classes = classes
        self.settings = settings
        self.attributes = Attributes(bins)
        self.drifts = 0
        self._forest = Forest(self.attributes, classes, settings)
        self._window = Window(bins.inputs, self._forest.voters)
        self._transformer = Transformer(classes, settings.transform, settings.max_order, settings.winner_count)
        self._concepts: list[Concept] = []
        self._classifiers: list[Classifier] = []
        self._rows = 0
        self._segment_start = 0  # the row of the last change
        self._segment_labels = 0  # labelled rows since then

    @property
    def pool_bytes(self) -> int:
        """The size of the stored spectra, without the concept in force."""
        return Pool(tuple(self._concepts)).nbytes

    @property
    def forest_nodes(self) -> int:
        """The size of all the trees together."""
        return self._forest.nodes

    def learn(self, block: Block, on_drift: Callable[[Drift], object] | None = None) -> NDArray[np.int32]:
        """Predict each row and then, unless its label is negative, learn from it. Returns the predictions."""
        codes = self.attributes.encode(block.x)
        labels = np.ascontiguousarray(block.y, np.int32)
        if labels.shape != (len(codes),) or labels.max(initial=0) >= self.classes:
            raise EdgefourierError(f"each row needs one label: a class number below {self.classes}, or -1 for none")
        predictions = np.empty(len(codes), np.int32)
        for start in range(0, len(codes), _CHUNK_ROWS):
            chunk = slice(start, start + _CHUNK_ROWS)
            self._learn_chunk(predictions[chunk], codes[chunk], labels[chunk], on_drift)
        return predictions

    def predict(self, x: NDArray[np.float32]) -> NDArray[np.int32]:
        """The class of each row, by the tree or spectrum that leads now."""
        return self._poll(x)[0]

    def probabilities(self, x: NDArray[np.float32]) -> NDArray[np.float64]:
        """Rows x classes. Half goes to the leader's class, and half is shared by the votes of all trees and spectra."""
        predictions, votes = self._poll(x)
        votes = votes[:, : 2 * self._forest.trees + len(self._concepts)]
        cells = np.arange(len(votes))[:, None] * self.classes + votes
        counts = np.bincount(cells.ravel(), minlength=len(votes) * self.classes).reshape(-1, self.classes)
        shares = counts + 1 / self.classes  # so that no class is impossible
        shares[np.arange(len(votes)), predictions] += votes.shape[1]
        probabilities: NDArray[np.float64] = shares / (2 * votes.shape[1] + 1)
        return probabilities

    def snapshot(self) -> Pool:
        """The pool as it would be after a drift just now. With CBDT, that is the best tree alone."""
        concepts = list(self._concepts)
        if len(self._window):
            transformer = Transformer(self.classes, self.settings.transform, self.settings.max_order)
            spectrum = transformer.won(0, self._forest.export(self._forest.best_tree))
            store(concepts, spectrum, self._segment(len(self._window), self._rows), self.attributes, self.settings)
        return Pool(tuple(concepts))

    def _pool_votes(self, codes: Codes) -> Votes:
        votes = np.zeros((len(codes), self._forest.voters), np.uint8)
        for voter, classifier in enumerate(self._classifiers, 2 * self._forest.trees):
            votes[:, voter] = classifier.predict(codes)
        return votes

    def _poll(self, x: NDArray[np.float32]) -> tuple[NDArray[np.int32], Votes]:
        codes = self.attributes.encode(x)
        predictions, votes = np.empty(len(codes), np.int32), self._pool_votes(codes)
        self._forest.learn(predictions, votes, codes, np.full(len(codes), UNLABELLED, np.int32))
        return predictions, votes

    def _learn_chunk(
        self,
        predictions: NDArray[np.int32],
        codes: Codes,
        labels: NDArray[np.int32],
        on_drift: Callable[[Drift], object] | None,
    ) -> None:
        votes = self._pool_votes(codes)
        while len(codes):
            done, event = self._forest.learn(predictions, votes, codes, labels)
            (labelled,) = (labels[:done] >= 0).nonzero()
            self._window.add(labelled, votes, codes, labels, self._rows)
            self._rows += done
            self._segment_labels += len(labelled)
            predictions, votes, codes, labels = predictions[done:], votes[done:], codes[done:], labels[done:]
            if event == lib.KERNEL_GREW:
                for tree in range(self._forest.trees):
                    if tree in self._transformer.followed:
                        self._transformer.grew(tree, self._forest.export(tree))
            elif event == lib.KERNEL_DRIFT:
                drift = self._drift(votes, codes)
                if on_drift:
                    on_drift(drift)

    def _drift(self, votes_ahead: Votes, codes_ahead: Codes) -> Drift:
        """Close the segment before the change, and start the next from the rows after it."""
        forest = self._forest
        votes, codes, labels, numbers = self._window.rows()
        before = change_point(votes[:, forest.alarm] != labels)
        changed_at, winner = int(numbers[before]), forest.best_tree
        votes, codes, labels = votes[before:], codes[before:], labels[before:]
        forest.forget(winner, codes, labels)
        tree = forest.export(winner)
        place = None
        if self.settings.method != "cbdt":
            spectrum = self._transformer.won(winner, tree)
            place = store(self._concepts, spectrum, self._segment(before, changed_at), self.attributes, self.settings)
        if place is not None:
            classifier, voter = Classifier(self._concepts[place].spectrum, self.attributes), 2 * forest.trees + place
            self._classifiers[place : place + 1] = [classifier]
            votes[:, voter], votes_ahead[:, voter] = classifier.predict(codes), classifier.predict(codes_ahead)
            forest.inherit(place, winner)
        forest.restart(len(self._concepts), votes, codes, labels)
        self._window.drop(before)
        self._segment_start, self._segment_labels = changed_at, len(labels)
        self.drifts += 1
        return Drift(changed_at, self._rows, tree)

    def _segment(self, count: int, stop: int) -> Segment:
        """The segment that ends at row `stop`, after the first `count` rows of the window."""
        votes, codes, labels, _ = self._window.rows()
        answers = votes[:count, 2 * self._forest.trees :][:, : len(self._concepts)].T
        rows = self._segment_labels - len(self._window) + count
        return Segment(self._segment_start, stop, rows, codes[:count], labels[:count], answers)
