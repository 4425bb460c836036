"""The label, group, take and sensor that a file's path gives."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from edgefourier.errors import EdgefourierError
from edgefourier.logs.sources import LogFile

_FIELDS = {"label", "group", "take", "sensor"}
_TAKE_NUMBER = re.compile(r"(?<=.)(?:[-_ ]+\d+| ?\(\d+\))$")


def label_by_place(files: Sequence[LogFile], place: str) -> list[LogFile]:
    """`--label-from`."""
    if place not in ("file", "folder"):
        raise EdgefourierError(f"--label-from takes file or folder, not {place!r}")
    labelled, folder_name = [], cache(lambda folder: Path(folder).resolve().name)
    for file in files:
        folder, name = os.path.split(file.path)
        label = _TAKE_NUMBER.sub("", name.partition(".")[0]) if place == "file" else folder_name(folder)
        if not label.strip():
            raise EdgefourierError(f"{file.path}: the name of the {place} gives no label")
        labelled.append(LogFile(file.path, file.size, label.strip(), exported=file.exported))
    return labelled


def match_pattern(files: Sequence[LogFile], pattern: str) -> tuple[list[LogFile], list[LogFile]]:
    """The takes whose paths end as the pattern does, and the other files. Those of one take's sensors become one."""
    import parse

    spelt = pattern.replace("\\", "/").removeprefix("./")
    try:
        parser = parse.compile(spelt)
        parser.parse("")
    except (ValueError, KeyError, NotImplementedError, re.error) as error:
        raise EdgefourierError(f"cannot read --pattern {pattern!r}: {error}") from error
    if not parser.named_fields or not _FIELDS.issuperset(parser.named_fields):
        raise EdgefourierError(
            f"--pattern takes the fields {{label}}, {{group}}, {{take}}, {{sensor}} and {{}}, not {pattern!r}"
        )
    takes, others = defaultdict[object, list[tuple[dict[str, str], LogFile]]](list), []
    folders = cache(lambda folder: Path(os.path.normpath(Path(folder).absolute())).parts)
    for file in files:
        folder, name = os.path.split(file.path)
        tail = "/".join((*folders(folder), name)[-1 - spelt.count("/") :])
        if (found := parser.parse(tail)) is None:
            others.append(file)
            continue
        fields = {field: tail[slice(*found.spans[field])].strip() for field in found.named}
        start, stop = found.spans.get("sensor", (0, 0))
        above = folders(folder)[: len(folders(folder)) - spelt.count("/")]
        takes[above, tail[:start], tail[stop:]].append((fields, file))
    return list(map(_take, takes.values())), others


def _take(found: list[tuple[dict[str, str], LogFile]]) -> LogFile:
    fields, first = found[0]
    sensors = tuple((own["sensor"], file) for own, file in found if "sensor" in own)
    size, label = sum(file.size for _, file in found), fields.get("label", first.label)
    return LogFile(first.path, size, label, fields.get("group"), fields.get("take"), sensors, first.exported)
