"""Whether a new model still fits where the old one did."""

import warnings
from collections.abc import Callable
from dataclasses import replace

from edgefourier.errors import EdgefourierError, EdgefourierWarning
from edgefourier.logs.schema import Input
from edgefourier.model import Model, encode
from edgefourier.packing.bounds import set_aside
from edgefourier.packing.forecast import Packed
from edgefourier.packing.options import Options


def within_ram_of(old: Model, packed: Packed, fit: Callable[[Options], Packed], options: Options) -> Packed:
    """`packed` or, if that has outgrown the buffer that was exported for `old`, a model that is fitted to the buffer.

    One with more classes or another part needs new firmware anyway, and is left as it is. So is one that cannot shrink.
    """
    new = packed.model
    needs_more = any(part not in old.parts and not part.is_skippable for part in new.parts)
    if _fits_ram(new, old) or needs_more or len(new.schema.classes) > len(old.schema.classes):
        return packed
    held = replace(options, counted_inputs=sum(bool(bound.repeats) for bound in old.bounds.each) if old.bounds else 0)
    try:
        smaller = fit(replace(held, max_ram=_ram_without_bounds(old) + set_aside(len(old.schema.inputs), held)[1]))
    except EdgefourierError:
        return packed
    if not _fits_ram(smaller.model, old):
        return packed
    warnings.warn(
        f"the new model needs {new.device_bytes:,} bytes of RAM at its best, but was fitted into "
        f"{smaller.model.device_bytes:,} so that it loads where the old one did. If the firmware has room, give "
        f"--max-ram {options.max_ram}",
        EdgefourierWarning,
        3,
    )
    return smaller


def _fits_ram(new: Model, old: Model) -> bool:
    """Whether or not the firmware has switched on the old model's bounds."""
    fits_with_bounds = old.bounds is None or new.device_bytes <= old.device_bytes
    return fits_with_bounds and _ram_without_bounds(new) <= _ram_without_bounds(old)


def _ram_without_bounds(model: Model) -> int:
    return replace(model, bounds=None).device_bytes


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
    if new_ram > old_ram and not _fits_ram(new, old):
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
