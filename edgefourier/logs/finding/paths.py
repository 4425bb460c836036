"""The label, group, take and sensor that a file's path gives."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from edgefourier.errors import EdgefourierError
from edgefourier.logs.sources import LogFile
from edgefourier.text import listing

_FIELDS = {"label", "group", "take", "sensor"}
_TAKE_NUMBER = re.compile(r"(?<=.)(?:[-_ ]+\d+| ?\(\d+\))$")
_SENSOR = re.compile(
    r"(?<![a-z])(?:(?:(?:linear|total)[ _]?)?acc(?:el(?:erometer|eration)?)?|gyr(?:o(?:scope)?)?|mag(?:n(?:etometer)?)?"
    r"|baro(?:meter)?|gravity|orientation|imu|emg|ppg|mic(?:rophone)?)(?:uncalibrated)?(?![a-z])",
    re.IGNORECASE,
)
_WORD = re.compile(r"([^\W\d_]+|\d+)")
_LEAST_CLASSES = 6  # fewer may well have been recorded once each


def label_by_place(files: Sequence[LogFile], place: str) -> list[LogFile]:
    """`--label-from`."""
    if place not in ("file", "folder"):
        raise EdgefourierError(f"--label-from takes file or folder, not {place!r}")
    labelled, folder_name = [], cache(lambda folder: Path(folder).resolve().name)
    for file in files:
        folder, name = os.path.split(file.path)
        if not (
            label := (_TAKE_NUMBER.sub("", name.partition(".")[0]) if place == "file" else folder_name(folder)).strip()
        ):
            raise EdgefourierError(f"{file.path}: the name of the {place} gives no label")
        labelled.append(LogFile(file.path, file.size, label, exported=file.exported))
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
        takes[folders(folder)[: len(folders(folder)) - spelt.count("/")], tail[:start], tail[stop:]].append(
            (fields, file)
        )
    return list(map(_take, takes.values())), others


def _take(found: list[tuple[dict[str, str], LogFile]]) -> LogFile:
    fields, first = found[0]
    sensors = tuple((own["sensor"], file) for own, file in found if "sensor" in own)
    size, label = sum(file.size for _, file in found), fields.get("label", first.label)
    return LogFile(first.path, size, label, fields.get("group"), fields.get("take"), sensors, first.exported)


def refuse_sensors_as_takes(files: Sequence[LogFile]) -> None:
    """Files that differ only in a sensor's name; or a numbered folder for each take, with the same files in each."""
    if files[0].sensors:
        return
    alike, folders = defaultdict[str, list[str]](list), defaultdict[str, list[str]](list)
    for file in files:
        folder, name = os.path.split(file.path)
        folders[folder].append(name)
        if _SENSOR.search(name):
            alike[f"{folder}/{_SENSOR.sub('{sensor}', name, 1)}"].append(file.path)
    (folder, names), sensors = next(iter(folders.items())), max(alike.values(), key=len, default=[])
    by_take = len({os.path.split(own)[0] for own in folders}) > 1 and all(
        re.search(r"\d[^\\/]*$", own) for own in folders
    )
    by_take &= all(own == names for own in folders.values()) and not re.search(r"\d", "".join(names))
    if by_take and files[0].label == Path(folder).name and not sensors:
        sensors = [f"{folder}/{name}" for name in names]
    if sensors[1:]:
        path = Path(sensors[0])
        name = _SENSOR.sub("{sensor}", path.name, 1) if _SENSOR.search(path.name) else f"{{sensor}}{path.suffix}"
        depth = len(path.parts) - 1 - len(Path(os.path.commonpath([own or "." for own in folders])).parts)
        name = re.sub(r"\d+", "{}", re.sub(r"\d+", "{take}", name, count=1)) if depth < 2 else name
        name = name if depth else re.sub(r"(?<![{\w])[^\W\d_]+|(?<=_)[^\W\d_]+(?=[-_ {])", "{label}", name, count=1)
        pattern = "/".join([*["{label}", "{take}", *["{}"] * depth][:depth], name])
        raise EdgefourierError(
            f"{listing(sensors, 3)} seem to be the sensors of one take; join them with a pattern such as "
            f"--pattern '{pattern}', or read each as a take with '{pattern.replace('{sensor}', '{}')}'"
        )


def refuse_takes_as_classes(files: Sequence[LogFile], place: str) -> None:
    """Names that give nearly as many classes as takes, although one of their words would give few."""
    labels = sorted({str(file.label) for file in files})
    if len(labels) < max(_LEAST_CLASSES, 0.75 * len(files)):
        return
    parts, first = [_WORD.split(label) for label in labels], Path(files[0].path)
    kinds = [len(set(own)) for own in zip(*parts, strict=False)]
    words = [at for at in range(1, len(kinds), 2) if 1 < kinds[at] <= len(labels) / 2 and parts[0][at].isalpha()]
    if words:
        at, own = min(words, key=kinds.__getitem__), parts[0]
        fields = {place: "{take:d}" if own[place].isdigit() else "{}" for place in range(1, len(own), 2)}
        fields = {place: field for place, field in fields.items() if place >= len(kinds) or kinds[place] > 1}
        takes = [place for place, field in fields.items() if field != "{}"]
        fields |= dict.fromkeys(takes[:-1], "{:d}") | {at: "{label:l}" if own[at].isascii() else "{label}"}
        name = "".join(fields.get(place, text) for place, text in enumerate(own))
    elif len({re.sub(r"\d+", "", label) for label in labels}) == 1 and len(labels) > 2 * _LEAST_CLASSES:
        name = "{label}/{take}"
    else:
        return
    rest = first.name.removeprefix(str(files[0].label)) if place == "file" else f"/{{}}{first.suffix}"
    rest = re.sub(r"\d+", "{}", rest)
    raise EdgefourierError(
        f"the names give {len(labels):,} classes for {len(files):,} files ({listing(labels, 3)}); say where the class "
        f"is, as in --pattern '{name}{rest}', or with '{{label}}{rest}' if each is a class"
    )
