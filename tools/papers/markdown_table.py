"""Results as Markdown, ready for docs/papers.md."""

from collections.abc import Iterable, Sequence


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """The first column is text, and the rest are figures."""
    lines = [f"| {' | '.join(row)} |" for row in (header, *rows)]
    lines.insert(1, "|---|" + "--:|" * (len(header) - 1))
    return "\n".join([f"### {title}", "", *lines])


def beside(ours: str, theirs: float | None) -> str:
    """Our figure, then the published one in brackets if there is one."""
    return ours if theirs is None else f"{ours} ({theirs:,})"
