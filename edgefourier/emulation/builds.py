"""What is built to check a model: the runtime beside its tables, or the model compiled to C."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from edgefourier.codegen.bundles import c_files
from edgefourier.codegen.compiled.terms import MISSING, takes_integers
from edgefourier.logs.schema import Log
from edgefourier.model import Model, encode
from edgefourier.runtime import check, check_teaching


@dataclass(frozen=True)
class Build:
    model: Model
    compiled: bool = False
    integers: bool = False
    """Whether rows are given to the compiled model as integers."""

    @property
    def data(self) -> bytes:
        """The model's file, as `export` writes it."""
        return encode(self.model.stripped())

    @property
    def sizes(self) -> dict[str, int]:
        """The macros that the programs in firmware/ need."""
        model, info, front_end = self.model, check(self.data), self.model.front_end
        outer = info if model.teaching is None else check_teaching(self.data)
        return {
            "COMPILED": int(self.compiled),
            "INTEGERS": int(self.integers),
            "MODEL_BYTES": 0 if self.compiled else len(self.data),
            "RAM_BYTES": info.ram_bytes,
            "SAVED_WORDS": model.saved_words,
            "SAVED_BYTES": outer.saved_bytes,
            "INPUTS": info.inputs,
            "OWN_CLASSES": info.classes,
            "CLASSES": outer.classes,
            "TEACH_RAM_BYTES": 0 if model.teaching is None else outer.ram_bytes,
            "CHANNELS": 0 if front_end is None else len(front_end.channels),
            "SIGNAL_RAM_BYTES": 0 if front_end is None else front_end.ram_bytes,
            "WINDOW": 0 if front_end is None else front_end.framing.window,
            "HOP": 0 if front_end is None else front_end.framing.hop,
        }

    @property
    def defines(self) -> list[str]:
        return [f"-D{name}={size}u" for name, size in self.sizes.items()]

    def write_compiled(self, folder: Path) -> Path:
        """Write model.efp.c and its header as `export --compiled` does, and return the first."""
        files = c_files(self.model, "c", "model", keep_names=False, compiled=True)
        for name in "model.efp.h", "model.efp.c":
            (folder / name).write_text(files[f"src/{name}"], "utf-8")
        return folder / "model.efp.c"

    def rows(self, x: NDArray[np.float32]) -> NDArray[np.float32] | NDArray[np.int32]:
        """The rows as the build takes them."""
        return np.where(_fit(x), x, MISSING).astype(np.int32) if self.integers else x


def compiled_for(model: Model, log: Log) -> Build:
    """The compiled model, which takes integers if the log has nothing else in the columns that it reads."""
    boundd = [] if model.teaching is None else model.teaching.space.bounds[:, 0].tolist()
    read = (block.x[:, [*model.used_inputs, *boundd]] for block in log.blocks())
    return Build(model, True, takes_integers(model) and all((_fit(x) | np.isnan(x)).all() for x in read))


def _fit(x: NDArray[np.float32]) -> NDArray[np.bool_]:
    """Which values are those of an int32_t."""
    with np.errstate(invalid="ignore"):
        return np.asarray((x == np.rint(x)) & (np.abs(x) < 2**31))
