"""Numbers and tables for people to read."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

from sfabc.errors import optional


def format_number(value: float | None) -> str:
    """Three significant digits, which is as many as an interval's end can bear."""
    if value is None:
        return "-"
    if 100 <= abs(value) < 1e7:
        return f"{float(f'{value:.3g}'):,.0f}"
    return f"{value:.3g}" if 0.01 <= abs(value) < 100 or not value else f"{value:.2e}"


def cell_text(value: str | float | None) -> str:
    return value if isinstance(value, str) else format_number(value)


def html_table(header: Sequence[str], *rows: Iterable[str]) -> str:
    def line(tag: str, cells: Iterable[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    return "\n".join(["<table>", line("th", header), *(line("td", row) for row in rows), "</table>"])


def data_frame(rows: list[dict[str, Any]], columns: Sequence[str]) -> Any:
    frame = optional("pandas", "pandas").DataFrame(rows, columns=columns)
    return frame.astype(dict.fromkeys(["estimate", "lower", "upper"], float))
