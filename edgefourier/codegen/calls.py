"""The calls of an exported model. Each is the runtime's call of the same name, on the model's own state."""

from dataclasses import dataclass

from edgefourier.model import Model
from edgefourier.model.parts import BOUNDS, EVENTS, POOL, REGIMES, SIGNAL, TEACH, Part

_STATE, _READ_STATE = ("", "state"), ("const ", "state")
_ROW, _ANSWER, _LABEL = ("const float *", "row"), ("edgef_answer *", "answer"), ("unsigned ", "label")
_CONCEPT = "unsigned ", "concept_number"
_ASKER, _STORE = ("edgef_asker *", "asker"), ("const edgef_store *", "store")


@dataclass(frozen=True)
class Call:
    returns: str
    name: str
    parameters: tuple[tuple[str, str], ...]
    """A type and a name for each. The state's type is the model's own, and a row needs no length."""
    part: Part | None = None

    @property
    def reads_row(self) -> bool:
        return _ROW in self.parameters

    def signature(self, prefix: str, integers: bool = False) -> str:
        own = {"state": "{}" + f"{prefix}_state *state"} | ({"row": "const int32_t *readings"} if integers else {})
        listed = ", ".join(own.get(name, "{}" + name).format(kind) for kind, name in self.parameters)
        return f"{self.returns}{prefix}_{self.name}{'_integers' * integers}({listed})"

    def arguments(self, **instead: str) -> str:
        return ", ".join(instead.get(name, name) for _, name in self.parameters)


CALLS = (
    Call("const char *", "name", (_READ_STATE, ("unsigned ", "column"), ("unsigned ", "entry"))),
    Call("edgef_status ", "step", (_ANSWER, _STATE, _ROW)),
    Call("edgef_status ", "predict", (_ANSWER, _STATE, _ROW)),
    Call("edgef_status ", "observe", (_STATE, _ROW)),
    Call("unsigned ", "probability", (_READ_STATE, _LABEL)),
    Call("unsigned ", "loss", (_READ_STATE, _LABEL)),
    Call("edgef_status ", "feedback", (_STATE, _ROW, _LABEL, ("uint16_t ", "age"))),
    Call("edgef_status ", "pin", (_STATE, _CONCEPT)),
    Call("void ", "correct", (_STATE, ("int ", "enabled"))),
    Call("unsigned ", "novelty", (_READ_STATE,)),
    Call("void ", "ask_every", (_ASKER, ("uint16_t ", "rows"))),
    Call("int ", "ask", (_ASKER, _READ_STATE)),
    Call("edgef_status ", "save", (("uint8_t *", "saved"), ("size_t ", "capacity"), _READ_STATE)),
    Call("edgef_status ", "restore", (_STATE, ("const uint8_t *", "saved"), ("size_t ", "size"))),
    Call("unsigned ", "dropped", (_READ_STATE,)),
    Call("edgef_status ", "store_save", (_STORE, _READ_STATE)),
    Call("edgef_status ", "store_restore", (_STATE, _STORE)),
    Call("int ", "push", (_STATE, ("const int16_t *", "samples")), SIGNAL),
    Call("edgef_status ", "features", (("float *", "row"), _STATE), SIGNAL),
    Call("void ", "restart", (_STATE,), SIGNAL),
    Call("void ", "from_floats", (("int16_t *", "samples"), _READ_STATE, ("const float *", "readings")), SIGNAL),
    Call("edgef_status ", "set_alarm", (_STATE, ("uint16_t ", "level"), ("uint16_t ", "rows")), BOUNDS),
    Call("edgef_status ", "teach", (_STATE, _ROW, _LABEL), TEACH),
    Call("edgef_status ", "forget", (_STATE, _LABEL), TEACH),
    Call("unsigned ", "examples", (_READ_STATE, _LABEL), TEACH),
    Call("unsigned ", "kept", (_READ_STATE, _CONCEPT), POOL),
    Call("edgef_status ", "forget_concept", (_STATE, _CONCEPT), POOL),
    Call("edgef_status ", "set_eagerness", (_STATE, ("int ", "eagerness")), EVENTS),
)


def calls_of(model: Model) -> list[Call]:
    parts = [*model.parts, *[TEACH] * (REGIMES in model.parts)]  # regimes are taught by the same calls
    return [call for call in CALLS if call.part is None or call.part in parts]
