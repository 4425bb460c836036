"""A model as one MicroPython module: the twin's own source, that of `board`, and the model's bytes."""

import ast
import inspect
from itertools import takewhile
from typing import Any

from edgefourier.codegen.board import device, self_test
from edgefourier.codegen.sources import render, self_test_steps
from edgefourier.model import Model, encode
from edgefourier.model.labels import as_values
from edgefourier.runtime.twin import ask, calls, core, envelope, parts, twin_of

_HEAD = ast.Expr, ast.Import, ast.ImportFrom


def micropython_files(model: Model, name: str, keep_names: bool, rate: float | None) -> dict[str, str]:
    """The text of the module and of its example, by their paths in a bundle."""
    data, schema, steps = encode(model if keep_names else model.stripped()), model.log_schema, self_test_steps(model)
    own = [type(part) for part in twin_of(data).parts]
    values = {
        "name": name,
        "model": model,
        "rate": rate,
        "data": data,
        "steps": steps,
        "digest": self_test.digest_of(twin_of(data), steps),
        "parts": [part.__name__ for part in own],
        "classes": as_values(schema.classes),
        "categories": {at: as_values(each.categories) for at, each in enumerate(schema.inputs) if each.categories},
        **_joined([envelope, core, parts, *map(inspect.getmodule, own), calls, ask, device, self_test]),
    }
    return {
        f"{name}_efp.py": render("micropython/module.py.in", **values),
        f"examples/{name}/main.py": render("micropython/main.py.in", **values),
    }


def _joined(modules: list[Any]) -> dict[str, str]:
    """Their source as one file's. Imports by `from` go: they name each other, or the types that the template does."""
    imports: set[str] = set()
    bodies = []
    for module in modules:
        source = inspect.getsource(module)
        lines, body = source.split("\n"), ast.parse(source).body
        head = list(takewhile(lambda node: isinstance(node, _HEAD), body))
        for node in reversed(body):
            if constants := _constants(node, module):
                lines[node.lineno - 1 : node.end_lineno] = constants
        imports |= {ast.unparse(node) for node in head if isinstance(node, ast.Import)}
        bodies.append("\n".join(lines[head[-1].end_lineno :]).strip())
    return {"imports": "\n".join(sorted(imports)), "runtime": "\n\n\n".join(bodies)}


def _constants(node: ast.stmt, module: Any) -> list[str]:
    """An assignment of whole numbers to private names as MicroPython's constants, which take no heap and no look-up."""
    targets = ast.walk(node.targets[0]) if isinstance(node, ast.Assign) else ()
    values = {target.id: getattr(module, target.id) for target in targets if isinstance(target, ast.Name)}
    if not all(name.startswith("_") and type(value) is int for name, value in values.items()):
        return []
    return [f"{name} = const({value})" for name, value in values.items()]
