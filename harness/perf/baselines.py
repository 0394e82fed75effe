"""The speed baselines: each workload in standard libraries, in float32 and optimized."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple
from unittest.mock import patch

import torch
import transformers
from transformers.image_utils import load_image

from harness.catalog.cards import Catalog
from harness.catalog.models import Model
from harness.perf.peers import HashtagPeer, TweetPeer
from harness.runtime.backbone import Backbone
from harness.runtime.devices import get_device, uses_gpu
from harness.types import JsonObject

# The batch sizes that are tried besides 1. A peer's variants are tuned, and the stock pipeline's are typical.
STOCK_TEXT_BATCH_SIZE = 32
CPU_TEXT_BATCH_SIZES = (8, 32)
GPU_TEXT_BATCH_SIZES = (256, 1024)
CPU_IMAGE_BATCH_SIZES = (4, 16)
GPU_IMAGE_BATCH_SIZES = (32, 128)
CAPTION_TOKEN_COUNT = 12

type PredictFunction = Callable[[Sequence[JsonObject]], object]


class Variant(NamedTuple):
    """One configuration of a baseline, and the numbers of rows per call on which it is measured."""

    predict: PredictFunction
    min_rows: int = 1
    max_rows: float = math.inf


@dataclass(frozen=True)
class Baselines:
    """The baselines of a workload. Each list holds variants, of which the fastest is reported.

    Attributes:
        description: Describes `reference_runs`.
        peer_runs: The optimized baselines, by the name of their engine.
        clear_cache: Called before each measurement.
    """

    description: str
    reference_runs: list[Variant]
    peer_runs: dict[str, list[Variant]] = field(default_factory=dict)
    clear_cache: Callable[[], None] = lambda: None


def get_image_text_backbone(catalog: Catalog) -> Backbone:
    """Return the image-text backbone of the default hashtag model."""
    return catalog.get_model_card("hashtags").spec.backbones["image_text"]


def get_tweet_text_model(catalog: Catalog) -> Model:
    """Return the text classifier of the default tweet model."""
    return Model(catalog.get_model_card("tweets"), catalog).get_part("text")


def create_hashtag_baselines(catalog: Catalog) -> Baselines:
    """Zero-shot image classification, with the hashtags as the labels."""
    backbone = get_image_text_backbone(catalog)
    pipeline = _load_stock_pipeline("zero-shot-image-classification", backbone)

    def run_pipeline(rows: Sequence[JsonObject]) -> object:
        return [pipeline(str(row["image"]), candidate_labels=row["hashtags"]) for row in rows]

    peer = HashtagPeer(backbone)
    batch_sizes = GPU_IMAGE_BATCH_SIZES if uses_gpu() else CPU_IMAGE_BATCH_SIZES
    peer_runs = {
        name: _create_variants(partial(peer.predict, name), batch_sizes) for name in peer.engine_names
    }
    return Baselines("the zero-shot pipeline with SigLIP 2", [Variant(run_pipeline)], peer_runs)


def create_tweet_baselines(catalog: Catalog) -> Baselines:
    """Text classification with one head on the default model's backbone."""
    backbone = get_tweet_text_model(catalog).backbones["text"]
    pipeline = _load_stock_pipeline("text-classification", backbone)

    def run_pipeline(rows: Sequence[JsonObject], batch_size: int) -> object:
        return pipeline([row["text"] for row in rows], batch_size=batch_size, truncation=True)

    reference_runs = _create_variants(run_pipeline, [STOCK_TEXT_BATCH_SIZE])
    if not uses_gpu():  # On a CPU, padding may cost more than batching gains.
        reference_runs[0] = reference_runs[0]._replace(max_rows=math.inf)
    peer = TweetPeer(backbone)
    batch_sizes = GPU_TEXT_BATCH_SIZES if uses_gpu() else CPU_TEXT_BATCH_SIZES
    peer_runs = {
        name: _create_variants(partial(peer.predict, name), batch_sizes) for name in peer.engine_names
    }
    return Baselines("the text classification pipeline with one head", reference_runs, peer_runs)


def create_caption_baselines(catalog: Catalog) -> Baselines:
    """Fixed-length generation with BLIP-base. Its weights are random, since they do not affect the time."""
    model: Any = transformers.BlipForConditionalGeneration(transformers.BlipConfig())
    model.eval().to(get_device())
    processor = transformers.BlipImageProcessor()

    def generate_captions(rows: Sequence[JsonObject]) -> None:
        for row in rows:
            inputs = processor(load_image(str(row["image"])), return_tensors="pt").to(get_device())
            model.generate(**inputs, min_new_tokens=CAPTION_TOKEN_COUNT, max_new_tokens=CAPTION_TOKEN_COUNT)

    return Baselines(
        f"BLIP-base's architecture, one caption of {CAPTION_TOKEN_COUNT} tokens", [Variant(generate_captions)]
    )


def create_face_baselines(catalog: Catalog) -> Baselines:
    """Face detection with facenet-pytorch's MTCNN."""
    from facenet_pytorch import MTCNN

    # The weights in the facenet-pytorch package are in a format that `weights_only=True` rejects.
    with patch.object(torch, "load", partial(torch.load, weights_only=False)):
        detector = MTCNN(keep_all=True, device=get_device())

    def detect_faces(rows: Sequence[JsonObject]) -> object:
        return [detector.detect(load_image(str(row["image"]))) for row in rows]

    return Baselines("facenet-pytorch's MTCNN", [Variant(detect_faces)])


def create_float32_baselines(task_name: str, catalog: Catalog) -> Baselines:
    """The task's default model in float32, for a task that has no standard pipeline."""
    model = Model(catalog.get_model_card(task_name), catalog, "float32")
    return Baselines(
        "the same models in float32 torch",
        [Variant(model.predict)],
        clear_cache=model.runtime.feature_cache.clear,
    )


def _load_stock_pipeline(task: str, backbone: Backbone) -> Any:
    return transformers.pipeline(task, str(backbone.get_directory()), device=get_device(), dtype="float32")


def _create_variants(predict: Callable[..., object], batch_sizes: Sequence[int]) -> list[Variant]:
    """Return a variant for single rows, and one for each of `batch_sizes`."""
    batched_variants = [Variant(partial(predict, batch_size=size), min_rows=2) for size in batch_sizes]
    return [Variant(partial(predict, batch_size=1), max_rows=1), *batched_variants]
