"""Fleets: many logs against one, two workers against one, a state brought home, and wearers left out."""

import argparse
import csv
import gzip
import tempfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
from metering import meter_pack
from numpy.typing import NDArray
from tables import print_table

from edgefourier.evaluation.baselines import last_label
from edgefourier.evaluation.schedule import Replay, Schedule
from edgefourier.fleet import merge_states
from edgefourier.logs import Hyperplane, ReadOptions, open_log, read_log, write_csv
from edgefourier.logs.schema import Block, Log, concatenate
from edgefourier.model import Model, encode
from edgefourier.packing import Options
from edgefourier.packing.pipeline import pack_logs, pack_sources
from edgefourier.runtime import Runtime

CONCEPTS, VISITED, RUN_LENGTH = 12, 3, 1500
DEFAULTS = Options()


def rows_of(log: Log) -> Block:
    return concatenate(list(log.blocks()))


def hits(model: Model, rows: Block, label_every: int) -> NDArray[np.bool_]:
    """Which rows a device that starts afresh gets right."""
    return Replay(encode(model), Schedule(label_every)).run(rows).labels == rows.y


def devices(count: int, world: int = 0) -> list[Hyperplane]:
    """Logs that each visit a few of the concepts. `world` draws the concepts."""
    random = np.random.default_rng(world)
    visits = (random.choice(CONCEPTS, VISITED, replace=False).tolist() for _ in range(count))
    stream = Hyperplane(run_length=RUN_LENGTH, rounds=2, concept_seed=world)
    return [replace(stream, concepts=visited, seed=seed) for seed, visited in enumerate(visits)]


def concepts(arguments: argparse.Namespace) -> None:
    """A fleet's model beside one from a single log of every concept, on a new device that visits them all."""
    lines = []
    for world in range(arguments.worlds):
        single = Hyperplane(concepts=CONCEPTS, run_length=RUN_LENGTH, concept_seed=world, seed=arguments.logs)
        unseen = rows_of(replace(single, seed=single.seed + 1))
        for name, logs in (f"{arguments.logs} logs", devices(arguments.logs, world)), ("one log", [single]):
            model = pack_logs(logs, DEFAULTS).model
            accuracy = hits(model, unseen, DEFAULTS.schedule.label_every).mean()
            lines.append((f"{world}: {name}", model.concepts, len(encode(model)), f"{100 * accuracy:.1f}"))
    print_table(("Set of concepts: packed from", "Concepts", "Bytes", "Accuracy %"), lines)


