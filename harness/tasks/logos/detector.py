"""A logo model with class-agnostic region proposals, classified by their nearest brand prototype."""

import json
import random
from collections import defaultdict
from collections.abc import Collection, Sequence
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from PIL import ImageOps

from harness.errors import InputError
from harness.inputs.boxes import Box, get_coordinates
from harness.inputs.gallery import EmbedderInfo, EntryType, Gallery, normalize_name
from harness.inputs.images import ImageInput
from harness.inputs.records import Post
from harness.modeling.image_encoders import ImageTextEncoder
from harness.tasks.base import Example, Method, MethodContext, TrainingData
from harness.tasks.boxes import BoxLabels
from harness.tasks.logos.locator import LocatorConfig, LogoLocator
from harness.tasks.logos.prototypes import BrandPrototypes, RegionProposals, compute_prototype
from harness.tasks.logos.schema import LogoPrediction
from harness.tasks.logos.scorer import LogisticScorer, calibrate_scorers
from harness.tasks.topics import TOPICS
from harness.training.config import TrainingSummary
from harness.types import Array
from harness.utils.arrays import load_array_group, save_array_groups
from harness.utils.progress import track_progress

WEIGHTS_FILE = "model.safetensors"
BRANDS_FILE = "brands.json"
CROP_MARGIN = 0.15
GENERIC_NEGATIVE_PROMPTS = ("a logo", "text", *TOPICS["things"][::4])


class LogoDetectorSummary(TrainingSummary, total=False):
    """Adds the decision thresholds for trained brands and for few-shot brands."""

    thresholds: list[float]


class _Detection(NamedTuple):
    box: Box
    threshold: float
    """The minimum score at which `predict` returns the box."""


