"""Whether a new model still fits where the old one did."""

import warnings
from dataclasses import replace

from edgefourier.errors import EdgefourierWarning
from edgefourier.logs.schema import Input
from edgefourier.model import Model, encode


def warn_if_larger(new: Model, old: Model) -> None:
    """Firmware that was sized for `old` may have no room for `new`, whatever budgets that was made with."""
    if new.version > old.version:
        message = (
            f"the new model needs a runtime that reads format {new.version}, where the old had format {old.version}"
        )
        warnings.warn(f"{message}; ship it with the runtime that `edgefourier export` writes", EdgefourierWarning, 3)
    needs, flags = [], []
    new_file, old_file, new_flash, old_flash = (len(encode(m)) for m in (new, old, new.stripped(), old.stripped()))
    # `export` strips the names, but --max-bytes counts them. A tight budget keeps only those of the inputs in use.
    max_bytes = old_flash + len(encode(without_unused_names(new))) - new_flash
    if new_flash > old_flash:
        needs.append(f"{new_flash:,} bytes of flash as exported, up from {old_flash:,}")
    if old_flash < old_file:
        max_bytes = min(max_bytes, old_file)
        if new_file > old_file:
            needs.append(f"{new_file:,} bytes with its names, up from {old_file:,}")
    if needs:
        flags.append(f"--max-bytes {max_bytes}")
    new_ram, old_ram = new.device_bytes, old.device_bytes
    if new_ram > old_ram:
        needs.append(f"{new_ram:,} bytes of RAM, up from {old_ram:,}")
        flags.append(f"--max-ram {old_ram}")
    if needs:
        warnings.warn(
            f"the new model needs {'; '.join(needs)}. If the firmware has room only for the old, try {' '.join(flags)}",
            EdgefourierWarning,
            3,
        )


def without_unused_names(model: Model) -> Model:
    used = set(model.used_inputs)
    inputs = tuple(column if at in used else Input("") for at, column in enumerate(model.schema.inputs))
    return replace(model, schema=replace(model.schema, inputs=inputs))
