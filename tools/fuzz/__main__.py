"""Fuzz the C runtime under AddressSanitizer and UBSan. Needs clang with libFuzzer (Debian: clang libclang-rt-dev)."""

import argparse
import runpy
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from edgefourier.model import encode

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
FLAGS = ["-g", "-O1", "-fsanitize=fuzzer,address,undefined", "-fno-sanitize-recover=all"]
SCRIPT_BYTES = 200


def write_seeds(corpus: Path) -> None:
    """Small models of every kind, and some at the format's limits, each with a random script of calls."""
    makers = runpy.run_path(str(ROOT / "tests" / "models.py"))
    limits = [
        {"inputs": 1, "classes": 2, "terms": 511, "concepts": 1},
        {"inputs": 1, "classes": 254, "terms": 2, "concepts": 1},
        {"inputs": 1, "classes": 2, "terms": 2, "concepts": 255},
    ]
    models = [makers["random_model"](seed, **shape) for seed, shape in enumerate([{}] * 40 + limits)]
    models += makers["every_kind"]()
    models += [makers["random_signal_model"](seed, features=1 + seed % 7, terms=2) for seed in range(24)]
    models.append(makers["random_signal_model"](0, 64, 2, (16384, 16384, 4), terms=2))
    for seed, model in enumerate(models):
        script = np.random.default_rng(seed).bytes(SCRIPT_BYTES)
        (corpus / f"seed{seed}").write_bytes(encode(model) + script + SCRIPT_BYTES.to_bytes(2))


def main() -> int:
    parser = argparse.ArgumentParser(prog="python tools/fuzz", description=__doc__)
    parser.add_argument("seconds", type=int, help="how long to run")
    parser.add_argument("options", nargs=argparse.REMAINDER, help="for libFuzzer, such as -seed=1")
    arguments = parser.parse_args()
    if arguments.seconds < 1:
        parser.error("give at least one second")
    with TemporaryDirectory() as folder:
        program, corpus, runtime = Path(folder, "target"), Path(folder, "corpus"), ROOT / "c_src" / "src"
        sources = HERE / "target.c", *runtime.glob("*.c")
        subprocess.run(["clang", *FLAGS, f"-I{runtime}", *sources, "-o", program], check=True)
        corpus.mkdir()
        write_seeds(corpus)
        options = f"-max_total_time={arguments.seconds}", "-timeout=20", "-print_final_stats=1", *arguments.options
        return subprocess.run([program, corpus, *options]).returncode  # a failing input is left in the current folder


if __name__ == "__main__":
    sys.exit(main())
