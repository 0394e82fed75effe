"""Frozen text encoders. Every embedding is L2-normalized."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from itertools import batched, chain
from typing import TYPE_CHECKING

import numpy as np

from harness.modeling.vectors import l2_normalize
from harness.runtime.backbone import Backbone
from harness.runtime.batch_sizes import get_max_batch_tokens
from harness.runtime.calibration_data import SAMPLE_TEXTS, generate_sample_phrases
from harness.runtime.context import RuntimeContext
from harness.runtime.session import ExportSpec, InferenceSession
from harness.runtime.tokenization import (
    pad_sequences,
    run_length_bucketed,
    tokenize_truncated,
    tokenize_windows,
)
from harness.types import Array

if TYPE_CHECKING:
    from torch import nn

    from harness.modeling.text_tower import TextTower

TEXTS_PER_BATCH = 256
# Increment when `TextTower` changes, to invalidate its cached conversion and features.
TEXT_TOWER_VERSION = 2


class SentenceEncoder:
    """Any sentence-transformers model with mean pooling."""

    MAX_LENGTH = 128

    def __init__(self, backbone: Backbone, runtime: RuntimeContext) -> None:
        self.backbone = backbone
        self.runtime = runtime

    def encode_texts(self, texts: Sequence[str]) -> Array:
        """Return embeddings of shape (text_count, embedding_size). A long text is the mean of its windows."""
        namespace = f"text {self.backbone.identity} {self.runtime.precision_label}"
        encode = partial(
            _encode_windowed, self.backbone, self.MAX_LENGTH, self._session, self._encode_sequences
        )
        cache = self.runtime.feature_cache
        return np.array(cache.get_or_compute_texts(namespace, texts, encode, TEXTS_PER_BATCH))

    @cached_property
    def _session(self) -> InferenceSession:
        spec = ExportSpec(
            "sentence-encoder",
            self.backbone.identity,
            partial(self._build_module, self.backbone),
            partial(self._get_sample_inputs, self.backbone),
            is_capturable=self.backbone.is_capturable,
        )
        return InferenceSession(spec, self.runtime.precision)

    def _encode_sequences(self, sequences: list[list[int]]) -> Array:
        return run_length_bucketed(
            self._session, sequences, self.backbone.get_pad_token_id(), self.MAX_LENGTH
        )

    @staticmethod
    def _build_module(backbone: Backbone) -> nn.Module:
        from harness.modeling.towers import MeanPooledEncoder

        return MeanPooledEncoder(backbone.load())

    @classmethod
    def _get_sample_inputs(cls, backbone: Backbone) -> Sequence[Array]:
        sequences = tokenize_truncated(backbone, SAMPLE_TEXTS, cls.MAX_LENGTH)
        return pad_sequences(sequences, backbone.get_pad_token_id())


class SiglipTextEncoder:
    """The text half of `ImageTextEncoder`."""

    # SigLIP was trained on lowercase text padded to this length, and is inaccurate on any other input.
    MAX_LENGTH = 64
    PAD_TOKEN_ID = 0
    # Under OpenVINO, a short text is padded only to `REDUCED_LENGTH`. See `text_tower`.
    MAX_SHORT_TEXT_TOKENS = 6
    REDUCED_LENGTH = 36
    MIN_TOKENS_PER_BATCH = 16 * REDUCED_LENGTH

    def __init__(self, backbone: Backbone, runtime: RuntimeContext) -> None:
        self.backbone = backbone
        self.runtime = runtime

    def encode_texts(self, texts: Sequence[str]) -> Array:
        """Return embeddings of shape (text_count, embedding_size). A long text is the mean of its windows."""
        namespace = f"text {TEXT_TOWER_VERSION} {self.backbone.identity} {self.runtime.precision_label}"
        encode = partial(
            _encode_windowed, self.backbone, self.MAX_LENGTH, self._session, self._encode_sequences
        )
        lowercase_texts = [text.lower() for text in texts]
        cache = self.runtime.feature_cache
        return np.array(cache.get_or_compute_texts(namespace, lowercase_texts, encode, TEXTS_PER_BATCH))

    @cached_property
    def _session(self) -> InferenceSession:
        tower_identity = f"{self.MAX_SHORT_TEXT_TOKENS} {self.REDUCED_LENGTH} {TEXT_TOWER_VERSION}"
        spec = ExportSpec(
            "label-encoder",
            f"{self.backbone.identity} {tower_identity}",
            partial(self._build_module, self.backbone),
            partial(self._get_sample_inputs, self.backbone),
            prepare_export=partial(self._fit_reduced_length, self.backbone),
            is_capturable=self.backbone.is_capturable,
        )
        return InferenceSession(spec, self.runtime.precision)

    def _encode_sequences(self, sequences: list[list[int]]) -> Array:
        has_reduced_length = self._session.is_converted()
        indices_by_length: dict[int, list[int]] = {}
        for index, sequence in enumerate(sequences):
            is_reduced = has_reduced_length and len(sequence) <= self.MAX_SHORT_TEXT_TOKENS
            length = self.REDUCED_LENGTH if is_reduced else self.MAX_LENGTH
            indices_by_length.setdefault(length, []).append(index)

        embeddings: dict[int, Array] = {}
        for length, indices in indices_by_length.items():
            batch_size = max(get_max_batch_tokens(), self.MIN_TOKENS_PER_BATCH) // length
            for batch_indices in batched(indices, batch_size, strict=False):
                batch = [sequences[index] for index in batch_indices]
                input_ids, _ = pad_sequences(batch, self.PAD_TOKEN_ID, length)
                embeddings.update(zip(batch_indices, self._session.run(input_ids)[0], strict=True))
        return np.array([embeddings[index] for index in range(len(sequences))])

    @staticmethod
    def _build_module(backbone: Backbone) -> nn.Module:
        from harness.modeling.text_tower import TextTower

        return TextTower(backbone.load().text_model)

    @classmethod
    def _fit_reduced_length(cls, backbone: Backbone, tower: TextTower) -> None:
        import torch

        sequences = cls._tokenize_truncated(backbone, generate_sample_phrases())
        short_sequences = [ids for ids in sequences if len(ids) <= cls.MAX_SHORT_TEXT_TOKENS]
        input_ids, _ = pad_sequences(short_sequences, cls.PAD_TOKEN_ID, cls.MAX_LENGTH)
        tower.fit_reduced_length(torch.tensor(input_ids), cls.MAX_SHORT_TEXT_TOKENS, cls.REDUCED_LENGTH)

    @classmethod
    def _get_sample_inputs(cls, backbone: Backbone) -> Sequence[Array]:
        sequences = cls._tokenize_truncated(backbone, SAMPLE_TEXTS)
        input_ids, _ = pad_sequences(sequences, cls.PAD_TOKEN_ID, cls.MAX_LENGTH)
        return [input_ids]

    @classmethod
    def _tokenize_truncated(cls, backbone: Backbone, texts: Sequence[str]) -> list[list[int]]:
        return tokenize_truncated(backbone, [text.lower() for text in texts], cls.MAX_LENGTH)


def _encode_windowed(
    backbone: Backbone,
    max_length: int,
    session: InferenceSession,
    encode_sequences: Callable[[list[list[int]]], Array],
    texts: list[str],
) -> Array:
    """Return the normalized mean of each text's normalized window embeddings."""
    session.start_loading()  # The tokenizer takes as long to load.
    windows_per_text = [tokenize_windows(backbone, text, max_length) for text in texts]
    window_embeddings = l2_normalize(encode_sequences(list(chain.from_iterable(windows_per_text))))
    start_indices = np.cumsum([0, *map(len, windows_per_text[:-1])])
    return l2_normalize(np.add.reduceat(window_embeddings, start_indices))
