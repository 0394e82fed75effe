"""An LSTM captioner conditioned on the embedding of a frozen image encoder."""

import json
import re
from collections import Counter
from itertools import batched
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from safetensors.numpy import load_file
from scipy.special import expit, log_softmax

from harness.inputs.images import ImageInput
from harness.inputs.records import Profile
from harness.modeling.image_encoders import ImageEncoder
from harness.runtime.tokenization import pad_sequences
from harness.tasks.base import MethodContext, TrainingData
from harness.tasks.captioning.base import (
    MAX_VALIDATION_IMAGES,
    WEIGHTS_FILE,
    Captioner,
    collect_captioned_images,
)
from harness.tasks.captioning.beam_search import BeamSearch, DecoderState
from harness.tasks.captioning.config import LstmCaptionerConfig
from harness.tasks.captioning.schema import CaptionCandidate, CaptionedImage, CaptionLabels, SearchOptions
from harness.training.config import TrainingSummary
from harness.types import Array

if TYPE_CHECKING:
    from torch import Tensor

VOCABULARY_FILE = "vocabulary.json"
SPECIAL_TOKENS = ("<end>", "<unknown>")
END_TOKEN_ID = 0  # Also the start token and the padding token.
UNKNOWN_TOKEN_ID = 1
LAYER_NORM_EPSILON = 1e-5
VALIDATION_BATCH_SIZE = 64


class _TrainingSample(NamedTuple):
    image_embedding: Array
    token_ids: list[int]


class NumpyLstmDecoder:
    """Runs a trained `LstmDecoder` in NumPy, since importing torch costs more than a hundred captions."""

    def __init__(self, weights_path: Path) -> None:
        self.weights = {name: tensor.astype(np.float32) for name, tensor in load_file(weights_path).items()}

    def decode_first_token(self, image_embeddings: Array) -> tuple[Array, DecoderState]:
        """Return the first token's log-probabilities and the state after the start token.

        Args:
            image_embeddings: Shape (image_count, feature_count).
        """
        centered = image_embeddings - image_embeddings.mean(1, keepdims=True)
        normalized = centered / np.sqrt(image_embeddings.var(1, keepdims=True) + LAYER_NORM_EPSILON)
        scaled = (
            normalized * self.weights["image_projection.0.weight"] + self.weights["image_projection.0.bias"]
        )
        image_state = self._apply_linear(scaled, "image_projection.2.weight", "image_projection.2.bias")
        initial_state = [image_state, np.zeros_like(image_state), np.zeros_like(image_state)]
        return self.decode_next_token(np.full(len(image_embeddings), END_TOKEN_ID), initial_state)

    def decode_next_token(self, token_ids: Array, state: DecoderState) -> tuple[Array, DecoderState]:
        """Return log-probabilities of shape (row_count, vocabulary_size) and the new state.

        Args:
            token_ids: The last token of each hypothesis, with shape (row_count,).
            state: The projected image, hidden state and cell state, each (row_count, hidden_size).
        """
        image_state, hidden_state, cell_state = state
        inputs = self.weights["embed.weight"][token_ids] + image_state
        gates = self._apply_linear(inputs, "lstm.weight_ih_l0", "lstm.bias_ih_l0")
        gates += self._apply_linear(hidden_state, "lstm.weight_hh_l0", "lstm.bias_hh_l0")
        input_gate, forget_gate, cell_gate, output_gate = np.split(gates, 4, axis=1)
        cell_state = expit(forget_gate) * cell_state + expit(input_gate) * np.tanh(cell_gate)
        hidden_state = expit(output_gate) * np.tanh(cell_state)
        logits = self._apply_linear(hidden_state, "output_projection.1.weight", "output_projection.1.bias")
        log_probs = log_softmax(logits, axis=1)
        log_probs[:, UNKNOWN_TOKEN_ID] = -np.inf
        return log_probs, [image_state, hidden_state, cell_state]

    def _apply_linear(self, inputs: Array, weight_key: str, bias_key: str) -> Array:
        return np.asarray((self.weights[weight_key] @ inputs.T).T + self.weights[bias_key])


