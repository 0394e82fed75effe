"""The default captioner: it checks each word against the image during the search, and reranks the results."""

import math
import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from pydantic import Field
from scipy.special import log_expit

from harness.errors import HarnessError
from harness.inputs.images import ImageInput
from harness.inputs.records import Profile
from harness.modeling.image_encoders import ImageTextEncoder
from harness.tasks.base import MethodConfig, MethodContext, TrainingData
from harness.tasks.captioning.base import (
    MAX_VALIDATION_IMAGES,
    WEIGHTS_FILE,
    Captioner,
    collect_captioned_images,
    normalize_caption,
)
from harness.tasks.captioning.blank_images import describe_blank_image
from harness.tasks.captioning.content_words import extract_content_words, select_distinct_candidates
from harness.tasks.captioning.schema import CAPTION_COUNT, CaptionCandidate, CaptionLabels, SearchOptions
from harness.tasks.captioning.word_detector import WordDetector, compute_word_rates, select_frequent_words
from harness.training.config import TrainingSummary
from harness.types import Array
from harness.utils.hashing import compute_hash

# The generators sometimes guess a person's ethnicity, which no image can support.
ETHNICITY_PATTERN = re.compile(
    r"\b(?:african|american|arab|asian|black|caucasian|chinese|hispanic|indian|japanese|korean|oriental|white)"
    r" (?:m[ae]n|wom[ae]n|boys?|girls?|child|children|kids?|person|people|lady|ladies|guys?|(?:fe)?males?)\b",
    re.IGNORECASE,
)

type WordPenalties = Mapping[str, float]
"""For one image, the positive penalty of each word that the image does not support."""


class GeneratorConfig(MethodConfig):
    """How one part generates candidates, and how they are scored."""

    beam_width: int = Field(default=CAPTION_COUNT, gt=0)
    length_bonus: float = 0.0
    """Added to a caption's score per word, on top of the part's own bonus."""
    score_offset: float = 0.0
    rerank_count: int = Field(default=4, gt=0)
    """The number of candidates that are embedded and reranked, which takes a text encoder pass each."""
    max_penalty: float | None = None
    """A candidate whose word penalties sum to more is dropped."""
    early_exit_similarity: float = 1.0
    """Later parts are skipped if there are enough candidates, and one from this part has this similarity."""


class GroundedCaptionerConfig(MethodConfig):
    """Settings of the `grounded-captioner` method."""

    max_word_count: int = Field(default=512, gt=0)
    """The size of the word detector's vocabulary. Other words are not checked."""
    l2_weight: float = Field(default=15.0, gt=0)
    min_word_probability: float = Field(default=0.02, gt=0, le=1)
    """A less probable word has a penalty: the log of the ratio of the two probabilities."""
    penalty_weight: float = 1.0
    diversity_penalty: float = 1.2
    """See `SearchOptions`."""
    similarity_weight: float = 100.0
    """The weight of the image-text cosine similarity, relative to the caption's log-probability."""
    generators: dict[str, GeneratorConfig] = {}
    """By part role."""


