"""What `pack`, `inspect` and `demo` say of a model."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import Any

from edgefourier.api import Model
from edgefourier.cli import alarms
from edgefourier.cli.columns import table, wrapped
from edgefourier.cli.events import event_forecast, event_scores
from edgefourier.cli.forecasts import forecast_lines
from edgefourier.demos import wand
from edgefourier.demos.fans import KNOWN_FANS, NEW_FANS, RATE, WINDOW, SignalDemo
from edgefourier.demos.pump import FIRST_ROWS, FLUIDS, LABEL_EVERY, RUN_LENGTH, Demo
from edgefourier.model.summary import Effect, StateSummary, Summary
from edgefourier.packing.events.rule import EventForecast
from edgefourier.packing.flags import Flags
from edgefourier.text import count, label_rate, percent, side

_TERMS_SHOWN = 4


def packed(path: str, model: Model) -> Iterator[str]:
    yield f"Wrote {path}: {size(model.summary)}."
    used, inputs = len(model.summary.used_inputs), count(len(model.summary.inputs), "input")
    source = f"{count(used, 'feature')} of each window" if model.summary.signal else f"{used:,} of {inputs}"
    if model.summary.regimes:
        yield from alarms.regimes(model.summary)
    else:
        yield f"It tells the {len(model.classes)} classes of {model.summary.label!r} from {source}."
    if (signal := model.summary.signal) and (any(scale != 1 for scale in signal.scales) or any(signal.offsets)):
        yield "It scales the log's readings to 16 bits, so pushing the sensor's raw counts would give wrong answers."
        yield "Pass readings in the log's units through edgef_from_floats; for integers, edgef_from_integers first."
    yield from _adapting(model.summary)
    yield ""
    if model.summary.regimes:
        yield from alarms.forecast(model.alarm_forecast, model.summary)
        return
    if isinstance(model.forecast, EventForecast):
        yield from event_forecast(model.forecast)
    else:
        yield from forecast_lines(model.forecast, model.summary, Flags.of(model._contents).balance)


def _conversion(scale: float, offset: int) -> str:
    steps = [f" times {scale:.10g}"] * (scale != 1) + [f" {'less' if offset > 0 else 'plus'} {abs(offset):,}"] * bool(
        offset
    )
    return f"a sample is the reading{','.join(steps)}" if steps else ""


def summary(model: Summary, all_terms: bool) -> Iterator[str]:
    yield from (f"{size(model)}.", "")
    yield from (
        alarms.regimes(model)
        if model.regimes
        else (f"Classes of {model.label or 'the label'}:", *table(enumerate(model.classes), "><"))
    )
    if teaching := model.teaching:
        spare = f"{teaching.spare_classes} spare class{'es' * (teaching.spare_classes != 1)}"
        yield from ("", f"Teachable, with {spare}. Its axes have the fingerprint {teaching.fingerprint:08X}.")
    if signal := model.signal:
        rate = "" if signal.rate is None else f" at {signal.rate:,g} Hz"
        yield from ("", f"Channels, in windows of {signal.window:,} samples{rate}, one every {signal.hop:,}:")
        scales = map(_conversion, signal.scales, signal.offsets)
        yield from table([(at, *own) for at, own in enumerate(zip(signal.channels, scales, strict=True))], "><<")
    yield from (
        "",
        f"{'Features' if signal else 'Inputs'}, of which it uses {len(model.used_inputs):,} of {len(model.inputs):,}:",
    )
    inputs = [
        (at, name or "(no name)", "used" if at in model.used_inputs else "", ", ".join(model.categories.get(name, ())))
        for at, name in enumerate(model.inputs)
        if name or at in model.used_inputs
    ]
    yield from table(inputs, "><<<")
    for number, effects in enumerate(() if model.regimes else model.strongest):
        notes = ["the whole log's"] * (number < model.concepts - model.concepts_found)
        notes += ["active at the start"] * (number == model.first_concept)
        title = f"Concept {number}{f' ({note})' if (note := ', '.join(notes)) else ''}"
        yield from ("", f"{title if model.background is None else 'Terms'}:")
        yield from _effects(model.effects[number] if all_terms else effects[:_TERMS_SHOWN])
    if not (all_terms or model.regimes):
        yield from ("", f"Those are the strongest terms. --all-terms lists all {model.terms:,}.")
    yield from _adapting(model)
    for name, parts in ("Flash", model.flash), ("RAM", model.ram):
        yield from ("", f"{name}, in bytes:")
        yield from table([(part, f"{size:,}") for part, size in parts.items()], "<>")


def summary_fields(model: Summary) -> dict[str, Any]:
    fields = asdict(model) | {"classes": list(map(str, model.classes))}
    fields["background"] = None if model.background is None else str(model.background)
    _spell_labels([*fields["strongest"], *fields["effects"]])
    return fields


def state(learnt: StateSummary, model: Summary, all_terms: bool) -> Iterator[str]:
    if not learnt.whole:
        yield from ("The state is of another model or build, so only some of it carries over to this one.", "")
    if learnt.regimes:
        yield from alarms.learnt(learnt.regimes)
        return
    if model.background is None:
        yield from _concepts(learnt, all_terms)
    elif not learnt.examples:
        yield "The state holds nothing: an event model learns only if it is packed with --teachable."
    else:
        yield f"It has been taught {count(sum(learnt.examples), 'example')}."
    if any(learnt.examples):
        names = [*model.classes, *(f"spare {at + 1}" for at in range(len(learnt.examples) - len(model.classes)))]
        yield from ("", "Examples:", *table(zip(names, learnt.examples, strict=True), "<>"))


def _concepts(learnt: StateSummary, all_terms: bool) -> Iterator[str]:
    notes = ", and is pinned" * learnt.pinned + ". Learning is off" * (not learnt.learning)
    yield f"Concept {learnt.concept} leads{notes}. The novelty is {learnt.novelty}."
    kept = sum(own.kept for own in learnt.own)
    room = f"It has kept {count(kept, 'concept')} of its own, and has {count(learnt.places, 'place')}."
    yield room if learnt.places else "The model has no places for concepts of a device's own."
    for own in learnt.own:
        yield from (
            "",
            f"Concept {own.number} ({'kept' if own.kept else 'on trial'}, from {count(own.labels, 'label')}):",
        )
        yield from _effects(own.effects if all_terms else own.strongest[:_TERMS_SHOWN])


def state_fields(learnt: StateSummary) -> dict[str, Any]:
    fields = asdict(learnt)
    _spell_labels(own[key] for own in fields["own"] for key in ("strongest", "effects"))
    return fields


def demo(result: Demo) -> Iterator[str]:
    half = len(FLUIDS) * RUN_LENGTH // 2
    yield f"A simulated pump changes between {len(set(FLUIDS))} fluids every {RUN_LENGTH:,} readings. No sensor tells"
    yield "which, and the signs of a worn or blocked pump differ with each. The log lacks one fluid."
    yield from ("", f"Packed {half:,} readings into {size(result.model.summary)}.", "")
    yield f"Accuracy on the next {half:,}, through the C runtime:"
    rows = [
        (label_rate(rate), *map(percent, (scores.accuracy, scores.frozen, scores.last_label, scores.majority)))
        for rate, scores in result.results.items()
    ]
    yield from table([("feedback", "this model", "frozen", "last label", "majority"), *rows], "<>>>>")
    yield from (
        "",
        f"The device keeps the new fluid as a concept of its own. With {label_rate(LABEL_EVERY)}, its accuracy",
    )
    yield f"over the first {FIRST_ROWS} readings of each visit is {', then '.join(map(percent, result.visits))}."
    yield from ("", "To take the steps yourself:")
    yield "  edgefourier demo --save-log pump.csv"
    yield "  edgefourier pack pump.csv -o pump.efp"
    yield "  edgefourier inspect pump.efp"
    yield from ("", "To start from a sensor's raw samples: edgefourier demo --signals")
    yield "To fire once for each gesture: edgefourier demo --events"


def signal_demo(result: SignalDemo) -> Iterator[str]:
    model, scores = result.model.summary, result.result
    yield f"Simulated fans carry an accelerometer, read {RATE} times a second. No single sample shows a fault."
    yield from ("", f"Packed {result.samples:,} samples of {len(KNOWN_FANS)} fans into {size(model)}.")
    yield f"It chose {count(len(model.inputs), 'feature')}, which the device works out in integers, among them:"
    yield from (f"  {name}" for name in model.inputs[:_TERMS_SHOWN])
    yield from ("", f"Accuracy on {count(scores.rows, 'window')} of {len(NEW_FANS)} other fans, with no labels:")
    yield from table([("this model", percent(scores.accuracy)), ("majority class", percent(scores.majority))], "<>")
    yield from ("", "To take the steps yourself:")
    yield "  edgefourier demo --signals --save-log fans.csv"
    yield f"  edgefourier pack fans.csv --window {WINDOW} --rate {RATE} --group fan --recording run -o fan.efp"
    yield "  edgefourier export fan.efp -o fan"


def event_demo(result: wand.EventDemo) -> Iterator[str]:
    gestures, scores = ", ".join(wand.GESTURES), result.result
    yield f"A simulated wand carries an accelerometer, read {wand.RATE} times a second. Its gestures are {gestures}."
    yield from ("", f"Packed {wand.TAKES} takes of each, and some handling, into {size(result.model.summary)}.")
    yield from ("", f"In one unbroken recording of {scores.events} further gestures, with handling between them:")
    yield from event_scores(scores)
    yield from ("", "To take the steps yourself:")
    yield "  edgefourier demo --events --save-log wand.csv"
    yield f"  edgefourier pack wand.csv --background {wand.BACKGROUND} --rate {wand.RATE} --recording take -o wand.efp"
    yield "  edgefourier export wand.efp -o wand"


def size(model: Summary) -> str:
    terms = count(model.terms, "term")
    if model.regimes:
        content = count(model.regimes.stored, "regime")
    elif model.background is not None:
        content = terms
    elif 1 < model.concepts_found < model.concepts:
        content = f"{model.concepts_found} concepts and their blend over {terms}"
    else:
        content = f"{count(model.concepts, 'concept')} over {terms}"
    return f"{model.bytes:,} bytes, {content}, {sum(model.ram.values()):,} bytes of RAM"


def _effects(effects: Iterable[Effect]) -> Iterator[str]:
    rows = [(f"{abs(one.bits):.1f} bits", side(one.bits, one.label) if one.bits else "", one.term) for one in effects]
    yield from table(rows or [("", "no input counts", "")], "><<")


def _spell_labels(concepts: Iterable[Iterable[dict[str, Any]]]) -> None:
    for effects in concepts:
        for effect in effects:
            effect["label"] = str(effect["label"])


def _adapting(model: Summary) -> Iterator[str]:
    yield from ("", "How it adapts:")
    for sentence in model.adapting:
        yield from wrapped(sentence, "  - ")
