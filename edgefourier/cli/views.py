"""Results as lines of plain text, and as fields for JSON."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from math import inf
from typing import Any

from edgefourier.api.device import Explanation
from edgefourier.api.evaluating import Evaluation
from edgefourier.api.firmware import Verification
from edgefourier.api.learning import Learning
from edgefourier.api.packing import Merger
from edgefourier.api.recording import Recording
from edgefourier.cli import alarms
from edgefourier.cli.columns import table
from edgefourier.cli.model_views import size
from edgefourier.logs.cells import spell
from edgefourier.text import count, percent

_WIDEST_CONFUSION = 8
_REASONS_SHOWN = 8
_GROUPS_SHOWN = 20


def evaluation(result: Evaluation, report: str | None, noun: str) -> Iterator[str]:
    if result.alarms is not None:
        yield from (f"Alarms on {count(result.rows, noun)}:", *alarms.scores(result.alarms, noun))
        yield from ("", f"Wrote {report}.") * (report is not None)
        return
    given = f"{count(result.labels_given, 'label')} fed back (--label-every {result.label_every})"
    yield f"Accuracy on {count(result.rows, f'labelled {noun}')}, with {given}:"
    kappa = "" if result.kappa is None else f"kappa {result.kappa:.3f}"
    baselines = {"frozen model": result.frozen, "last label": result.last_label, "majority class": result.majority}
    idle = {"frozen model": result.frozen == result.accuracy, "last label": True} if not result.labels_given else {}
    rows = [(name, percent(share), "") for name, share in baselines.items() if not idle.get(name)]
    yield from table([("this model", percent(result.accuracy), kappa), *rows], "<><")
    yield ""
    shown = list(next(iter(result.confusion.values()))) if len(result.confusion) <= _WIDEST_CONFUSION else []
    classes = [
        (
            label,
            f"{sum(row.values()):,}",
            *(percent(shares[label]) for shares in (result.recall, result.precision)),
            *(f"{row[answer]:,}" for answer in shown),
        )
        for label, row in result.confusion.items()
    ]
    header = "class", f"{noun}s", "recall", "precision", *(f"as {label}" for label in shown)
    yield from table([header, *classes], "<" + ">" * (3 + len(shown)))
    if result.unknown_labels:
        yield f"  and {count(result.unknown_labels, noun)} of classes that the model lacks, counted as misses"
    if result.unfamiliar:
        others = (
            ""
            if result.familiar_accuracy is None
            else f" On the others, accuracy is {percent(result.familiar_accuracy)}."
        )
        yield from ("", f"{percent(result.unfamiliar)} of the {noun}s were unfamiliar.{others}")
    if result.groups:
        worst = sorted(result.groups.items(), key=lambda item: item[1].accuracy)
        groups = [(name, f"{own.rows:,}", percent(own.accuracy), percent(own.frozen)) for name, own in worst]
        yield from ("", *table([("group", f"{noun}s", "accuracy", "frozen"), *groups[:_GROUPS_SHOWN]], "<>>>"))
        if len(groups) > _GROUPS_SHOWN:
            yield f"  and {len(groups) - _GROUPS_SHOWN:,} more that do no worse, which --json lists"
    if report is not None:
        yield from ("", f"Wrote {report}.")


def evaluation_fields(result: Evaluation) -> dict[str, Any]:
    confusion = {label: _text_keys(row) for label, row in result.confusion.items()}
    by_label: dict[str, Mapping[Any, Any]] = {
        "recall": result.recall,
        "precision": result.precision,
        "confusion": confusion,
    }
    return asdict(result) | {name: _text_keys(values) for name, values in by_label.items()}


def explanation(result: Explanation, place: str, all_terms: bool) -> Iterator[str]:
    yield f"At {place}, concept {result.concept} answers {result.label}, with a confidence of {result.confidence:.3f}."
    if result.unfamiliar is not None and result.unfamiliar > 1:
        blamed = f", most of all in {result.farthest}" if result.farthest else ""
        yield f"It is unfamiliar: {result.unfamiliar:.1f} times as far out as the limit{blamed}."
    yield from (f"Its lead over {result.rival} is {result.lead:.2f} bits, each of which doubles the odds:", "")
    shown = len(result.reasons) if all_terms or len(result.reasons) == _REASONS_SHOWN + 1 else _REASONS_SHOWN
    rows = [(one.bits, one.term, ", ".join(map(_reading, one.inputs.values()))) for one in result.reasons[:shown]]
    if rest := result.reasons[shown:]:
        rows.append((sum(one.bits for one in rest), f"{len(rest)} more, which --all-terms lists", ""))
    lines = [(f"{bits:+.2f}", result.label if bits >= 0 else result.rival, *words) for bits, *words in rows]
    yield from table([("bits", "for", "term", "its inputs"), *lines], "><<<")


def explanation_fields(result: Explanation) -> dict[str, Any]:
    fields: dict[str, Any] = asdict(result) | {"label": str(result.label), "rival": str(result.rival)}
    for reason in fields["reasons"]:  # JSON has no infinity
        reason["inputs"] |= {name: str(value) for name, value in reason["inputs"].items() if value in (inf, -inf)}
    return fields


def verification(result: Verification, noun: str, compiled: bool) -> Iterator[str]:
    chip, code = result.chip, "compiled model" if compiled else "C runtime"
    pair = f"The {code} and its Python twin"
    if chip:
        pair = f"The {'compiled model on the ' * compiled}emulated {chip.chip} and the host"
    if result.first_differing_row is None:
        yield f"{pair} agree bit for bit on {count(result.rows, noun)}."
    else:
        yield f"{pair} differ at {noun} {result.first_differing_row:,}: {result.difference}"
    if chip:
        fields = asdict(chip)
        parts = *(() if compiled else ("code", "model")), "flash", "state", "stack"
        sizes = [(part, f"{fields[f'{part}_bytes']:,}") for part in parts]
        yield from ("", *table([("", "bytes"), *sizes], "<>"), "")
        calls = [
            (call, f"{mean:,.0f}", f"{fields[f'{call}_instructions_worst']:,}")
            for call in ("push", "features", "step", "predict", "observe", "feedback", "teach")
            if (mean := fields[f"{call}_instructions"]) is not None
        ]
        yield from table([(chip.unit, "mean", "worst"), *calls], "<>>")
        if chip.integer_inputs:
            yield from ("", "The log holds only integers, so the rows were given as integers.")
        if chip.sample_instructions is not None:
            yield from ("", f"But for feedback, that is {chip.sample_instructions:,.0f} {chip.unit} a sample in all.")


def merger(path: str, result: Merger) -> Iterator[str]:
    yield from (f"Wrote {path}: {size(result.model.summary)}.", "")
    if result.model.summary.background is not None:
        taught = [(one.name, f"{one.labels:,}", one.fate, one.reason) for one in result.verdicts]
        yield from table([("state", "examples", "fate", ""), *taught], "<><<")
        return
    rows = [
        (one.name, f"{one.labels:,}", one.novelty, one.fate, "-" if one.concept is None else one.concept, one.reason)
        for one in result.verdicts
    ]
    yield from table([("state", "labels", "novelty", "fate", "concept", ""), *rows], "<>><><")


def learning(result: Learning) -> Iterator[str]:
    yield f"Tested, then trained, on {count(result.rows, 'labelled row')}:"
    rows = {
        "accuracy": percent(result.accuracy),
        "kappa": "-" if result.kappa is None else f"{result.kappa:.3f}",
        "drifts": f"{result.drifts:,}",
        "pool bytes": f"{result.pool_bytes:,}",
        "rows per second": f"{result.rows_per_second:,.0f}",
    }
    yield from table(rows.items(), "<>")


def recording(path: str, result: Recording) -> Iterator[str]:
    rate = "" if result.rows_per_second is None else f", at {result.rows_per_second:,.1f} rows a second"
    yield f"Added {count(result.rows, 'row')} to {path}{rate}."
    if result.comments:
        yield f"Kept {count(result.comments, 'other line')} there, marked with #."


def _reading(value: float | str | None) -> str:
    return "missing" if value is None else spell(value)


def _text_keys(by_label: Mapping[Any, Any]) -> dict[str, Any]:
    """JSON would write the label True as `true`."""
    return {str(label): value for label, value in by_label.items()}