class GroundedCaptioner(Captioner):
    """Runs its parts as a cascade, in card order. Its only weights are those of a `WordDetector`."""

    required_backbones = ("image_text",)

    def __init__(self, context: MethodContext) -> None:
        super().__init__(context)
        self.config = GroundedCaptionerConfig(**context.settings)
        if unknown_roles := sorted(self.config.generators.keys() - context.part_roles):
            raise HarnessError(f"`settings.generators` has {unknown_roles}, which are not roles in `parts`.")
        self.encoder = ImageTextEncoder(context.backbones["image_text"], context.runtime)

    def fit(self, data: TrainingData[Profile, CaptionLabels], model_directory: Path) -> TrainingSummary:
        images, captions = zip(*collect_captioned_images(data.train), strict=True)
        words = select_frequent_words(captions, self.config.max_word_count)
        detector = WordDetector.fit(
            words,
            self.encoder.encode_texts(words),
            self.encoder.encode_images(images),
            compute_word_rates(captions, words),
            self.config.l2_weight,
        )
        detector.save(model_directory / WEIGHTS_FILE)
        images, captions = zip(
            *collect_captioned_images(data.validation)[:MAX_VALIDATION_IMAGES], strict=True
        )
        loss = detector.compute_loss(self.encoder.encode_images(images), compute_word_rates(captions, words))
        return {"validation_score": round(-loss, 4)}

    def load(self, model_directory: Path) -> None:
        super().load(model_directory)
        self.detector = WordDetector.load(model_directory / WEIGHTS_FILE)
        self.generators = {role: self.context.get_part(role, Captioner) for role in self.context.part_roles}
        self.identity = compute_hash(self.identity, [part.identity for part in self.generators.values()])

    def generate_candidates(
        self, images: list[ImageInput], options: SearchOptions
    ) -> list[list[CaptionCandidate]]:
        blank_captions = [describe_blank_image(image) for image in images]
        other_images = [image for image, caption in zip(images, blank_captions, strict=True) if not caption]
        candidates = iter(self._run_cascade(other_images) if other_images else ())
        return [
            [CaptionCandidate(caption, 0.0)]
            if caption
            else select_distinct_candidates(next(candidates), CAPTION_COUNT)
            for caption in blank_captions
        ]

    def _run_cascade(self, images: list[ImageInput]) -> list[list[CaptionCandidate]]:
        """Return each image's reranked candidates from every part that ran on it."""
        image_embeddings = self.encoder.encode_images(images)
        penalties = self._compute_word_penalties(image_embeddings)
        candidates: list[list[CaptionCandidate]] = [[] for _ in images]
        pending_indices = list(range(len(images)))
        for role, generator in self.generators.items():
            config = self.config.generators.get(role, GeneratorConfig())
            shortlists = self._generate_shortlists(
                generator,
                config,
                [images[index] for index in pending_indices],
                [penalties[index] for index in pending_indices],
            )
            texts = [candidate.text for shortlist in shortlists for candidate in shortlist]
            text_embeddings = dict(zip(texts, self.encoder.encode_texts(texts), strict=True))
            next_indices = []
            for index, shortlist in zip(pending_indices, shortlists, strict=True):
                max_similarity = -1.0
                for text, score in shortlist:
                    similarity = float(text_embeddings[text] @ image_embeddings[index])
                    max_similarity = max(max_similarity, similarity)
                    reranked_score = score + config.score_offset + self.config.similarity_weight * similarity
                    candidates[index].append(CaptionCandidate(text, reranked_score))
                if max_similarity < config.early_exit_similarity or len(candidates[index]) < CAPTION_COUNT:
                    next_indices.append(index)
            pending_indices = next_indices
            if not pending_indices:
                break
        return candidates

    def _compute_word_penalties(self, image_embeddings: Array) -> list[WordPenalties]:
        log_probs = log_expit(self.detector.compute_logits(image_embeddings))
        penalties = np.maximum(0, np.log(self.config.min_word_probability) - log_probs)
        return [dict(zip(self.detector.words, row, strict=True)) for row in penalties.tolist()]

    def _generate_shortlists(
        self,
        generator: Captioner,
        config: GeneratorConfig,
        images: list[ImageInput],
        penalties: list[WordPenalties],
    ) -> list[list[CaptionCandidate]]:
        """Return up to `config.rerank_count` normalized candidates per image."""

        def compute_guidance(image_index: int, text: str) -> float:
            if ETHNICITY_PATTERN.search(text):
                return -math.inf
            penalty = self.config.penalty_weight * _sum_penalties(penalties[image_index], text)
            return config.length_bonus * len(text.split()) - penalty

        options = SearchOptions(config.beam_width, self.config.diversity_penalty, compute_guidance)
        shortlists = []
        for image_penalties, candidates in zip(
            penalties, generator.generate_candidates(images, options), strict=True
        ):
            supported_candidates = [
                CaptionCandidate(normalize_caption(text), score)
                for text, score in candidates
                if config.max_penalty is None or _sum_penalties(image_penalties, text) <= config.max_penalty
            ]
            shortlists.append(select_distinct_candidates(supported_candidates, config.rerank_count))
        return shortlists


def _sum_penalties(penalties: WordPenalties, caption: str) -> float:
    return math.fsum(penalties.get(word, 0.0) for word in extract_content_words(caption))
