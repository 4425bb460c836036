"""From logs to an event model: find the events, draw windows round them, choose features, fit, and set the rule."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from edgefourier.events.examples import FOLDS, Folds, Timeline, draw_examples
from edgefourier.logs import Survey
from edgefourier.logs.reading import SourceLog
from edgefourier.logs.schema import UNLABELLED, Schema
from edgefourier.model import Factor, Model
from edgefourier.model.firing import SECTION_BYTES
from edgefourier.model.parts import HANDLE_BYTES, section_cost
from edgefourier.model.terms import MAX_TERMS, RAMP_BYTES
from edgefourier.packing.bounds import set_aside
from edgefourier.packing.engine import Engine
from edgefourier.packing.events.fitting import fit_events
from edgefourier.packing.events.motion import motion_features
from edgefourier.packing.events.reading import Listening, read_events
from edgefourier.packing.events.rule import TOO_FEW_EVENTS, EventForecast, Tuned, tune_rule, usual_rule
from edgefourier.packing.forecast import Packed
from edgefourier.packing.front_ends import CHOOSING, warn_if_resting
from edgefourier.packing.options import Options
from edgefourier.packing.regression import one_thread
from edgefourier.packing.windows import allowances, join, time_allowed
from edgefourier.signals import FrontEnd
from edgefourier.signals.bank import Feature
from edgefourier.signals.choice import Chooser
from edgefourier.signals.costs import Cost, instructions
from edgefourier.signals.loudness import with_loudness

_CHOOSING_WINDOWS, _FITTING_WINDOWS = 2000, 6000
_MOST_SAMPLES, _LEAST_OF_A_CLASS = 1 << 22, 60  # in the windows that choose
_GOOD_F1 = 0.95  # below it, the resting level is tried
_MENDED, _LEAST_MENDED = 0.15, 1.5  # and used if it puts right that share of the lack, and that many events' worth
_MOTION_BYTES = 20  # for a feature in the front end's section, with the splits that lead to it
_CLASS_INSTRUCTIONS = 100  # of the rule, for each window


def pack_events(
    logs: Sequence[SourceLog],
    found: Survey,
    wanted: Listening,
    options: Options,
    like: Model | None,
    engine: Engine,
    tell: Callable[[str], object],
) -> Packed:
    blank, line = read_events(logs, found, wanted, options.settings.seed, like, engine, tell)
    with one_thread():
        engine.progress(CHOOSING, 0, 0)
        packer = _Packer(logs[0].schema, blank, line, options, like)
        engine.progress("Tuning", 0, 0)
        tuned, with_rest = packer.tune(False), False
        if like is None and packer.can_hold_out and (f1 := tuned.card.scores(None).f1) < _GOOD_F1:
            resting = packer.tune(True)
            needed = max(_MENDED * (1 - f1), _LEAST_MENDED / len(line.known))
            if with_rest := resting.card.scores(None).f1 - f1 >= needed:
                tuned = resting
        model = packer.fit(None, with_rest, options)
    if like is None:
        warn_if_resting(model)
    if packer.can_hold_out:
        assert model.firing is not None
        model = replace(model, firing=replace(model.firing, threshold=tuned.threshold, pause=tuned.pause))
    caution = None if packer.can_hold_out else TOO_FEW_EVENTS
    return Packed(
        model, EventForecast(**vars(tuned.card.scores(blank.rate)), held_out=packer.folds.kind, caution=caution)
    )


class _Packer:
    """Makes the model of all the clips, or of all but one fold."""

    def __init__(self, schema: Schema, blank: FrontEnd, line: Timeline, options: Options, like: Model | None) -> None:
        self._schema, self._blank, self._line, self._like, self.folds = schema, blank, line, like, Folds(line)
        counts = np.bincount(line.labels[line.known])
        self.can_hold_out = bool(counts[counts > 0].min() >= FOLDS)
        share = min(1, _MOST_SAMPLES / (_CHOOSING_WINDOWS * line.window * len(blank.channels)))
        least, seed = _LEAST_OF_A_CLASS * len(schema.classes), options.settings.seed
        self._few = draw_examples(line, max(round(share * _CHOOSING_WINDOWS), least), seed)
        self._many = draw_examples(line, max(round(share * _FITTING_WINDOWS), 2 * least), seed + 1)
        self._motion = self._motion_features()
        classes = len(schema.classes) + (options.teachable.spare if options.teachable else 0)
        self._rule = usual_rule(blank.framing, line.background, len(self._motion), classes)
        self._time = time_allowed(blank, schema, 1.6 * line.window)  # an event, and some rest on either side
        self._options = options
        if like is None:
            each, left = allowances(blank, schema, options, self._time, self._reserved())
            self._ram = left.ram + self._blank.with_features(self._motion).device_bytes - blank.device_bytes
            self._chooser = Chooser(blank, blank.samples(self._few.x), each, left, broad=bool(options.teachable))

    def tune(self, with_rest: bool) -> Tuned:
        """A trial need not be teachable: until it is taught, that changes no answer."""
        trials, options = {}, replace(self._options, teachable=None)
        for fold in range(FOLDS):
            rest = self._many.y[(self.folds.at(self._many.places) != fold) & (self._many.places >= 0)]
            if len(np.unique(rest)) > 1 and self._line.background in rest:
                trials[fold] = self.fit(fold, with_rest, options)
        rule = replace(self._rule, classes=len(self._schema.classes))
        return tune_rule(self._line, self.folds, trials, self._blank.framing, rule)

    def fit(self, fold: int | None, with_rest: bool, options: Options) -> Model:
        front_end = self._front_end(fold, with_rest) if self._like is None else self._blank
        examples = self._many if fold is None else self._many[self.folds.at(self._many.places) != fold]
        return join(
            fit_events(self._schema, front_end, self._motion, examples, self._rule, options, self._time),
            front_end,
            self._like,
        )

    def _front_end(self, fold: int | None, with_rest: bool) -> FrontEnd:
        y, places = self._few.y, self._few.places
        sessions = np.where(y == self._line.background, -1, self.folds.units[self.folds.nearest(places.clip(0))])
        known = y if fold is None else np.where(self.folds.at(places) == fold, UNLABELLED, y)
        chosen = [self._chooser.features[at] for at in self._chooser.choose(known, sessions, with_rest)]
        features = list(dict.fromkeys([*self._motion, *chosen]))
        # The chosen features may have cut the window finer, which makes the others dearer than was allowed for.
        while (front_end := with_loudness(self._blank.with_features(features))).device_bytes + len(
            front_end.features
        ) > self._ram:
            if len(features) == len(self._motion):
                break
            features.pop()
        return front_end

    def _motion_features(self) -> list[Feature]:
        if (like := self._like) is None:
            real = self._few[self._few.places >= 0]
            return motion_features(self._blank, self._blank.samples(real.x), real.y, self._line.background)
        assert like.firing is not None
        last = like.terms[len(like.terms) - like.firing.motion_terms :]
        return [self._blank.features[term.input] for term in last if isinstance(term, Factor)]

    def _reserved(self) -> Cost:
        """For the rule, the bounds and the features of motion, each of which has a second term for the rule."""
        own, blank, count = self._blank.with_features(self._motion), self._blank, len(self._motion)
        flash, ram = set_aside(MAX_TERMS, replace(self._options, overlap=0))
        return Cost(
            flash
            + section_cost(SECTION_BYTES)
            + count * (_MOTION_BYTES + 2 * (RAMP_BYTES + len(self._schema.classes))),
            ram + self._rule.ram_bytes + HANDLE_BYTES + own.device_bytes - blank.device_bytes + 2 * count + 1,
            instructions(own) - instructions(blank) + _CLASS_INSTRUCTIONS * self._rule.classes,
        )
