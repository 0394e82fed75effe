"""Box labels, the detection task base class and the trivial baseline, shared by faces and logos."""

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, TypedDict

from harness.errors import InputError
from harness.inputs import aliases
from harness.inputs.boxes import Box, BoxDict
from harness.inputs.records import Post
from harness.inputs.rows import Row
from harness.inputs.schema import ColumnSchema
from harness.tasks.base import (
    ItemPrediction,
    Labels,
    Method,
    Prediction,
    Task,
    TrainingData,
    parse_probability,
)
from harness.training.config import TrainingSummary

LABEL_FILE = "label.json"
DEFAULT_LABEL = "face"


class BoxLabels(TypedDict, total=False):
    """The ground-truth boxes of an image. An empty list means that the image contains no object."""

    boxes: list[BoxDict]


class CentralBoxPrediction(TypedDict):
    """A value for every output of the face task and the logo task."""

    boxes: list[BoxDict]
    same: float
    person: None


class BoxTask[LabelsT: Labels](Task[Post, LabelsT]):
    """A task whose input is an image and whose outputs include `boxes`."""

    schema = ColumnSchema(
        aliases.IMAGE | dict.fromkeys(("boxes", "person", "same", "pair"), ()), main_inputs=("image",)
    )
    default_column = "image"
    supports_gallery = True
    post_input = "images"
    sample_values: ClassVar = {
        "boxes": [{"x1": 0, "y1": 0, "x2": 10, "y2": 10, "score": 0.5, "label": "a label"}],
        "person": "a name",
    }

    def parse_record(self, row: Row) -> Post:
        images = row.get_images()
        if not images:
            raise InputError("Give an image.")
        return Post.from_images("", images, gallery=row.get_gallery())

    def get_item_predictions(self, output: str, gold: Any, prediction: Prediction) -> list[ItemPrediction]:
        return [ItemPrediction(gold, _select_box_fields(prediction["boxes"]))]

    def parse_submitted_items(
        self, output: str, gold: Any, value: Any, classes: Sequence[str]
    ) -> list[ItemPrediction]:
        if output != "boxes":
            return super().parse_submitted_items(output, gold, value, classes)
        boxes = _parse_boxes(_select_box_fields(value))
        for box in boxes:
            box["score"] = parse_probability(box["score"])
        return self.get_item_predictions(output, gold, {output: boxes})


class CentralBoxBaseline(Method[Post, CentralBoxPrediction, BoxLabels]):
    """Predicts the central ninth of every image, with the most frequent training label."""

    def fit(self, data: TrainingData[Post, BoxLabels], model_directory: Path) -> TrainingSummary:
        label_counts: Counter[str] = Counter()
        for example in data.train:
            label_counts.update(box["label"] for box in example.labels.get("boxes", []))
        label = max(label_counts, key=label_counts.__getitem__, default=DEFAULT_LABEL)
        (model_directory / LABEL_FILE).write_text(json.dumps(label))
        return {}

    def load(self, model_directory: Path) -> None:
        label_path = model_directory / LABEL_FILE
        self.label: str = json.loads(label_path.read_text()) if label_path.exists() else DEFAULT_LABEL

    def predict(self, records: Sequence[Post]) -> list[CentralBoxPrediction]:
        predictions: list[CentralBoxPrediction] = []
        for post in records:
            width, height = post.images[0].size
            box = Box(width / 3, height / 3, width * 2 / 3, height * 2 / 3, score=0.5, label=self.label)
            predictions.append({"boxes": [box.to_dict()], "same": 0.5, "person": None})
        return predictions

    def cluster_records(self, records: Sequence[Post], cluster_count: int | None) -> list[int]:
        """Put each record in a singleton cluster."""
        return list(range(len(records)))


def parse_box_labels(row: Row) -> BoxLabels:
    """Return the `boxes` field of `row`, which is a list of mappings or the same as a JSON string.

    Raises:
        InputError: A box is malformed, or has no area or no label.
    """
    value = row.get_value("boxes")
    return {} if value is None else {"boxes": _parse_boxes(value)}


def _parse_boxes(value: Any) -> list[BoxDict]:
    try:
        mappings = json.loads(value) if isinstance(value, str) else value
        boxes = [Box(**mapping).to_dict() for mapping in mappings]
    except (TypeError, ValueError) as error:
        raise InputError("`boxes` must be a list, each with x1, y1, x2, y2 and label.") from error
    for index, box in enumerate(boxes):
        if box["x2"] <= box["x1"] or box["y2"] <= box["y1"]:
            coordinates = f"x1={box['x1']}, y1={box['y1']}, x2={box['x2']}, y2={box['y2']}"
            raise InputError(f"`boxes[{index}]` has no area: {coordinates}.")
        if not box["label"]:
            raise InputError(f"`boxes[{index}]` has no label.")
    return boxes


def _select_box_fields(boxes: Sequence[Prediction]) -> list[Prediction]:
    """Drop the keys that a method adds to those of `Box`."""
    return [{name: box[name] for name in Box._fields} for box in boxes]
