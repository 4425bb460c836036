"""Appendices A to C of the thesis: memoFT against the schema method."""

import time
import timeit
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
import published
from growth import THESIS, Grown, grow
from markdown_table import beside, table
from streams import early_bins, load

from edgefourier.errors import EdgefourierError
from edgefourier.fourier import Exhaustive, MemoFT, Method, Transformer, Tree
from edgefourier.learning import Drift, Learner, Settings
from edgefourier.logs import Hyperplane, MemoryLog, Rbf
from edgefourier.logs.schema import Log

_GENERATORS: dict[str, Callable[..., Log]] = {
    "RBF": Rbf,
    "RH1": partial(Hyperplane, drift=0.01),
    "RH2": partial(Hyperplane, drift=0.05),
}
GROWTHS = {"the thesis's settings": THESIS, "edgefourier's settings": Settings()}


@dataclass(frozen=True)
class Cost:
    """What one tree costs at one order. Times are in milliseconds."""

    nodes: int
    attributes: int
    accuracy: float
    schema: float
    lazy: float
    """From an empty cache, as in the thesis's Algorithm 4.3."""
    eager: float
    """An adjustment after each split."""
    adjustments: int
    schema_evaluations: int
    lazy_evaluations: int
    nbytes: int


Costs = dict[tuple[str, str, int], list[Cost]]
"""By growth, stream and order, a cost for each tree."""


def measure(real: Mapping[str, MemoryLog], quick: bool) -> Costs:
    parts, length = (1, 3000) if quick else (5, 100_000)
    costs: Costs = {}
    for stream, log in _streams(real, parts, length):
        for growth, settings in GROWTHS.items():
            if settings is THESIS or stream.startswith("RBF"):
                trees = list(grow(log, parts, settings))
                for order in published.ORDERS:
                    costs[growth, stream, order] = [_cost(tree, order) for tree in trees]
    return costs


def _streams(real: Mapping[str, MemoryLog], parts: int, length: int) -> Iterator[tuple[str, MemoryLog]]:
    for name, generator in _GENERATORS.items():
        for inputs in 10, 20, 40:
            yield f"{name}-{inputs}", load(generator(inputs=inputs, concepts=parts, rounds=1, run_length=length))
    yield from ((name, log) for name, log in real.items() if name in published.PERCENT_SAVED)


def _cost(grown: Grown, order: int) -> Cost:
    tree = grown.history[-1]
    # With no limit on terms, memoFT has to give all that the schema method gives.
    new_memo, new_schema = partial(MemoFT, grown.classes, order, None), partial(Exhaustive, grown.classes, order)
    schema, lazy, eager = new_schema(), new_memo(), new_memo()
    start = time.process_time()
    adjusted = eager.transform(grown.history[0])
    for old, new in pairwise(grown.history):
        adjusted = eager.adjust(adjusted, old, new)
    eager_time = 1000 * (time.process_time() - start)
    spectrum = schema.schema(tree)
    if len(spectrum - lazy.transform(tree)) or len(spectrum - adjusted):
        raise AssertionError(f"the transforms disagree at order {order} on {tree}")
    schema_time, lazy_time = _milliseconds(lambda: new_schema().schema(tree), lambda: new_memo().transform(tree))
    return Cost(
        nodes=tree.nodes,
        attributes=len(tree.sizes()),
        accuracy=100 * float(np.mean(spectrum.predict(grown.bits) == grown.labels)),
        schema=schema_time,
        lazy=lazy_time,
        eager=eager_time,
        adjustments=len(grown.history),
        schema_evaluations=schema.evaluations,
        lazy_evaluations=lazy.evaluations,
        nbytes=lazy.nbytes,
    )


def _milliseconds(*works: Callable[[], object], turns: int = 5) -> list[float]:
    """The least CPU time of each. They take turns, so that other load on the machine falls on all alike."""
    rounds = [
        [min(timeit.repeat(work, timer=time.process_time, repeat=2, number=1)) for work in works] for _ in range(turns)
    ]
    return [1000 * min(times) for times in zip(*rounds, strict=True)]


def percent_saved(trees: Sequence[Cost]) -> float:
    """The thesis's runtime improvement: the mean over the trees."""
    return float(np.mean([100 * (1 - cost.lazy / cost.schema) for cost in trees]))


def tables(costs: Costs) -> Iterator[str]:
    for growth in GROWTHS:
        rows = [_row(stream, order, trees) for (grown, stream, order), trees in costs.items() if grown == growth]
        yield table(f"memoFT on trees grown with {growth}", list(rows[0]), (list(row.values()) for row in rows))


def _row(stream: str, order: int, trees: Sequence[Cost]) -> dict[str, str]:
    mean = {name: np.mean([vars(cost)[name] for cost in trees]) for name in vars(trees[0])}
    at, their_ratio = published.ORDERS.index(order), None
    if stream in published.EVALUATIONS:
        their_schema, their_memo = published.EVALUATIONS[stream][at]
        their_ratio = round(their_schema / their_memo, 1)
    ratio = sum(cost.schema_evaluations for cost in trees) / max(sum(cost.lazy_evaluations for cost in trees), 1)
    return {
        "": stream,
        "Order": str(order),
        "Nodes": f"{mean['nodes']:.0f}",
        "Accuracy, %": f"{mean['accuracy']:.1f}",
        "Schema, ms": f"{mean['schema']:.2f}",
        "Lazy, ms": f"{mean['lazy']:.2f}",
        "Saved, %": beside(f"{percent_saved(trees):z.0f}", published.PERCENT_SAVED[stream][at]),
        "Eager, a split / all, ms": f"{mean['eager'] / mean['adjustments']:.2f} / {mean['eager']:.1f}",
        "Evaluations, schema / lazy": beside(f"{ratio:,.1f}", their_ratio),
        "Cache, bytes": beside(f"{mean['nbytes']:,.0f}", published.MEMO_BYTES[stream][at]),
    }


def inside_ep(real: Mapping[str, MemoryLog], quick: bool) -> str:
    """Each transform on the trees that EP itself finds, at its default settings."""
    length = 500 if quick else 5000
    logs = {
        "Hyperplane": load(Hyperplane(run_length=length)),
        "RBF-40": load(Rbf(inputs=40, concepts=5, rounds=2, run_length=length)),
        **real,
    }
    header = ["", "Drifts", "Lazy", "Schema", "Direct", "Whole run, lazy", "Whole run, eager"]
    return table("Transforms inside EP, ms", header, ([name, *_inside_ep(log)] for name, log in logs.items()))


def _inside_ep(log: MemoryLog) -> Iterator[str]:
    bins, classes = early_bins(log), len(log.schema.classes)

    def learn(method: Method) -> list[Tree]:
        drifts: list[Drift] = []
        Learner(bins, classes, Settings(transform=method)).learn(log.block, drifts.append)
        return [drift.tree for drift in drifts]

    def replay(method: Method) -> None:
        transformer = Transformer(classes, method, Settings().max_order)
        for tree in trees:
            transformer.won(0, tree)

    trees = learn("lazy")
    yield str(len(trees))
    yield from (f"{each:.1f}" for each in _milliseconds(partial(replay, "lazy"), partial(replay, "schema")))
    try:
        yield f"{_milliseconds(partial(replay, 'direct'), turns=1)[0]:.1f}"
    except EdgefourierError:
        yield "too large"
    yield from (f"{each:.0f}" for each in _milliseconds(partial(learn, "lazy"), partial(learn, "eager"), turns=1))
