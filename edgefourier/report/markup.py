"""HTML in which whatever is not an element is text."""

from collections.abc import Iterable
from html import escape

from edgefourier.text import printable


class Html(str):
    """Markup that is safe as it stands."""


def tag(name: str, *children: object, **attributes: object) -> Html:
    """An element. A trailing underscore is dropped from an attribute's name, for `class_`."""
    written = "".join(f' {key.rstrip("_")}="{_escaped(value)}"' for key, value in attributes.items())
    closing = "" if name == "img" else f"</{name}>"
    return Html(f"<{name}{written}>{''.join(map(_escaped, children))}{closing}")


def table(rows: Iterable[Iterable[object]], class_: str) -> Html:
    return tag("table", *(tag("tr", *(tag("td", cell) for cell in row)) for row in rows), class_=class_)


def _escaped(value: object) -> str:
    return value if isinstance(value, Html) else escape(printable(str(value)))
