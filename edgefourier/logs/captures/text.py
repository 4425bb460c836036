"""Text, gzipped or not, as numbered lines in bounded batches."""

import gzip
import io
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import numpy as np

from edgefourier.errors import EdgefourierError, warn
from edgefourier.logs.options import ReadOptions
from edgefourier.logs.schema import BLOCK_CELLS

MAX_LINE = 1 << 20
MAX_PADDING = 1 << 26
"""Of the zeros that end a file whose card lost power."""
DAMAGE = "\0"
"""Stands in a line for each byte that is not text."""

_BATCH_CHARACTERS = 4 * BLOCK_CELLS
_HEAD_CHARACTERS = 1 << 14
_UNDECODED = re.compile("[\udc80-\udcff]")


@dataclass(frozen=True)
class Text:
    """Lines from any source."""

    name: str
    options: ReadOptions
    read: Callable[[int], Iterable[str]] = lambda _: ()
    """Gives the text, in runs of whole lines of about so many characters."""
    live: bool = False
    """The lines come as they are printed, so what is wrong with one is said at once, and ends nothing."""

    def holding(self, runs: Iterable[str]) -> "Text":
        return replace(self, read=lambda _: runs)

    def batches(self, characters: int = 0) -> Iterator[tuple[int, str]]:
        """Runs of lines, each with the number of its first. A skipped line is blank.

        Lines end in `\\n` whatever the file has, except a last line that has no end.
        """
        first, padding = 1, 0
        for padded in self.read(characters or _BATCH_CHARACTERS):
            text = padded.rstrip("\0")
            if (padding and text) or padding > MAX_PADDING:
                raise self.too_long(first)
            padding += len(padded) - len(text)
            text, half = marked(text), MAX_LINE // 2
            if self.options.skip_lines or any(
                text.find("\n", at - half, at) < 0 for at in range(half, len(text), half)
            ):
                numbered = enumerate(split_lines(text), first)
                lines = ["\n" if self.skips(number) else line for number, line in numbered]
                if len(longest := max(lines, key=len, default="")) > MAX_LINE:
                    raise self.too_long(first + lines.index(longest))
                text = "".join(lines)
            if text:
                yield first, text
            first += count_lines(text)

    def skips(self, line: int) -> bool:
        return any(line in numbers for numbers in _line_ranges(self.options.skip_lines))

    def lines(self) -> Iterator[tuple[int, str]]:
        for first, text in self.batches(_HEAD_CHARACTERS):
            yield from enumerate(split_lines(text), first)

    @property
    def not_text(self) -> str:
        """What to say of a line with `DAMAGE`."""
        return f"this is not {self.options.encoding} text (--encoding cp1252 or --encoding utf-16 may read it)"

    def error(self, line: int, problem: str) -> EdgefourierError:
        return EdgefourierError(f"{self.name}, line {line}: {problem}")

    def bad_row(self, line: int, problem: str) -> EdgefourierError:
        return self.error(line, f"{problem}; mend the line or pass --skip-lines {line}")

    def too_long(self, line: int) -> EdgefourierError:
        return self.error(line, f"longer than the limit of {MAX_LINE:,} characters")

    def note_cut_off(self, line: int) -> None:
        warn(f"{self.name}, line {line}: left out the last line, which is cut off")


def text_file(path: str, options: ReadOptions, size: int) -> Text:
    """Its first `size` bytes. A logger may have added more since."""
    return Text(path, options, partial(_read_file, path, size, options.encoding))


def _read_file(path: str, size: int, encoding: str, characters: int) -> Iterator[str]:
    from pyarrow import PythonFile

    try:
        with Path(path).open("rb") as file:
            start = PythonFile(file, "r").get_stream(0, size)
            data = gzip.GzipFile(fileobj=start) if path.lower().endswith(".gz") else start
            with io.TextIOWrapper(data, encoding, "surrogateescape") as decoded:
                while text := decoded.read(characters):
                    yield text + decoded.readline(MAX_LINE + 1)
    except (LookupError, UnicodeError) as error:
        raise EdgefourierError(f"cannot read {path}: {error}; check --encoding") from error
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise EdgefourierError(f"{path} is not a whole gzip file ({error}); copy it again") from error
    except OSError as error:
        raise EdgefourierError(f"cannot read {path}: {error.strerror or error}") from error


def split_lines(text: str) -> list[str]:
    return io.StringIO(text).readlines()


def count_lines(text: str) -> int:
    """Several times as fast as `str.count`."""
    ends = int(np.count_nonzero(np.frombuffer(text.encode(), np.uint8) == ord("\n")))
    return ends + (text[-1:] not in "\n")


def marked(text: str) -> str:
    """With `DAMAGE` for what could not be decoded, and no byte-order marks."""
    return text if text.isascii() else _UNDECODED.sub(DAMAGE, text.replace("\ufeff", ""))


@cache
def _line_ranges(text: str) -> list[range]:
    ranges = []
    for part in filter(None, text.replace(" ", "").split(",")):
        match = re.fullmatch(r"(\d+)(?:-(\d+))?", part)
        if not match or not 1 <= int(match[1]) <= int(match[2] or match[1]):
            raise EdgefourierError(f"--skip-lines takes line numbers from 1, such as 2 or 1-3,5, not {text!r}")
        ranges.append(range(int(match[1]), int(match[2] or match[1]) + 1))
    return ranges
