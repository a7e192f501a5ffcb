"""Prints results as Markdown tables."""

import statistics
from collections.abc import Mapping

Row = Mapping[str, float]


def format_number(number: float) -> str:
    if number >= 100:
        return f"{number:,.0f}"
    return f"{number:#.3g}" if number >= 0.001 else f"{number:.5f}"


def print_table(title: str, note: str, rows: Mapping[str, Row], summarise: bool = True) -> None:
    if not rows:
        return
    columns = list(next(iter(rows.values())))
    shown = dict(rows)
    if summarise and len(rows) > 1:
        values = {column: [row[column] for row in rows.values()] for column in columns}
        shown["**geometric mean**"] = {column: statistics.geometric_mean(values[column]) for column in columns}
        shown["**median**"] = {column: statistics.median(values[column]) for column in columns}
    lines = [["", *columns]]
    lines += [[name, *(format_number(row[column]) for column in columns)] for name, row in shown.items()]
    widths = [max(len(cell) for cell in cells) for cells in zip(*lines)]
    lines.insert(1, ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])])
    print(f"\n## {title}\n\n{note}\n")
    for first, *rest in lines:
        cells = [first.ljust(widths[0]), *(cell.rjust(width) for cell, width in zip(rest, widths[1:]))]
        print(f"| {' | '.join(cells)} |", flush=True)
