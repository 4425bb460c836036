import numpy as np
import pytest

from edgefourier.learning import Learner, Settings, choose_bins
from edgefourier.logs.schema import Block, Input, Schema, concatenate, default_names


class Streams:
    """Small streams whose concepts are known rules."""

    @staticmethod
    def bins(block, categories=()):
        """`categories` gives the sizes of the first inputs, with 0 for a numeric one."""
        sizes = [*categories, *[0] * (block.x.shape[1] - len(categories))]
        names = default_names(len(sizes))
        inputs = tuple(Input(name, default_names(size)) for name, size in zip(names, sizes, strict=True))
        return choose_bins(Schema(inputs, "label", ()), block)

    def learner(self, block, categories=(), **settings):
        return Learner(self.bins(block, categories), max(int(block.y.max()) + 1, 2), Settings(**settings))

    @staticmethod
    def rules(schedule, run=2000, noise=0.05, seed=0):
        """Concept c is "input c is above a half", on 8 inputs. Concept -1 - c is its opposite."""
        random = np.random.default_rng(seed)
        concepts = np.repeat(schedule, run)
        x = random.random((len(concepts), 8), np.float32)
        y = (x[np.arange(len(x)), np.maximum(concepts, -1 - concepts)] > 0.5) ^ (concepts < 0)
        return Block(x, (y ^ (random.random(len(x)) < noise)).astype(np.int32))

    MIXED = (5, 4, 40, 2)

    @staticmethod
    def mixed(rows=6000, seed=0):
        """Three classes from categories, a number and missing values, which change roles half way."""
        random = np.random.default_rng(seed)
        x = np.column_stack([*(random.integers(size, size=rows) for size in Streams.MIXED), random.random(rows)])
        x[random.random(x.shape) < 0.08] = np.nan
        whole = np.nan_to_num(x[:, :2], nan=7).astype(int)
        y = np.where(np.arange(rows) < rows // 2, whole[:, 0] + (x[:, 4] > 0.5), whole[:, 1] + np.isnan(x[:, 4])) % 3
        return Block(x.astype(np.float32), y.astype(np.int32))

    @staticmethod
    def whole(log):
        return concatenate(list(log.blocks()))


@pytest.fixture(scope="session")
def streams():
    return Streams()
