"""Print plain-text tables."""

from collections.abc import Mapping, Sequence

COLUMN_SEPARATOR = "  "


def print_table(rows: Sequence[Sequence[object]], indent: str = "") -> None:
    """Print `rows`, which must have equal lengths, in left-aligned columns."""
    text_rows = [list(map(str, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*text_rows, strict=True)]
    for text_row in text_rows:
        cells = [text.ljust(width) for text, width in zip(text_row, widths, strict=True)]
        print(indent + COLUMN_SEPARATOR.join(cells).rstrip())


def print_records(records: Sequence[Mapping[str, object]], column_titles: Mapping[str, str]) -> None:
    """Print `records` as a table with each key of `column_titles` for which any record has a value."""
    keys = [key for key in column_titles if any(record.get(key) is not None for record in records)]
    rows: list[list[object]] = [[column_titles[key] for key in keys]]
    for record in records:
        values = [record.get(key) for key in keys]
        rows.append(["" if value is None else value for value in values])
    print_table(rows)
