"""A text file, gzipped or not, as numbered lines in bounded batches."""

import codecs
import gzip
import re
import warnings
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from edgefourier.errors import EdgefourierError, EdgefourierWarning
from edgefourier.logs.options import ReadOptions
from edgefourier.logs.schema import BLOCK_CELLS

MAX_LINE = 1 << 20
_BATCH_CHARACTERS = 2 * BLOCK_CELLS
_NOT_TEXT = re.compile("[\0\udc80-\udcff]")


@dataclass(frozen=True)
class TextFile:
    path: Path
    options: ReadOptions

    def batches(self) -> Iterator[tuple[int, list[str]]]:
        """Runs of lines, each with the number of its first. A skipped line is blank.

        Lines end in `\\n` whatever the file has, except a last line that has no end.
        """
        skipped = _line_ranges(self.options.skip_lines)
        first = 1
        for text in self._texts():
            # A card that loses power pads the file's last sector with zeros.
            *ended, rest = text.rstrip("\0").split("\n")
            lines = [f"{line}\n" for line in ended] + ([rest] if rest else [])
            for numbers in skipped:
                for number in range(max(numbers.start, first), min(numbers.stop, first + len(lines))):
                    lines[number - first] = "\n"
            self._check(first, lines)
            if lines:
                yield first, lines
            first += len(lines)

    def lines(self) -> Iterator[tuple[int, str]]:
        for first, lines in self.batches():
            yield from enumerate(lines, first)

    def error(self, line: int, problem: str) -> EdgefourierError:
        return EdgefourierError(f"{self.path}, line {line}: {problem}")

    def bad_row(self, line: int, problem: str) -> EdgefourierError:
        return self.error(line, f"{problem}; mend the line or pass --skip-lines {line}")

    def note_cut_off(self, line: int) -> None:
        warnings.warn(f"{self.path}, line {line}: left out the last line, which is cut off", EdgefourierWarning, 2)

    def _texts(self) -> Iterator[str]:
        opener = gzip.open if self.path.suffix.lower() == ".gz" else open
        try:
            encoding = codecs.lookup(self.options.encoding).name
            with opener(self.path, "rt", encoding=encoding, errors="surrogateescape") as file:
                while text := file.read(_BATCH_CHARACTERS):
                    yield (text + file.readline(MAX_LINE + 1)).replace("\ufeff", "")
        except (LookupError, UnicodeError) as error:
            raise EdgefourierError(f"cannot read {self.path}: {error}; check --encoding") from error
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise EdgefourierError(f"{self.path} is not a whole gzip file ({error}); copy it again") from error
        except OSError as error:
            raise EdgefourierError(f"cannot read {self.path}: {error.strerror}") from error

    def _check(self, first: int, lines: list[str]) -> None:
        text = "".join(lines)
        if ("\0" in text or not text.isascii()) and (bad := _NOT_TEXT.search(text)):
            line = first + text.count("\n", 0, bad.start())
            raise self.error(
                line,
                f"this is not {self.options.encoding} text; name the file's encoding, such as --encoding cp1252 or "
                f"--encoding utf-16, or if only this line is damaged pass --skip-lines {line}",
            )
        longest = max(lines, key=len, default="")
        if len(longest) > MAX_LINE:
            raise self.error(first + lines.index(longest), f"longer than the limit of {MAX_LINE:,} characters")


def _line_ranges(text: str) -> list[range]:
    ranges = []
    for part in filter(None, text.replace(" ", "").split(",")):
        match = re.fullmatch(r"(\d+)(?:-(\d+))?", part)
        if not match or not 1 <= int(match[1]) <= int(match[2] or match[1]):
            raise EdgefourierError(f"--skip-lines takes line numbers from 1, such as 2 or 1-3,5, not {text!r}")
        ranges.append(range(int(match[1]), int(match[2] or match[1]) + 1))
    return ranges
