"""One recording in Edge Impulse's data acquisition format, as JSON or as CBOR."""

import io
import json
import re
from pathlib import Path

import cbor2
import numpy as np

from edgefourier.errors import EdgefourierError
from edgefourier.logs.captures.text import Text
from edgefourier.logs.chunks import Chunk, Reader

MAX_JSON_CHARACTERS, MAX_JSON_VALUES, MAX_CBOR_BYTES = 1 << 25, 1 << 22, 1 << 22
_BINARY = re.compile(r"ref-binary-([iuf])(8|16|32) *", re.IGNORECASE)


def open_edge_impulse(file: Text) -> Reader:
    is_cbor = file.name.lower().endswith(".cbor")
    rest = io.BytesIO(_cbor_bytes(file.name) if is_cbor else b"")
    text = "" if is_cbor else _json_text(file)
    try:
        payload = (cbor2.CBORDecoder(rest).decode() if is_cbor else json.loads(text))["payload"]
        names, rows = tuple(str(sensor["name"]).strip() for sensor in payload["sensors"]), payload["values"]
        if rows and isinstance(rows[0], str) and (kind := _BINARY.fullmatch(rows[0])):
            rows = np.frombuffer(rest.read(), f"<{kind[1].lower()}{int(kind[2]) // 8}")
        # A single sensor's values need not be in lists.
        values = np.array(rows, np.float64).reshape(len(rows), len(names))
        interval = float(payload.get("interval_ms", 0))
    except (ValueError, TypeError, LookupError, OverflowError, RecursionError, cbor2.CBORError) as error:
        cause = {KeyError: f"it has no {error}", TypeError: "it is laid out otherwise"}.get(type(error), str(error))
        raise EdgefourierError(
            f"{file.name} is not a recording from Edge Impulse, with a payload of sensors and their values "
            f"({cause:.100}); save the log as CSV, or as .jsonl with a row on each line"
        ) from error
    chunks = [Chunk(list(values.T.copy()), range(1, len(values) + 1))] * bool(len(values))
    rates = {file.name: 1000 / interval} if interval > 0 else {}
    return Reader(name=file.name, columns=names, costly=True, rates=rates, chunks=lambda _: iter(chunks))


def _json_text(file: Text) -> str:
    text = next(iter(file.read(MAX_JSON_CHARACTERS)), "").removeprefix("\ufeff")
    if len(text) > MAX_JSON_CHARACTERS or sum(map(text.count, ",[{")) > MAX_JSON_VALUES:
        raise EdgefourierError(
            f"{file.name} is over the limit for JSON, of {MAX_JSON_CHARACTERS:,} characters and "
            f"{MAX_JSON_VALUES:,} values; save the log as CSV"
        )
    return text


def _cbor_bytes(path: str) -> bytes:
    if Path(path).stat().st_size > MAX_CBOR_BYTES:
        raise EdgefourierError(f"{path} is over the limit of {MAX_CBOR_BYTES:,} bytes for CBOR; export it as CSV")
    return Path(path).read_bytes()