def workers(arguments: argparse.Namespace) -> None:
    """The per-log stage on CSV files, and the coordinator's memory."""
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{number:04}.csv") for number in range(arguments.logs)]
        for log, path in zip(devices(len(paths)), paths, strict=True):
            write_csv(log, path)
        cases = (len(paths) // 10, 2), (len(paths), 2), (len(paths), 1)
        runs = [meter_pack(paths[:logs], jobs) for logs, jobs in cases]
    lines = (
        (*case, f"{run.per_log.seconds:.1f}", f"{run.per_log.peak_megabytes:.0f}", f"{run.whole.peak_megabytes:.0f}")
        for case, run in zip(cases, runs, strict=True)
    )
    print_table(("Logs", "Workers", "Per-log stage, s", "Coordinator's peak MB by then", "By the end"), lines)
    _, two, one = runs
    print(f"Two workers are {one.per_log.seconds / two.per_log.seconds:.2f} times as fast as one.")
    print(f"Their models are {'the same' if one.model == two.model else 'DIFFERENT'}.\n")


def learning_curve(model: Model, usual: Hyperplane, novel: Hyperplane, labels: int) -> NDArray[np.float64]:
    """Accuracy on a new concept after each count of labels from it: the mean of devices that were in a usual one."""
    test, curves = rows_of(replace(novel, run_length=1000, seed=0)), []
    for seed in range(1, 21):
        runtime = Runtime(encode(model))
        before = rows_of(replace(usual, concepts=[usual.schedule[seed % len(usual.schedule)]], rounds=1, seed=seed))
        runtime.replay(before.x, before.y)
        rows, curve = rows_of(replace(novel, run_length=labels, seed=100 + seed)), []
        for row, label in zip(rows.x, rows.y, strict=True):
            curve.append(np.mean(runtime.predict(test.x).labels == test.y))
            runtime.feedback(row, label, age=1)
        curves.append(curve)
    return np.mean(curves, axis=0)


def labels_to_reach(curve: NDArray[np.float64], accuracy: float) -> str:
    return str(np.argmax(curve >= accuracy)) if curve.max() >= accuracy else f"over {len(curve)}"


def scout(model: Model, novel: Hyperplane, labels: int) -> tuple[int, bytes]:
    """The greatest novelty that a device reaches on a concept, and its state then. It looks every hundred labels."""
    device, looks = Replay(encode(model), DEFAULTS.schedule), []
    for look in range(labels // 100):
        device.run(rows_of(replace(novel, run_length=100 * DEFAULTS.schedule.label_every, seed=1000 + look)))
        looks.append((device.runtime.novelty, device.runtime.save()))
    return max(looks)


def home(arguments: argparse.Namespace) -> None:
    """One device meets a new concept and its state is merged. Others then meet it, under either model."""
    labels, lines = 1000, []
    for world in range(arguments.worlds):
        usual = Hyperplane(concepts=4, run_length=RUN_LENGTH, concept_seed=world)
        novel = replace(usual, concepts=[4], rounds=1)
        old = pack_logs([usual], DEFAULTS).model
        novelty, state = scout(old, novel, labels)
        new = merge_states(old, {"scout": state}, DEFAULTS.max_bytes, DEFAULTS.max_ram).model
        before, after = (learning_curve(model, usual, novel, labels) for model in (old, new))
        settled = [curve[-labels // 10 :].mean() for curve in (before, after)]
        needed = (labels_to_reach(curve, settled[0] - 0.02) for curve in (before, after))
        changes = (old.concepts, new.concepts), (f"{100 * each:.1f}" for each in settled), needed
        lines.append((world, novelty, *(f"{was} to {now}" for was, now in changes)))
    print(f"Labels to come within 2 points of the accuracy that the old model reaches with {labels:,}:\n")
    print_table(("Set of concepts", "Novelty", "Concepts", "Accuracy reached %", "Labels needed"), lines)


def split_by_wearer(wisdm: Path, folder: Path) -> list[Path]:
    with gzip.open(wisdm, "rt", newline="") as file:
        header, *rows = csv.reader(file)
    wearers = defaultdict(list)
    for wearer, *cells in rows:
        wearers[folder / f"{wearer:0>2}.csv"].append(cells)
    for path, own in wearers.items():
        with path.open("w", newline="") as file:
            csv.writer(file).writerows([header[1:], *own])
    return sorted(wearers)


def wearers(arguments: argparse.Namespace) -> None:
    """WISDM with a log for each wearer. Each third of the wearers is scored by a model of the other two."""
    from sklearn.ensemble import RandomForestClassifier  # Else each worker of `workers` would import it too.

    folds, rates, scored, sizes = 3, (1, 10, 0), defaultdict(list), defaultdict(list)
    ours, trees, last = "edgefourier", "Static forest of 100 trees", "The last label given"
    with tempfile.TemporaryDirectory() as folder:
        paths = split_by_wearer(arguments.wisdm, Path(folder))
        schema = read_log(arguments.wisdm, ReadOptions(ignore=("subject",))).schema
        logs = {path: rows_of(open_log(path, schema)) for path in paths}
        for fold in range(folds):
            left_out = paths[fold::folds]
            kept = [path for path in paths if path not in left_out]
            train = concatenate([logs[path] for path in kept])
            forest = RandomForestClassifier(random_state=0).fit(train.x, train.y)
            sizes[trees].append(sum(tree.tree_.node_count for tree in forest.estimators_))
            for rate in rates:
                model = pack_sources(kept, ReadOptions(), Options(schedule=Schedule(rate))).model
                sizes[ours].append(len(encode(model)))
                for path in left_out:
                    rows = logs[path]
                    scored[ours, rate].append(hits(model, rows_of(open_log(path, model.schema)), rate))
                    scored[trees, rate].append(forest.predict(rows.x) == rows.y)
                    given = Replay(encode(model), Schedule(rate)).labels(rows.y)
                    scored[last, rate].append(last_label(given, 0, np.bincount(train.y).argmax()) == rows.y)
    size = {ours: f"at most {max(sizes[ours]):,} bytes", trees: f"{np.mean(sizes[trees]):,.0f} nodes", last: ""}
    lines = (
        (name, *(f"{100 * np.concatenate(scored[name, rate]).mean():.1f}" for rate in rates), size[name])
        for name in size
    )
    print_table(("Accuracy % on wearers left out", "Every label", "Every 10th", "None", "Size"), lines)


def main() -> None:
    parts = {part.__name__: part for part in (concepts, workers, home, wearers)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--logs", type=int, default=200)
    parser.add_argument("--worlds", type=int, default=3, help="how many sets of concepts to draw")
    parser.add_argument(
        "--wisdm", type=Path, help="for `wearers`: a gzipped CSV with `subject` first and the label last"
    )
    arguments = parser.parse_args()
    if arguments.part == "wearers" and arguments.wisdm is None:
        parser.error("`wearers` needs --wisdm")
    parts[arguments.part](arguments)


if __name__ == "__main__":
    main()
