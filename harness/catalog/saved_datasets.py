"""Read and write the directories of `datasets.Dataset.save_to_disk`, which keep class labels and images."""

import json
from pathlib import Path

import datasets
import pyarrow

from harness.catalog.cards import Catalog
from harness.catalog.generated_cards import get_writable_directory
from harness.errors import HarnessError, InputError
from harness.inputs.readers.dataframes import read_dataframe
from harness.utils.atomic import atomic_write

ROWS_DIRECTORY = "rows"


def is_saved_dataset(path: Path) -> bool:
    """Return whether `path` is the directory of one saved `Dataset`."""
    file_names = (datasets.config.DATASET_STATE_JSON_FILENAME, datasets.config.DATASET_INFO_FILENAME)
    return all((path / name).is_file() for name in file_names)


def list_saved_splits(path: Path) -> list[str]:
    """Return the splits of the saved `DatasetDict` at `path`, or none if it is not one."""
    try:
        split_names = json.loads((path / datasets.config.DATASETDICT_JSON_FILENAME).read_bytes())["splits"]
        return [name for name in split_names if is_saved_dataset(path / name)]
    except OSError, ValueError, LookupError, TypeError:
        return []


def load_saved_dataset(path: Path) -> datasets.Dataset:
    """Return the dataset at `path`, whose rows are Python values whatever format it was saved with.

    Raises:
        InputError: A file is missing or corrupt.
    """
    try:
        return datasets.Dataset.load_from_disk(path).with_format(None)
    except (OSError, ValueError, LookupError, TypeError, pyarrow.ArrowException) as error:
        raise InputError(f"{path} could not be read as a saved dataset: {error}") from error


def save_dataset_rows(catalog: Catalog, data: object, card_name: str) -> Path:
    """Save a `Dataset`, a `DatasetDict` or a DataFrame in the directory of the dataset card `card_name`.

    Raises:
        HarnessError: `data` has another type, or `card_name` belongs to a card that the user wrote.
    """
    path = get_writable_directory(catalog, "datasets", card_name) / ROWS_DIRECTORY
    if path.exists() and not (is_saved_dataset(path) or list_saved_splits(path)):
        raise HarnessError(f"{path} exists and is not replaced. Choose another `data_name`.")
    table = data if isinstance(data, datasets.Dataset | datasets.DatasetDict) else _convert_dataframe(data)
    datasets.disable_progress_bars()
    with atomic_write(path) as temporary_path:
        table.save_to_disk(temporary_path)
    return path


def _convert_dataframe(data: object) -> datasets.Dataset:
    records = read_dataframe(data)
    if records is None:
        raise HarnessError(
            f"`data` must be a path, a Hub dataset, a Dataset or a DataFrame, not {type(data).__name__}."
        )
    try:
        return datasets.Dataset.from_list(list(records))
    except pyarrow.ArrowException as error:
        raise InputError(f"Each column of `data` must have values of one type: {error}") from error
