"""Predictions as CSV that is safe to open in a spreadsheet."""

import re
from collections.abc import Iterator
from typing import Unpack

from edgefourier.api.answers import ALARM, FULL_CONFIDENCE, tells_unfamiliar
from edgefourier.api.model import Model, as_model, named_schema
from edgefourier.api.reading import Piped, ReadKeywords, Rows
from edgefourier.api.teaching import Classes, teach_log
from edgefourier.api.windows import file_names, open_for, with_ends
from edgefourier.events.replay import Listener
from edgefourier.files import PathLike
from edgefourier.logs.schema import TAKES_PER_LOG
from edgefourier.progress import Progress, silent
from edgefourier.runtime import Runtime

_FORMULA = re.compile(r"\s*[-+=@]")
_NUMBER_OR_SIGNS = re.compile(r"[-+](?:[0-9.,]+(?:[eE][-+]?[0-9]+)?%?|[-+]*)")
# Semicolons and tabs too, at which spreadsheets in some countries split a line.
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')


def predictions_as_csv(
    model: Model | PathLike,
    log: Rows,
    *,
    teach: Rows = None,
    progress: Progress = silent,
    **read: Unpack[ReadKeywords],
) -> Iterator[str]:
    """What `predict` gives, as runs of lines and in bounded memory."""
    model = as_model(model)
    named_schema(model)
    classes, runtime, contents = Classes.of(model), Runtime(bytes(model)), model._contents
    if teach is not None:
        classes = teach_log(runtime, classes, model, teach, None, read)
    labels = [cell(text) for text in classes.texts]
    inputs = [cell(column.name) for column in contents.schema.inputs]
    confidences = [f"{level / FULL_CONFIDENCE:.3f}" for level in range(FULL_CONFIDENCE + 1)]
    more = ",end" * (contents.front_end is not None) + ",unfamiliar" * tells_unfamiliar(contents)
    header = f"prediction,confidence,concept{more}" if contents.regimes is None else f"prediction,regime{more},farthest"
    header, listener = header + ",event" * (contents.firing is not None), Listener(runtime)
    if isinstance(log, Piped):
        yield f"{header}\n"  # At once, since opening waits for the first row.
    files = file_names(rows := open_for(model, log, None, read, classes.texts))
    if not isinstance(log, Piped):
        yield f"{header}{',file' * (files is not None)}\n"
    for block, ends in with_ends(rows, "predicting", progress):
        answers = listener.replay(block, classes.for_feedback(block.y))
        lines = [f"{labels[label]},{confidences[level]},{concept}" for label, level, concept in answers.table.tolist()]
        if contents.regimes is not None:
            pairs = zip(answers.fields["alarm"].tolist(), answers.concepts.tolist(), strict=True)
            lines = [f"{ALARM if alarm else labels[0]},{regime}" for alarm, regime in pairs]
        if ends is not None:
            lines = [f"{line},{end}" for line, end in zip(lines, ends.tolist(), strict=True)]
        if tells_unfamiliar(contents):
            lines = [f"{line},{ratio:.4f}" for line, ratio in zip(lines, answers.unfamiliarity.tolist(), strict=True)]
        if contents.regimes is not None:
            lines = [
                f"{line},{inputs[at]}" for line, at in zip(lines, answers.fields["farthest"].tolist(), strict=True)
            ]
        if contents.firing is not None:
            events = (
                labels[label] * fires for label, fires in zip(answers.labels, answers.events.tolist(), strict=True)
            )
            lines = [f"{line},{event}" for line, event in zip(lines, events, strict=True)]
        if files is not None and block.takes is not None:
            lines = [
                f"{line},{cell(name)}" for line, name in zip(lines, files[block.takes // TAKES_PER_LOG], strict=True)
            ]
        yield "".join(f"{line}\n" for line in lines)


def cell(text: str) -> str:
    """The text as written, after an apostrophe if a spreadsheet would run it as a formula."""
    if _FORMULA.match(text) and not _NUMBER_OR_SIGNS.fullmatch(text):
        text = f"'{text}"
    return '"{}"'.format(text.replace('"', '""')) if _NEEDS_QUOTES.search(text) else text
