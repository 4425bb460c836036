"""A data set as Edge Impulse exports it: `training/` and `testing/`, and the labels in `info.labels`."""

import json
import os
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from edgefourier.errors import EdgefourierError
from edgefourier.logs.sources import LogFile

TRAINING, TESTING = "training", "testing"
MAX_BYTES = 1 << 25


def with_exported_labels(files: Sequence[LogFile]) -> list[tuple[LogFile, str]]:
    """Each with its labels, if its folder or the one above lists it; and the part of the data set that it is in."""

    @cache
    def listed(folder: str) -> tuple[dict[str, tuple[Any, str]], str]:
        here = Path(folder).resolve()
        above = {path.removeprefix(f"{here.name}/"): own for path, own in _entries(here.parent).items()}
        is_part = here.name in (TRAINING, TESTING) and all((here.parent / own).is_dir() for own in (TRAINING, TESTING))
        return above | _entries(here), here.name * is_part

    found = []
    for file in files:
        folder, name = os.path.split(file.path)
        entries, part = listed(folder)
        label, part = entries.get(name, (None, part))
        found.append((replace(file, label=label, exported=True) if part or name in entries else file, part))
    return found


def _entries(folder: Path) -> dict[str, tuple[Any, str]]:
    """By path: the label, or those of its parts, and the category."""
    if not (path := folder / "info.labels").is_file():
        return {}
    if path.stat().st_size > MAX_BYTES:
        raise EdgefourierError(f"{path} is over the limit of {MAX_BYTES:,} bytes")
    try:
        files = json.loads(path.read_bytes()).get("files", ())
        return {
            own["path"].replace("\\", "/"): (_label(own.get("label") or {}), own.get("category", "")) for own in files
        }
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError) as error:
        raise EdgefourierError(f"{path} is not a list of files and labels as Edge Impulse writes it") from error


def _label(label: dict[str, Any]) -> object:
    """A part's `startIndex` and `endIndex` count samples, and both are within it."""
    if label.get("type") == "multi-label":
        return tuple(
            (str(own["label"]).strip(), int(own["startIndex"]), int(own["endIndex"])) for own in label["labels"]
        )
    return str(label["label"]) if label.get("type") == "label" else ""
