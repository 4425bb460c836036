"""What a model of normal running costs on each emulated chip: alarms.py LOG --window N."""

import argparse
from typing import Any

import edgefourier
from edgefourier.emulation import CHIPS

AVR_BUDGETS: dict[str, Any] = {"max_bytes": 1024, "max_ram": 900}
"""To be verified, an ATmega328P must also hold a saved state and some of the log."""


def main(log: str, chips: list[str], window: int, **read: Any) -> None:
    print("| Chip | Form | Features | Flash | RAM | Judging | Learning | Worst | Ratio | Worst ratio |")
    print("|---|---|--:|--:|--:|--:|--:|--:|--:|--:|")
    for chip in chips:
        budgets = AVR_BUDGETS if chip == "atmega328p" else {}
        model = edgefourier.pack(log, normal=True, window=window, **budgets, **read)
        for compiled in False, True:
            report = edgefourier.verify(model, log, chip=chip, compiled=compiled).chip
            assert report and report.teach_instructions and report.teach_instructions_worst
            if report.difference:
                raise SystemExit(f"{chip}: {report.difference}")
            costs = report.step_instructions, report.teach_instructions, report.teach_instructions_worst
            counts = len(model.summary.inputs), report.flash_bytes, report.state_bytes, *costs
            cells = [f"{count:,.0f}" for count in counts] + [f"{cost / costs[0]:.2f}" for cost in costs[1:]]
            print(f"| {chip} | {'compiled' if compiled else 'tables'} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log")
    parser.add_argument("--window", type=int, required=True)
    parser.add_argument("--recording")
    parser.add_argument("--group")
    parser.add_argument("--chips", nargs="+", choices=CHIPS, default=list(CHIPS))
    main(**vars(parser.parse_args()))
