"""Parsing and scoring for the face task."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from harness.inputs.gallery import UNKNOWN_NAME
from harness.inputs.rows import Row
from harness.runtime.context import RuntimeContext
from harness.tasks.base import ImageRedactor, ItemPrediction, Prediction, create_classification_items
from harness.tasks.boxes import BoxTask, parse_box_labels
from harness.tasks.faces.schema import FaceLabels


class FaceTask(BoxTask[FaceLabels]):
    """Detection (`boxes`), verification (`same`), identification (`person`) and clustering (`people`)."""

    def parse_labels(self, row: Row) -> FaceLabels:
        labels: FaceLabels = {}
        box_labels = parse_box_labels(row)
        if "boxes" in box_labels:
            labels["boxes"] = box_labels["boxes"]
        is_same_person = row.get_bool("same")
        if is_same_person is not None:
            labels["same"] = is_same_person
        if pair := row.get_texts("pair"):
            labels["pair"] = pair
        if person := row.get_text("person"):
            labels["person"] = person
            labels["people"] = person
        return labels

    def get_trained_outputs(self, outputs: Sequence[str], labels: Sequence[FaceLabels]) -> list[str]:
        """Return all of `outputs`, since the thresholds that are calibrated on pairs apply to each."""
        return list(outputs)

    def get_gold_by_key(self, output: str, gold: Any) -> dict[str, Any]:
        return super().get_gold_by_key(output, gold != UNKNOWN_NAME if output == "person" else gold)

    def get_item_predictions(self, output: str, gold: Any, prediction: Prediction) -> list[ItemPrediction]:
        if output == "same":
            return create_classification_items(gold, prediction[output])
        if output == "person":
            return [_create_identification_item(gold, prediction[output] or UNKNOWN_NAME)]
        return super().get_item_predictions(output, gold, prediction)

    def parse_submitted_items(
        self, output: str, gold: Any, value: Any, classes: Sequence[str]
    ) -> list[ItemPrediction]:
        if output == "person":  # A name, not a distribution over `classes`.
            return self.get_item_predictions(output, gold, {output: value})
        return super().parse_submitted_items(output, gold, value, classes)

    def create_image_redactor(self, runtime: RuntimeContext) -> ImageRedactor:
        from harness.tasks.faces.blur import blur_faces, create_blur_detector

        return partial(blur_faces, detector=create_blur_detector(runtime))


def _create_identification_item(gold_name: str, predicted_name: str) -> ItemPrediction:
    """Score open-set identification as a binary decision, in which 1 means "is in the gallery".

    A gallery member who is given another member's name has the decision None, which counts as an error.
    """
    gold = int(gold_name != UNKNOWN_NAME)
    if predicted_name == UNKNOWN_NAME:
        return ItemPrediction(gold, 0)
    if gold_name in (predicted_name, UNKNOWN_NAME):
        return ItemPrediction(gold, 1)
    return ItemPrediction(gold, None)
