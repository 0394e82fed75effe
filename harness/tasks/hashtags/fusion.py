"""The default hashtag model: an MLP over features of the image, the text and the other hashtags."""

from collections.abc import Sequence
from dataclasses import replace
from operator import itemgetter
from pathlib import Path

import numpy as np
from scipy.special import expit

from harness.errors import InputError
from harness.inputs.hashtags import normalize_hashtag
from harness.inputs.records import Post
from harness.inputs.screenshots import RelativeBox
from harness.modeling.image_encoders import ImageTextEncoder
from harness.modeling.text_encoders import SentenceEncoder
from harness.tasks.base import MethodConfig, MethodContext
from harness.tasks.hashtags.augmentation import LabelledPost, SampleGenerator, list_topic_tags
from harness.tasks.hashtags.embedding import EmbeddedPost, embed_posts, list_all_tags
from harness.tasks.hashtags.feature_extractor import FeatureExtractor, FeatureScaler, FeatureVersion
from harness.tasks.hashtags.schema import (
    HashtagExample,
    HashtagMethod,
    HashtagPrediction,
    HashtagResult,
    HashtagTrainingData,
)
from harness.tasks.hashtags.sources import (
    IMAGE,
    SOURCE_BITS,
    SOURCE_SUBSETS,
    TEXT,
    SourceName,
    compute_shapley_values,
)
from harness.tasks.hashtags.training_table import TrainingTable
from harness.tasks.hashtags.verdicts import EVIDENCE_DECIMALS, create_result
from harness.tasks.protocols import ReferenceProvider
from harness.tasks.reference_embeddings import ReferenceEmbeddings, compute_reference_embeddings
from harness.training.config import TrainingConfig, TrainingSummary
from harness.training.mlp_head import MlpHead, WeightedSamples
from harness.types import Array
from harness.utils.arrays import load_array_group, save_array_groups

WEIGHTS_FILE = "model.safetensors"
REFERENCES_ROLE = "references"
REGION_DECIMALS = 4
MIN_COMPLETE_REFERENCE_POSTS = 50
MIN_REFERENCE_EMBEDDINGS = 5


class FusionConfig(MethodConfig):
    """The settings of `hashtag-fusion`."""

    sources: list[SourceName] = list(SOURCE_BITS)
    feature_version: FeatureVersion = 1
    """Version 2 translates Hindi and Bengali, reads account names, and adds `whitened_features`."""
    min_text_evidence: float | None = None
    """Without an image, a verdict needs this change in log-odds from the prior, in its own direction."""
    dataset_weights: dict[str, float] = {}
    """By dataset name, the loss weight of its rows. The default is 1."""
    hidden_size: int = 48
    l2_penalty: float = 3e-3
    recipe: TrainingConfig = TrainingConfig(epochs=40, batch_size=256, learning_rate=0.01)


