"""Writing a result so that neither a failure nor a wrong name loses anything."""

import errno
import os
import re
import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from edgefourier.errors import EdgefourierError

PathLike = str | os.PathLike[str]
_HEAD_BYTES = 1024
_REPORT_HEAD = re.compile(rb'<!doctype html>\s*<html lang="en"><head>(<meta [^>]*>)*<title>edgefourier: ')


@dataclass(frozen=True)
class Output:
    """A kind of file that edgefourier writes. It replaces only an empty file, or one of its own kind."""

    noun: str
    is_one: Callable[[Path], bool]
    """Judges by a file's content."""

    def check(self, path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
        """Raise, before any long work, if the file cannot be written here or would replace something else."""
        path = Path(path)
        if path.is_file() and any(Path(source).exists() and path.samefile(source) for source in inputs):
            raise EdgefourierError(f"{path} is both an input and the output; name another output")
        if path.is_file() and path.stat().st_size and not self.is_one(path):
            raise EdgefourierError(f"{path} exists and is not {self.noun}, so it stays; name another output")
        if path.suffix.lower() in (".c", ".h", ".cpp", ".ino"):
            raise EdgefourierError(f"{path} is named like C source, which only export writes; name another output")
        check_writable(path)

    def write(self, path: PathLike, content: bytes) -> None:
        """Write the file whole or not at all. A device or a pipe is written in place."""
        self.check(path)
        with _naming(Path(path)), _atomically(Path(path)) as draft:
            draft.write_bytes(content)


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_HEAD_BYTES)


MODEL = Output("a model", lambda path: _head(path).startswith(b"\x97\xa3EFP"))
REPORT = Output("a report", lambda path: _REPORT_HEAD.match(_head(path)) is not None)


def check_writable(path: PathLike) -> None:
    with _naming(Path(path)):
        if draft := _draft(Path(path)):
            draft.touch()
            draft.unlink()


@contextmanager
def _atomically(path: Path) -> Iterator[Path]:
    """A path to write to, which replaces `path` if all goes well."""
    if not (draft := _draft(path)):
        yield path
        return
    try:
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path.resolve())
    finally:
        draft.unlink(missing_ok=True)


def _draft(path: Path) -> Path | None:
    if path.is_dir():
        raise IsADirectoryError(errno.EISDIR, "It is a folder; name a file")
    if path.exists() and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    if path.exists() and not path.is_file():
        return None
    return path.resolve().with_name(f".edgefourier-{uuid.uuid4().hex}")


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    """Let an error name the user's path, not the draft's."""
    try:
        yield
    except OSError as error:
        reason = "Its folder does not exist" if error.errno == errno.ENOENT else error.strerror
        raise OSError(error.errno, reason, str(path)) from None
