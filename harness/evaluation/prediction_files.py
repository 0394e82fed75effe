"""Score a file of predictions from a system that the harness cannot run."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from harness.catalog import datasets
from harness.catalog.cards import Catalog
from harness.errors import InputError
from harness.evaluation.evaluator import create_items, create_result
from harness.evaluation.folds import load_scored_examples
from harness.evaluation.results import UNKNOWN_HARDWARE, Result, StoredItem
from harness.evaluation.submitted_values import InvalidValueError, ValueParser
from harness.inputs.rows import Row
from harness.inputs.tables import TABLE_SUFFIXES, read_table
from harness.tasks import registry
from harness.tasks.base import ItemPrediction
from harness.types import JsonObject

# These columns of a dataset can reveal a row's label.
HIDDEN_COLUMNS = ("group", "slices")
CLUSTER_COLUMN = "cluster"
MAX_LISTED_ERRORS = 3
MAX_ID_CHARACTERS = 60


def iter_benchmark_inputs(catalog: Catalog, benchmark_name: str) -> Iterator[JsonObject]:
    """Yield the scored rows of a benchmark without their labels, as `predict` reads them."""
    dataset_card, benchmark = catalog.get_benchmark(benchmark_name)
    dataset = datasets.load_dataset(dataset_card)
    task = registry.create_task(dataset_card.spec.task)
    records_by_id = {example.id: example.record for example in load_scored_examples(dataset, benchmark)}
    for split in benchmark.scored_splits:
        for row in dataset.load_rows(split):
            if row.id in records_by_id:
                fields = task.get_input_fields(row, records_by_id[row.id])
                yield {name: value for name, value in fields.items() if name not in HIDDEN_COLUMNS}


def iter_sample_predictions(catalog: Catalog, benchmark_name: str) -> Iterator[JsonObject]:
    """Yield the rows of a valid predictions file, with placeholder values that reveal no label."""
    dataset_card, benchmark = catalog.get_benchmark(benchmark_name)
    dataset = datasets.load_dataset(dataset_card)
    parser = ValueParser.from_benchmark(dataset, benchmark)
    for example in load_scored_examples(dataset, benchmark):
        if benchmark.clusters:
            yield {"id": example.id, CLUSTER_COLUMN: 0}
        else:
            value = parser.create_sample_value(example.labels[benchmark.output])
            yield {"id": example.id, benchmark.output: value}


def score_prediction_file(
    catalog: Catalog,
    benchmark_name: str,
    path: Path,
    model_name: str,
    trained_on_source: bool,
    columns: Mapping[str, str] | None = None,
) -> tuple[Result, list[StoredItem]]:
    """Return the self-reported result of the predictions at `path`, with each item's prediction.

    Args:
        path: A table with one row per scored id, and the keys that `predict` writes.
        trained_on_source: Whether the submitter declares training on the benchmark's source.
        columns: The file's name for each expected column, where it differs.

    Raises:
        InputError: The file is not a table, its ids are not the benchmark's, or a value is invalid.
    """
    dataset_card, benchmark = catalog.get_benchmark(benchmark_name)
    if path.suffix.lower() not in TABLE_SUFFIXES or not path.is_file():
        raise InputError(
            f"{path.name} is not a table of predictions. Give JSON Lines or CSV, as `predict` writes them."
        )
    dataset = datasets.load_dataset(dataset_card)
    examples = load_scored_examples(dataset, benchmark)
    golds = [example.labels[benchmark.output] for example in examples]
    parser = ValueParser.from_benchmark(dataset, benchmark)

    column = CLUSTER_COLUMN if benchmark.clusters else benchmark.output
    column_names = [column, *(f"{column}_{class_name}" for class_name in parser.classes), "id"]
    rows = _order_rows(list(read_table(path, column_names, columns)), [example.id for example in examples])
    if benchmark.clusters:
        predictions = _parse_clusters(rows, golds)
    else:
        predictions = [_parse_row(parser, row, gold) for row, gold in zip(rows, golds, strict=True)]
    return create_result(
        dataset,
        benchmark,
        create_items(examples, predictions),
        model=model_name,
        command=f"modharness submit {model_name} --predictions FILE --on {benchmark_name}",
        weights={},
        training=None,
        precision="unknown",
        hardware=UNKNOWN_HARDWARE,
        rows_per_second=None,
        status="self-reported",
        trained_on_source=trained_on_source,
    )


def validate_ids(actual_ids: Iterable[str], expected_ids: Iterable[str]) -> list[str]:
    """Return an error for each of missing, duplicated and unexpected ids, if there are any."""
    actual_counts = Counter(actual_ids)
    expected = dict.fromkeys(expected_ids)  # An ordered set.
    ids_by_error = {
        "missing": [item_id for item_id in expected if item_id not in actual_counts],
        "duplicated": [item_id for item_id, count in actual_counts.items() if count > 1],
        "not in the benchmark": [item_id for item_id in actual_counts if item_id not in expected],
    }
    errors = []
    for description, ids in ids_by_error.items():
        if ids:
            listed_ids = ", ".join(item_id[:MAX_ID_CHARACTERS] for item_id in ids[:MAX_LISTED_ERRORS])
            errors.append(f"Ids {description}: {len(ids):,}, such as {listed_ids}.")
    return errors


def _order_rows(rows: Sequence[Row], expected_ids: Sequence[str]) -> list[Row]:
    """Return the row for each of `expected_ids`, after checking that `rows` has exactly those."""
    row_errors = [row.error for row in rows if row.error][:MAX_LISTED_ERRORS]
    errors = row_errors or validate_ids((str(row.id) for row in rows), expected_ids)
    if errors:
        raise InputError(" ".join(errors))
    rows_by_id = {str(row.id): row for row in rows}
    return [rows_by_id[row_id] for row_id in expected_ids]


def _read_value(row: Row, column: str) -> Any:
    """Return the value of `column`. In CSV, a list is JSON and each class has its own column."""
    if column in row.fields:
        value = row.get_value(column)
    else:
        prefix = f"{column}_"
        class_columns = [name for name in row.fields if name.startswith(prefix)]
        value = {name.removeprefix(prefix): row.get_value(name) for name in class_columns} or None
    if value is None:
        raise InputError(f"Row {row.id} has no `{column}`.")
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        with suppress(ValueError):
            return json.loads(value)
    return value


def _parse_clusters(rows: Sequence[Row], golds: Sequence[Any]) -> list[list[ItemPrediction]]:
    """Number the clusters, whose names are arbitrary, in order of first occurrence."""
    cluster_indices: dict[str, int] = {}
    predictions = []
    for row, gold in zip(rows, golds, strict=True):
        cluster_name = str(_read_value(row, CLUSTER_COLUMN))
        predictions.append(
            [ItemPrediction(gold, cluster_indices.setdefault(cluster_name, len(cluster_indices)))]
        )
    return predictions


def _parse_row(parser: ValueParser, row: Row, gold: Any) -> list[ItemPrediction]:
    try:
        return parser.parse_value(gold, _read_value(row, parser.output))
    except InvalidValueError as error:
        raise InputError(f"Row {row.id}: `{parser.output}` is not as `predict` writes it: {error}") from error
