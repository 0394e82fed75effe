"""Write one result per row, as JSON Lines or CSV."""

import io
import json
import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from harness.cli.outputs import open_table_output
from harness.errors import HarnessError

if TYPE_CHECKING:
    from harness.tasks.base import Prediction

OUTPUT_SUFFIXES = (".jsonl", ".ndjson", ".csv", ".parquet")


def check_output_path(output_path: Path | None, input_path: Path) -> None:
    """Raise `HarnessError` if `output_path` has an unknown suffix, is the input, or cannot be sharded."""
    if is_multiprocess() and not is_parquet(output_path):
        raise HarnessError("Several processes need an --output that ends in .parquet.")
    if is_multiprocess() and input_path == Path("-"):
        raise HarnessError("Several processes cannot share standard input. Give a file or a directory.")
    if output_path is None:
        return
    if output_path.suffix.lower() not in OUTPUT_SUFFIXES:
        raise HarnessError(f"--output must end in .jsonl, .csv or .parquet, but is {output_path}.")
    if output_path.exists() and input_path.exists() and output_path.samefile(input_path):
        raise HarnessError(f"--output is the input file, {input_path}. Choose another name.")


def is_csv(output_path: Path | None) -> bool:
    """Return whether `output_path` selects CSV instead of JSON Lines."""
    return output_path is not None and output_path.suffix.lower() == ".csv"


def is_parquet(output_path: Path | None) -> bool:
    """Return whether `output_path` selects a directory of Parquet parts."""
    return output_path is not None and output_path.suffix.lower() == ".parquet"


def is_flat_table(output_path: Path | None) -> bool:
    """Return whether `output_path` selects a format without nested values."""
    return is_csv(output_path) or is_parquet(output_path)


def is_multiprocess() -> bool:
    """Return whether a launcher such as `accelerate launch` has started this command several times."""
    return int(os.environ.get("WORLD_SIZE", 1)) > 1


def write_predictions(predictions: Iterable[Prediction], output_path: Path | None) -> None:
    """Stream `predictions` to `output_path`, or to standard output if it is None."""
    from harness.reports.csv_export import write_csv

    if output_path is None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
        _write_json_lines(predictions, sys.stdout)
        return
    with open_table_output(output_path) as file:
        if is_csv(output_path):
            write_csv(predictions, file)
        else:
            _write_json_lines(predictions, file)


def _write_json_lines(predictions: Iterable[Prediction], file: TextIO) -> None:
    for prediction in predictions:
        print(json.dumps(prediction, ensure_ascii=False, default=str), file=file)
