"""Results as the docs print them."""

from collections.abc import Iterable, Sequence


def print_table(heading: Sequence[object], rows: Iterable[Sequence[object]]) -> None:
    """Markdown, each row as soon as it is known. The first column is text, and the rest are figures."""

    def line(cells: Sequence[object]) -> str:
        return f"| {' | '.join(map(str, cells))} |"

    print(line(heading), "|---" + "|--:" * (len(heading) - 1) + "|", sep="\n")
    for row in rows:
        print(line(row), flush=True)
    print()
