"""Events found in unbroken recordings, beside the figures that come with the sets; and what they cost on chips.

Each set's `pack` part is packed, and its `score` part evaluated.
"""

import argparse
import csv
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from tables import print_table

import edgefourier
from edgefourier.api.events import EventEvaluation

RATES = {"wand": 100, "hands": 32, "postures": 50}
UNO_RAM = 1200
CHIP_SAMPLES = 2400


def parts(folder: Path, name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    rows = pd.read_csv(folder / f"{name}.csv.gz")
    log, field = (rows[rows.part == part].drop(columns="part") for part in ("pack", "score"))
    return (log if log.unit.nunique() > 1 else log.drop(columns="unit")), field.drop(columns="unit")


def packed(log: pd.DataFrame, name: str, window: int | None, max_ram: int | None = None) -> edgefourier.Model:
    group, rate = "unit" if "unit" in log else None, RATES.get(name)
    return edgefourier.pack(
        log, background="none", window=window, rate=rate, max_ram=max_ram, recording="recording", group=group
    )


def scores(model: edgefourier.Model, field: pd.DataFrame) -> EventEvaluation:
    result = edgefourier.evaluate(model, field)
    assert isinstance(result, EventEvaluation)
    return result


def accuracy(folder: Path, windows: dict[str, int]) -> Iterator[list[str]]:
    peers = pd.read_csv(folder / "peers.csv")
    for name, window in windows.items():
        log, field = parts(folder, name)
        model, chosen = packed(log, name, window), packed(log, name, None)
        own, forest = scores(model, field), peers[(peers.set == name) & peers.peer.str.startswith("forest")].F1.max()
        delay = "-" if own.delay is None or own.rate is None else f"{1000 * own.delay / own.rate:+.0f}"
        counts = len(bytes(model)), own.events, own.found, own.confused, own.false_firings
        figures = 100 * getattr(model.forecast, "f1"), 100 * own.f1, 100 * scores(chosen, field).f1, forest  # noqa: B009
        yield [name, *(f"{each:,}" for each in counts), delay, *(f"{each:.1f}" for each in figures)]


def on_chips(folder: Path, name: str, window: int) -> Iterator[list[str]]:
    log, field = parts(folder, name)
    for chip, max_ram in ("cortex-m0", None), ("atmega328p", UNO_RAM):
        model = packed(log, name, window, max_ram)
        for compiled in False, True:
            result = edgefourier.verify(model, field[:CHIP_SAMPLES], chip=chip, compiled=compiled)
            cost = result.chip
            assert result.first_differing_row is None and cost and cost.sample_instructions
            assert model.summary.signal is not None
            each_second = cost.sample_instructions * len(model.summary.signal.channels) * RATES[name]
            sizes = (f"{size:,}" for size in (cost.flash_bytes, cost.state_bytes, cost.stack_bytes))
            form = "compiled" if compiled else "tables"
            yield [f"{chip}, {form}", *sizes, f"{each_second / 16e6:.1%}", f"{100 * scores(model, field).f1:.1f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("events", type=Path, help="a folder of sets.csv, peers.csv and NAME.csv.gz")
    parser.add_argument("--chips", action="store_true", help="measure the wand's model on emulated chips instead")
    given = parser.parse_args()
    sets = csv.DictReader((given.events / "sets.csv").read_text().splitlines())
    windows = {row["name"]: int(row["window"]) for row in sets}
    if given.chips:
        print_table(
            ("Chip", "Flash", "State", "Stack", "Of 16 MHz", "F1"), on_chips(given.events, "wand", windows["wand"])
        )
    else:
        counts = "Set", "Bytes", "Events", "Found", "Confused", "False", "Delay, ms"
        print_table((*counts, "Forecast", "F1", "F1, own window", "Forest"), accuracy(given.events, windows))


if __name__ == "__main__":
    main()
