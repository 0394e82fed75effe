"""Frozen image and image-text encoders. Every image and text embedding is L2-normalized."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from harness.inputs.images import ImageInput
from harness.modeling.text_encoders import SiglipTextEncoder
from harness.modeling.vectors import l2_normalize
from harness.runtime.backbone import Backbone
from harness.runtime.batch_sizes import get_image_batch_size
from harness.runtime.calibration_data import load_sample_images
from harness.runtime.context import RuntimeContext
from harness.runtime.host_threads import map_in_threads
from harness.runtime.session import ExportSpec, InferenceSession
from harness.types import Array

if TYPE_CHECKING:
    from torch import nn

# With a GPU, one batch is decoded while another is encoded.
CONCURRENT_BATCHES = 2
# Patch features are stored as int8 multiples of this value.
PATCH_QUANTIZATION_STEP = 1 / 32


def resize_images(images: Sequence[ImageInput], image_size: int) -> Array:
    """Return uint8 RGB pixels of shape (image_count, image_size, image_size, 3)."""
    size = (image_size, image_size)
    return np.array(
        map_in_threads(
            lambda image: np.asarray(image.decode().resize(size, Image.Resampling.BILINEAR)), images
        )
    )


def load_sample_pixels(image_size: int, selection: slice = slice(None)) -> list[Array]:
    """Return a `selection` of the calibration images as the sample inputs of an `ExportSpec`."""
    return [resize_images(load_sample_images()[selection], image_size)]


class ImageEncoder:
    """Any transformers vision model that has a pooled output."""

    def __init__(self, backbone: Backbone, runtime: RuntimeContext) -> None:
        self.backbone = backbone
        self.runtime = runtime

    @cached_property
    def image_size(self) -> int:
        """The width and height of the model's input, in pixels."""
        size = self.backbone.load_image_config()["size"]
        if isinstance(size, dict):
            return int(size.get("height") or size["shortest_edge"])
        return int(size)

    def encode_images(self, images: Sequence[ImageInput]) -> Array:
        """Return embeddings of shape (image_count, embedding_size)."""

        def encode_batch(batch: list[ImageInput]) -> Array:
            return l2_normalize(self._run_image_tower(batch, output_count=1)[0])

        embeddings = self.runtime.feature_cache.get_or_compute(
            self._image_namespace,
            images,
            encode_batch,
            get_image_batch_size(),
            max_concurrency=CONCURRENT_BATCHES,
        )
        return np.array(embeddings)

    @property
    def _image_namespace(self) -> str:
        # "picture" is part of the keys of existing disk caches, here and in the `ExportSpec` below.
        return f"picture {self.backbone.identity} {self.runtime.precision_label}"

    @cached_property
    def _image_session(self) -> InferenceSession:
        spec = ExportSpec(
            "picture-encoder",
            self.backbone.identity,
            partial(_build_image_tower, self.backbone),
            partial(load_sample_pixels, self.image_size),
            is_capturable=self.backbone.is_capturable,
        )
        return InferenceSession(spec, self.runtime.precision)

    def _run_image_tower(self, images: Sequence[ImageInput], output_count: int = 2) -> list[Array]:
        """Return the pooled outputs and the patch states."""
        return self._image_session.run(resize_images(images, self.image_size), output_count=output_count)


class ImageTextEncoder(ImageEncoder):
    """A SigLIP model, which embeds images and texts in the same space."""

    TEXT_LENGTH = SiglipTextEncoder.MAX_LENGTH

    def __init__(self, backbone: Backbone, runtime: RuntimeContext) -> None:
        super().__init__(backbone, runtime)
        self._text_encoder = SiglipTextEncoder(backbone, runtime)
        self._region_session: InferenceSession | None = None
        self._patch_sessions: dict[str, InferenceSession] = {}

    def encode_texts(self, texts: Sequence[str]) -> Array:
        """Return embeddings of shape (text_count, embedding_size)."""
        return self._text_encoder.encode_texts(texts)

    def encode_regions(self, image: ImageInput) -> Array:
        """Return the mean embedding of each patch's neighborhood, of shape (rows, columns, embedding_size).

        The same forward pass gives the embedding of the whole image, which is cached.
        """
        pooled_output, patch_states = self._run_image_tower([image])
        embedding = l2_normalize(pooled_output)[0]
        self.runtime.feature_cache.store_image_feature(self._image_namespace, image, embedding)
        grid_size = round(patch_states.shape[1] ** 0.5)
        if self._region_session is None:
            sample_shape = (2, *patch_states.shape[1:])
            spec = ExportSpec(
                "region-embedder",
                self.backbone.identity,
                partial(_build_region_pooler, self.backbone, grid_size),
                lambda: [np.zeros(sample_shape, np.float32)],
                quantization="none",
            )
            self._region_session = InferenceSession(spec, self.runtime.precision)
        region_embeddings = self._region_session.run(patch_states)[0]
        return region_embeddings.reshape(grid_size, grid_size, -1)

    def encode_patches(
        self, images: Sequence[ImageInput], image_size: int, depths: Sequence[int]
    ) -> list[Array]:
        """Return the hidden states of each image's patches.

        Args:
            images: The images to encode.
            image_size: The input resolution, which may differ from the model's.
            depths: The 1-based numbers of the layers whose outputs are concatenated.

        Returns:
            For each image, an int8 array of shape (rows, columns, len(depths) * hidden_size), in units of
            `PATCH_QUANTIZATION_STEP`.
        """
        session = self._get_patch_session(image_size, depths)

        def encode_batch(batch: list[ImageInput]) -> Array:
            states = session.run(resize_images(batch, image_size))[0]
            quantized_states = (states / PATCH_QUANTIZATION_STEP).round().clip(-127, 127).astype(np.int8)
            _, patch_count, feature_count = states.shape
            return quantized_states.reshape(len(batch), round(patch_count**0.5), -1, feature_count)

        namespace = f"patches {session.spec.identity} {self.backbone.identity} {self.runtime.precision_label}"
        return self.runtime.feature_cache.get_or_compute(
            namespace, images, encode_batch, get_image_batch_size(1), max_concurrency=CONCURRENT_BATCHES
        )

    def _get_patch_session(self, image_size: int, depths: Sequence[int]) -> InferenceSession:
        identity = f"{self.backbone.identity} {image_size} {list(depths)}"
        if identity not in self._patch_sessions:
            spec = ExportSpec(
                "patch-encoder",
                identity,
                partial(_build_patch_tower, self.backbone, image_size, depths),
                partial(load_sample_pixels, image_size, slice(None, None, 2)),
                is_capturable=self.backbone.is_capturable,
            )
            self._patch_sessions[identity] = InferenceSession(spec, self.runtime.precision)
        return self._patch_sessions[identity]


def _build_image_tower(backbone: Backbone) -> nn.Module:
    from harness.modeling.towers import ImageTower

    return ImageTower(backbone)


def _build_region_pooler(backbone: Backbone, grid_size: int) -> nn.Module:
    from harness.modeling.towers import RegionPooler

    return RegionPooler(backbone.load().vision_model.head, grid_size)


def _build_patch_tower(backbone: Backbone, image_size: int, depths: Sequence[int]) -> nn.Module:
    from harness.modeling.towers import PatchTower

    return PatchTower(backbone, image_size, depths)
