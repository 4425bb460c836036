"""The kernel's trees against numpy, and its memory under the sanitizers."""

import os
import shutil
import subprocess
import sys
import sysconfig

import numpy as np
import pytest

from edgefourier.learning import Attributes, Settings, _kernel
from edgefourier.learning.forest import Forest
from edgefourier.logs.schema import Block


def grow(streams, block, categories=(), **settings):
    """A forest that detects nothing, and its votes."""
    attributes = Attributes(streams.bins(block, categories))
    forest = Forest(attributes, int(block.y.max()) + 1, Settings(drift_delta=1e-300, **settings))
    votes = np.zeros((len(block), forest.voters), np.uint8)
    done, _ = forest.learn(np.empty(len(block), np.int32), votes, attributes.encode(block.x), block.y)
    assert done == len(block)
    return forest, attributes, votes


def entropy_left(parts, y):
    counts = np.zeros((parts.max() + 1, y.max() + 1))
    np.add.at(counts, (parts, y), 1)
    return -(counts * np.log(counts.clip(1e-9) / counts.sum(axis=1, keepdims=True).clip(1))).sum()


def test_each_input_roots_a_tree_at_its_most_informative_predicate(streams):
    block = streams.rules([0], run=1500)
    block.y[:] = block.x[:, :3].sum(axis=1) * 1.2
    block = Block(np.ascontiguousarray(block.x[:, :3]), block.y)
    forest, attributes, _ = grow(streams, block, grace=1000)
    seen, predicates = block[:1143], attributes.bins.predicates  # the first try: 1000 rows and an eighth of the total
    best = [
        min(
            (predicate for predicate in predicates if predicate.input == number),
            key=lambda predicate: entropy_left(predicate.holds(seen.x).astype(int), seen.y),
        )
        for number in range(3)
    ]
    assert sorted(predicates[forest.export(tree).attribute] for tree in range(3)) == best


def test_leaves_vote_with_their_commonest_and_latest_labels(streams):
    block = streams.rules([0], run=300, noise=0.3)
    forest, _, votes = grow(streams, block, grace=1000)
    lead = np.cumsum(2 * block.y - 1)[:-1]
    assert (votes[1:, 0] == (lead > 0))[lead != 0].all()
    assert (votes[1:, forest.trees] == block.y[:-1]).all()


def test_a_category_is_split_many_ways_with_a_child_for_missing(streams):
    block = streams.mixed()
    block.y[:] = np.nan_to_num(block.x[:, 0], nan=5)
    forest, attributes, _ = grow(streams, block, streams.MIXED)
    tree = forest.export(forest.best_tree)
    assert tree.key() == ((len(attributes.bins.predicates), 6), *((label, 0) for label in range(6)))


@pytest.mark.parametrize("max_nodes", [3, 40, 200])
def test_a_full_forest_gives_its_nodes_to_the_better_trees(streams, max_nodes):
    block = streams.rules([0], run=20_000)
    block.y[:] = block.x[:, :2].sum(axis=1) > 1
    forest, _, votes = grow(streams, block, max_nodes=max_nodes)
    assert max_nodes // 2 < forest.nodes <= max_nodes
    assert np.mean(votes[-2000:, forest.best_tree] == block.y[-2000:]) > {3: 0.7, 40: 0.9, 200: 0.95}[max_nodes]


def test_noise_grows_next_to_nothing(streams):
    forest, _, _ = grow(streams, streams.rules([0], run=30_000, noise=0.5))
    assert forest.nodes < 10 * forest.trees


@pytest.mark.slow
def test_the_kernel_is_clean_under_strict_warnings_and_sanitizers(root, need, tmp_path):
    """Builds a second copy of the package, and runs its most varied tests there."""
    need("gcc")
    package = shutil.copytree(root / "edgefourier", tmp_path / "edgefourier", ignore=shutil.ignore_patterns("*.so"))
    flags = ["-O1", "-fPIC", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    strict = ["-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Werror"]
    include = f"-I{sysconfig.get_paths()['include']}"
    for header in "stddef.h", "stdint.h":  # empty, as the build has them for the preprocessor
        (tmp_path / header).touch()
    for folder, name in ("learning", "kernel"), ("fourier", "memoft"):
        emit = [sys.executable, root / "c_src/python/emit_binding.py", f"edgefourier.{folder}._{name}", "binding.c"]
        module = package / folder / f"_{name}.abi3.so"
        for command in (
            [*emit, root / f"c_src/host/{name}.h", "gcc", "-E", "-P", "-I."],
            ["gcc", *flags, *strict, "-c", root / f"c_src/host/{name}.c"],
            ["gcc", *flags, "-O0", "-shared", include, "binding.c", f"{name}.o", "-lm", "-o", module],
        ):
            subprocess.run(command, cwd=tmp_path, check=True)
    runtime = subprocess.check_output(["gcc", "-print-file-name=libasan.so"], text=True).strip()
    script = (
        "import sys, pytest, edgefourier.learning._kernel as kernel\n"
        "assert kernel.__file__.startswith(sys.argv[1]), kernel.__file__\n"
        "sys.exit(pytest.main(sys.argv[2:]))"
    )
    chosen = "full_forest or many_ways or limits or cut_into_blocks or empty_and_constant"
    chosen += " or trying_every or of_equals or (agrees_with_numpy and eager)"
    tests = root / "tests/learning", root / "tests/fourier"
    sanitized = {"LD_PRELOAD": runtime, "ASAN_OPTIONS": "detect_leaks=0"}
    subprocess.run(  # without `site`, through which an editable install would put its own kernel first
        [sys.executable, "-Sc", script, tmp_path, *tests, "-qs", "-k", chosen],
        cwd=tmp_path,
        env=os.environ | sanitized | {"PYTHONPATH": os.pathsep.join(sys.path)},
        check=True,
    )


@pytest.mark.skipif(sys.platform != "linux", reason="reads an ELF file")
def test_the_kernel_links_the_maths_library_that_it_calls(need):
    need("readelf")
    assert "libm.so" in subprocess.check_output(["readelf", "--dynamic", _kernel.__file__], text=True)
