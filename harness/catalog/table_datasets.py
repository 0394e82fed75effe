"""Derive a dataset card from a labelled file or a Hub dataset, with a benchmark per labelled output."""

import logging
import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from harness.catalog import hub, table_source
from harness.catalog.cards import Card, Catalog, load_card
from harness.catalog.generated_cards import create_card_name, save_generated_card
from harness.catalog.saved_datasets import list_saved_splits
from harness.catalog.schema import DatasetSpec, TableSource
from harness.errors import HarnessError, InputError
from harness.inputs.schema import format_columns, normalize_column_name
from harness.inputs.values import FALSE_VALUES, TRUE_VALUES, is_blank
from harness.tasks import registry
from harness.tasks.base import Labels, Task
from harness.tasks.tweets.label_names import get_label_target, infer_output_labels, parse_binary_label
from harness.tasks.tweets.outputs import PUBLIC_OUTPUTS, SENTIMENTS
from harness.types import JsonObject
from harness.utils.hashing import compute_hash

logger = logging.getLogger(__name__)

GENERIC_LABEL_COLUMNS = ("label", "class")
LABEL_COLUMNS = (*PUBLIC_OUTPUTS, *GENERIC_LABEL_COLUMNS, "brand", "fake", "scam", "same")
PREFERRED_HUB_SPLITS = ("test", "validation")
# The metrics of the outputs that are not classifications.
METRICS_BY_OUTPUT: dict[str, JsonObject] = {
    "hashtags": {"metric": "auroc", "also": ["macro_f1", "unsure"]},
    "captions": {"metric": "bleu4", "also": ["cider", "rouge_l"]},
    "picture_text": {"metric": "word_f1"},
    "boxes": {"metric": "map50"},
    "people": {"metric": "bcubed_f", "clusters": "any"},
    "topic": {"metric": "nmi", "also": ["purity"], "clusters": "any"},
}
# Identification needs a gallery split, which a table does not have.
UNSUPPORTED_OUTPUTS = ("person",)


def create_dataset_card(
    catalog: Catalog,
    location: str | Path,
    task_name: str,
    *,
    card_name: str | None = None,
    columns: Mapping[str, str] | None = None,
    values: Mapping[str, str] | None = None,
    config: str | None = None,
    split: str | None = None,
) -> Card[DatasetSpec]:
    """Write the card of a test set in the workspace, and return it. Its benchmarks are named `NAME-OUTPUT`.

    Args:
        location: A labelled file or directory, or a Hub dataset as `owner/name` with an optional `@revision`.
        card_name: The default is the name of the file or the repository.
        columns: The data's name for each of the task's columns.
        values: The task's label for each value of a label column, such as `{"2": "yes"}`.
        config: The configuration of a Hub dataset.
        split: The split of a Hub dataset or of a saved `DatasetDict`. The default is its test split.

    Raises:
        HarnessError: The data cannot be read, or has no labels for the task.
    """
    path = Path(location)
    is_local = path.exists() or not hub.REFERENCE_PATTERN.fullmatch(str(location)) or path.parent.is_dir()
    if is_local:
        if not path.exists():
            raise InputError(f"{path} does not exist.")
        split_names = list_saved_splits(path)
        if config or (split and not split_names):
            raise HarnessError(f"--data-config and --split are for a Hub dataset, and {path} is local.")
        description = path.resolve().name
        card_name = card_name or create_card_name(path.resolve().stem)
        directory = catalog.workspace / "datasets" / card_name
        if split_names:
            path /= _select_split(description, split_names, split)
        is_in_workspace = path.resolve().is_relative_to(catalog.workspace)
        stored_path = (
            os.path.relpath(path.resolve(), directory.resolve()) if is_in_workspace else path.resolve()
        )
        source = TableSource(splits={"test": Path(stored_path).as_posix()})
    else:
        source = _resolve_hub_source(str(location), config, split)
        description = " ".join(filter(None, (source.repo, config)))
        card_name = card_name or create_card_name(description)
        directory = catalog.workspace / "datasets" / card_name

    task = registry.create_task(task_name)
    source = source.model_copy(update={"columns": dict(task.schema.map_columns(columns or {}).mapping)})
    source, column_names = _map_labels(source, task_name, directory, values or {})
    rows = table_source.read_labelled_rows(source, "test", task, directory, lambda image: image.digest)
    benchmarks = _create_benchmarks(card_name, task, [labels for _, labels in rows])
    if not benchmarks:
        example = ", as in --column hate=NAME" if task_name == "tweets" else ""
        raise InputError(
            f"{description} has no labelled rows for {task_name}. "
            f"Its columns are {format_columns(column_names)}. Name the label column with --column{example}."
        )
    for benchmark in benchmarks:
        owner_card, _ = catalog.benchmarks.get(benchmark["name"], (None, None))
        if owner_card and owner_card.name != card_name:
            raise HarnessError(f"The benchmark {benchmark['name']} exists. Choose another --data-name.")
    source = source.model_copy(update={"digest": compute_hash(rows)})
    block = {
        "format": 1,
        "summary": f"The labelled rows of {description}.",
        "task": task_name,
        "data": source.model_dump(exclude_defaults=True),
        "modalities": ["text", "picture"] if any("image" in row for row, _ in rows) else ["text"],
        "benchmarks": benchmarks,
    }
    return load_card(save_generated_card(catalog, "datasets", card_name, block), DatasetSpec)