class HashtagFusion(HashtagMethod):
    """Scores each hashtag with an MLP, and attributes the score to its sources by Shapley values.

    The optional part `references`, which must have the same backbones, provides the reference embeddings.
    Without it they are computed from the training posts, and stored with the weights.
    """

    required_backbones = ("image_text", "sentences")
    uses_training_loop = True

    def __init__(self, context: MethodContext) -> None:
        super().__init__(context)
        self.config = FusionConfig(**context.settings)
        self.source_mask = sum(SOURCE_BITS[name] for name in set(self.config.sources))
        self.image_encoder = ImageTextEncoder(context.backbones["image_text"], context.runtime)
        self.sentence_encoder = SentenceEncoder(context.backbones["sentences"], context.runtime)

    def fit(self, data: HashtagTrainingData, model_directory: Path) -> TrainingSummary:
        provider = self.context.get_optional_part(REFERENCES_ROLE, ReferenceProvider)
        self.references = provider.references if provider else self._compute_references(data.train)
        self.extractor = FeatureExtractor(self.references, self.config.feature_version)
        train_table = self._build_table(data.train)
        validation_table = self._build_table(data.validation)
        if len(set(train_table.labels)) < 2:
            raise InputError("The training rows need both matches and mismatches.")
        is_available = self.extractor.get_feature_mask(train_table.source_masks & self.source_mask)
        self.scaler = FeatureScaler.fit(train_table.features, is_available)
        head, summary = MlpHead.fit(
            self._create_samples(train_table),
            self._create_samples(validation_table),
            self.config.hidden_size,
            self.config.l2_penalty,
            self.config.recipe,
            data.checkpoint_path,
            max_steps=data.max_steps,
        )
        own_references = {} if provider else {"references": self.references.astype(np.float16)}
        save_array_groups(model_directory / WEIGHTS_FILE, scaling=self.scaler, head=head, **own_references)
        return summary

    def load(self, model_directory: Path) -> None:
        path = model_directory / WEIGHTS_FILE
        if provider := self.context.get_optional_part(REFERENCES_ROLE, ReferenceProvider):
            self.references = provider.references
        else:
            self.references = ReferenceEmbeddings(**load_array_group(path, "references")).astype(np.float32)
        self.extractor = FeatureExtractor(self.references, self.config.feature_version)
        self.scaler = FeatureScaler(**load_array_group(path, "scaling"))
        self.head = MlpHead(**load_array_group(path, "head"))

    def predict(self, records: Sequence[Post]) -> list[HashtagPrediction]:
        """Score each hashtag against every image of its post, and keep the highest score."""
        slides_by_post = [_split_carousel(post) if post.hashtags else [] for post in records]
        embedded_slides = iter(self._embed_posts([slide for slides in slides_by_post for slide in slides]))
        predictions: list[HashtagPrediction] = []
        for slides in slides_by_post:
            results_by_slide = [self._score_tags(slide, next(embedded_slides)) for slide in slides]
            results_by_tag = zip(*results_by_slide, strict=True)
            best_results = [max(results, key=itemgetter("match")) for results in results_by_tag]
            predictions.append({"hashtags": best_results})
        return predictions

    def explain(self, record: Post) -> HashtagPrediction:
        """Add `regions` to each result, if the post has exactly one image and the model uses images."""
        if record.additional_images or not (record.image and record.hashtags and self.source_mask & IMAGE):
            return super().explain(record)
        region_embeddings = self.image_encoder.encode_regions(record.image.content)
        [embedded_post] = self._embed_posts([record])
        # A region that is similar to every phrase is no evidence for this one.
        tag_embeddings = embedded_post.tag_image_embeddings - self.references.topic_image_embeddings.mean(0)
        tag_indices = _index_tags(record)
        results: list[HashtagResult] = []
        for result in self._score_tags(record, embedded_post):
            similarities = region_embeddings @ tag_embeddings[tag_indices[result["tag"]]]
            heatmap = _map_to_screenshot(similarities, record.image.photo_bounds)
            results.append({**result, "regions": heatmap.astype(float).round(REGION_DECIMALS).tolist()})
        return {"hashtags": results}

    def _embed_posts(self, posts: Sequence[Post]) -> list[EmbeddedPost]:
        if not self.source_mask & IMAGE:
            posts = [replace(post, image=None) for post in posts]
        is_multilingual = self.config.feature_version > 1
        return embed_posts(posts, self.image_encoder, self.sentence_encoder, is_multilingual=is_multilingual)

    def _score_tags(self, post: Post, embedded_post: EmbeddedPost) -> list[HashtagResult]:
        source_mask = embedded_post.source_mask & self.source_mask
        features = self.extractor.compute_features(embedded_post)[:, None]
        # Shape (tag_count, subset_count). The first subset is empty, and the last has all available sources.
        logits = self.head(
            self.extractor.standardize_features(features, SOURCE_SUBSETS & source_mask, self.scaler)
        )
        tag_indices = _index_tags(post)
        results: list[HashtagResult] = []
        for tag in post.hashtags:
            tag_index = tag_indices[normalize_hashtag(tag)]
            subset_logits = logits[tag_index]
            has_evidence = self._has_evidence(subset_logits, source_mask)
            results.append(
                {
                    **create_result(tag, expit(subset_logits[-1]), has_evidence),
                    "words": embedded_post.phrases[tag_index],
                    "prior": _round_log_odds(subset_logits[0]),
                    "evidence": _attribute_to_sources(subset_logits, source_mask),
                }
            )
        return results

    def _has_evidence(self, subset_logits: Array, source_mask: int) -> bool:
        """Return whether the post, rather than the prior, is the reason for a hashtag's verdict."""
        min_evidence = self.config.min_text_evidence
        if source_mask & IMAGE or not source_mask or min_evidence is None:
            return source_mask > 0
        prior, log_odds = subset_logits[[0, -1]]
        if log_odds > 0:
            return bool(log_odds - prior >= min_evidence)
        # Unrelated hashtags do not show which of them is wrong, so the text alone must refute this one.
        return bool(prior - subset_logits[TEXT] >= min_evidence)

    def _compute_references(self, examples: list[HashtagExample]) -> ReferenceEmbeddings:
        posts = [example.record for example in examples]
        # Posts with both a caption and an image represent real input better than tagged photos do.
        complete_posts = [post for post in posts if post.text and post.image]
        embedded_posts = self._embed_posts(
            complete_posts if len(complete_posts) >= MIN_COMPLETE_REFERENCE_POSTS else posts
        )
        images = [post.image_embedding for post in embedded_posts if post.image_embedding is not None]
        texts = [post.text_embedding for post in embedded_posts if post.text_embedding is not None]
        for source, embeddings, description, alternative_model in (
            (IMAGE, images, "images", "hashtags-text-only"),
            (TEXT, texts, "text besides hashtags", "hashtags-picture-only"),
        ):
            if self.source_mask & source and len(embeddings) < MIN_REFERENCE_EMBEDDINGS:
                raise InputError(
                    f"Too few rows have {description}: {len(embeddings)}, and the minimum is "
                    f"{MIN_REFERENCE_EMBEDDINGS}. Train {alternative_model} instead."
                )
        return compute_reference_embeddings(
            self.image_encoder,
            self.sentence_encoder,
            np.array(images) if images else _create_zero_embeddings(self.image_encoder),
            np.array(texts) if texts else _create_zero_embeddings(self.sentence_encoder),
        )

    def _build_table(self, examples: list[HashtagExample]) -> TrainingTable:
        examples = [example for example in examples if example.labels]
        embedded_posts = self._embed_posts([example.record for example in examples])
        labelled_posts = []
        for example, post in zip(examples, embedded_posts, strict=True):
            tag_indices = _index_tags(example.record)
            labels = {tag_indices[tag]: label for tag, label in example.labels["hashtags"].items()}
            labelled_posts.append(LabelledPost(post, labels, example.source, bool(example.record.text)))
        if not labelled_posts:
            raise InputError("Training needs labelled hashtags in both its training and validation rows.")
        generator = SampleGenerator(labelled_posts, list_topic_tags(self.references))
        return TrainingTable.build(labelled_posts, generator, self.extractor)

    def _create_samples(self, table: TrainingTable) -> WeightedSamples:
        source_masks = table.source_masks & self.source_mask
        inputs = self.extractor.standardize_features(table.features, source_masks, self.scaler)
        return WeightedSamples(inputs, table.labels, table.compute_weights(self.config.dataset_weights))


