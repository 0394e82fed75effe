"""Write predictions as CSV, with nested values flattened and formula injection escaped."""

import csv
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from tempfile import TemporaryFile
from typing import Any, TextIO

FORMULA_PATTERN = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
NEGATIVE_NUMBER_PATTERN = re.compile(r"-\d+([.,]\d+)?")


def write_csv(predictions: Iterable[Mapping[str, Any]], file: TextIO) -> None:
    """Write a row per prediction, with `id` as the first column and `error` as the last.

    The rows are spooled to a temporary file, because the header is known only after the last one.
    """
    column_names: dict[str, None] = {"id": None}  # An ordered set.
    with TemporaryFile("w+") as spool_file:
        for prediction in predictions:
            fields = {name: _escape_formula(value) for name, value in flatten_fields(prediction)}
            column_names |= dict.fromkeys(fields)
            print(json.dumps(fields, default=str), file=spool_file)
        spool_file.seek(0)
        column_names.pop("error", None)
        writer = csv.DictWriter(file, [*column_names, "error"])
        writer.writerow({name: _escape_formula(name) for name in writer.fieldnames})
        writer.writerows(map(json.loads, spool_file))


def flatten_fields(fields: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, object]]:
    """Yield (column name, value). A dict becomes a column per key, and a list becomes JSON."""
    for key, value in fields.items():
        if isinstance(value, dict):
            yield from flatten_fields(value, f"{prefix}{key}_")
        elif isinstance(value, list):
            yield prefix + key, json.dumps(value, ensure_ascii=False, default=str)
        else:
            yield prefix + key, value


def _escape_formula(value: object) -> object:
    """Prefix an apostrophe to text that a spreadsheet would evaluate as a formula."""
    if (
        isinstance(value, str)
        and FORMULA_PATTERN.match(value)
        and not NEGATIVE_NUMBER_PATTERN.fullmatch(value)
    ):
        return f"'{value}"
    return value
