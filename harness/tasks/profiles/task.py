"""Parsing and scoring for the profile task."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, ClassVar

from harness.errors import InputError
from harness.inputs import aliases
from harness.inputs.readers.instaloader import read_profiles
from harness.inputs.readers.labelled_directories import read_labelled_directories
from harness.inputs.records import Profile
from harness.inputs.rows import Row
from harness.inputs.schema import ColumnSchema
from harness.tasks.base import ItemPrediction, Prediction, Task, create_classification_items
from harness.tasks.profiles.schema import (
    BINARY_LABEL_WORDS,
    COUNT_COLUMNS,
    FLAG_COLUMNS,
    RATE_COLUMNS,
    SENTIMENTS,
    ProfileLabels,
)

LABEL_CHOICES = tuple(
    dict.fromkeys(word for words in BINARY_LABEL_WORDS.values() for word in words.positive + words.negative)
)


class ProfileTask(Task[Profile, ProfileLabels]):
    """Captions and classifies an account from its image, bio and counts."""

    schema = ColumnSchema(
        {
            "image": aliases.IMAGE["image"],
            **aliases.ACCOUNT,
            "bio": (*aliases.ACCOUNT["bio"], "description"),
            **COUNT_COLUMNS,
            **FLAG_COLUMNS,
            **dict.fromkeys((*RATE_COLUMNS, *BINARY_LABEL_WORDS, "label", "sentiment", "captions"), ()),
        },
        main_inputs=("image", "bio", "followers"),
        other_inputs=(*COUNT_COLUMNS, *RATE_COLUMNS),
    )
    default_column = "image"
    post_input = "account"
    sample_values: ClassVar = {"captions": [{"text": "a caption"}]}

    def parse_record(self, row: Row) -> Profile:
        image = row.get_image()
        bio = row.get_text("bio")
        username = row.get_text("username").lstrip("@")
        numeric_fields = {
            **{name: row.get_count(name) for name in COUNT_COLUMNS},
            **{name: row.get_bool(name) for name in FLAG_COLUMNS},
            **{name: row.get_float(name) for name in RATE_COLUMNS},
        }
        counts = {name: float(value) for name, value in numeric_fields.items() if value is not None}
        if not (image or bio or counts):
            raise InputError("Give an image, a bio or account counts.")
        return Profile(image, bio, row.get_text("name"), username, counts)

    def parse_labels(self, row: Row) -> ProfileLabels:
        """Return the labels in `row`. The `label` column takes precedence over an output's own column."""
        labels: ProfileLabels = {}
        label_word = row.get_choice(LABEL_CHOICES, "label")
        for output, words in BINARY_LABEL_WORDS.items():
            if label_word in words.positive + words.negative:
                labels[output] = label_word in words.positive
            elif (is_positive := row.get_bool(output)) is not None:
                labels[output] = is_positive
        if sentiment := row.get_choice(SENTIMENTS, "sentiment"):
            labels["sentiment"] = sentiment
        if captions := row.get_texts("captions", "caption"):
            labels["captions"] = captions
        return labels

    def get_item_predictions(self, output: str, gold: Any, prediction: Prediction) -> list[ItemPrediction]:
        if output == "captions":
            return [ItemPrediction(gold, prediction["captions"][0]["text"])]
        return create_classification_items(gold, prediction[output])

    def parse_submitted_items(
        self, output: str, gold: Any, value: Any, classes: Sequence[str]
    ) -> list[ItemPrediction]:
        """Also accept a plain string as a caption."""
        if output == "captions" and isinstance(value, str):
            value = [{"text": value}]
        return super().parse_submitted_items(output, gold, value, classes)

    def read_training_rows(self, path: Path) -> Iterator[Row]:
        """Read a table, or a directory with one subdirectory per class."""
        return read_labelled_directories(path) if path.is_dir() else self.read_rows(path)

    def _read_source_rows(self, path: Path) -> Iterator[Row]:
        instaloader_rows = read_profiles(path) if path.is_dir() else []
        return iter(instaloader_rows) if instaloader_rows else super()._read_source_rows(path)
