"""Compute each feature once: cached in memory, and also on disk during training and evaluation."""

import io
import sqlite3
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from itertools import batched
from weakref import WeakKeyDictionary

import numpy as np
from cachetools import TTLCache

from harness.inputs.images import ImageInput
from harness.runtime import devices, hardware
from harness.runtime.embedding_only_image import EmbeddingOnlyImage
from harness.runtime.feature_store import open_feature_store
from harness.runtime.host_threads import iter_prefetched
from harness.runtime.openvino_model import CONVERSION_VERSION
from harness.types import Array
from harness.utils.hashing import compute_hash
from harness.utils.preemption import yield_control
from harness.utils.progress import track_progress

MAX_CACHED_TEXT_CHARACTERS = 40
MAX_CACHED_TEXTS = 10_000
TEXT_TTL_SECONDS = 1800
# Enough for the passages of one batch of requests, between two of the models that score it.
MAX_RECENT_TEXTS = 2048
RECENT_TEXT_TTL_SECONDS = 120
MIN_BATCHES_FOR_PROGRESS = 5

type BatchEncoder[T] = Callable[[list[T]], Sequence[Array] | Array]


class _ThreadState(threading.local):
    disk_store: sqlite3.Connection | None = None


class FeatureCache:
    """A thread-safe cache of encoder outputs.

    A feature is identified by an input and a namespace, which names the encoder, its weights and its
    precision. The features of an image stay in memory for the lifetime of its `ImageInput`. Nothing is
    written to disk outside `use_disk_store`.
    """

    def __init__(self) -> None:
        self._image_features: WeakKeyDictionary[ImageInput, dict[str, Array]] = WeakKeyDictionary()
        # The keys are hashes, so that the cache retains no user text.
        self._text_features: TTLCache[int, Array] = TTLCache(MAX_CACHED_TEXTS, TEXT_TTL_SECONDS)
        self._recent_text_features: TTLCache[int, Array] = TTLCache(MAX_RECENT_TEXTS, RECENT_TEXT_TTL_SECONDS)
        self._lock = threading.Lock()
        self._thread_state = _ThreadState()

    def __reduce__(self) -> tuple[type[FeatureCache], tuple[()]]:
        """Pickle as an empty cache."""
        return FeatureCache, ()

    def get_or_compute[T: (str, ImageInput)](
        self,
        namespace: str,
        items: Sequence[T],
        encode: BatchEncoder[T],
        batch_size: int,
        *,
        max_concurrency: int = 1,
    ) -> list[Array]:
        """Return one feature per item, encoding only the distinct items that are not cached.

        Args:
            namespace: Identifies `encode`. It is part of the key on disk, so changing it discards features.
            items: Texts or images. Texts are cached only on disk; see `get_or_compute_texts`.
            encode: Maps a batch of items to one array each.
            batch_size: The maximum number of items per call of `encode`.
            max_concurrency: With a GPU, up to this many calls of `encode` overlap in threads. Above 1,
                `encode` must be thread-safe, and does not see the disk store.

        Raises:
            FeatureCacheMissError: An `EmbeddingOnlyImage` has no embedding in `namespace`.
        """
        features: dict[T, Array] = {}
        missing_items: list[T] = []
        for item in dict.fromkeys(items):
            feature = self._lookup_feature(namespace, item)
            if feature is None:
                missing_items.append(item)
            else:
                features[item] = feature

        # Batching texts of similar length minimizes padding.
        missing_items.sort(key=lambda item: len(item) if isinstance(item, str) else 0)
        batches = [list(batch) for batch in batched(missing_items, batch_size, strict=False)]
        with closing(iter_prefetched(encode, batches, min(max_concurrency, len(batches)))) as batch_outputs:
            for batch in self._track_batches(batches):
                yield_control()
                batch_features = dict(zip(batch, next(batch_outputs), strict=True))
                self._write_to_disk(namespace, batch_features)
                features.update(batch_features)

        for item, feature in features.items():
            if isinstance(item, ImageInput):
                self.store_image_feature(namespace, item, feature)
        return [features[item] for item in items]

    def get_or_compute_texts(
        self, namespace: str, texts: Sequence[str], encode: BatchEncoder[str], batch_size: int
    ) -> list[Array]:
        """Like `get_or_compute`, but also cache short texts in memory, because a feed repeats hashtags."""
        keys = {text: hash((namespace, text)) for text in texts if len(text) <= MAX_CACHED_TEXT_CHARACTERS}
        features: dict[str, Array] = {}
        with self._lock:
            for text, key in keys.items():
                feature = self._text_features.get(key)
                if feature is not None:
                    features[text] = feature

        missing_texts = [text for text in texts if text not in features]
        computed_features = self.get_or_compute(namespace, missing_texts, encode, batch_size)
        with self._lock:
            for text, feature in zip(missing_texts, computed_features, strict=True):
                features[text] = feature
                if text in keys:
                    self._text_features[keys[text]] = feature.copy()  # A view would retain its whole batch.
        return [features[text] for text in texts]

    def store_image_feature(self, namespace: str, image: ImageInput, feature: Array) -> None:
        """Cache `feature` in memory for the lifetime of `image`."""
        with self._lock:
            self._image_features.setdefault(image, {})[namespace] = feature

    def store_recent_text_features(self, namespace: str, texts: Sequence[str], features: Array) -> None:
        """Briefly cache a second output of a forward pass, for another model of the same request."""
        with self._lock:
            for text, feature in zip(texts, features, strict=True):
                self._recent_text_features[hash((namespace, text))] = feature.copy()

    def detach_embeddings(self, image: ImageInput) -> EmbeddingOnlyImage:
        """Return the cached embeddings (1-D features) of `image.content`, without its pixels or its file."""
        if isinstance(image, EmbeddingOnlyImage):
            return image
        content = image.content  # This may decode the image and yield, so it is read before locking.
        with self._lock:
            features = dict(self._image_features.get(content, {}))
        return EmbeddingOnlyImage({name: array for name, array in features.items() if array.ndim == 1})

    def clear(self) -> None:
        """Discard the features in memory. The disk store is unaffected."""
        with self._lock:
            self._image_features.clear()
            self._text_features.clear()
            self._recent_text_features.clear()

    @contextmanager
    def use_disk_store(self) -> Iterator[None]:
        """Also read and write features on disk, in the calling thread only.

        Training and evaluation use this. Prediction does not, so uploads are never persisted.
        """
        previous_store = self._thread_state.disk_store
        with open_feature_store() as disk_store:
            self._thread_state.disk_store = disk_store
            try:
                yield
            finally:
                self._thread_state.disk_store = previous_store

    def _lookup_feature(self, namespace: str, item: str | ImageInput) -> Array | None:
        if isinstance(item, EmbeddingOnlyImage):
            return item.get_embedding(namespace)
        with self._lock:
            if isinstance(item, ImageInput):
                feature = self._image_features.get(item, {}).get(namespace)
            else:
                feature = self._recent_text_features.get(hash((namespace, item)))
        return self._read_from_disk(namespace, item) if feature is None else feature

    def _read_from_disk(self, namespace: str, item: str | ImageInput) -> Array | None:
        disk_store = self._thread_state.disk_store
        if disk_store is None:
            return None
        key = _compute_disk_key(namespace, item)
        row = disk_store.execute("SELECT value FROM features WHERE key = ?", [key]).fetchone()
        return np.load(io.BytesIO(row[0])) if row else None

    def _write_to_disk[T: (str, ImageInput)](self, namespace: str, features: Mapping[T, Array]) -> None:
        disk_store = self._thread_state.disk_store
        if disk_store is None:
            return
        rows = [(_compute_disk_key(namespace, item), _serialize_array(features[item])) for item in features]
        with disk_store:
            disk_store.executemany("INSERT OR REPLACE INTO features VALUES (?, ?)", rows)

    def _track_batches[T](self, batches: list[T]) -> Iterable[T]:
        """Show a progress bar for a long training or evaluation job, but never for a request."""
        if self._thread_state.disk_store is None or len(batches) < MIN_BATCHES_FOR_PROGRESS:
            return batches
        return track_progress(batches, "Encoding")


def _compute_disk_key(namespace: str, item: str | ImageInput) -> str:
    backend = devices.uses_gpu() or hardware.detect_int8_instructions()
    content = item.digest if isinstance(item, ImageInput) else item
    return compute_hash(namespace, CONVERSION_VERSION, backend, content)


def _serialize_array(array: Array) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()
