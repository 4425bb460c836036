"""What c_src/src/edgefourier/model.h reads from a compiled model in place of a handle."""

from dataclasses import asdict

from edgefourier.model import Model, identity
from edgefourier.model.encoding import names_section
from edgefourier.model.parts import framed
from edgefourier.model.signal_section import offsets_at
from edgefourier.signals.bank import TAPS


def constants(model: Model) -> dict[str, int]:
    """Each becomes a FIXED_ macro."""
    _, columns, terms = model.weights.shape
    classes, gated = len(model.schema.classes), int(model.gates is not None)
    counts = {
        "VERSION": model.version,
        "IDENTITY": identity(model),
        "INPUTS": len(model.schema.inputs),
        "TERMS": terms,
        "CORRECTED_TERMS": model.corrected,
        "CLASSES": classes,
        "FIRST_CLASS": classes - columns,
        "CONCEPTS": model.concepts,
        "CONCEPT_BYTES": (columns + gated) * terms,
        "WORDS": model.saved_words,
        "GATED": gated,
        "START": model.start,
        **{setting.upper(): value for setting, value in asdict(model.adaptation).items()},
    }
    if (front_end := model.front_end) is not None:
        counts |= {
            "SLICES": front_end.framing.slices,
            "TOTALS": len(front_end.totals),
            "RING": len(front_end.splits) + TAPS * len(front_end.filters),  # a pair of bands keeps only its first value
            "OFFSETS": offsets_at(front_end),
        }
    return counts


def tables(model: Model) -> dict[str, bytes]:
    """Each becomes a fixed_ array in flash, as it is in the model's file."""
    gates = [b""] * model.concepts if model.gates is None else [gate.tobytes() for gate in model.gates]
    return {
        "weights": b"".join(own.tobytes() + gate for own, gate in zip(model.weights, gates, strict=True)),
        "names": framed(0, names_section(model)),
        **{f"{part.name}_section": framed(part.tag, part.encode(own, model)) for part, own in model.parts.items()},
    }


def part_words(model: Model) -> dict[str, int]:
    """The RAM of each part, in uint32_t words."""
    words = {part.name: value.ram_bytes // 4 for part, value in model.parts.items()}
    if model.front_end is not None:
        words["signal"] -= len(model.front_end.splits)
    return words
