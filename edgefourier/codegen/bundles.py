"""A model as a library for firmware: the runtime, the model's sources, build files and an example."""

import json
import math
import re
from itertools import combinations
from pathlib import Path
from typing import Any

from edgefourier import __version__
from edgefourier.c_sources import RUNTIME
from edgefourier.codegen import TARGETS, Target
from edgefourier.codegen.board.self_test import digest_of
from edgefourier.codegen.calls import calls_of
from edgefourier.codegen.compiled import constants, front_end, terms
from edgefourier.codegen.folders import write_files
from edgefourier.codegen.micropython import micropython_files
from edgefourier.codegen.sources import TEMPLATES, Names, enum, render, self_test_steps
from edgefourier.errors import EdgefourierError
from edgefourier.model import Model, encode, identity
from edgefourier.model.envelope import NEWEST_FORMAT
from edgefourier.model.parts import BOUNDS, CORE, PARTS, Part
from edgefourier.model.state import record_bytes
from edgefourier.runtime import twin
from edgefourier.runtime.twin.parts import ANSWER_FIELDS, EVENT_FIELDS, UNFAMILIAR_FIELDS

_NAME = re.compile(r"(?!edgef(ourier)?(_|$))[a-z][a-z0-9]*(_[a-z0-9]+)*")
_MAX_NAME = 32
_EXAMPLES: dict[Target, tuple[str, str]] = {
    "c": ("main.c", "main.c"),
    "arduino": ("{}.ino", "sketch.cpp"),
    "platformio": ("src/main.cpp", "sketch.cpp"),
    "zephyr": ("src/main.c", "main.c"),
    "esp-idf": ("main/main.c", "main.c"),
}
"""Where each target's example goes, and its template. The rest of a bundle is the folder templates/<target>."""
_SWITCHES = ".edgefourier.json"
"""For each model in a folder, the switches that it uses."""
_SECTOR_BYTES = 4096


def export(
    model: Model,
    folder: Path,
    target: Target = "c",
    name: str = "model",
    keep_names: bool = False,
    compiled: bool = False,
    rate: float | None = None,
    unfamiliar: bool = False,
) -> list[Path]:
    """Write a library for one of `TARGETS` into a folder, all or nothing, and return the paths of its files.

    `name` starts the model's file names and C names, so models of different names can share a folder and a binary.
    Only the classes' names stay in the model's bytes, unless `keep_names`. A `compiled` model is C code of its own.
    Its bounds are switched on if firmware is to ask what is `unfamiliar`, as it does of a model that can be taught.
    An earlier export is brought up to date; a file that the user wrote or changed is never overwritten.
    """
    if target not in TARGETS:
        raise EdgefourierError(f"there is no target {target!r}; choose from {', '.join(TARGETS)}")
    if not _NAME.fullmatch(name) or len(name) > _MAX_NAME:
        raise EdgefourierError(
            f"{name!r} cannot name a model in C; give up to {_MAX_NAME} lower-case letters, digits and single "
            "underscores that start with a letter, and not with the runtime's own 'edgef'"
        )
    rate = _rate(model, rate)
    if target != "micropython":
        files = c_files(model, target, name, keep_names, compiled, rate, _switches_in(folder), unfamiliar)
        return write_files(folder, files, replacing="src/edgefourier")
    if compiled:
        raise EdgefourierError(
            "--compiled writes C, which MicroPython cannot import; leave it out, or export for another platform"
        )
    return write_files(folder, micropython_files(model, name, keep_names, rate))


def c_files(
    model: Model,
    target: Target = "c",
    name: str = "model",
    keep_names: bool = False,
    compiled: bool = False,
    rate: float | None = None,
    switches: dict[str, list[str]] | None = None,
    unfamiliar: bool = False,
) -> dict[str, str]:
    """The text of each file of a bundle, by its path there. `switches` are those of the models that it joins."""
    values, (path, example) = _values(model, name, keep_names, compiled), _EXAMPLES[target]
    values |= {"target": target, "rate": rate, "version": __version__}
    own = _table_switches(model, compiled) + [part.name for part in parts_on(model, unfamiliar)]
    switches = (switches or {}) | {name: own}
    sources = filter(Path.is_file, sorted(RUNTIME.rglob("*")))
    files = {f"src/{each.relative_to(RUNTIME).as_posix()}": each.read_text("utf-8") for each in sources}
    files["src/edgefourier_config.h"] = render("config.h", parts=PARTS, switches=set().union(*switches.values()))
    files[_SWITCHES] = json.dumps(switches, sort_keys=True) + "\n"
    templates = {f"src/{name}.efp.h": "model.h", f"src/{name}.efp.c": "model.c"}
    for each in sorted(filter(Path.is_file, (TEMPLATES / target).rglob("*"))):
        place = each.relative_to(TEMPLATES / target).as_posix()
        templates[place.replace("example/", f"examples/{name}/")] = f"{target}/{place}"
    templates[f"examples/{name}/{path.format(name)}"] = f"event_{example}" if model.firing else example
    return files | {place: render(template, **values) for place, template in templates.items()}


