"""The captioner base class, and the selection and normalization of captions."""

import json
import re
from abc import abstractmethod
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.special import softmax

from harness.errors import InputError
from harness.inputs.images import ImageInput
from harness.inputs.records import Profile
from harness.runtime.batch_sizes import get_image_batch_size
from harness.tasks.base import Example, Method
from harness.tasks.captioning.schema import (
    CAPTION_COUNT,
    CaptionCandidate,
    CaptionedImage,
    CaptionLabels,
    SearchOptions,
)
from harness.tasks.protocols import Caption, CaptionPrediction
from harness.types import Array
from harness.utils.hashing import compute_file_hash, compute_hash

WEIGHTS_FILE = "model.safetensors"
MAX_VALIDATION_IMAGES = 100


class Captioner(Method[Profile, CaptionPrediction, CaptionLabels]):
    """Predicts up to `CAPTION_COUNT` captions per image, and caches them as a feature of the image."""

    identity: str
    """A hash of everything that determines the captions. It keys the feature cache, and `load` sets it."""

    @abstractmethod
    def generate_candidates(
        self, images: list[ImageInput], options: SearchOptions
    ) -> list[list[CaptionCandidate]]:
        """Return the candidates of each image, in any order and possibly with duplicates."""

    def load(self, model_directory: Path) -> None:
        weights_path = find_weights_file(model_directory)
        weights_hash = compute_file_hash(weights_path) if weights_path else None
        backbone_identities = [backbone.identity for backbone in self.context.backbones.values()]
        self.identity = compute_hash(backbone_identities, self.context.settings, weights_hash)

    def predict(self, records: Sequence[Profile]) -> list[CaptionPrediction]:
        """Return the captions of each profile, most probable first. A profile without an image has none."""
        runtime = self.context.runtime
        namespace = f"captions {self.identity} {runtime.precision_label}"
        images = [profile.image for profile in records if profile.image]
        serialized_captions = iter(
            runtime.feature_cache.get_or_compute(
                namespace, images, self._generate_serialized_captions, get_image_batch_size()
            )
        )
        return [
            {"captions": json.loads(str(next(serialized_captions))) if profile.image else []}
            for profile in records
        ]

    def _generate_serialized_captions(self, images: list[ImageInput]) -> list[Array]:
        """Return each image's captions as a JSON string in a 0-d array, since the cache stores arrays."""
        return [
            np.array(json.dumps(_create_captions(select_top_candidates(candidates))))
            for candidates in self.generate_candidates(images, SearchOptions())
        ]


def find_weights_file(model_directory: Path) -> Path | None:
    """Return the path of the trained weights, or None if the model has none."""
    weights_path = model_directory / WEIGHTS_FILE
    return weights_path if weights_path.exists() else None


def select_top_candidates(
    candidates: Sequence[CaptionCandidate], count: int | None = CAPTION_COUNT
) -> list[CaptionCandidate]:
    """Return the `count` highest-scoring non-empty candidates, or all if it is None, best first.

    Candidates that differ only in case, whitespace or punctuation count as duplicates.
    """
    unique_candidates: dict[str, CaptionCandidate] = {}
    for candidate in sorted(candidates, key=lambda candidate: -candidate.score):
        deduplication_key = re.sub(r"[\s.,!?]", "", candidate.text.lower())
        if deduplication_key:
            unique_candidates.setdefault(deduplication_key, candidate)
    return list(unique_candidates.values())[:count]


def normalize_caption(caption: str) -> str:
    """Detokenize `caption`, capitalize it and end it with a full stop."""
    text = re.sub(r" (?=[.,;:!?]|'s\b|n't\b)", "", " ".join(caption.split()))
    terminator = "." if text[-1:].isalnum() else ""
    return text[:1].upper() + text[1:] + terminator


def collect_captioned_images(examples: Sequence[Example[Profile, CaptionLabels]]) -> list[CaptionedImage]:
    """Return the images of `examples` that have reference captions.

    Raises:
        InputError: If no example has both an image and captions.
    """
    captioned_images = []
    for example in examples:
        if example.record.image and "captions" in example.labels:
            captions = [normalize_caption(caption) for caption in example.labels["captions"]]
            captioned_images.append(CaptionedImage(example.record.image, captions))
    if not captioned_images:
        raise InputError(
            f"Training a captioner needs rows with an `image` and its `captions`; "
            f"0 of {len(examples)} rows have both."
        )
    return captioned_images


def _create_captions(candidates: list[CaptionCandidate]) -> list[Caption]:
    """Convert log-scores to probabilities that sum to 1 over `candidates`."""
    if not candidates:
        return []
    probabilities = softmax([candidate.score for candidate in candidates])
    return [
        {"text": normalize_caption(candidate.text), "probability": round(float(probability), 4)}
        for candidate, probability in zip(candidates, probabilities, strict=True)
    ]
