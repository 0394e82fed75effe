"""The records, labels and scored items of the categories task."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from harness.errors import InputError
from harness.inputs import aliases
from harness.inputs.readers.labelled_directories import read_labelled_directories
from harness.inputs.records import Post
from harness.inputs.rows import Row
from harness.inputs.schema import ColumnSchema, normalize_column_name
from harness.inputs.values import FALSE_VALUES, TRUE_VALUES, is_blank, is_missing
from harness.tasks.base import ItemPrediction, Prediction, Task, create_classification_items
from harness.tasks.categories.schema import CategoryLabels
from harness.types import InputType

LABEL_COLUMN = "label"
NEGATIVE_PREFIX = "not_"


class CategoryTask(Task[Post, CategoryLabels]):
    """Classify a post's text and images into the classes of a label column."""

    schema = ColumnSchema(
        {**aliases.IMAGE, **aliases.IMAGE_LINKS, LABEL_COLUMN: ()},
        main_inputs=("text",),
        other_inputs=("image",),
        text_column="text",
    )
    default_column = "text"
    reuses_features = True

    def parse_record(self, row: Row) -> Post:
        text = row.get_text("text", "caption")
        images = row.sample_frames()
        if not (text or images):
            raise InputError("Give a text or an image.")
        return Post.from_images(text, images)

    def parse_labels(self, row: Row) -> CategoryLabels:
        class_name = normalize_class_name(row.get_text(LABEL_COLUMN))
        return {"category": class_name} if class_name else {}

    def read_training_rows(self, path: Path) -> Iterator[Row]:
        """Read a table, or images in a directory per class.

        The classes of a yes/no column `spam` are named `spam` and `not_spam`.
        """
        rows = list(read_labelled_directories(path) if path.is_dir() else self.read_rows(path))
        class_names = [normalize_class_name(row.fields.get(LABEL_COLUMN)) for row in rows]
        positive_name = normalize_column_name(self.schema.mapping.get(LABEL_COLUMN, LABEL_COLUMN))
        boolean_names = dict.fromkeys(TRUE_VALUES, positive_name)
        boolean_names |= dict.fromkeys(FALSE_VALUES, NEGATIVE_PREFIX + positive_name)
        # In a yes/no column, "n/a" and "?" mark unlabelled rows. Elsewhere, "none" is a class.
        is_boolean = all(name in boolean_names or is_missing(name) for name in class_names)
        for row, class_name in zip(rows, class_names, strict=True):
            if is_boolean:
                yield replace(row, fields={**row.fields, LABEL_COLUMN: boolean_names.get(class_name)})
            else:
                yield row

    def list_input_types(
        self, roles: Collection[str], load_method: Callable[[], object]
    ) -> tuple[InputType, ...]:
        """A probe reads the inputs that its training rows had."""
        from harness.tasks.categories.probe import CategoryProbe  # It imports slow libraries.

        method = load_method()
        if isinstance(method, CategoryProbe):
            return tuple(method.metadata.modalities)
        return super().list_input_types(roles, load_method)

    def get_item_predictions(self, output: str, gold: Any, prediction: Prediction) -> list[ItemPrediction]:
        if prediction[output] is None:
            return [ItemPrediction(gold, None)]
        return create_classification_items(gold, prediction[output])


def normalize_class_name(label: object) -> str:
    """Return `label` in lowercase, with underscores for spaces, and an integer without ".0"."""
    name = "" if is_blank(label) else "_".join(str(label).lower().split())
    integer_part = name.removesuffix(".0")
    return integer_part if integer_part.removeprefix("-").isdigit() else name