def _resolve_hub_source(reference: str, config: str | None, split: str | None) -> TableSource:
    repo_id, commit = hub.resolve_reference(reference, "dataset")
    source = TableSource(repo=repo_id, revision=commit, config=config, splits={"test": split or "test"})
    if split:
        return source
    split_names = list(table_source.load_hub_dataset(source))
    return source.model_copy(update={"splits": {"test": _select_split(repo_id, split_names, None)}})


def _select_split(dataset_name: str, split_names: Sequence[str], requested_split: str | None) -> str:
    if requested_split in split_names:
        return str(requested_split)
    candidates = [name for name in PREFERRED_HUB_SPLITS if name in split_names][:1] or split_names
    if requested_split or len(candidates) != 1:
        raise HarnessError(
            f"{dataset_name} has the splits {', '.join(split_names)}. Choose one with --split."
        )
    logger.info("Scoring the split %s of %s.", candidates[0], dataset_name)
    return candidates[0]


def _map_labels(
    source: TableSource, task_name: str, directory: Path, user_values: Mapping[str, str]
) -> tuple[TableSource, list[str]]:
    """Return `source` with the label columns and values that their names imply, and the data's columns."""
    distinct_values: dict[str, set[str]] = defaultdict(set)
    column_names: dict[str, None] = {}
    for row in table_source.iter_source_rows(source, "test", registry.create_task(task_name), directory):
        column_names |= dict.fromkeys(map(str, row.source_record))
        for column in LABEL_COLUMNS:
            if not is_blank(value := row.fields.get(column)):
                distinct_values[column].add(str(value).strip())
    labels_by_column = {
        column: {value: user_values.get(value, value) for value in sorted(values)}
        for column, values in distinct_values.items()
    }
    if unused_values := set(user_values).difference(*distinct_values.values()):
        raise InputError(f"--value names {format_columns(sorted(unused_values))}, which no label column has.")

    columns = dict(source.columns)
    if task_name == "tweets":
        generic_column = next((name for name in GENERIC_LABEL_COLUMNS if name in labels_by_column), None)
        if generic_column and labels_by_column.keys().isdisjoint(PUBLIC_OUTPUTS):
            labels_by_column = _infer_outputs(labels_by_column[generic_column])
            source_name = next(name for name in column_names if normalize_column_name(name) == generic_column)
            columns |= dict.fromkeys(labels_by_column, source_name)
            if labels_by_column:
                logger.info(
                    "Reading `%s` as %s. --column changes that.", source_name, " and ".join(labels_by_column)
                )
        labels_by_column = {
            column: {value: _normalize_label(label, column) for value, label in labels.items()}
            for column, labels in labels_by_column.items()
            if column in PUBLIC_OUTPUTS
        }
    values = {
        column: changed_labels
        for column, labels in labels_by_column.items()
        if (changed_labels := {value: label for value, label in labels.items() if label != value})
    }
    return source.model_copy(update={"columns": columns, "values": values}), list(column_names)


def _infer_outputs(labels: Mapping[str, str]) -> dict[str, dict[str, str]]:
    """Return each output's label for each value of a generic label column. `labels` is by value too."""
    if {label.lower() for label in labels.values()} <= TRUE_VALUES | FALSE_VALUES:
        return {"derogatory": dict(labels)}
    output_labels = infer_output_labels(list(labels.values()))
    if "sentiment" in output_labels:
        return {"sentiment": dict(labels)}
    if "hate" in output_labels and output_labels["hate"] == output_labels["derogatory"]:
        del output_labels["derogatory"]  # A post that is not hateful may still be derogatory.
    return {
        output: {value: "yes" if label in positive_labels else "no" for value, label in labels.items()}
        for output, positive_labels in output_labels.items()
    }


def _normalize_label(label: str, output: str) -> str:
    if output == "sentiment":
        target = get_label_target(label)
        return target if target in SENTIMENTS else label
    is_positive = parse_binary_label(label, output)
    return label if is_positive is None else ("yes" if is_positive else "no")


def _create_benchmarks(card_name: str, task: Task[Any], labels: Sequence[Labels]) -> list[JsonObject]:
    """An output with a single class is a benchmark only if no output has two, since it may be implied."""
    all_outputs = list(dict.fromkeys(name for row_labels in labels for name in row_labels))
    benchmarks: list[JsonObject] = []
    single_class_benchmarks: list[JsonObject] = []
    for output in task.get_trained_outputs(all_outputs, labels):
        golds = [row_labels[output] for row_labels in labels if output in row_labels]
        name = f"{card_name}-{output.replace('_', '-')}"
        benchmark = {"name": name, "summary": f"`{output}` on {len(golds):,} rows.", "output": output}
        if output in METRICS_BY_OUTPUT:
            benchmarks.append(benchmark | METRICS_BY_OUTPUT[output])
        elif output in UNSUPPORTED_OUTPUTS or not isinstance(golds[0], int | str):
            continue
        elif len(set(golds)) == 1:
            single_class_benchmarks.append(benchmark | {"metric": "accuracy"})
        else:
            binary_metrics = [] if isinstance(golds[0], str) else ["precision", "recall", "auroc"]
            benchmarks.append(benchmark | {"metric": "macro_f1", "also": ["accuracy", *binary_metrics]})
    return benchmarks or single_class_benchmarks