class LstmCaptioner(Captioner):
    """The papers' first captioner: frozen image features, a word-level LSTM and beam search."""

    required_backbones = ("image",)
    uses_training_loop = True

    def __init__(self, context: MethodContext) -> None:
        super().__init__(context)
        self.config = LstmCaptionerConfig(**context.settings)
        self.encoder = ImageEncoder(context.backbones["image"], context.runtime)

    def fit(self, data: TrainingData[Profile, CaptionLabels], model_directory: Path) -> TrainingSummary:
        from harness.tasks.captioning.lstm_network import LstmDecoder
        from harness.training.loop import compute_mean_loss, train
        from harness.training.weights import save_trainable_weights

        training_images = collect_captioned_images(data.train)
        validation_images = collect_captioned_images(data.validation)[:MAX_VALIDATION_IMAGES]
        vocabulary = _build_vocabulary(training_images, self.config.min_word_count)
        training_samples = self._create_samples(training_images, vocabulary)
        validation_samples = self._create_samples(validation_images, vocabulary)
        validation_batches = list(batched(validation_samples, VALIDATION_BATCH_SIZE, strict=False))
        feature_count = len(training_samples[0].image_embedding)
        model, summary = train(
            lambda: LstmDecoder(END_TOKEN_ID, feature_count, len(vocabulary), self.config.width),
            training_samples,
            _collate_samples,
            lambda model: -compute_mean_loss(model, validation_batches, _collate_samples),
            self.config.recipe,
            data.checkpoint_path,
            get_length=lambda sample: len(sample.token_ids),
            max_steps=data.max_steps,
        )
        save_trainable_weights(model, model_directory / WEIGHTS_FILE)
        shape = {"features": feature_count, "words": len(vocabulary), "width": self.config.width}
        (model_directory / VOCABULARY_FILE).write_text(json.dumps({"shape": shape, "words": vocabulary}))
        return summary

    def load(self, model_directory: Path) -> None:
        super().load(model_directory)
        self.vocabulary: list[str] = json.loads((model_directory / VOCABULARY_FILE).read_text())["words"]
        self.decoder = NumpyLstmDecoder(model_directory / WEIGHTS_FILE)

    def generate_candidates(
        self, images: list[ImageInput], options: SearchOptions
    ) -> list[list[CaptionCandidate]]:
        search = BeamSearch(
            step=self.decoder.decode_next_token,
            detokenize=self._detokenize,
            end_token_id=END_TOKEN_ID,
            max_tokens=self.config.max_tokens,
            length_bonus=self.config.length_bonus,
            options=options,
        )
        log_probs, state = self.decoder.decode_first_token(self.encoder.encode_images(images))
        return search.generate_candidates(log_probs, state)

    def _create_samples(
        self, captioned_images: list[CaptionedImage], vocabulary: list[str]
    ) -> list[_TrainingSample]:
        """Return one sample per reference caption."""
        id_by_word = {word: token_id for token_id, word in enumerate(vocabulary)}
        image_embeddings = self.encoder.encode_images([image for image, _ in captioned_images])
        samples = []
        for image_embedding, (_, captions) in zip(image_embeddings, captioned_images, strict=True):
            for caption in captions:
                token_ids = [id_by_word.get(word, UNKNOWN_TOKEN_ID) for word in _split_words(caption)]
                samples.append(_TrainingSample(image_embedding, [*token_ids, END_TOKEN_ID]))
        return samples

    def _detokenize(self, token_ids: list[int]) -> str:
        return " ".join(self.vocabulary[token_id] for token_id in token_ids)


def _split_words(caption: str) -> list[str]:
    return re.findall(r"[\w'-]+", caption.lower())


def _build_vocabulary(captioned_images: list[CaptionedImage], min_word_count: int) -> list[str]:
    word_counts: Counter[str] = Counter()
    for _, captions in captioned_images:
        for caption in captions:
            word_counts.update(_split_words(caption))
    return [*SPECIAL_TOKENS, *(word for word, count in word_counts.items() if count >= min_word_count)]


def _collate_samples(samples: list[_TrainingSample]) -> dict[str, Tensor]:
    import torch

    target_ids, attention_mask = pad_sequences([sample.token_ids for sample in samples], END_TOKEN_ID)
    return {
        "image_embeddings": torch.from_numpy(np.array([sample.image_embedding for sample in samples])),
        "target_ids": torch.from_numpy(target_ids),
        "attention_mask": torch.from_numpy(attention_mask),
    }
