"""What `pack` says to expect of a model."""

from collections.abc import Iterator

from edgefourier.cli.columns import table, wrapped
from edgefourier.model.summary import Summary
from edgefourier.packing.forecast import TOO_FEW_WINDOWS, TOO_SHORT, Forecast
from edgefourier.text import count, label_rate, percent


def forecast_lines(forecast: Forecast | None, model: Summary, balanced: bool) -> Iterator[str]:
    """Figures that promise nothing are not shown, since a reader would go by them all the same."""
    measure, noun = "mean recall" if balanced else "accuracy", "window" if model.signal else "row"
    if forecast is None or forecast.caution:
        reason = forecast.caution if forecast else TOO_FEW_WINDOWS if model.signal else TOO_SHORT
        yield from wrapped(f"It cannot tell what {measure} to expect: {reason}.")
    else:
        rate = label_rate(forecast.label_every)
        yield f"{measure.capitalize()} to expect with {rate}: {percent(forecast.low)} to {percent(forecast.high)}."
        yield f"Trial fits were tried on {forecast.held_out} that they had not seen ({count(forecast.rows, noun)}):"
        yield from _accuracies(forecast)
        if model.teaching:
            yield from _teaching(forecast, noun)
    if forecast is not None:
        best, name = max((forecast.majority, "the majority class"), (forecast.last_label, "the last label"))
        if forecast.accuracy <= best:
            yield from ("", f"On what was held out, this model is no better than answering {name}.")


def _accuracies(forecast: Forecast) -> Iterator[str]:
    rate = label_rate(forecast.label_every)
    shares = {f"this model, with {rate}": forecast.accuracy}
    if forecast.label_every:
        shares["this model, with no labels"] = forecast.unlabelled
        shares |= {"frozen model": forecast.frozen, "last label": forecast.last_label}
    shares["majority class"] = forecast.majority
    yield from table([(name, percent(share)) for name, share in shares.items()], "<>")
    if forecast.label_every and not forecast.adapting_helps:
        yield from ("", f"Adapting does not help on this log with {rate}: a frozen model does as well.")


def _teaching(forecast: Forecast, noun: str) -> Iterator[str]:
    yield ""
    if (taught := forecast.teaching) is None:
        yield f"It cannot tell what teaching will gain: too few {noun}s follow the examples; record more."
        return
    source = "a group's own examples" if forecast.held_out == "whole groups" else "examples that were held out too"
    yield f"Accuracy after teaching {source}:"
    shares = {"none": taught.untaught, "one of each class": taught.taught_one, "five of each": taught.taught_five}
    yield from table([(name, percent(share)) for name, share in shares.items()], "<>")
    if taught.taught_five <= taught.untaught:
        yield "Teaching the log's own classes does not help here. It can still add a class."
    yield f"Untaught, {percent(taught.false_alarms)} of the held-out {noun}s were called unfamiliar."
