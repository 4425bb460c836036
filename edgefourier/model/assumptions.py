"""How a model adapts and what that assumes, in plain words."""

from collections.abc import Iterator

from edgefourier.model.adaptation import MAX_PATIENCE, OFF
from edgefourier.model.packed import Model
from edgefourier.text import count


def describe_adaptation(model: Model) -> Iterator[str]:
    """A sentence or two for each way in which answers depend on what came before."""
    if model.regimes is not None:
        yield "It learns only the rows that firmware teaches it, so a fault that lasts or grows is never learnt away."
        return
    settings = model.adaptation
    switches, corrects = model.concepts > 1, model.corrected > 0 and settings.step_shift != OFF
    levels = settings.level_step_shift != OFF and settings.level_shift != OFF
    if switches:
        cues = "Labels, and the inputs alone," if model.gates is not None else "Labels"
        yield f"{cues} switch it between its concepts. This assumes that a concept lasts a while, and comes back."
    if corrects:
        yield "Each label corrects its weights a little. This assumes that most labels are right."
    if model.pool is not None:
        yield f"It keeps up to {count(model.pool.places, 'new concept')} in RAM, and knows one when it returns."
    if settings.memory_cap or settings.memory_bonus:
        sources = ["its latest answers"] * bool(settings.memory_cap) + ["a fresh label"] * bool(settings.memory_bonus)
        yield f"It leans towards {' and '.join(sources)}. This assumes that a class lasts for several rows."
    if levels:
        yield (
            "It takes a lasting rise in a class for drift, and removes it. This assumes that the classes' shares "
            "hold: A FAULT THAT LASTS WILL BE LEARNT AWAY."
        )
    if (firing := model.firing) is not None:
        yield (
            f"It fires once for each event, and never for {model.schema.classes[firing.background]!r} or a still "
            f"sensor. This assumes that events are {firing.pause + 1} hops apart, and more if they are of one class."
        )
    if model.teaching is not None:
        yield "It can be taught classes from examples, which do not fade. It takes no feedback on an unfamiliar row."
    if switches or corrects:
        yield _belief(model)
    elif not (model.teaching or model.firing or levels or settings.memory_cap or settings.memory_bonus):
        yield "It does not adapt: a row always gets the same class."


def _belief(model: Model) -> str:
    patience = model.adaptation.patience
    if model.version == 1:
        return "It believes every label, and what labels taught never fades (format 1). Pack again for a safer model."
    lapse = "" if patience == MAX_PATIENCE else f", and are no more than about {patience:,} rows later than usual"
    return f"It goes by labels only once they have named two classes{lapse}. Otherwise it answers as if it had none."
