"""Folders that would give the wrong classes or takes with no pattern. Each refusal prints one that would do."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, repeat
from pathlib import Path

from edgefourier.errors import EdgefourierError
from edgefourier.logs.sources import LogFile
from edgefourier.text import listing

_SENSOR = re.compile(
    r"(?<![a-z])(?:(?:(?:linear|total)[ _]?)?acc(?:el(?:erometer|eration)?)?|gyr(?:o(?:scope)?)?|mag(?:n(?:etometer)?)?"
    r"|baro(?:meter)?|gravity|orientation|imu|emg|ppg|mic(?:rophone)?)(?:uncalibrated)?(?![a-z])",
    re.IGNORECASE,
)
_WORD = re.compile(r"([^\W\d_]+|\d+)")
_LEAST_CLASSES = 4  # fewer may well have been recorded once each


def refuse_sensors_as_takes(files: Sequence[LogFile]) -> None:
    """Files whose paths differ only in a sensor's name, or in its folder's."""
    alike = defaultdict[str, list[str]](list)
    for file in files:
        *above, name = file.path.rsplit(os.sep, 2)
        if _SENSOR.search(name):
            alike["/".join([*above, _SENSOR.sub("{sensor}", name, 1)])].append(file.path)
        elif above and _SENSOR.fullmatch(above[-1]):
            alike["/".join([*above[:-1], "{sensor}", name])].append(file.path)
    path, sensors = max(alike.items(), key=lambda item: len(item[1]), default=("", []))
    if not sensors[1:]:
        return
    shared = os.path.commonpath([Path(folder).absolute() for folder in {os.path.split(own.path)[0] for own in files}])
    *folders, name = Path(path).absolute().parts[len(Path(shared).parts) :]
    fields = chain(["{label}", "{take}"], repeat("{}"))
    folders = [folder if folder == "{sensor}" else next(fields) for folder in folders]
    if "{label}" not in folders:
        name = re.sub(r"(?<![{a-z])[^\W\d_]+(?=.*\.)", lambda _: next(fields), name, count=1)
    pattern = "/".join([*folders, re.sub(r"\d+", lambda _: next(fields), name)])
    raise EdgefourierError(
        f"{listing(sensors, 3)} seem to be the sensors of one take; join them with a pattern such as "
        f"--pattern '{pattern}', or read each as a take with '{pattern.replace('{sensor}', '{}')}'"
    )


def refuse_take_folders_as_classes(files: Sequence[LogFile]) -> None:
    """Numbered folders within several others, each with one file or with files of the same names."""
    names = defaultdict[str, list[str]](list)
    for folder, name in (os.path.split(file.path) for file in files):
        names[folder].append(name)
    first, places = next(iter(names.values())), [os.path.split(folder) for folder in names]
    are_nested = len({above for above, _ in places}) > 1 and all(re.search(r"\d", own) for _, own in places)
    are_sensors = all(own == first for own in names.values()) and not re.search(r"\d", "".join(first))
    if are_nested and (are_sensors or len(names) == len(files)):
        name = ("{sensor}" if first[1:] else "{}") + Path(first[0]).suffix
        raise EdgefourierError(
            f"folders such as {next(iter(names))} seem to be takes, and those above them classes; "
            f"pass --pattern '{{label}}/{{take}}/{name}', or '{{label}}/{name}' if each is a class"
        )


def refuse_takes_as_classes(files: Sequence[LogFile], place: str) -> None:
    """Names that give nearly as many classes as takes, although one of their words would give few."""
    labels = sorted({str(file.label) for file in files})
    if len(labels) < max(_LEAST_CLASSES, 0.75 * len(files)):
        return
    # Words and numbers have the odd places, and what parts them the even ones.
    words, first = _WORD.split(labels[0]), Path(files[0].path)
    spellings = [len(set(own)) for own in zip(*map(_WORD.split, labels), strict=False)]
    varying = [at for at in range(1, len(words), 2) if at >= len(spellings) or spellings[at] > 1]
    likely = [at for at in varying if at < len(spellings) and words[at].isalpha() and 2 * spellings[at] <= len(labels)]
    if not likely:
        return
    label, numbers = min(likely, key=spellings.__getitem__), [at for at in varying if words[at].isdigit()]
    fields = dict.fromkeys(varying, "{}") | dict.fromkeys(numbers, "{:d}")
    fields[label] = "{label:l}" if "".join(labels).isascii() else "{label}"
    name = "".join(fields.get(at, word) for at, word in enumerate(words))
    rest = first.name.removeprefix(str(files[0].label)) if place == "file" else f"/{{}}{first.suffix}"
    rest = re.sub(r"\d+", "{}", rest)
    raise EdgefourierError(
        f"the names give {len(labels):,} classes for {len(files):,} files ({listing(labels, 3)}); say where the class "
        f"is, as in --pattern '{name}{rest}', or with '{{label}}{rest}' if each is a class"
    )
