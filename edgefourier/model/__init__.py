"""The packed model, a device's saved state, and their bytes as formats/SPEC.md defines them."""

from edgefourier.model.adaptation import Adaptation
from edgefourier.model.encoding import decode, encode, identity, section_bytes
from edgefourier.model.packed import Model, fingerprint
from edgefourier.model.refusal import Refusal, Status
from edgefourier.model.state import State, decode_state
from edgefourier.model.terms import Factor, Kind, Product, Term
from edgefourier.model.words import describe_terms

__all__ = [
    "Adaptation",
    "Factor",
    "Kind",
    "Model",
    "Product",
    "Refusal",
    "State",
    "Status",
    "Term",
    "decode",
    "decode_state",
    "describe_terms",
    "encode",
    "fingerprint",
    "identity",
    "section_bytes",
]
