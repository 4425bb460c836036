"""Results as lines of plain text, and as fields for JSON."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from rich.cells import cell_len

from edgefourier.api import Model
from edgefourier.api.evaluating import Evaluation
from edgefourier.api.firmware import Verification
from edgefourier.api.learning import Learning
from edgefourier.api.packing import Merger
from edgefourier.demo import FLUIDS, RUN_LENGTH, Demo
from edgefourier.model.summary import Summary
from edgefourier.text import count, label_rate, percent, printable, side

_TERMS_SHOWN = 4
_WIDEST_CONFUSION = 8


def packed(path: str, model: Model, every: int, balanced: bool) -> Iterator[str]:
    yield f"Wrote {path}: {_size(model.summary)}."
    used, inputs = len(model.summary.used_inputs), count(len(model.summary.inputs), "input")
    yield f"It tells the {len(model.classes)} classes of {model.summary.label!r} from {used:,} of {inputs}."
    if (forecast := model.forecast) is None:
        yield "The log is too short to hold rows out, so there is no forecast."
        return
    rate = label_rate(every)
    measure = "Mean recall" if balanced else "Accuracy"
    yield from ("", f"{measure} to expect, from {count(forecast.rows, 'row')}, each held out of a trial fit:")
    rows = {
        f"this model, with {rate}": forecast.accuracy,
        "this model, with no labels": forecast.unlabelled if every else forecast.accuracy,
        "frozen model": forecast.frozen,
        "last label": forecast.last_label,
        "majority class": forecast.majority,
    }
    yield from _table([(name, percent(share)) for name, share in rows.items()], "<>")
    if not forecast.adapting_helps:
        yield ""
        yield f"Adapting does not help on this log with {rate}: a frozen model does as well."
    best, name = max((forecast.majority, "the majority class"), (forecast.last_label, "the last label"))
    if forecast.accuracy <= best:
        yield ""
        yield f"This model is no better than answering {name}."


def evaluation(result: Evaluation, report: str | None) -> Iterator[str]:
    yield f"Accuracy on {count(result.rows, 'labelled row')}, with {count(result.labels_given, 'label')} fed back:"
    kappa = "" if result.kappa is None else f"kappa {result.kappa:.3f}"
    baselines = {"frozen model": result.frozen, "last label": result.last_label, "majority class": result.majority}
    rows = [(name, percent(share), "") for name, share in baselines.items()]
    yield from _table([("this model", percent(result.accuracy), kappa), *rows], "<><")
    yield ""
    shown = list(result.confusion) if len(result.confusion) <= _WIDEST_CONFUSION else []
    classes = [
        (label, f"{sum(row.values()):,}", percent(result.recall[label]), *(f"{row[answer]:,}" for answer in shown))
        for label, row in result.confusion.items()
    ]
    header = "class", "rows", "recall", *(f"as {label}" for label in shown)
    yield from _table([header, *classes], "<" + ">" * (2 + len(shown)))
    if result.unknown_labels:
        yield f"  and {count(result.unknown_labels, 'row')} of classes that the model lacks, counted as misses"
    if report is not None:
        yield from ("", f"Wrote {report}.")


def evaluation_fields(result: Evaluation) -> dict[str, Any]:
    confusion = {label: _text_keys(row) for label, row in result.confusion.items()}
    return asdict(result) | {"recall": _text_keys(result.recall), "confusion": _text_keys(confusion)}


def summary(model: Summary) -> Iterator[str]:
    yield from (f"{_size(model)}.", "", f"Classes of {model.label or 'the label'}:")
    yield from _table(enumerate(model.classes), "><")
    yield from ("", f"Inputs, of which it uses {len(model.used_inputs):,} of {len(model.inputs):,}:")
    inputs = [
        (at, name or "(no name)", "used" if at in model.used_inputs else "", ", ".join(model.categories.get(name, ())))
        for at, name in enumerate(model.inputs)
        if name or at in model.used_inputs
    ]
    yield from _table(inputs, "><<<")
    for number, effects in enumerate(model.strongest):
        yield from ("", f"Concept {number}{' (active at the start)' if number == model.first_concept else ''}:")
        rows = [(f"{abs(one.bits):.1f} bits", side(one.bits, one.label), one.term) for one in effects[:_TERMS_SHOWN]]
        yield from _table(rows or [("", "no input counts", "")], "><<")
    for name, parts in ("Flash", model.flash), ("RAM", model.ram):
        yield from ("", f"{name}, in bytes:")
        yield from _table([(part, f"{size:,}") for part, size in parts.items()], "<>")


def summary_fields(model: Summary) -> dict[str, Any]:
    strongest = [[asdict(one) | {"label": str(one.label)} for one in effects] for effects in model.strongest]
    return asdict(model) | {"classes": list(map(str, model.classes)), "strongest": strongest}


def verification(result: Verification) -> Iterator[str]:
    chip = result.chip
    pair = f"The emulated {chip.chip} and the host" if chip else "The C runtime and its Python twin"
    if result.first_differing_row is None:
        yield f"{pair} agree bit for bit on {count(result.rows, 'row')}."
    else:
        yield f"{pair} differ at row {result.first_differing_row:,}: {result.difference}"
    if chip:
        fields = asdict(chip)
        sizes = [(part, f"{fields[f'{part}_bytes']:,}") for part in ("code", "model", "state", "stack")]
        yield from ("", *_table([("", "bytes"), *sizes], "<>"), "")
        calls = [
            (call, f"{mean:,.0f}", f"{fields[f'{call}_instructions_worst']:,}")
            for call in ("predict", "observe", "feedback")
            if (mean := fields[f"{call}_instructions"]) is not None
        ]
        yield from _table([(chip.unit, "mean", "worst"), *calls], "<>>")


def merger(path: str, result: Merger) -> Iterator[str]:
    yield from (f"Wrote {path}: {_size(result.model.summary)}.", "")
    rows = [
        (one.name, f"{one.labels:,}", one.novelty, one.fate, "-" if one.concept is None else one.concept, one.reason)
        for one in result.verdicts
    ]
    yield from _table([("state", "labels", "novelty", "fate", "concept", ""), *rows], "<>><><")


def learning(result: Learning) -> Iterator[str]:
    yield f"Tested, then trained, on {count(result.rows, 'labelled row')}:"
    rows = {
        "accuracy": percent(result.accuracy),
        "kappa": "-" if result.kappa is None else f"{result.kappa:.3f}",
        "drifts": f"{result.drifts:,}",
        "pool bytes": f"{result.pool_bytes:,}",
        "rows per second": f"{result.rows_per_second:,.0f}",
    }
    yield from _table(rows.items(), "<>")


def demo(result: Demo) -> Iterator[str]:
    half = len(FLUIDS) * RUN_LENGTH // 2
    yield f"A simulated pump changes between {len(set(FLUIDS))} fluids every {RUN_LENGTH:,} readings. No sensor tells"
    yield "which, and the signs of a worn or blocked pump differ with each."
    yield from ("", f"Packed {half:,} readings into {_size(result.model.summary)}.", "")
    yield f"Accuracy on the next {half:,}, through the C runtime:"
    rows = [
        (label_rate(rate), *map(percent, (scores.accuracy, scores.frozen, scores.last_label, scores.majority)))
        for rate, scores in result.results.items()
    ]
    yield from _table([("feedback", "this model", "frozen", "last label", "majority"), *rows], "<>>>>")
    yield from ("", "To take the steps yourself:")
    yield "  edgefourier demo --save-log pump.csv"
    yield "  edgefourier pack pump.csv -o pump.efp"
    yield "  edgefourier inspect pump.efp"


def _size(model: Summary) -> str:
    return (
        f"{model.bytes:,} bytes, {count(model.concepts, 'concept')} over {count(model.terms, 'term')}, "
        f"{sum(model.ram.values()):,} bytes of RAM"
    )


def _text_keys(by_label: Mapping[Any, Any]) -> dict[str, Any]:
    """JSON would write the label True as `true`."""
    return {str(label): value for label, value in by_label.items()}


def _table(rows: Iterable[Sequence[object]], sides: str) -> Iterator[str]:
    """Columns aligned to the left or right, as `sides` has `<` or `>`. Nothing is cut short or taken for markup."""
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        columns = zip(row, sides, widths, strict=True)
        yield "".join(f"  {cell:{side}{width + len(cell) - cell_len(cell)}}" for cell, side, width in columns).rstrip()
