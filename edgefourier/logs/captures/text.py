"""Text, gzipped or not, as numbered lines in bounded batches."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO, ClassVar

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
    live: ClassVar[bool] = False
    """The lines come as they are printed, so what is wrong with one is said at once, and ends nothing."""

    def read(self, characters: int) -> Iterator[str]:
        """The text, in runs of whole lines of about that size."""
        raise NotImplementedError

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


@dataclass(frozen=True)
class TextFile(Text):
    size: int
    """The bytes to read. A logger may have added more since."""

    def read(self, characters: int) -> Iterator[str]:
        try:
            encoding = codecs.lookup(self.options.encoding).name
            with Path(self.name).open("rb") as file:
                start = io.BufferedReader(_Start(file, self.size))
                data = gzip.GzipFile(fileobj=start) if self.name.lower().endswith(".gz") else start
                with io.TextIOWrapper(data, encoding, "surrogateescape") as decoded:
                    while text := decoded.read(characters):
                        yield text + decoded.readline(MAX_LINE + 1)
        except (LookupError, UnicodeError) as error:
            raise EdgefourierError(f"cannot read {self.name}: {error}; check --encoding") from error
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise EdgefourierError(f"{self.name} is not a whole gzip file ({error}); copy it again") from error
        except OSError as error:
            raise EdgefourierError(f"cannot read {self.name}: {error.strerror}") from error


@dataclass(frozen=True)
class TextInMemory(Text):
    content: str

    def read(self, characters: int) -> Iterator[str]:
        yield self.content


class _Start(io.RawIOBase):
    """The first bytes of a file."""

    def __init__(self, file: BinaryIO, size: int) -> None:
        self._file, self._left = file, size

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._file.read(min(len(buffer), self._left))
        buffer[: len(data)] = data
        self._left -= len(data)
        return len(data)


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
