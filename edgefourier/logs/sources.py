"""Which files are logs, and which reader takes each."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from edgefourier.errors import EdgefourierError
from edgefourier.logs.arff import open_arff
from edgefourier.logs.delimited import open_delimited
from edgefourier.logs.options import ReadOptions
from edgefourier.logs.sheet import Sheet
from edgefourier.logs.table import Table, open_table
from edgefourier.logs.textfile import TextFile

Source = str | PathLike[str] | Table

_PARQUET = (".parquet", ".pq")
_LOG_FORMATS = (".csv", ".tsv", ".arff", *_PARQUET)
_NEEDS_EXPORT = (".xlsx", ".xls", ".ods", ".json", ".jsonl", ".zip", ".bz2", ".xz", ".zst")


def find_logs(paths: Iterable[str | PathLike[str]]) -> list[Path]:
    """The given files, and the logs in and below the given folders, each once and sorted.

    Within a folder, hidden files and those without a log's extension are passed over.
    """
    found = []
    for path in map(Path, paths):
        if not path.is_dir():
            found.append(path)
        elif inside := [file for file in path.rglob("*") if _is_log(file, path)]:
            found += inside
        else:
            raise EdgefourierError(f"{path} holds no log ({', '.join(_LOG_FORMATS)}); name other files one by one")
    return sorted({file.resolve(): file for file in sorted(found)}.values())


def open_sheet(source: Source, options: ReadOptions) -> Sheet:
    if isinstance(source, Table):
        return open_table(source, options.label)
    path = Path(source)
    if not path.is_file():
        problem = "is not a regular file, and a log is read more than once" if path.exists() else "does not exist"
        raise EdgefourierError(f"{path} {problem}")
    extension = _extension(path)
    if extension in _NEEDS_EXPORT:
        raise EdgefourierError(f"{path}: cannot read {extension} files; save the log as CSV, Parquet or ARFF")
    if extension in _PARQUET:
        from edgefourier.logs.parquet import open_parquet  # DuckDB is slow to import.

        return open_parquet(path)
    return (open_arff if extension == ".arff" else open_delimited)(TextFile(path, options))


def has_log_extension(path: Path) -> bool:
    return _extension(path) in _LOG_FORMATS


def _extension(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _is_log(file: Path, folder: Path) -> bool:
    hidden = any(part.startswith(".") for part in file.relative_to(folder).parts)
    return not hidden and has_log_extension(file) and file.is_file()
