"""A model as one MicroPython module: the twin's own source, that of `board`, and the model's bytes."""

import ast
import inspect
import re
import struct
from string import Template
from types import ModuleType

from edgefourier.codegen.board import device, digest, signal_digest, teachable
from edgefourier.codegen.sources import probing_rows, template
from edgefourier.model import Model, encode
from edgefourier.model.labels import as_values
from edgefourier.runtime.twin import ask as asker
from edgefourier.runtime.twin import core as twin
from edgefourier.runtime.twin import envelope
from edgefourier.runtime.twin import signal as sampler
from edgefourier.runtime.twin import teach as pupil

_BYTES_IN_A_LINE = 28


def micropython_files(model: Model, name: str, keep_names: bool) -> dict[str, str]:
    """The text of the module and of its example, by their paths in a bundle."""
    data, schema = encode(model if keep_names else model.stripped()), model.log_schema
    steps = b"".join(struct.pack(">Hf", at, row[at]) for at, row in probing_rows(model))
    signal, teach = model.front_end is not None, model.teaching is not None
    modules = [envelope, twin, asker, device, digest, *[sampler, signal_digest] * signal, *[pupil, teachable] * teach]
    categories = {at: as_values(column.categories) for at, column in enumerate(schema.inputs) if column.categories}
    readings = (
        f"        {categories[at][0] if at in categories else 0.0!r},  # {column.name!r}"
        + (f": one of {categories[at]!r}" if at in categories else "")
        for at, column in enumerate(schema.inputs)
    )
    fields = {
        "name": name,
        **_joined(modules),
        "data": _literal(data),
        "steps": _literal(steps),
        "schema": f"0x{model.fingerprint:08X}",
        "parts": sampler.SIGNAL_PART * signal + pupil.TEACH_PART * teach,
        "inputs": len(model.schema.inputs),
        "classes": as_values(schema.classes),
        "categories": categories,
        "readings": "\n".join(readings),
        **_digests(model, data, steps),
    }
    kept = {"rows": not signal, "signal": signal, "plain": not teach, "teach": teach}
    return {
        f"{name}_efp.py": _template("module.py.in", kept).substitute(fields),
        f"examples/{name}/main.py": _template("main.py.in", kept).substitute(fields),
    }


def _template(file: str, kept: dict[str, bool]) -> Template:
    """A line that starts with `[kind]` is for models of that kind alone."""
    text = template(f"micropython/{file}")
    return Template(re.sub(r"(?m)^\[(\w+)\](.*\n)", lambda line: line[2] * kept[line[1]], text))


def _joined(modules: list[ModuleType]) -> dict[str, str]:
    """Their source as one file's. Imports by `from` go: they name each other, or the types that the template does."""
    imports: set[str] = set()
    bodies = []
    for module in modules:
        source = inspect.getsource(module)
        head = [node for node in ast.parse(source).body if isinstance(node, ast.Expr | ast.Import | ast.ImportFrom)]
        imports |= {ast.unparse(node) for node in head if isinstance(node, ast.Import)}
        bodies.append("\n".join(source.split("\n")[head[-1].end_lineno :]).strip())
    return {"imports": "\n".join(sorted(imports)), "runtime": "\n\n\n".join(bodies)}


def _literal(data: bytes) -> str:
    lines = (data[at : at + _BYTES_IN_A_LINE] for at in range(0, len(data), _BYTES_IN_A_LINE))
    return "\n".join('    b"' + "".join(f"\\x{byte:02x}" for byte in line) + '"' for line in lines)


def _digests(model: Model, data: bytes, steps: bytes) -> dict[str, str]:
    """What the template's `self_test` must reach."""
    inputs, numbers = len(model.schema.inputs), tuple(range(len(model.schema.classes) + model.spare_classes))
    plain = device.Device(loaded := twin.Twin(data), numbers[: loaded.classes], {})
    digests = {"feedback_digest": digest.device_digest(plain, plain.feedback, inputs, steps)}
    if model.teaching is not None:
        taught = teachable.TeachableDevice(pupil.Pupil(data), numbers, {})
        digests["teach_digest"] = digest.device_digest(taught, taught.teach, inputs, steps)
    if model.front_end is not None:
        digests["signal_digest"] = signal_digest.front_end_digest(sampler.FrontEnd(loaded.section(sampler.SIGNAL_PART)))
    return {field: f"0x{value:08X}" for field, value in digests.items()}
