"""A model's terms as straight lines of C, for a row of floats or of integers."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgefourier.model import Factor, Kind, Model, Product
from edgefourier.model.terms import positions

MISSING, _GREATEST = -(2**31), 2**31 - 1
_EXACT_BITS = 24
"""A float holds any whole number of so many."""
_MOST_LINES = 6


def takes_integers(model: Model) -> bool:
    """Whether its log may have held integers. No log of them gives a ramp that rises within half a unit."""
    ramps = (term for term in model.terms if isinstance(term, Factor) and term.kind is Kind.RAMP)
    return model.front_end is None and all(
        ramp.input_at(_top(ramp)) - ramp.input_at(ramp.origin) >= 0.5 for ramp in ramps
    )


def readers(model: Model, inputs: list[str]) -> list[tuple[str, str, Iterator[str]]]:
    """The name, the element's type and the lines of each function that puts a row's terms in the scratch RAM.

    `inputs` are the row's elements, as C.
    """
    integers = [("terms_of_integers", "int32_t", _values(model, inputs, _of_integer))] * takes_integers(model)
    return [("terms_of_floats", "float", _values(model, inputs, _of_float)), *integers]


def _values(model: Model, inputs: list[str], of_input: Callable[[Factor, str], str]) -> Iterator[str]:
    for number, term in enumerate(model.terms, 1):
        if isinstance(term, Product):
            value = f"product_value(values[{term.left}], values[{term.right}])"
        else:
            value = of_input(term, inputs[term.input])
            value = value if term.parent is None else f"product_value({value}, values[{term.parent}])"
            yield f"/* {_in_words(term)} */"
        yield f"values[{number}] = (int8_t)({value});"


def _top(ramp: Factor) -> int:
    return ramp.origin + (ramp.high - ramp.low << ramp.shift)


def _in_words(term: Factor) -> str:
    if term.kind is Kind.RAMP:
        return f"a ramp from {term.input_at(term.origin):.6g} to {term.input_at(_top(term)):.6g}"
    if not term.origin:
        return "present" if term.kind is Kind.ABOVE else "missing"
    return f"{'above' if term.kind is Kind.ABOVE else 'equal to'} {term.input_at(term.origin):.7g}"


def _ramp(ramp: Factor, bits: str) -> str:
    shape = (
        f"0x{ramp.origin:08X}u, {ramp.shift}, {ramp.low}, {ramp.high}, {int(ramp.origin > 0 and _top(ramp) <= 2**32)}"
    )
    return f"ramp_of({bits}, {ramp.knee}, {shape})"


def _of_float(term: Factor, element: str) -> str:
    origin = f"0x{term.origin:08X}u"
    if term.kind is Kind.RAMP:
        return _ramp(term, f"bits_of({element})")
    test = ">" if term.kind is Kind.ABOVE else "=="
    return f"step_position(bits_of({element})) {test} {origin} ? {term.high} : {term.low}"


def _of_integer(term: Factor, x: str) -> str:
    if term.kind is Kind.RAMP:
        return _lines(term, x)
    last = _last(positions, term.origin)
    if term.kind is Kind.ABOVE:
        return f"{x} > {_literal(last)} ? {term.high} : {term.low}"
    first = _last(positions, term.origin - 1) + 1
    test = f"{x} == {_literal(last)}" if first == last else f"{x} >= {_literal(first)} && {x} <= {_literal(last)}"
    return str(term.low) if first > last else f"{test} ? {term.high} : {term.low}"


def _lines(ramp: Factor, x: str) -> str:
    """A ramp is a straight line below its knee, and in each doubling above. A few such lines need no float."""
    order = partial(positions, knee=ramp.knee)
    first, stop = _last(order, ramp.origin) + 1, _last(order, _top(ramp) - 1) + 1
    powers = [2**bits for bits in range(max(0, ramp.knee - 125), _EXACT_BITS)]
    corners = sorted({*powers, *(-power for power in powers), *[0] * (ramp.knee < 125)})
    edges = [first, *(corner for corner in corners if first < corner < stop), stop]
    if max(abs(first), abs(stop)) >= 2**_EXACT_BITS or ramp.knee >= 126 + _EXACT_BITS or len(edges) > _MOST_LINES + 1:
        return _ramp(ramp, f"float_of({x})")
    lines = [_line(ramp, start) for start in edges[:-1]] if first < stop else [_Line(first, 0, 0)]
    start = first - (lines[0].zero == first - 1)  # so that the range's test and the first line share a subtraction
    cases = [f"{x} < {end} ? {line.as_c(x)} :" for line, end in zip(lines[:-1], edges[1:-1], strict=True)]
    rise = "\n    ".join([*cases, lines[-1].as_c(x)])
    return f"ramp_of_lines({x}, {start}, {max(start, stop)}, {ramp.low}, {ramp.high},\n    {rise})"


class _Line(NamedTuple):
    """At a reading x, a ramp is `rise + (x - zero) / 2^shift` above its low. If the shift is positive, `rise` is 0."""

    zero: int
    shift: int
    rise: int

    def as_c(self, x: str) -> str:
        if self.shift > 0:
            return f"rise_over(past({x}, {self.zero}), {self.shift})"
        steepness = min(-self.shift, 8)  # any steeper, and the line has only one reading
        return f"{self.rise}u + ((unsigned)past({x}, {self.zero}) << {steepness})"


def _line(ramp: Factor, start: int) -> _Line:
    """The one through this reading and the next."""
    here, following = (positions(np.array([start, start + 1], np.float32), knee=ramp.knee) - ramp.origin).tolist()
    scale = (following - here).bit_length() - 1
    if scale >= ramp.shift:
        return _Line(start, ramp.shift - scale, here >> ramp.shift)
    return _Line(start - (here >> scale), ramp.shift - scale, 0)


def _last(order: Callable[[NDArray[np.float32]], NDArray[np.int64]], bound: int) -> int:
    """The greatest integer reading whose place in an order of floats is at most `bound`. A missing one is the least."""

    def place(reading: int) -> int:
        return int(order(np.array([np.nan if reading == MISSING else reading], np.float32))[0])

    return MISSING - 1 + bisect_right(range(MISSING, _GREATEST + 1), bound, key=place)


def _literal(reading: int) -> str:
    return "EDGEF_MISSING" if reading == MISSING else str(reading)
