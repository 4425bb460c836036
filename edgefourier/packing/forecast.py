"""What packing gives back."""

from dataclasses import dataclass

from edgefourier.model import Model


@dataclass(frozen=True)
class Forecast:
    """Accuracy from 0 to 1 on rows that were held out of a trial fit; with class balancing, the mean recall."""

    rows: int
    accuracy: float
    """At the expected label rate."""
    unlabelled: float
    """If no label ever comes."""
    frozen: float
    """Of the first concept alone, which never adapts."""
    majority: float
    last_label: float

    @property
    def adapting_helps(self) -> bool:
        return self.accuracy > self.frozen + 0.005


@dataclass(frozen=True)
class Packed:
    model: Model
    forecast: Forecast | None
    """None if the log is too short to hold rows out."""
