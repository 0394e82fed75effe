"""Add brands to a trained logo detector, from their boxes and names alone."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import PositiveInt

from harness.inputs.gallery import EntryType, Gallery
from harness.inputs.images import ImageInput
from harness.inputs.records import Post
from harness.tasks.base import Method, MethodConfig, MethodContext, TrainingData
from harness.tasks.boxes import BoxLabels
from harness.tasks.logos.detector import LogoDetector
from harness.tasks.logos.schema import LogoPrediction
from harness.training.config import TrainingSummary


class BrandExtensionConfig(MethodConfig):
    """Settings of the `logo-brands` method."""

    images_per_brand: PositiveInt = 40
    """The size of the seeded sample of a brand's images that its prototype is computed from."""


class BrandExtension(Method[Post, LogoPrediction, BoxLabels]):
    """The locator and the scorers of the part `base`, with a prototype for each brand that it lacks.

    Unlike a gallery's brands, these are also matched by name.
    """

    def __init__(self, context: MethodContext) -> None:
        super().__init__(context)
        self.config = BrandExtensionConfig(**context.settings)

    @property
    def brands(self) -> list[str]:
        return self.detector.brands

    def fit(self, data: TrainingData[Post, BoxLabels], model_directory: Path) -> TrainingSummary:
        base = self.context.get_part("base", LogoDetector)
        base.fit_additional_brands(
            data.train + data.validation, self.config.images_per_brand, model_directory
        )
        return {}

    def load(self, model_directory: Path) -> None:
        self.detector = self.context.get_part("base", LogoDetector).copy_with_brands(model_directory)

    def predict(self, records: Sequence[Post]) -> list[LogoPrediction]:
        return self.detector.predict(records)

    def explain(self, record: Post) -> LogoPrediction:
        return self.detector.explain(record)

    def enroll_images(
        self, gallery: Gallery, entry_type: EntryType, name: str, images: Sequence[ImageInput]
    ) -> Gallery:
        """As `LogoDetector.enroll_images`. The two models read the same galleries."""
        return self.detector.enroll_images(gallery, entry_type, name, images)
