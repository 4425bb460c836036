"""Writing a bundle into a folder that may hold an earlier one, and the user's own files."""

import hashlib
import shutil
import uuid
import warnings
from contextlib import ExitStack
from pathlib import Path

from edgefourier.errors import EdgefourierError, EdgefourierWarning

_RECORD = ".edgefourier.sha256"
"""What exports have written here, as `sha256sum` would list it."""


def write_files(folder: Path, files: dict[str, str], replacing: str | None = None) -> list[Path]:
    """Write all of them or none.

    A file that is not as an export left it is the user's. It is kept if it is an example, or if this export has
    nothing new for it. Otherwise nothing is written. What an earlier export wrote under a path that starts with
    `replacing`, and this one lacks, is deleted.
    """
    try:
        record = _read_record(folder / _RECORD)
        changes: dict[str, str | None] = {}
        for name in [name for name in record if replacing and name.startswith(replacing) and name not in files]:
            path, digest = folder / name, record.pop(name)
            if ".." not in name and path.is_file() and _digest(path.read_bytes()) == digest:
                changes[name] = None
        for name, text in files.items():
            path, digest = folder / name, _digest(text.encode())
            present = _digest(path.read_bytes()) if path.exists() else None
            if present not in (None, digest, record.get(name)):
                if not name.startswith("examples/") and digest != record.get(name):
                    raise EdgefourierError(
                        f"{path} is not as an export left it, and would be lost; move it, or export to another folder"
                    )
                warnings.warn(f"{path} has been changed, and is left as it is", EdgefourierWarning, 3)
                continue
            record[name] = digest
            if present != digest:
                changes[name] = text
        changes[_RECORD] = "".join(f"{digest}  {name}\n" for name, digest in sorted(record.items()))
        _replace_all(folder, changes)
    except OSError as error:
        raise EdgefourierError(
            f"cannot export to {error.filename or folder}: {error.strerror}; nothing was changed"
        ) from None
    return [folder / name for name in files if not name.startswith(".")]


def _digest(content: bytes) -> str:
    """The same after git has changed the line ends."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()


def _read_record(path: Path) -> dict[str, str]:
    lines = path.read_text("utf-8", errors="replace").splitlines() if path.exists() else []
    return {name: digest for digest, _, name in (line.partition("  ") for line in lines)}


def _replace_all(folder: Path, files: dict[str, str | None]) -> None:
    """None deletes a file. Drafts lie in an ordinary folder: on Windows they keep a temporary one's permissions."""
    with ExitStack() as undo_folder:
        _make_folder(folder, undo_folder)
        (staging := folder / f".export-{uuid.uuid4().hex}").mkdir()
        with ExitStack() as always, ExitStack() as undo:
            always.callback(shutil.rmtree, staging)
            for number, (name, text) in enumerate(files.items()):
                path, new, old = folder / name, staging / f"new{number}", staging / f"old{number}"
                if text is not None:
                    new.write_bytes(text.encode())
                    _make_folder(path.parent, undo)
                if path.exists():
                    path.replace(old)
                    undo.callback(old.replace, path)
                if text is not None:
                    new.replace(path)
                    undo.callback(path.unlink)
            undo.pop_all()
        undo_folder.pop_all()


def _make_folder(folder: Path, undo: ExitStack) -> None:
    if not folder.is_dir():
        _make_folder(folder.parent, undo)
        folder.mkdir()
        undo.callback(folder.rmdir)
