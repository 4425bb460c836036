"""Files and tables as typed blocks of rows."""

from importlib import import_module
from typing import TYPE_CHECKING

from edgefourier.logs.columns.inference import infer_schema
from edgefourier.logs.columns.surveys import Survey, merge_surveys, survey
from edgefourier.logs.finding.search import find_logs
from edgefourier.logs.formats.table import Table
from edgefourier.logs.options import ReadOptions
from edgefourier.logs.reading import open_log, read_log
from edgefourier.logs.schema import MemoryLog
from edgefourier.logs.sources import Source

if TYPE_CHECKING:
    from edgefourier.streams import Hyperplane, Rbf, write_csv

__all__ = [
    "Hyperplane",
    "MemoryLog",
    "Rbf",
    "ReadOptions",
    "Source",
    "Survey",
    "Table",
    "find_logs",
    "infer_schema",
    "merge_surveys",
    "open_log",
    "read_log",
    "survey",
    "write_csv",
]


def __getattr__(name: str) -> object:
    """The generated streams are logs too. They are built on this package, so it cannot import them first."""
    if name not in ("Hyperplane", "Rbf", "write_csv"):
        raise AttributeError(name)
    return getattr(import_module("edgefourier.streams"), name)