def parts_on(model: Model, unfamiliar: bool) -> list[Part]:
    """Those that its firmware is built with. It pays for the bounds only if it asks."""
    if unfamiliar and not (model.bounds or model.teaching):
        raise EdgefourierError("a model of an older format cannot tell what is unfamiliar; pack it again")
    asks = unfamiliar or model.teaching is not None or model.regimes is not None
    return [part for part in model.parts if asks or part is not BOUNDS]


def _table_switches(model: Model, compiled: bool) -> list[str]:
    """Those of the code that reads a model's bytes."""
    has_filters = model.front_end is not None and bool(model.front_end.filters)
    return [] if compiled else ["tables"] + ["filters"] * has_filters


def _rate(model: Model, given: float | None) -> float | None:
    logged = None if model.front_end is None else model.front_end.rate
    if given is not None and not 1e-9 <= given <= 1e9:
        raise EdgefourierError(f"--rate is the log's readings a second, so it cannot be {given}")
    if logged and given and not math.isclose(given, logged, rel_tol=0.01):
        raise EdgefourierError(
            f"the model was packed from {logged:g} samples a second, and is wrong at {given:g}; leave out --rate"
        )
    return logged if given is None else float(given)


def _switches_in(folder: Path) -> dict[str, list[str]]:
    """Of the models that are still there."""
    if not (folder / _SWITCHES).is_file():
        return {}
    try:
        recorded = dict(json.loads((folder / _SWITCHES).read_bytes()))
        return {name: list(map(str, own)) for name, own in recorded.items() if (folder / f"src/{name}.efp.c").exists()}
    except (ValueError, TypeError):
        raise EdgefourierError(f"{folder / _SWITCHES} is damaged; delete it, and export each model again") from None


def _values(model: Model, name: str, keep_names: bool, compiled: bool) -> dict[str, Any]:
    """What the templates of C say about a model."""
    kept, prefix, names = model if keep_names else model.stripped(), name.upper(), Names.of(model.log_schema)
    data, steps, records = encode(kept), self_test_steps(model), record_bytes(model)
    ram = [(part, value.ram_bytes) for part, value in model.parts.items()]
    values = {
        "name": name,
        "NAME": prefix,
        "INPUT": f"{prefix}_{'INPUT' if model.front_end is None else 'CHANNEL'}",
        "model": model,
        "names": names,
        "feature_names": Names.of(model.schema).inputs,
        "enum": enum,
        "compiled": compiled,
        "data": data,
        "identity": identity(model),
        "newest_format": NEWEST_FORMAT,
        "needed_switches": _table_switches(model, compiled) + [own.name for own in model.parts if not own.is_skippable],
        "ram_bytes": (model.ram_bytes - sum(size for _, size in ram), ram),
        "saved_bytes": (records[CORE], [(part, records[part.tag]) for part in model.parts if part.tag in records]),
        "slot_bytes": _SECTOR_BYTES * math.ceil(2 * sum(records.values()) / _SECTOR_BYTES),
        "calls": calls_of(model),
        "integers": terms.takes_integers(model),
        "answer_fields": ANSWER_FIELDS,
        "zero_fields": EVENT_FIELDS * (model.firing is None),
        "unfamiliar_fields": UNFAMILIAR_FIELDS,
        "steps": steps,
        "digests": _digests(model, data, steps),
    }
    if not compiled:
        return values
    inputs = range(len(model.schema.inputs)) if model.front_end else (f"{prefix}_INPUT_{each}" for each in names.inputs)
    values |= {
        "constants": constants.constants(model),
        "tables": constants.tables(kept),
        "part_words": constants.part_words(model),
        "absent_parts": [part for part in PARTS if part not in model.parts],
        "readers": terms.readers(model, [f"row[{each}]" for each in inputs]),
    }
    if model.front_end is not None:
        values |= {"fold": front_end.fold(model.front_end), "make_row": front_end.make_row(model.front_end)}
    return values


def _digests(model: Model, data: bytes, steps: bytes) -> list[tuple[tuple[str, ...], int]]:
    """The self-test's digest with each choice of parts switched off, from the most to none."""
    skippable = [part.name for part in model.parts if part.is_skippable]
    choices = (off for count in range(len(skippable), -1, -1) for off in combinations(skippable, count))
    return [
        (off, digest_of(twin.Twin(data, [part for part in twin.PARTS if part.NAME not in off]), steps))
        for off in choices
    ]