def _index_tags(post: Post) -> dict[str, int]:
    """Return the index of each normalized hashtag in the arrays of the post's `EmbeddedPost`."""
    return {normalize_hashtag(tag): index for index, tag in enumerate(list_all_tags(post))}


def _round_log_odds(value: float) -> float:
    return round(float(value), EVIDENCE_DECIMALS) + 0  # Adding zero turns -0.0 into 0.0.


def _split_carousel(post: Post) -> list[Post]:
    """Return a copy of `post` for each image, with that image first. A post without images gives one."""
    return [replace(post, image=image) for image in post.images] or [post]


def _attribute_to_sources(subset_logits: Array, source_mask: int) -> dict[str, float | None]:
    """Return each source's Shapley value, or None for a source outside `source_mask`."""
    shapley_values = compute_shapley_values(subset_logits)
    return {
        name: _round_log_odds(value) if source_mask & bit else None
        for (name, bit), value in zip(SOURCE_BITS.items(), shapley_values, strict=True)
    }


def _create_zero_embeddings(encoder: ImageTextEncoder | SentenceEncoder) -> Array:
    """Return placeholders for an unused source. A covariance needs at least two rows."""
    return encoder.encode_texts(["a", "b"]) * 0


def _map_to_screenshot(heatmap: Array, photo_bounds: RelativeBox | None) -> Array:
    """Resample a square grid over a screenshot's photo into a grid over the whole screenshot.

    Cells outside `photo_bounds` get the minimum of `heatmap`.
    """
    if photo_bounds is None:
        return heatmap
    grid_size = len(heatmap)
    cell_centers = (np.arange(grid_size) + 0.5) / grid_size

    def get_padded_indices(start: float, end: float) -> Array:
        indices = np.floor((cell_centers - start) / (end - start) * grid_size).clip(-1, grid_size) + 1
        return np.asarray(indices, int)

    x1, y1, x2, y2 = photo_bounds
    padded_heatmap = np.pad(heatmap, 1, constant_values=heatmap.min())
    return np.asarray(padded_heatmap[np.ix_(get_padded_indices(y1, y2), get_padded_indices(x1, x2))])
