"""A captioner that reranks other captioners' output by image-text similarity."""

import math
from pathlib import Path

from harness.inputs.images import ImageInput
from harness.inputs.records import Profile
from harness.modeling.image_encoders import ImageTextEncoder
from harness.tasks.base import MethodConfig, MethodContext
from harness.tasks.captioning.base import Captioner
from harness.tasks.captioning.schema import CAPTION_COUNT, CaptionCandidate, SearchOptions
from harness.tasks.protocols import CacheIdentifiable, CaptionGenerator
from harness.types import Array
from harness.utils.hashing import compute_hash

# Probabilities are rounded to four decimals, so they may be 0.
PROBABILITY_EPSILON = 1e-4


class CaptionRerankerConfig(MethodConfig):
    """Settings of the `caption-reranker` method."""

    similarity_weight: float = 100.0
    """The weight of the image-text cosine similarity, relative to the caption's log-probability."""
    score_offsets: dict[str, float] = {}
    """By part role, a constant that is added to the scores of that part's captions."""
    early_exit_similarity: float = 1.0
    """Later parts are skipped for an image once one of its captions reaches this cosine similarity."""


class CaptionReranker(Captioner):
    """Runs its parts as a cascade, in card order, and rescores their captions with an image-text encoder."""

    required_backbones = ("image_text",)

    def __init__(self, context: MethodContext) -> None:
        super().__init__(context)
        self.config = CaptionRerankerConfig(**context.settings)
        self.encoder = ImageTextEncoder(context.backbones["image_text"], context.runtime)

    def load(self, model_directory: Path) -> None:
        super().load(model_directory)
        self.generators = {
            role: self.context.get_part(role, CaptionGenerator) for role in self.context.part_roles
        }
        part_identities = [
            generator.identity if isinstance(generator, CacheIdentifiable) else None
            for generator in self.generators.values()
        ]
        self.identity = compute_hash(self.identity, part_identities)

    def generate_candidates(
        self, images: list[ImageInput], options: SearchOptions
    ) -> list[list[CaptionCandidate]]:
        image_embeddings = self.encoder.encode_images(images)
        candidates: list[list[CaptionCandidate]] = [[] for _ in images]
        pending_indices = list(range(len(images)))
        for role, generator in self.generators.items():
            predictions = generator.predict([Profile(images[index]) for index in pending_indices])
            texts = [caption["text"] for prediction in predictions for caption in prediction["captions"]]
            text_embeddings: dict[str, Array] = dict(
                zip(texts, self.encoder.encode_texts(texts), strict=True)
            )
            score_offset = self.config.score_offsets.get(role, 0.0)
            next_indices = []
            for index, prediction in zip(pending_indices, predictions, strict=True):
                similarities = []
                for caption in prediction["captions"]:
                    similarity = float(text_embeddings[caption["text"]] @ image_embeddings[index])
                    log_prob = math.log(caption["probability"] + PROBABILITY_EPSILON)
                    score = score_offset + log_prob + self.config.similarity_weight * similarity
                    candidates[index].append(CaptionCandidate(caption["text"], score))
                    similarities.append(similarity)
                if not self._can_exit_early(similarities):
                    next_indices.append(index)
            pending_indices = next_indices
        return candidates

    def _can_exit_early(self, similarities: list[float]) -> bool:
        return len(similarities) == CAPTION_COUNT and max(similarities) >= self.config.early_exit_similarity
