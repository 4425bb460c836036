"""`export` and `verify`: a model on its way to a chip."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack

from edgefourier.api.model import Model, as_model
from edgefourier.api.reading import ReadKeywords, Rows
from edgefourier.api.windows import open_for
from edgefourier.codegen import Target, bundles
from edgefourier.emulation.parity import ChipReport, verify_compiled, verify_on_chip
from edgefourier.errors import EdgefourierError
from edgefourier.files import PathLike
from edgefourier.progress import Progress, silent
from edgefourier.runtime.parity import compare
from edgefourier.signals.rows import WindowLog


@dataclass(frozen=True)
class Verification:
    rows: int
    """For a model with a window, each window is a row."""
    first_differing_row: int | None
    """Counted from 1. None if every answer and every state agreed."""
    difference: str | None
    """What differed there, in words."""
    chip: ChipReport | None
    """The sizes and costs measured on the emulated chip, if one was named."""


def export(
    model: Model | PathLike,
    folder: PathLike,
    *,
    target: Target = "c",
    name: str = "model",
    keep_names: bool = False,
    compiled: bool = False,
    rate: float | None = None,
    unfamiliar: bool = False,
) -> list[Path]:
    """Write the runtime and the model as sources for one kind of firmware project.

    Parameters
    ----------
    model : Model or path
        What `pack` made.
    folder : path
        It may hold earlier exports. A file that you wrote or changed is never overwritten.
    target : {"c", "arduino", "platformio", "zephyr", "esp-idf", "micropython"}
        The kind of project.
    name : str
        The prefix of the model's files and C names.
    keep_names : bool
        Whether the names of inputs and categories stay in flash.
    compiled : bool
        Whether the model is C code of its own, which is faster, but cannot be swapped in the field.
    rate : float, optional
        The log's readings a second, at which the example samples, if the model does not hold it.
    unfamiliar : bool
        Whether answers in C say what is unfamiliar, which takes code and time. Those of a model that can be taught
        always do.

    Returns
    -------
    list of Path
        The files.
    """
    return bundles.export(as_model(model)._contents, Path(folder), target, name, keep_names, compiled, rate, unfamiliar)


def verify(
    model: Model | PathLike,
    log: Rows,
    y: Any = None,
    *,
    chip: str | None = None,
    compiled: bool = False,
    unfamiliar: bool = False,
    progress: Progress = silent,
    **read: Unpack[ReadKeywords],
) -> Verification:
    """Replay a log on the C runtime and on its Python twin, or on an emulated chip, and compare them bit for bit.

    Parameters
    ----------
    model : Model or path
        What `pack` made.
    log, y, **read
        The log, its labels and how to read it, as for `edgefourier.pack`.
    chip : {"cortex-m0", "cortex-m4", "rv32imc", "atmega328p"}, optional
        The emulated chip to compare the host with, and to measure.
    compiled : bool
        Whether the runtime is compared with the model as `export` compiles it.
    unfamiliar : bool
        As for `export`, with `chip` or `compiled`.
    progress : callable
        Is given a stage, a count done and a total.

    Returns
    -------
    Verification
        The first difference, if any, and a chip's sizes and costs.
    """
    model = as_model(model)
    rows = open_for(model, log, y, read)
    samples = rows.samples if isinstance(rows, WindowLog) else rows
    if not any(map(len, samples.blocks())):
        raise EdgefourierError(f"{rows.name} has no rows of data, so there is nothing to compare")
    if chip is not None:
        report = verify_on_chip(model._contents, samples, chip, progress, compiled, unfamiliar)
        return Verification(report.rows, report.first_differing_row, report.difference, report)
    if compiled:
        parity = verify_compiled(model._contents, samples, progress, unfamiliar)
    else:
        parity = compare(bytes(model), rows if isinstance(rows, WindowLog) else rows.blocks(), progress)
    return Verification(parity.rows, parity.first_difference, parity.detail or None, None)
