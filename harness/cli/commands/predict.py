"""`modharness predict`: run a model on rows, and stream the results as JSON Lines, CSV or Parquet."""

import logging
from argparse import Namespace
from collections.abc import Iterator, Mapping
from copy import replace
from functools import cache
from itertools import count, tee
from pathlib import Path
from typing import TYPE_CHECKING

from harness.cli.exit_codes import ExitCode, get_exit_code
from harness.cli.models import load_task_model
from harness.cli.options import Subparsers, add_command, add_precision_option, add_row_options
from harness.cli.result_output import (
    check_output_path,
    is_flat_table,
    is_multiprocess,
    is_parquet,
    write_predictions,
)
from harness.errors import HarnessError
from harness.tasks.registry import TASKS

if TYPE_CHECKING:
    from harness.catalog.models import Model
    from harness.inputs.rows import Row
    from harness.tasks.base import ImageRedactor, Prediction

logger = logging.getLogger(__name__)

BLURRED_JPEG_QUALITY = 92

type RowResults = Iterator[tuple[Prediction, Row]]


class _ResultCounter:
    """Counts the results that stream through `count_results`."""

    def __init__(self) -> None:
        self.row_count = 0
        self.error_count = 0
        self.truncated_count = 0
        self.first_error: str | None = None

    def count_results(self, results: RowResults, output_path: Path | None) -> RowResults:
        """Yield `results`. If all failed, raise at the end, so that an existing `output_path` is kept."""
        for prediction, row in results:
            self.row_count += 1
            self.error_count += "error" in prediction
            self.truncated_count += "text_truncated" in prediction
            self.first_error = self.first_error or prediction.get("error")
            yield prediction, row
        if self.error_count == self.row_count and output_path and output_path.exists():
            raise HarnessError(
                f"No row could be read, so {output_path} was not replaced. "
                f"The first error: {self.first_error}"
            )


def register_command(subparsers: Subparsers) -> None:
    """Add `predict` to `subparsers`."""
    parser = add_command(
        subparsers, "predict", run_predict, "run a model on a text, an image, a table or a directory"
    )
    add_precision_option(parser)
    parser.add_argument("task", choices=TASKS, help="the task to run")
    add_row_options(parser)
    parser.add_argument("--model", help="a model's name or directory (default: the task's default model)")
    parser.add_argument("--caption", help="the default value of the `caption` column")
    parser.add_argument("--hashtags", help="the default value of the `hashtags` column")
    parser.add_argument("--gallery", type=Path, metavar="FILE", help="a gallery of people and logos to match")
    parser.add_argument(
        "--blur",
        dest="blur_directory",
        type=Path,
        metavar="DIRECTORY",
        help="write a copy of each image with the detected faces blurred",
    )


def run_predict(args: Namespace) -> ExitCode:
    """Write one result per input row. A row that cannot be read gets an `error`."""
    model = load_task_model(args, args.task)
    output_path: Path | None = args.output
    check_output_path(output_path, Path(args.input))
    if args.blur_directory and is_multiprocess():
        raise HarnessError("--blur needs a single process, because it numbers the files that share a name.")
    rows = _read_rows(model, args)
    if is_parquet(output_path):
        return _write_parquet(model, rows, args)
    counter = _ResultCounter()
    results = counter.count_results(_predict_rows(model, rows, args), output_path)
    write_predictions(_select_columns(results, args), output_path)

    if counter.truncated_count:
        logger.info(
            f"The input has only the beginning of {counter.truncated_count:,} posts; see `text_truncated`."
        )
    if counter.error_count:
        logger.info(
            f"{counter.error_count:,} of {counter.row_count:,} rows could not be read; see their `error`."
        )
    return get_exit_code(counter.error_count)


def _write_parquet(model: Model, rows: Iterator[Row], args: Namespace) -> ExitCode:
    from harness.cli.sharding import report_parts, write_parts

    def process_rows(part_rows: Iterator[Row]) -> Iterator[Prediction]:
        return _select_columns(_predict_rows(model, part_rows, args), args)

    options = [args.keep_columns, args.column_mapping, args.blur_directory]
    return report_parts(write_parts(rows, process_rows, args.output, [model.get_run_state(), options]))


def _read_rows(model: Model, args: Namespace) -> Iterator[Row]:
    from harness.cli.input_argument import read_input_argument

    rows = read_input_argument(args.input, model.task, args.image_directory, args.download_images)
    default_fields = {"caption": args.caption, "hashtags": args.hashtags}
    return (_fill_default_fields(row, default_fields) for row in rows)


def _select_columns(results: RowResults, args: Namespace) -> Iterator[Prediction]:
    from harness.cli.source_columns import attach_source_columns

    if args.keep_columns:
        return attach_source_columns(results, serialize_objects=is_flat_table(args.output))
    return (prediction for prediction, _ in results)


def _predict_rows(model: Model, rows: Iterator[Row], args: Namespace) -> RowResults:
    redact_image = None
    if args.blur_directory:
        redact_image = model.task.create_image_redactor(model.runtime)
        if redact_image is None:
            raise HarnessError(f"The task `{args.task}` does not support --blur.")
    if redact_image is None:
        return _stream_results(model, rows)
    results = _stream_results(model, map(_memoize_image_opener, rows))
    return _attach_blurred_paths(results, redact_image, args.blur_directory)


def _fill_default_fields(row: Row, default_fields: Mapping[str, str | None]) -> Row:
    missing_fields = {
        name: value for name, value in default_fields.items() if value and not row.fields.get(name)
    }
    return replace(row, fields={**row.fields, **missing_fields})


def _memoize_image_opener(row: Row) -> Row:
    """Give the model and the redactor the same `ImageInput`, so that its detections are computed once."""
    return replace(row, open_image=cache(row.open_image))


def _stream_results(model: Model, rows: Iterator[Row]) -> RowResults:
    from harness.utils.progress import track_progress

    model_rows, result_rows = tee(rows)
    yield from zip(track_progress(model.stream(model_rows), "Predicting"), result_rows, strict=True)


def _attach_blurred_paths(
    results: RowResults, redact_image: ImageRedactor, output_directory: Path
) -> RowResults:
    for prediction, row in results:
        if "error" in prediction:
            yield prediction, row
        else:
            blurred_path = _save_blurred_image(row, redact_image, output_directory)
            yield {**prediction, "blurred": str(blurred_path)}, row


def _save_blurred_image(row: Row, redact_image: ImageRedactor, output_directory: Path) -> Path:
    """Save the row's redacted image under an unused name, so that no file is replaced."""
    from harness.utils.atomic import atomic_write

    image = row.get_images()[0]
    blurred_image = redact_image(image)  # This takes seconds, so the name is chosen afterwards.
    stem = Path(image.name).stem or "image"
    path = output_directory / f"{stem}-blurred.jpg"
    copy_numbers = count(2)
    while path.exists():
        path = output_directory / f"{stem}-blurred-{next(copy_numbers)}.jpg"
    with atomic_write(path) as temporary_path:
        blurred_image.save(temporary_path, quality=BLURRED_JPEG_QUALITY)
    return path