class LogoDetector(Method[Post, LogoPrediction, BoxLabels]):
    """A two-stage detector. A brand is the mean embedding of its crops, so adding one needs no training."""

    required_backbones = ("image_text",)
    uses_training_loop = True

    def __init__(self, context: MethodContext) -> None:
        super().__init__(context)
        self.config = LocatorConfig(**context.settings)
        self.encoder = ImageTextEncoder(context.backbones["image_text"], context.runtime)
        self.locator = LogoLocator(self.encoder, self.config)

    @property
    def embedder_info(self) -> EmbedderInfo:
        return EmbedderInfo(self.context.model_name, self.encoder.backbone.identity)

    def fit(self, data: TrainingData[Post, BoxLabels], model_directory: Path) -> LogoDetectorSummary:
        crops_by_brand = self._encode_gold_crops(data.train)
        if not crops_by_brand:
            raise InputError(f"No training image has a box: `boxes` is empty in all {len(data.train)} rows.")
        summary = self.locator.fit(data, model_directory)
        self.locator.load(model_directory)
        prototypes = self._fit_prototypes(
            crops_by_brand, [example.record.images[0] for example in data.train]
        )
        validation_images = (
            (self._propose_regions(example.record.images[0]), example.labels["boxes"])
            for example in track_progress(data.validation, "Calibrating")
        )
        sorted_crops = dict(sorted(crops_by_brand.items()))
        trained_scorer, few_shot_scorer = calibrate_scorers(validation_images, prototypes, sorted_crops)
        _save_brands(model_directory, list(sorted_crops), prototypes, trained_scorer, few_shot_scorer)
        thresholds = [round(float(scorer.threshold), 3) for scorer in (trained_scorer, few_shot_scorer)]
        return {**summary, "thresholds": thresholds}

    def load(self, model_directory: Path) -> None:
        self.locator.load(model_directory)
        self._load_brands(model_directory)

    def fit_additional_brands(
        self, examples: Sequence[Example[Post, BoxLabels]], images_per_brand: int, output_directory: Path
    ) -> None:
        """Write this model's brands and scorers, with a prototype for each brand that only `examples` have.

        Args:
            images_per_brand: The size of the seeded sample of a brand's images that is embedded.

        Raises:
            InputError: `examples` have no other brand.
        """
        trained_names = set(map(normalize_name, self.brands))
        examples_by_brand = defaultdict(list)
        for example in examples:
            for label in {box["label"] for box in example.labels["boxes"]}:
                if normalize_name(label) not in trained_names:
                    examples_by_brand[label].append(example)
        if not examples_by_brand:
            raise InputError(f"No box has a new brand. The model already has {', '.join(self.brands)}.")
        brands = list(self.brands)
        embeddings = list(self.prototypes.embeddings)
        for brand, brand_examples in sorted(examples_by_brand.items()):
            sample = random.Random(0).sample(brand_examples, min(len(brand_examples), images_per_brand))
            crops = np.array(self._encode_gold_crops(sample)[brand])
            brands.append(brand)
            embeddings.append(compute_prototype(crops, self.prototypes.crop_mean))
        name_embeddings, hard_negatives = self._encode_brand_names(brands)
        prototypes = replace(
            self.prototypes,
            embeddings=np.array(embeddings),
            name_embeddings=name_embeddings,
            hard_negatives=hard_negatives,
        )
        _save_brands(output_directory, brands, prototypes, self.trained_scorer, self.few_shot_scorer)

    def copy_with_brands(self, model_directory: Path) -> Self:
        """Return a detector with this one's locator, and the brands that `fit_additional_brands` wrote."""
        detector = copy(self)
        detector._load_brands(model_directory)
        return detector

    def _load_brands(self, model_directory: Path) -> None:
        weights_path = model_directory / WEIGHTS_FILE
        self.brands: list[str] = json.loads((model_directory / BRANDS_FILE).read_text())
        self.prototypes = BrandPrototypes(**load_array_group(weights_path, "prototypes"))
        self.trained_scorer = LogisticScorer(**load_array_group(weights_path, "trained_scorer"))
        self.few_shot_scorer = LogisticScorer(**load_array_group(weights_path, "few_shot_scorer"))

    def predict(self, records: Sequence[Post]) -> list[LogoPrediction]:
        predictions: list[LogoPrediction] = []
        for post in records:
            boxes = [box.to_dict() for box, threshold in self._detect_logos(post) if box.score >= threshold]
            predictions.append({"boxes": boxes})
        return predictions

    def explain(self, record: Post) -> LogoPrediction:
        """Return every proposed region, including those below the decision threshold."""
        return {"boxes": [detection.box.to_dict() for detection in self._detect_logos(record)]}

    def enroll_images(
        self, gallery: Gallery, entry_type: EntryType, name: str, images: Sequence[ImageInput]
    ) -> Gallery:
        """Return `gallery` with the logo crops `images` as `name`. For a person, return it unchanged."""
        if entry_type != "logo":
            return gallery
        return gallery.with_entry(entry_type, name, self._encode_crops(images), self.embedder_info)

    def _detect_logos(self, post: Post) -> list[_Detection]:
        """Return each proposed region with its most probable brand, in descending order of score."""
        proposals = self._propose_regions(post.images[0])
        if proposals is None:
            return []
        brands = list(self.brands)
        probabilities = self.trained_scorer.predict_probabilities(
            self.prototypes.compute_trained_features(proposals)
        )
        gallery_crops = post.gallery.get_embeddings("logo", self.embedder_info) if post.gallery else {}
        if gallery_crops:
            brands += gallery_crops
            gallery_probabilities = self._score_gallery_brands(proposals, list(gallery_crops.values()))
            probabilities = np.hstack([probabilities, gallery_probabilities])
        detections = []
        for coordinates, brand_probabilities in zip(proposals.boxes, probabilities, strict=True):
            brand_index = brand_probabilities.argmax()
            scorer = self.trained_scorer if brand_index < len(self.brands) else self.few_shot_scorer
            box = Box._make([*coordinates, brand_probabilities[brand_index], brands[brand_index]])
            detections.append(_Detection(box, float(scorer.threshold)))
        return sorted(detections, key=lambda detection: -detection.box.score)

    def _score_gallery_brands(self, proposals: RegionProposals, crops_by_brand: list[Array]) -> Array:
        """Return probabilities of shape (region_count, len(crops_by_brand)).

        The trained brands take part as competitors in the margin features.
        """
        trained_count = len(self.brands)
        gallery_prototypes = [compute_prototype(crops, self.prototypes.crop_mean) for crops in crops_by_brand]
        features = self.prototypes.compute_few_shot_features(
            proposals,
            np.vstack([self.prototypes.embeddings, gallery_prototypes]),
            shot_counts=[0] * trained_count + [len(crops) for crops in crops_by_brand],
        )
        return self.few_shot_scorer.predict_probabilities(features)[:, trained_count:]

    def _propose_regions(self, image: ImageInput) -> RegionProposals | None:
        """Return None, without embedding `image`, if the locator proposes no region."""
        boxes, logits = self.locator.propose_regions(image)
        if not len(boxes):
            return None
        crop_embeddings = self._encode_crops([_crop_region(image, box) for box in boxes])
        [image_embedding] = self.encoder.encode_images([image])
        return RegionProposals(boxes, logits, crop_embeddings, image_embedding)

    def _encode_crops(self, crops: Sequence[ImageInput]) -> Array:
        """Embed `crops`, letterboxed to preserve their aspect ratio."""
        size = (self.encoder.image_size, self.encoder.image_size)
        padded_crops = [ImageInput(ImageOps.pad(crop.decode(), size, color="grey")) for crop in crops]
        return self.encoder.encode_images(padded_crops)

    def _encode_gold_crops(self, examples: Sequence[Example[Post, BoxLabels]]) -> dict[str, list[Array]]:
        crops_by_brand: dict[str, list[Array]] = defaultdict(list)
        for example in track_progress(examples, "Encoding logos"):
            for box in example.labels["boxes"]:
                [embedding] = self._encode_crops(
                    [_crop_region(example.record.images[0], get_coordinates(box))]
                )
                crops_by_brand[box["label"]].append(embedding)
        return crops_by_brand

    def _fit_prototypes(
        self, crops_by_brand: dict[str, list[Array]], training_images: Sequence[ImageInput]
    ) -> BrandPrototypes:
        """Return the prototypes of the brands, in alphabetical order."""
        brands = sorted(crops_by_brand)
        brand_means = [np.mean(crops, 0) for crops in crops_by_brand.values()]
        # Shrink the mean towards 0 by one pseudo-brand. Otherwise centering would cancel a single brand.
        crop_mean = np.mean(brand_means, 0) * len(brands) / (len(brands) + 1)
        name_embeddings, hard_negatives = self._encode_brand_names(brands)
        return BrandPrototypes(
            crop_mean=crop_mean,
            embeddings=np.array(
                [compute_prototype(np.array(crops_by_brand[brand]), crop_mean) for brand in brands]
            ),
            name_embeddings=name_embeddings,
            hard_negatives=hard_negatives,
            image_mean=self.encoder.encode_images(training_images).mean(0),
        )

    def _encode_brand_names(self, brands: Collection[str]) -> tuple[Array, Array]:
        """Return the `name_embeddings` and the `hard_negatives` of `BrandPrototypes`, in float16."""
        # A substring is no competitor: "saint laurent" is the trained brand "yves saint laurent".
        trained_names = " ".join(map(normalize_name, brands))
        other_brands = [brand for brand in TOPICS["brands"] if normalize_name(brand) not in trained_names]
        prompts = [*(f"{brand} logo" for brand in [*brands, *other_brands]), *GENERIC_NEGATIVE_PROMPTS]
        embeddings = self.encoder.encode_texts(prompts).astype(np.float16)
        return embeddings[: len(brands)], embeddings[len(brands) :]


def _save_brands(
    model_directory: Path,
    brands: list[str],
    prototypes: BrandPrototypes,
    trained_scorer: LogisticScorer,
    few_shot_scorer: LogisticScorer,
) -> None:
    save_array_groups(
        model_directory / WEIGHTS_FILE,
        prototypes=prototypes,
        trained_scorer=trained_scorer,
        few_shot_scorer=few_shot_scorer,
    )
    (model_directory / BRANDS_FILE).write_text(json.dumps(brands) + "\n")


def _crop_region(image: ImageInput, coordinates: Sequence[float]) -> ImageInput:
    return ImageInput(image.crop(coordinates, CROP_MARGIN))
