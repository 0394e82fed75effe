"""Load a model's training and validation examples, from its card's datasets or from a user's files."""

import random
from dataclasses import replace
from pathlib import Path
from typing import Any

from harness.catalog import datasets
from harness.catalog.builders import sample_held_out_groups
from harness.catalog.decontamination import (
    collect_content_keys,
    collect_test_keys,
    decontaminate,
    get_content_keys,
)
from harness.catalog.models import Model
from harness.catalog.table_source import GROUP_COLUMNS
from harness.errors import InputError
from harness.tasks.base import Example

type Examples = list[Example[Any]]

# The `source` of a user's examples. Settings that weight datasets by name can refer to it.
USER_DATA_SOURCE = "own"


def load_card_examples(model: Model) -> tuple[Examples, Examples]:
    """Return the training and validation examples of the datasets in the card's `train`.

    Both are decontaminated against every test split of the task, and the training examples also
    against the validation examples.
    """
    spec = model.card.spec
    training_sets = [
        datasets.load_dataset(model.catalog.get_dataset_card(entry.dataset)) for entry in spec.train
    ]
    has_images = any(dataset.list_image_paths() for dataset in training_sets)
    excluded_keys = collect_test_keys(model.catalog, spec.task, needs_images=has_images)
    validation_examples: Examples = []
    for dataset in training_sets:
        validation_examples += decontaminate(dataset.load_examples("validation"), excluded_keys)
    excluded_keys |= collect_content_keys(validation_examples)
    train_examples: Examples = []
    for entry, dataset in zip(spec.train, training_sets, strict=True):
        examples = decontaminate(dataset.load_examples("train"), excluded_keys)
        sample_size = min(len(examples), entry.limit or len(examples))
        train_examples += random.Random(0).sample(examples, sample_size)
    return train_examples, validation_examples


def load_user_examples(model: Model, data_path: Path) -> Examples:
    """Return the rows at `data_path` that have a label for an output of `model`.

    Raises:
        InputError: A row is invalid, or there are fewer groups than the method needs.
    """
    examples: Examples = []
    for row in model.task.read_training_rows(data_path):
        try:
            labels = model.task.parse_labels(row)
            if not labels.keys() & model.card.spec.outputs:
                continue
            # Parsing decodes the images, which validates them. Their pixels are then released.
            record = model.task.parse_record(row).copy_unloaded()
        except InputError as error:
            raise InputError(f"{data_path.name}, row {row.id}: {error}") from error
        example = Example(str(row.id), record, labels, group="", source=USER_DATA_SOURCE)
        # Without a group column, duplicates form a group, so that they fall in the same split.
        group = row.get_value(*GROUP_COLUMNS) or next(iter(get_content_keys(example)), row.id)
        examples.append(replace(example, group=str(group)))
    min_group_count = model.create_method().min_training_rows
    if len({example.group for example in examples}) < min_group_count:
        raise InputError(
            f"{data_path.name} has {len(examples)} rows with labels for {model.card.name}, and training "
            f"needs {min_group_count} distinct ones. The task's page in docs/ names the columns."
        )
    return examples


def split_train_validation(examples: Examples) -> tuple[Examples, Examples]:
    """Split `examples` by group, with a fixed seed, into training and validation examples."""
    validation_groups = sample_held_out_groups([example.group for example in examples])
    train_examples = [example for example in examples if example.group not in validation_groups]
    validation_examples = [example for example in examples if example.group in validation_groups]
    return train_examples, validation_examples
