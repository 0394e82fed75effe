"""Read the rows of a dataset card that has `data` instead of a builder: local files or a Hub dataset."""

import json
import logging
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import datasets

from harness.catalog.builders import DatasetRow, DatasetRows, get_stored_path
from harness.catalog.saved_datasets import is_saved_dataset, load_saved_dataset
from harness.catalog.schema import Split, TableSource
from harness.errors import HarnessError, InputError
from harness.inputs.aliases import IMAGE_COLUMNS
from harness.inputs.files import list_visible_files
from harness.inputs.images import ImageInput
from harness.inputs.row_factory import create_table_rows
from harness.inputs.rows import Row
from harness.inputs.values import is_blank
from harness.runtime.hub_errors import translate_hub_errors
from harness.tasks import registry
from harness.tasks.base import Labels, Task
from harness.utils.atomic import atomic_write
from harness.utils.cache import get_cache_path
from harness.utils.hashing import compute_file_hash

logger = logging.getLogger(__name__)

GROUP_COLUMNS = ("group", "post_id", "username")
"""The first of these that a row has keeps it with its related rows, in splits and in the bootstrap."""


def build_table_rows(
    source: TableSource, task_name: str, card_directory: Path, cache_key: str
) -> DatasetRows:
    """Yield the rows of every split, as a builder does. Their images are copied into the cache."""
    task = registry.create_task(task_name)
    image_directory = get_cache_path("sources", f"table-{cache_key}")

    def store_image(image: ImageInput) -> str:
        path = image_directory / (
            image.digest + (image.source.suffix if isinstance(image.source, Path) else ".png")
        )
        with atomic_write(path) as temporary_path:
            if isinstance(image.source, Path):
                temporary_path.write_bytes(image.source.read_bytes())
            else:
                image.decode_full_size().save(temporary_path, "png")
        return get_stored_path(path)

    for split in source.splits:
        # The command that recorded `digest` has reported the skipped rows.
        labelled_rows = read_labelled_rows(
            source, split, task, card_directory, store_image, warn=not source.digest
        )
        if not labelled_rows:
            raise InputError(
                f"{source.splits[split]} has no labelled rows. Name its label column in `data.columns`."
            )
        yield from (row for row, _ in labelled_rows)


def read_labelled_rows(
    source: TableSource,
    split: Split,
    task: Task[Any],
    directory: Path,
    store_image: Callable[[ImageInput], str],
    *,
    warn: bool = True,
) -> list[tuple[DatasetRow, Labels]]:
    """Return the labelled rows of `split`. A row whose input is unreadable is skipped.

    Args:
        directory: The base of the source's relative paths.
        store_image: Returns the value to store for an image.
        warn: Whether to log the skipped rows.

    Raises:
        InputError: A label is invalid.
    """
    labelled_rows = []
    input_errors = []
    for row in iter_source_rows(source, split, task, directory):
        row = _map_values(row, source)
        try:
            labels = {} if row.error else task.parse_labels(row)
        except InputError as error:
            raise InputError(
                f"Row {row.id} of {source.splits[split]}: {error} Map it with --value."
            ) from error
        try:
            if labels or row.error:
                task.parse_record(row)
                labelled_rows.append((_serialize_row(row, task, store_image) | {"split": split}, labels))
        except InputError as error:
            input_errors.append(f"row {row.id}: {error}")
    if input_errors and warn:
        logger.warning("Skipping %s unreadable rows, such as %s", f"{len(input_errors):,}", input_errors[0])
    if len({str(row["id"]) for row, _ in labelled_rows}) < len(labelled_rows):
        for row_number, (fields, _) in enumerate(labelled_rows, 1):
            fields |= {"group": fields.get("group", fields["id"]), "id": f"{fields['id']}:{row_number}"}
    return labelled_rows


def iter_source_rows(source: TableSource, split: Split, task: Task[Any], directory: Path) -> Iterator[Row]:
    """Yield the rows of `split` under the task's column names, before `values` is applied."""
    task = task.map_columns(source.columns)
    if source.repo:
        table = load_hub_dataset(source, source.splits[split])
    else:
        path = _get_file_path(source, split, directory)
        if not is_saved_dataset(path):
            return task.read_training_rows(path)
        table = load_saved_dataset(path)
    class_labels = {name: feature for name, feature in table.features.items() if hasattr(feature, "int2str")}

    def decode_class_labels(record: dict[str, Any]) -> dict[str, Any]:
        for name, feature in class_labels.items():
            is_hidden = record[name] is None or record[name] < 0
            record[name] = None if is_hidden else feature.int2str(record[name])
        return record

    records = map(decode_class_labels, table)
    return create_table_rows(records, task.schema, source.repo or source.splits[split], Path(), is_json=True)


def load_hub_dataset(source: TableSource, split: str | None = None) -> Any:
    """Return a split of the source's Hub dataset, or all of them by name."""
    from huggingface_hub import HfApi

    assert source.repo is not None
    datasets.disable_progress_bars()
    # Without the Hub, `load_dataset` would return the latest cached revision instead of `revision`.
    with translate_hub_errors(f"find the dataset {source.repo}"):
        HfApi().dataset_info(source.repo, revision=source.revision)
    try:
        return datasets.load_dataset(source.repo, source.config, split=split, revision=source.revision)
    except (ValueError, RuntimeError, datasets.exceptions.DatasetsError) as error:
        raise HarnessError(f"Could not load the dataset {source.repo}: {error}") from error


def compute_file_digests(source: TableSource, card_directory: Path) -> list[str]:
    """Return the digest of each local file that `source` names, or that is in a directory that it names."""
    paths = [] if source.repo else [_get_file_path(source, split, card_directory) for split in source.splits]
    return [
        compute_file_hash(file)
        for path in paths
        for file in (list_visible_files(path) if path.is_dir() else [path])
    ]


def _get_file_path(source: TableSource, split: Split, directory: Path) -> Path:
    path = (directory.resolve() / source.splits[split]).resolve()
    if not path.exists():
        raise InputError(
            f"The dataset {directory.name} reads {path}, which does not exist. Edit or delete {directory}."
        )
    return path


def _map_values(row: Row, source: TableSource) -> Row:
    fields = dict(row.fields)
    for column, values in source.values.items():
        if column in fields:
            fields[column] = values.get(str(fields[column]).strip(), fields[column])
    return replace(row, fields=fields)


def _serialize_row(row: Row, task: Task[Any], store_image: Callable[[ImageInput], str]) -> DatasetRow:
    """Store each of the task's columns as text, since a user's column may mix types and Arrow's may not."""
    stored_row: DatasetRow = {}
    for column in task.schema.source_names:
        if column in row.fields and column not in (*IMAGE_COLUMNS, "more_images", "group"):
            value = row.fields[column]
            text = json.dumps(value, default=str) if isinstance(value, list | tuple | dict) else str(value)
            stored_row[column] = None if is_blank(value) else text
    if image_paths := [store_image(image) for image in row.get_images()]:
        stored_row |= {"image": image_paths[0], "more_images": image_paths[1:] or None}
    if group := row.get_value(*GROUP_COLUMNS):
        stored_row["group"] = str(group)
    if slices := row.get_texts("slices"):
        stored_row["slices"] = slices
    return stored_row | {"id": row.id}
