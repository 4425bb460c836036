"""What a user can say about a log that the log does not say itself."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Clock:
    """A column of times. The signal breaks where it goes on by more than `gap`, or back by more than half of that."""

    column: str
    gap: float
    period: float | None = None
    """The usual step from row to row, which a model of format 2 does not hold."""


@dataclass(frozen=True)
class Sampling:
    """What is known of a log of raw samples. Reading refuses one that contradicts it."""

    window: int
    hop: int
    rate: float | None = None
    clock: Clock | None = None
    sizes: str = ""
    """Of the readings that a model was packed from, as `units.summarise` writes them."""
    events: bool = False
    """Whether labels mark events, which may be far shorter than a window. That is 0 if it is yet to be chosen."""


@dataclass(frozen=True)
class ReadOptions:
    """Each field but the last two is a command-line flag, and messages name it so: `skip_lines` is `--skip-lines`."""

    label: str | None = None
    """The column to predict. By default the last, or in a later log the one that the schema names."""
    ignore: tuple[str, ...] = ()
    """Columns to leave out."""
    numeric: tuple[str, ...] = ()
    """Columns to read as numbers whatever they look like; any other text in them is missing."""
    categorical: tuple[str, ...] = ()
    """Columns to read as categories whatever they look like."""
    separator: str | None = None
    """One character, or `tab`. By default whichever of tab, semicolon, bar, comma and space fits the first lines."""
    decimal: str | None = None
    """`.` or `,`. By default a point, unless the first lines leave no doubt that it is a comma."""
    encoding: str = "utf-8"
    header: bool | None = None
    """Whether the first row names the columns. By default it is judged from the first lines."""
    skip_lines: str = ""
    """Lines of a text file to pass over, counted from 1: `2`, or `1-3,5`."""
    recording: str | None = None
    """A column that changes where the signal breaks. It is not an input."""
    group: str | None = None
    """A column that names the wearer, unit or site, each of which validation holds out whole. It is not an input."""
    label_from: str | None = None
    """`file` or `folder`, whose name is then the label of every row."""
    pattern: str | None = None
    """How a file's path holds its `{label}`, `{group}`, `{take}` and `{sensor}`."""
    labelled: bool = True
    """False if the log needs no label, so that the last column is not taken for one."""
    sampling: Sampling | None = None
    """If the rows are raw samples."""

    @property
    def markers(self) -> dict[str, str]:
        """The columns that mark rows, by the flag that names each."""
        return {flag: name for flag, name in (("group", self.group), ("recording", self.recording)) if name is not None}


DEFAULT_OPTIONS = ReadOptions()
