"""One function a command. Each takes its flags as keywords, and prints only once the work has succeeded."""

import json
import os
import sys
from dataclasses import asdict
from functools import partial
from tempfile import TemporaryFile
from typing import Any

from edgefourier import api
from edgefourier.api.events import EventEvaluation
from edgefourier.api.reading import Piped
from edgefourier.api.spreadsheet import predictions_as_csv
from edgefourier.cli import alarms, model_views, views
from edgefourier.cli.events import event_evaluation, event_fields
from edgefourier.cli.terminal import opening, progress_line, show, write
from edgefourier.demos import alarms as alarm_demo
from edgefourier.demos import fans, pump, saving, wand
from edgefourier.files import MODEL
from edgefourier.text import printable

DIFFERENT = 1


def demo(save_log: str | None = None, signals: bool = False, events: bool = False, normal: bool = False) -> None:
    if save_log is not None:
        table = (alarm_demo if normal else wand if events else fans if signals else pump).table
        show([f"Wrote {save_log}: {saving.save_log(table, save_log):,} rows."])
        return
    with progress_line() as progress:
        if normal:
            lines = alarms.demo(alarm_demo.run_alarm_demo(progress))
        elif events:
            lines = model_views.event_demo(wand.run_event_demo(progress))
        elif signals:
            lines = model_views.signal_demo(fans.run_signal_demo(progress))
        else:
            lines = model_views.demo(pump.run_demo(progress))
    show(lines)


def pack(logs: list[str], output: str, **flags: Any) -> None:
    MODEL.check(output, [*logs, *filter(None, [flags.get("like")])])
    with progress_line() as progress, opening() as opened:
        model = api.pack(logs, progress=progress, describe=opened, **flags)
        model.save(output)
    show(model_views.packed(output, model))


def predict(**flags: Any) -> None:
    if flags["log"] == ["-"]:
        flags["log"] = Piped(partial(os.read, sys.stdin.fileno(), 1 << 18))
        for lines in predictions_as_csv(**flags):
            _write_table(lines.encode())
        return
    # The table waits on disk, so that a faulty row far down the log does not leave half of it as a result.
    with TemporaryFile() as table:
        with progress_line() as progress:
            table.writelines(
                lines.encode(errors="backslashreplace") for lines in predictions_as_csv(progress=progress, **flags)
            )
        table.seek(0)
        for some in iter(partial(table.readlines, 1 << 16), []):
            _write_table(b"".join(some))


def record(output: str, **flags: Any) -> None:
    with progress_line(always=True) as progress:
        result = api.record(output=output, progress=progress, **flags)
    show(views.recording(output, result))


def evaluate(as_json: bool = False, **flags: Any) -> None:
    with progress_line() as progress:
        result = api.evaluate(progress=progress, **flags)
    if isinstance(result, EventEvaluation):
        show(_json(event_fields(result)) if as_json else event_evaluation(result, flags.get("report")))
        return
    show(
        _json(views.evaluation_fields(result))
        if as_json
        else views.evaluation(result, flags.get("report"), _noun(flags["model"]))
    )


def explain(all_terms: bool = False, as_json: bool = False, **flags: Any) -> None:
    result = api.explain(**flags)
    place = f"{_noun(flags['model'])} {flags['row']:,}"
    show(_json(views.explanation_fields(result)) if as_json else views.explanation(result, place, all_terms))


def inspect(model: str, state: str | None = None, all_terms: bool = False, as_json: bool = False) -> None:
    loaded = api.load(model)
    if state is not None:
        learnt = loaded.summarise_state(state)
        show(
            _json(model_views.state_fields(learnt)) if as_json else model_views.state(learnt, loaded.summary, all_terms)
        )
        return
    show(
        _json(model_views.summary_fields(loaded.summary)) if as_json else model_views.summary(loaded.summary, all_terms)
    )


def verify(as_json: bool = False, **flags: Any) -> int:
    with progress_line() as progress:
        result = api.verify(progress=progress, **flags)
    fields = asdict(result)
    lines = views.verification(result, _noun(flags["model"]), "compiled" in flags)
    show(_json(fields.pop("chip") or fields) if as_json else lines)
    return 0 if result.first_differing_row is None else DIFFERENT


def export(**flags: Any) -> None:
    show(map(str, api.export(**flags)))


def merge(model: str, states: list[str], output: str, **budgets: int) -> None:
    MODEL.check(output, [model, *states])
    result = api.merge(model, states, **budgets)
    result.model.save(output)
    show(views.merger(output, result))


def learn(as_json: bool = False, **flags: Any) -> None:
    with progress_line() as progress:
        result = api.learn(progress=progress, **flags)
    show(_json(asdict(result)) if as_json else views.learning(result))


def _noun(model: str) -> str:
    """What the model answers."""
    return "window" if api.load(model).summary.signal else "row"


def _write_table(text: bytes) -> None:
    write("\n".join(map(printable, text.decode().split("\n"))).encode() if sys.stdout.isatty() else text)


def _json(fields: dict[str, Any]) -> list[str]:
    return json.dumps(fields, indent=2).split("\n")
