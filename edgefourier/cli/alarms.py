"""What the commands say of a model of normal running."""

from collections.abc import Iterator

from edgefourier.cli.columns import table, wrapped
from edgefourier.demos.alarms import KNOWN_SPEEDS, WINDOW, AlarmDemo
from edgefourier.evaluation.alarms import AlarmScores
from edgefourier.model.summary import LearntRegimes, Summary
from edgefourier.packing.forecast import AlarmForecast
from edgefourier.text import count, percent

_OFTEN = 0.05


def regimes(model: Summary) -> Iterator[str]:
    assert model.regimes is not None
    own, source = model.regimes, count(len(model.inputs), "feature" if model.signal else "input")
    kept = "all" if own.shared == own.stored else f"{own.shared}" if own.shared else "none"
    verb, mean = ("are", ", as a root mean square") if len(model.inputs) > 1 else ("is", "")
    yield from wrapped(
        f"It raises an alarm where its {source} {verb} more than {own.spreads:.1f} spreads from every regime{mean}. "
        f"A unit can learn {count(own.places, 'regime')} of its own, and then keeps {kept} of the log's."
    )


def forecast(expected: AlarmForecast | None, model: Summary) -> Iterator[str]:
    noun = "window" if model.signal else "row"
    if expected is None:
        yield "It cannot tell how many false alarms to expect: the log is too short; record more."
    else:
        low, high = percent(expected.low), percent(expected.high)
        spread = f", and from {low} to {high} in single trials" * (low != high)
        yield from wrapped(
            f"False alarms to expect: {percent(expected.false_alarms)} of {noun}s{spread}. Trial fits were tried on "
            f"{expected.held_out} that they had not seen ({count(expected.rows, noun)})."
        )
        if expected.taught is not None:
            yield f"On a unit that has learnt from its own other takes: {percent(expected.taught)}."
        if (expected.false_alarms if expected.taught is None else expected.taught) > _OFTEN:
            yield from wrapped("Some of the log is unlike the rest of it. Record each way of running more than once.")
    yield from wrapped(
        "The log has no faults, so this says nothing of which will be caught. Evaluate one that has some."
    )


def scores(result: AlarmScores, noun: str) -> Iterator[str]:
    figures = {"false alarms": result.false_alarms, "faults caught": result.caught, "F1": result.f1, "AUC": result.auc}
    yield from table([(name, percent(share)) for name, share in figures.items() if share is not None], "<>")
    rows = [
        (label, "healthy" if own.healthy else "fault", f"{own.rows:,}", percent(own.alarms), own.farthest or "")
        for label, own in result.labels.items()
    ]
    yield from ("", *table([("label", "taken as", f"{noun}s", "alarms", "most often farthest out"), *rows], "<<>><"))


def learnt(state: LearntRegimes) -> Iterator[str]:
    verdict = (
        "which is enough" if state.enough else "and still meets surprises" if state.rows else "so goes by the log's"
    )
    yield f"It has learnt {count(len(state.counts), 'regime')} from {count(state.rows, 'row')}, {verdict}."
    yield from table([(f"regime {number}", count(rows, "row")) for number, rows in state.counts.items()], "<>")


def demo(result: AlarmDemo) -> Iterator[str]:
    summary = result.model.summary
    yield f"A simulated fan runs well at {len(KNOWN_SPEEDS)} speeds. No fault has been recorded."
    yield f"Packed it into {summary.bytes:,} bytes, and {sum(summary.ram.values()):,} of RAM."
    yield from ("", "Another fan is mounted otherwise, and runs at speeds of its own. With the model as it comes:")
    yield from list(scores(result.as_packed, "window"))[:1]
    yield from ("", f"After that fan has learnt for {result.seconds} seconds:", *scores(result.taught, "window"))
    yield from ("", "To take the steps yourself:", "  edgefourier demo --normal --save-log healthy.csv")
    yield f"  edgefourier pack healthy.csv --normal --window {WINDOW} --recording run -o fan.efp"
    yield "  edgefourier export fan.efp -o fan --rate 800"
