"""The records, labels and scored items of the tweets task."""

from collections.abc import Callable, Collection, Sequence
from typing import Any, ClassVar

from harness.errors import InputError
from harness.inputs import aliases, limits
from harness.inputs.records import Post
from harness.inputs.rows import Row
from harness.inputs.schema import ColumnSchema
from harness.inputs.token_count import enforce_token_limit
from harness.tasks.base import ItemPrediction, Prediction, Task, create_classification_items
from harness.tasks.tweets.label_names import parse_binary_label
from harness.tasks.tweets.outputs import CATEGORIES, CLASSES, is_binary_output
from harness.tasks.tweets.schema import TweetLabels
from harness.types import InputType

# A model reads images only through a part or a backbone with one of these roles.
IMAGE_ROLES = frozenset({"ocr", "captioner", "fusion", "image", "image_text"})
LABEL_ALIASES = {"hate": ("hate_speech",), "profane": ("profanity",)}


class TweetTask(Task[Post, TweetLabels]):
    """Classify the abuse and the sentiment of a post."""

    schema = ColumnSchema(
        {
            **aliases.IMAGE,
            **aliases.IMAGE_LINKS,
            **aliases.COMMENTS,
            **{name: LABEL_ALIASES.get(name, ()) for name in (*CLASSES, "picture_text", "text_type")},
        },
        main_inputs=("text",),
        other_inputs=("image", "comments"),
        text_column="text",
        groups_replies=True,
    )
    default_column = "text"
    function_input = "text"
    sample_values: ClassVar = {"picture_text": "the text in the image"}

    def parse_record(self, row: Row) -> Post:
        text = row.get_text("text", "caption")
        comments = row.get_texts("comments")
        enforce_token_limit(comments, limits.MAX_THREAD_TOKENS, "`comments`")
        images = row.sample_frames()
        if not (text or images or comments):
            raise InputError("Give a text, an image or a comment.")
        return Post.from_images(text, images, comments=tuple(comments))

    def parse_labels(self, row: Row) -> TweetLabels:
        """Return the labels in `row`, with those that `derogatory` and the categories imply."""
        labels: dict[str, bool | str | list[str]] = {}
        for name in CLASSES:
            label = _parse_class_label(row, name)
            if label is not None:
                labels[name] = label

        # A table without a `threat` column can still label a post as harmless.
        required_categories = [name for name in CATEGORIES if name != "threat" or name in row.fields]
        if any(labels.get(name) for name in CATEGORIES):
            labels.setdefault("derogatory", True)
        elif all(name in labels for name in required_categories):
            labels.setdefault("derogatory", False)
        if labels.get("derogatory") is False:
            labels = {**dict.fromkeys(CATEGORIES, False), **labels}

        if romanizations := row.get_texts("romanizations"):
            labels["romanizations"] = romanizations
        if transcription := row.get_text("picture_text"):
            labels["picture_text"] = [transcription]
        return labels

    def get_trained_outputs(self, outputs: Sequence[str], labels: Sequence[TweetLabels]) -> list[str]:
        """Omit a category with no positive row: the negatives that harmless rows imply cannot train it."""
        return [
            name
            for name in super().get_trained_outputs(outputs, labels)
            if name not in CATEGORIES or any(row_labels.get(name) for row_labels in labels)
        ]

    def list_input_types(
        self, roles: Collection[str], load_method: Callable[[], object]
    ) -> tuple[InputType, ...]:
        return ("text",) if IMAGE_ROLES.isdisjoint(roles) else ("text", "image")

    def get_item_predictions(self, output: str, gold: Any, prediction: Prediction) -> list[ItemPrediction]:
        if output == "picture_text":
            return [ItemPrediction(gold, prediction[output])]
        if prediction[output] is None and isinstance(gold, str):  # An abstention on a multiclass output.
            classes = CLASSES[output]
            return [ItemPrediction(gold, None, dict.fromkeys(map(str, classes), 1 / len(classes)))]
        return create_classification_items(gold, prediction[output])

    def parse_submitted_items(
        self, output: str, gold: Any, value: Any, classes: Sequence[str]
    ) -> list[ItemPrediction]:
        """Also accept label names for a binary output, such as OLID's OFF and NOT."""
        if isinstance(gold, bool) and (is_positive := parse_binary_label(value, output)) is not None:
            value = is_positive
        return super().parse_submitted_items(output, gold, value, classes)


def _parse_class_label(row: Row, output_name: str) -> bool | str | None:
    if is_binary_output(output_name):
        return row.get_bool(output_name, *LABEL_ALIASES.get(output_name, ()))
    return row.get_choice(tuple(map(str, CLASSES[output_name])), output_name)
