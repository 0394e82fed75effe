"""Run a Hub object detector without training, for the face task or the logo task."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from harness.inputs.boxes import Box, BoxDict
from harness.inputs.images import ImageInput
from harness.inputs.records import Post
from harness.runtime.pipelines import load_pipeline
from harness.tasks.base import Method, MethodConfig, MethodContext
from harness.tasks.boxes import BoxLabels


class HubDetectorConfig(MethodConfig):
    """The settings of `hub-detector`."""

    labels: dict[str, str]
    """The task's label for each of the model's labels. Detections with another label are dropped."""
    threshold: float = 0.01
    """The minimum score of a detection. The default is low, as is usual for mAP."""


class HubDetector(Method[Post, BoxLabels, BoxLabels]):
    """A pretrained `AutoModelForObjectDetection`."""

    required_backbones = ("detector",)
    requires_float32 = True

    def __init__(self, context: MethodContext) -> None:
        super().__init__(context)
        self.config = HubDetectorConfig(**context.settings)

    def predict(self, records: Sequence[Post]) -> list[BoxLabels]:
        return [{"boxes": self._detect_objects(post.images[0])} for post in records]

    @cached_property
    def _pipeline(self) -> Any:
        return load_pipeline(
            self.context.backbones["detector"], "object-detection", "AutoModelForObjectDetection"
        )

    def _detect_objects(self, image: ImageInput) -> list[BoxDict]:
        pixels = image.decode()
        scale = image.size[0] / pixels.width
        boxes = []
        for detection in self._pipeline(pixels, threshold=self.config.threshold):
            x1, y1, x2, y2 = (detection["box"][key] * scale for key in ("xmin", "ymin", "xmax", "ymax"))
            label = self.config.labels.get(detection["label"])
            if label and x2 > x1 and y2 > y1:
                boxes.append(Box(x1, y1, x2, y2, detection["score"], label).to_dict())
        return sorted(boxes, key=lambda box: -box["score"])
