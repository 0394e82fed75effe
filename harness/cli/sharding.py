"""Process an input in parts that several processes share, and that a later run reuses.

Part `i` belongs to the process of rank `i % WORLD_SIZE`. The processes exchange no messages. A part is
written atomically under a name that hashes its rows and the run's settings, so it is complete and current
if it exists.
"""

import logging
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

from harness import __version__
from harness.cli.exit_codes import ExitCode, get_exit_code
from harness.errors import HarnessError
from harness.inputs.row_state import get_row_state
from harness.inputs.rows import Row
from harness.reports.parquet_parts import read_column, unify_schemas, write_part
from harness.utils.atomic import TEMPORARY_PREFIX, lock_for_update, remove_directory
from harness.utils.hashing import compute_hash

logger = logging.getLogger(__name__)

# A part takes about a minute on two cores, which bounds the work that a killed process loses.
TEXT_ROWS_PER_PART = 4096
IMAGE_ROWS_PER_PART = 128
PART_NAME_PATTERN = re.compile(r"part-(\d+)-[0-9a-f]+\.parquet")
SUCCESS_FILE = "_SUCCESS"

type RowProcessor = Callable[[Iterator[Row]], Iterable[Mapping[str, Any]]]
"""Maps rows to one result each."""


def write_parts(
    rows: Iterable[Row], process_rows: RowProcessor, output_directory: Path, run_state: object
) -> list[Path] | None:
    """Write this process's missing parts. The process that finds all of them writes `SUCCESS_FILE`.

    Args:
        rows: The whole input, which is the same in every process.
        run_state: Everything besides the rows that determines the results. It must be equal in every process.

    Returns:
        The paths of all parts in input order, or None if those of other processes are still missing.

    Raises:
        HarnessError: `output_directory` is a file, or holds files other than parts.
    """
    rank = int(os.environ.get("RANK", 0))
    process_count = int(os.environ.get("WORLD_SIZE", 1))
    existing_paths = _list_parts(output_directory)
    success_path = output_directory / SUCCESS_FILE
    paths = []
    reused_count = 0
    for index, part_rows in enumerate(_split_rows(rows)):
        key = compute_hash(__version__, run_state, [get_row_state(row) for row in part_rows])
        path = output_directory / f"part-{index:06}-{key}.parquet"
        paths.append(path)
        if index % process_count != rank:
            continue
        if path.exists():
            reused_count += 1
            continue
        results = list(process_rows(iter(part_rows)))
        success_path.unlink(missing_ok=True)
        for outdated_path in existing_paths.get(index, ()):
            outdated_path.unlink(missing_ok=True)
        write_part(results, path)
    if reused_count:
        logger.info(f"Reused {reused_count:,} parts of an earlier run.")
    if missing_count := sum(not path.exists() for path in paths):
        logger.info(f"Rank {rank} is done. {missing_count:,} of {len(paths):,} parts await other processes.")
        return None
    _finalize_directory(output_directory, paths)
    return paths


def report_parts(paths: list[Path] | None) -> ExitCode:
    """Log the totals of the result of `write_parts`, and return the exit status.

    It is 0 while parts are missing, because a launcher stops every process when one of them fails.
    """
    if not paths:
        return ExitCode.SUCCESS
    counts = Counter(error is not None for error in read_column(paths, "error"))
    logger.info(f"{paths[0].parent} is complete: {counts.total():,} rows, {counts[True]:,} with an `error`.")
    return get_exit_code(counts[True])


def _split_rows(rows: Iterable[Row]) -> Iterator[list[Row]]:
    part_rows: list[Row] = []
    image_row_count = 0
    for row in rows:
        part_rows.append(row)
        image_row_count += row.has_image
        if len(part_rows) == TEXT_ROWS_PER_PART or image_row_count == IMAGE_ROWS_PER_PART:
            yield part_rows
            part_rows = []
            image_row_count = 0
    if part_rows:
        yield part_rows


def _list_parts(directory: Path) -> dict[int, list[Path]]:
    """Return the parts in `directory` by index."""
    if directory.is_file():
        raise HarnessError(f"{directory} is a file, and the parts need a directory. Choose another --output.")
    paths_by_index: dict[int, list[Path]] = {}
    for path in directory.glob("[!._]*"):
        match = PART_NAME_PATTERN.fullmatch(path.name)
        if match is None:
            raise HarnessError(
                f"{directory} holds {path.name}, which is not a part. Choose another --output."
            )
        paths_by_index.setdefault(int(match[1]), []).append(path)
    return paths_by_index


def _finalize_directory(directory: Path, paths: list[Path]) -> None:
    """Leave only `paths`, with one schema. Several processes may finish at once, so it takes a lock."""
    directory.mkdir(parents=True, exist_ok=True)
    success_path = directory / SUCCESS_FILE
    with lock_for_update(success_path):
        for path in set(chain.from_iterable(_list_parts(directory).values())) - set(paths):
            path.unlink()
        for temporary_directory in directory.glob(f"{TEMPORARY_PREFIX}*"):  # Left by a killed process.
            remove_directory(temporary_directory)
        unify_schemas(paths)
        success_path.touch()
