"""One recording in Edge Impulse's data acquisition format, which is JSON."""

import json

import numpy as np

from edgefourier.errors import EdgefourierError
from edgefourier.logs.captures.text import Text
from edgefourier.logs.chunks import Reader
from edgefourier.logs.formats.table import Arrays

_MAX_CHARACTERS = 1 << 26


def open_edge_impulse(file: Text) -> Reader:
    text = next(file.read(_MAX_CHARACTERS), "").removeprefix("\ufeff")
    if len(text) > _MAX_CHARACTERS:
        raise EdgefourierError(f"{file.name} is over the limit of {_MAX_CHARACTERS:,} characters for JSON")
    try:
        payload = json.loads(text)["payload"]
        names = tuple(str(sensor["name"]).strip() for sensor in payload["sensors"])
        # A single sensor's values need not be in lists.
        values = np.array(payload["values"], np.float64).reshape(len(payload["values"]), len(names))
        period = float(payload.get("interval_ms", 0)) / 1000 or None
    except (ValueError, TypeError, LookupError, OverflowError, RecursionError) as error:
        raise EdgefourierError(
            f"{file.name} is not a recording from Edge Impulse, with a payload of sensors and their values; "
            "save the log as CSV, or as .jsonl with a row on each line"
        ) from error
    return Arrays(name=file.name, columns=names, period=period, arrays=list(values.T))
