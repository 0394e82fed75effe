"""The optimized baselines: a stock model on each engine, with length-sorted batches and parallel decoding."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import batched
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from PIL import Image
from torch.utils.data import DataLoader, Dataset

from harness.modeling.image_encoders import load_sample_pixels
from harness.modeling.towers import PixelNormalizer
from harness.perf.peer_engines import load_engines
from harness.runtime.backbone import Backbone
from harness.runtime.calibration_data import SAMPLE_TEXTS
from harness.runtime.devices import uses_gpu
from harness.runtime.host_threads import get_thread_count
from harness.types import Array, JsonObject

MAX_TWEET_TOKENS = 128
SIGLIP_TEXT_LENGTH = 64
IMAGE_SIZE = 224
HASHTAGS_PER_IMAGE_IN_BATCH = 4


class TweetPeer:
    """A sequence classifier with one untrained head, on text that is not normalized."""

    def __init__(self, backbone: Backbone) -> None:
        self._tokenizer = transformers.AutoTokenizer.from_pretrained(backbone.get_directory())
        encoding = self._tokenizer(
            list(SAMPLE_TEXTS),
            padding=True,
            truncation=True,
            max_length=MAX_TWEET_TOKENS,
            return_tensors="np",
        )
        self._engines = load_engines(
            "tweets",
            backbone.identity,
            lambda: _TextModel(backbone.load("AutoModelForSequenceClassification"), "logits"),
            [encoding["input_ids"], encoding["attention_mask"]],
        )
        self.engine_names = list(self._engines)

    def predict(self, engine_name: str, rows: Sequence[JsonObject], batch_size: int) -> Array:
        """Return the logits of each row."""
        texts = [row["text"] for row in rows]
        sequences = self._tokenizer(texts, truncation=True, max_length=MAX_TWEET_TOKENS)["input_ids"]
        order = np.argsort([len(sequence) for sequence in sequences])
        logits = []
        for indices in batched(order, batch_size, strict=False):
            batch = self._tokenizer.pad({"input_ids": [sequences[index] for index in indices]})
            inputs = [np.array(batch[name], np.int64) for name in ("input_ids", "attention_mask")]
            logits.append(self._engines[engine_name](*inputs))
        return np.concatenate(logits)[np.argsort(order)]


class HashtagPeer:
    """SigLIP's zero-shot scores. It encodes each distinct hashtag once, and does not read the caption."""

    def __init__(self, backbone: Backbone) -> None:
        self._tokenizer = transformers.AutoTokenizer.from_pretrained(backbone.get_directory())
        self._image_engines = load_engines(
            "images", backbone.identity, lambda: _ImageModel(backbone), load_sample_pixels(IMAGE_SIZE)
        )
        self._text_engines = load_engines(
            "hashtags",
            backbone.identity,
            lambda: _TextModel(backbone.load().text_model, "pooler_output"),
            [self._tokenize_texts(SAMPLE_TEXTS)],
        )
        self._path_batches: list[Sequence[Path]] = []
        self.engine_names = list(self._image_engines)

    def predict(self, engine_name: str, rows: Sequence[JsonObject], batch_size: int) -> list[Array]:
        """Return the similarity of each row's image with each of its hashtags."""
        image_embeddings = self.encode_images(engine_name, [row["image"] for row in rows], batch_size)
        tags = dict.fromkeys(tag for row in rows for tag in row["hashtags"])
        tag_embeddings: dict[str, Array] = {}
        tags_per_batch = len(tags) if len(rows) == 1 else HASHTAGS_PER_IMAGE_IN_BATCH * batch_size
        for batch in batched(tags, tags_per_batch, strict=False):
            embeddings = self._text_engines[engine_name](self._tokenize_texts(batch))
            tag_embeddings.update(zip(batch, embeddings, strict=True))
        return [
            np.array([tag_embeddings[tag] for tag in row["hashtags"]]) @ image_embedding
            for row, image_embedding in zip(rows, image_embeddings, strict=True)
        ]

    def encode_images(self, engine_name: str, paths: Sequence[Path], batch_size: int) -> Array:
        """Return an unnormalized embedding of each image."""
        self._path_batches[:] = batched(paths, batch_size, strict=False)
        pixel_batches: Iterable[Array]
        if uses_gpu() and len(paths) > 1:
            pixel_batches = (pixels.numpy() for pixels in self._loader)
        else:
            pixel_batches = (np.array(list(map(_decode_image, batch))) for batch in self._path_batches)
        return np.concatenate([self._image_engines[engine_name](pixels) for pixels in pixel_batches])

    @cached_property
    def _loader(self) -> DataLoader[Any]:
        """Decodes the current `_path_batches` in persistent worker processes."""
        batch_sampler: Any = self._path_batches
        return DataLoader(
            _ImageFiles(),
            batch_sampler=batch_sampler,
            num_workers=get_thread_count(),
            persistent_workers=True,
        )

    def _tokenize_texts(self, texts: Sequence[str]) -> Array:
        encoding = self._tokenizer(
            list(texts), padding="max_length", truncation=True, max_length=SIGLIP_TEXT_LENGTH
        )
        return np.array(encoding["input_ids"], np.int64)


class _ImageFiles(Dataset[Array]):
    def __getitem__(self, path: Path) -> Array:
        return _decode_image(path)


class _TextModel(torch.nn.Module):
    def __init__(self, model: Any, output_name: str) -> None:
        super().__init__()
        self.model = model
        self.output_name = output_name

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor | None = None) -> Any:
        return getattr(self.model(input_ids=input_ids, attention_mask=attention_mask), self.output_name)


class _ImageModel(torch.nn.Module):
    def __init__(self, backbone: Backbone) -> None:
        super().__init__()
        self.normalizer = PixelNormalizer(backbone)
        self.model = backbone.load().vision_model

    def forward(self, pixels: torch.Tensor) -> Any:
        return self.model(pixel_values=self.normalizer(pixels)).pooler_output


def _decode_image(path: Path) -> Array:
    """Decode a JPEG at the smallest scale that covers the model's input, which is Pillow's fastest way."""
    with Image.open(path) as image:
        image.draft("RGB", (IMAGE_SIZE, IMAGE_SIZE))
        return np.array(image.convert("RGB").resize((IMAGE_SIZE, IMAGE_SIZE), Image.Resampling.BILINEAR))
