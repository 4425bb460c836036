import warnings
from dataclasses import dataclass

import numpy as np
import pytest

from edgefourier.logs import ReadOptions, infer_schema, open_log, survey
from edgefourier.logs.finding.search import find_sources
from edgefourier.logs.schema import concatenate
from edgefourier.packing.opening import describe


@dataclass
class Taken:
    """What pack takes some files to be."""

    inputs: list
    rows: list
    """Each with the values of the inputs that have names, then its label."""
    said: str
    opening: str
    survey: object


@pytest.fixture
def take(tmp_path, monkeypatch):
    """Write files, given as text or lines by name, and read all that is in the folder. A character is a byte."""
    monkeypatch.chdir(tmp_path)

    def take(files=(), **fields):
        for name, lines in dict(files).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            text = lines if isinstance(lines, str) else "".join(f"{line}\r\n" for line in lines)
            (tmp_path / name).write_bytes(text.encode("latin-1"))
        options = ReadOptions(**fields)
        with warnings.catch_warnings(record=True, action="always") as caught:
            sources = find_sources(".", options, "learn")
            schema = infer_schema(found := survey(sources, options), options)
            block = concatenate(list(open_log(sources, schema, options).blocks()))
        named = [at for at, column in enumerate(schema.inputs) if column.name]
        labels = [schema.classes[y] if y >= 0 else None for y in block.y]
        values = np.where(np.isnan(block.x), None, block.x.astype(float))[:, named].tolist()
        return Taken(
            [schema.inputs[at].name for at in named],
            [[*row, label] for row, label in zip(values, labels, strict=True)],
            "\n".join(str(each.message) for each in caught),
            "\n".join(describe(found, schema, options)),
            found,
        )

    return take
