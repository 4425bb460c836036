"""From a sample of windows to a front end, with what held-out takes say of that choice."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edgefourier.logs.schema import UNLABELLED, Block
from edgefourier.signals.choice import Chooser, ridge_for
from edgefourier.signals.costs import Cost, instructions
from edgefourier.signals.front_end import FrontEnd
from edgefourier.signals.loudness import lively_channels, with_loudness
from edgefourier.signals.scale import without_wild
from edgefourier.signals.variation import Variations, trust_in, varied

_FOLDS, _FOLD_WINDOWS = 3, 2048
_ROOM_TO_WATCH = 1024  # bytes; a smaller budget spares none for channels that only tell a stuck sensor
_TOLD_APART = 0.8  # the share of each class that movement must get right
_TOLD_APART_IN_GROUPS = 0.9  # more, since each group is a new mounting, and choosing counts what differs as noise
_MENDED = 0.2  # the share of held-out mistakes that another kind of feature must put right
_NOISE_RIDGE = 0.15


@dataclass(frozen=True)
class Selection:
    front_end: FrontEnd
    variations: Variations
    chance: float = 0.0
    """The share of the commonest class."""
    unbiased_share: float = 1.0
    """What is left of a held-out lead over chance when the features, too, are chosen without the held-out windows."""

    def unbiased(self, accuracy: float) -> float:
        """An accuracy on held-out windows, less what they are flattered by having helped to choose the features."""
        return min(accuracy, self.chance + self.unbiased_share * (accuracy - self.chance))


def select(
    blank: FrontEnd, windows: NDArray[np.float32], marks: Block, each: Cost, allowance: Cost, broad: bool
) -> Selection:
    """The best features of how the signal moves or, where those fail on held-out takes, of its resting level too.

    A resting level says how the sensor was mounted, or what the weather was, so it is a last resort however well it
    tells the log's classes apart. Loudness, too, may say only who spoke or how near, so ratios alone are used if they
    clearly do better on held-out groups. `marks` has each window's class, group and take, in the order of time.
    """
    y, sessions = marks.y, marks.takes if marks.groups is None else marks.groups
    assert sessions is not None
    samples = _samples(blank, windows)
    chooser, folds = Chooser(blank, samples, each, allowance, broad), _deal(y, sessions)
    trust = trust_in(marks.groups)

    def hits(with_rest: bool, only_ratios: bool = False, chosen: list[int] | None = None) -> NDArray[np.bool_]:
        """Which windows are right when held out. Unless features are `chosen`, each fold chooses its own."""
        right = np.zeros(len(y), np.bool_)
        for held in (folds == fold for fold in range(_FOLDS)):
            if held.any() and len(np.unique(y[~held])) > 1:
                known = np.where(held, UNLABELLED, y)
                features = chosen or chooser.choose(_thinned(known), sessions, with_rest, only_ratios, trust)
                right[held] = _discriminate(chooser.values[: len(y), features], known) == y[held]
        return right

    fair, with_rest = hits(False), False
    judged = np.bincount(y)[y] > 1
    remounted = _groups_are_mixed(marks)
    enough = _TOLD_APART_IN_GROUPS if remounted else _TOLD_APART
    if any(fair[y == label].mean() < enough for label in np.unique(y[judged])):
        resting = hits(True)
        if with_rest := remounted or _mends(resting, fair, judged):
            fair = resting
    only_ratios = False
    if remounted and not fair[judged].all():
        relative = hits(with_rest, only_ratios=True)
        if only_ratios := _mends(relative, fair, judged):
            fair = relative
    chosen = chooser.choose(y, sessions, with_rest, only_ratios, trust)
    commonest = np.bincount(y).max()
    lead, flattered = (max(own.sum() - commonest, 0) + 1 for own in (fair, hits(with_rest, chosen=chosen)))
    front_end = blank.with_features(chooser.features[at] for at in chosen)
    front_end, watching = with_loudness(front_end), with_loudness(front_end, lively_channels(front_end, windows))
    time = instructions(watching) + each.instructions * len(watching.features)
    if time <= allowance.instructions and min(allowance.flash, allowance.ram) >= _ROOM_TO_WATCH:
        front_end = watching
    share = float(min(lead / flattered, 1))
    return Selection(front_end, _variations(front_end, samples, marks), float(commonest / len(y)), share)


def kept(front_end: FrontEnd, windows: NDArray[np.float32], marks: Block) -> Selection:
    """For a model that must keep the front end of the one that it replaces."""
    return Selection(front_end, _variations(front_end, _samples(front_end, windows), marks))


def _mends(hits: NDArray[np.bool_], others: NDArray[np.bool_], judged: NDArray[np.bool_]) -> bool:
    """Whether it puts right a good share of the others' mistakes, and that is beyond chance by McNemar's test."""
    mended, broken = np.count_nonzero(hits & ~others), np.count_nonzero(others & ~hits)
    return bool(mended - broken >= max(_MENDED * np.count_nonzero(~others & judged), 1.5 * np.sqrt(mended + broken)))


def _variations(front_end: FrontEnd, samples: NDArray[np.int16], marks: Block) -> Variations:
    """However many windows there are, groups are few, so each of theirs gets a shifted copy."""
    y, (copies, origins) = marks.y, varied(samples, least=int(marks.groups is not None))
    rows, copied = front_end.measure(front_end.features, copies).T, origins[len(y) :]
    return Variations(rows[len(y) :] - rows[copied], y[copied], len(copied) / max(len(y), 1))


def _samples(front_end: FrontEnd, windows: NDArray[np.float32]) -> NDArray[np.int16]:
    instants = windows.reshape(-1, windows.shape[2])
    [tame] = without_wild([Block(instants, np.zeros(len(instants), np.int32))], front_end)
    return front_end.samples(tame.x).reshape(windows.shape)


def _thinned(y: NDArray[np.int32]) -> NDArray[np.int32]:
    """With only some labels of a class that has very many, for a quicker choice."""
    y, most = y.copy(), _FOLD_WINDOWS // (y.max() + 1) + 1
    for rows in (np.flatnonzero(y == label) for label in range(y.max() + 1)):
        y[np.delete(rows, np.s_[:: len(rows) // most + 1])] = UNLABELLED
    return y


def _groups_are_mixed(marks: Block) -> bool:
    """Whether there are several groups, which mostly hold more than one class each."""
    if marks.groups is None or (groups := len(np.unique(marks.groups))) < 2:
        return False
    return len(np.unique(np.column_stack([marks.y, marks.groups]), axis=0)) > 1.5 * groups


def _deal(y: NDArray[np.int32], sessions: NDArray[np.int64]) -> NDArray[np.intp]:
    """A fold for each window: whole sessions in turn, class by class; or thirds of a class that has only one."""
    _, firsts, numbers = np.unique(sessions, return_index=True, return_inverse=True)
    folds: NDArray[np.intp] = np.argsort(np.lexsort((firsts, y[firsts])))[numbers] % _FOLDS
    for rows in (np.flatnonzero(y == label) for label in np.unique(y)):
        if len(np.unique(folds[rows])) == 1:
            folds[rows] = np.arange(len(rows)) * _FOLDS // len(rows)
    return folds


def _discriminate(values: NDArray[np.float32], y: NDArray[np.int32]) -> NDArray[np.int32]:
    """The class of each unlabelled window by a linear discriminant, a quick stand-in for the packer."""
    known = values[y >= 0].astype(np.float64)
    classes, numbers = np.unique(y[y >= 0], return_inverse=True)
    means = np.array([known[numbers == at].mean(axis=0) for at in range(len(classes))])
    noise = known - means[numbers]
    scatter = noise.T @ noise / len(known)
    ridges = _NOISE_RIDGE * scatter.diagonal() + ridge_for(len(known)) * known.var(axis=0) + 1e-3
    weights = np.linalg.solve(scatter + np.diag(ridges), means.T)
    answers: NDArray[np.int32] = classes[(values[y < 0] @ weights - (weights * means.T).sum(axis=0) / 2).argmax(axis=1)]
    return answers
