"""Algorithm EP (Sakthithasan, Pears, Bifet and Pfahringer 2015) and its relatives, a block of rows at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from edgefourier.errors import EdgefourierError
from edgefourier.fourier import Spectrum, Transformer, Tree
from edgefourier.learning._kernel import lib
from edgefourier.learning.attributes import Attributes, Codes
from edgefourier.learning.bins import Bins
from edgefourier.learning.forest import Forest, Votes
from edgefourier.learning.pool import Concept, Pool, agreement, join_ranges, merge
from edgefourier.learning.settings import DEFAULT_SETTINGS, Settings
from edgefourier.learning.walsh import Classifier
from edgefourier.learning.window import Window, change_point
from edgefourier.logs.schema import MAX_CLASSES, UNLABELLED, Block

_CHUNK_ROWS = 2048  # the pool votes this far ahead of the forest
X = dict(price=0.0005, depth=5, tail=2, evict=0, insample=0)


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

    def learn(self, block: Block, on_drift: Callable[[Drift], object] | None = None) -> NDArray[np.int32]:
        """Predict each row and then, unless its label is negative, learn from it. Returns the predictions."""
        codes = self.attributes.encode(block.x)
        if block.y.shape != (len(codes),) or block.y.max(initial=0) >= self.classes:
            raise EdgefourierError(f"each row needs one label: a class number below {self.classes}, or -1 for none")
        labels = np.ascontiguousarray(block.y, np.int32)
        predictions = np.empty(len(codes), np.int32)
        for chunk in _chunks(len(codes)):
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
        shares = (
            np.bincount(cells.ravel(), minlength=len(votes) * self.classes).reshape(-1, self.classes) + 1 / self.classes
        )
        shares[np.arange(len(votes)), predictions] += votes.shape[1]
        probabilities: NDArray[np.float64] = shares / (2 * votes.shape[1] + 1)
        return probabilities

    def snapshot(self) -> Pool:
        """The pool as it would be after a drift just now. With CBDT, that is the best tree alone."""
        concepts = list(self._concepts)
        if len(self._window):
            transformer = Transformer(self.classes, self.settings.transform, self.settings.max_order)
            self._store(concepts, transformer, self._export(self._forest.best_tree), len(self._window), self._rows)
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
                        self._transformer.grew(tree, self._export(tree))
            elif event == lib.KERNEL_DRIFT:
                drift = self._drift(votes, codes)
                if on_drift:
                    on_drift(drift)

    def _export(self, tree: int) -> Tree:
        return self._forest.export(tree, X["depth"], X["price"])

    def _drift(self, votes_ahead: Votes, codes_ahead: Codes) -> Drift:
        """Close the segment before the change, and start the next from the rows after it."""
        forest = self._forest
        votes, codes, labels, numbers = self._window.rows()
        before = change_point(votes[:, forest.alarm] != labels)
        changed_at, winner = int(numbers[before]), forest.best_tree
        votes, codes, labels = votes[before:], codes[before:], labels[before:]
        forest.forget(winner, codes, labels)
        tree = self._export(winner)
        place = None
        if self.settings.method != "cbdt":
            place = self._store(self._concepts, self._transformer, tree, before, changed_at)
        if place is not None:
            classifier, voter = Classifier(self._concepts[place].spectrum, self.attributes), 2 * forest.trees + place
            self._classifiers[place : place + 1] = [classifier]
            votes[:, voter], votes_ahead[:, voter] = classifier.predict(codes), classifier.predict(codes_ahead)
            forest.recent_errors[:, voter] = forest.recent_errors[:, winner]
        forest.restart(len(self._concepts), votes, codes, labels)
        self._window.drop(before)
        self._segment_start, self._segment_labels = changed_at, len(labels)
        self.drifts += 1
        return Drift(changed_at, self._rows, tree)

    def _store(
        self, concepts: list[Concept], transformer: Transformer, tree: Tree, before: int, stop: int
    ) -> int | None:
        """Steps 10 to 14, on the first rows of the window. Returns the place in `concepts` with a new spectrum."""
        forest, settings = self._forest, self.settings
        votes, codes, labels, _ = (column[:before] for column in self._window.rows())
        rows, ranges = self._segment_labels - len(self._window) + before, ((self._segment_start, stop),)
        answers = votes[:, 2 * forest.trees :][:, : len(concepts)].T
        late = slice(-(before // X["tail"]) or None, None)
        accuracy = float(np.mean(votes[late, forest.best_tree] == labels[late]))
        accuracies = (answers[:, late] == labels[late]).mean(axis=1)

        def credit(place: int) -> None:
            known = concepts[place]
            concepts[place] = replace(known, rows=known.rows + rows, ranges=join_ranges(known.ranges, ranges))

        if concepts and accuracy - accuracies.max() <= settings.accuracy_tie and not X["insample"]:
            credit(int(accuracies.argmax()))
            return None
        spectrum = transformer.won(forest.best_tree, tree).threshold(settings.energy).strongest(settings.max_terms)
        own = Classifier(spectrum, self.attributes).predict(codes)
        if X["insample"]:
            accuracy = float(np.mean(own == labels))
            accuracies = (answers == labels).mean(axis=1)
            if concepts and accuracy - accuracies.max() <= settings.accuracy_tie:
                credit(int(accuracies.argmax()))
                return None
        new = Concept(spectrum, rows, ranges, accuracy, max(accuracy, 1 / self.classes) * rows)
        for place, concept in enumerate(concepts):
            if _same(concept.spectrum, spectrum):
                credit(place)
                return None
        if concepts and settings.method != "fct":
            if settings.method == "ep":
                likeness = [agreement(own, other) for other in answers]
            else:
                likeness = [1 - abs(concept.accuracy - accuracy) for concept in concepts]
            place = int(np.argmax(likeness))
            if likeness[place] >= settings.alpha or (X["evict"] == 1 and len(concepts) == settings.pool_size):
                concepts[place] = merge(concepts[place], new, settings.max_terms)
                return place
        place = len(concepts)
        if place == settings.pool_size:
            place = int(np.argmin([concept.rows for concept in concepts]))
        concepts[place : place + 1] = [new]
        return place


def _same(a: Spectrum, b: Spectrum) -> bool:
    return len(a) == len(b) and not len(a - b)


def _chunks(rows: int) -> Iterator[slice]:
    return (slice(start, start + _CHUNK_ROWS) for start in range(0, rows, _CHUNK_ROWS))
