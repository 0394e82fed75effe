"""Estimates from an image embedding how likely each content word is to occur in the image's caption.

This is the visual concept detector of Fang et al. (2015), as one logistic regression per word. Each
regression is regularized towards the word's text embedding, so that a rare word falls back to
zero-shot similarity.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load_file, save_file
from scipy.special import expit, log_expit

from harness.tasks.captioning.content_words import extract_content_words
from harness.types import Array

# Scales unit-length embeddings so that the weights and the biases have similar curvature.
FEATURE_SCALE = 10
MAX_ITERATIONS = 80
INT8_MAX = 127


@dataclass(frozen=True)
class WordDetector:
    """A linear model with `weights` of shape (word_count, embedding_size), and one bias per word."""

    words: list[str]
    weights: Array
    biases: Array

    @classmethod
    def fit(
        cls,
        words: list[str],
        word_embeddings: Array,
        image_embeddings: Array,
        targets: Array,
        l2_weight: float,
    ) -> Self:
        """Minimize the summed cross-entropy by L-BFGS.

        Args:
            word_embeddings: Shape (word_count, embedding_size), in the space of `image_embeddings`.
            image_embeddings: Shape (image_count, embedding_size).
            targets: The result of `compute_word_rates`.
            l2_weight: Penalizes the squared distance of the weights from the scaled `word_embeddings`.
        """
        from scipy.optimize import minimize

        mean_embedding = image_embeddings.mean(0)
        features = FEATURE_SCALE * (image_embeddings - mean_embedding)
        prior = word_embeddings - word_embeddings.mean(0)
        prior = prior / np.linalg.norm(prior)  # The one scale is then as well conditioned as a single weight.

        def unpack_parameters(parameters: Array) -> tuple[Array, Array, Array]:
            scale, biases, residuals = np.split(parameters.astype(np.float32), [1, 1 + len(words)])
            residuals = residuals.reshape(prior.shape)
            return scale * prior + residuals, biases, residuals

        def compute_loss_and_gradient(parameters: Array) -> tuple[float, Array]:
            weights, biases, residuals = unpack_parameters(parameters)
            logits = features @ weights.T + biases
            errors = expit(logits) - targets
            weight_gradient = errors.T @ features
            loss = _sum_cross_entropy(logits, targets) + l2_weight / 2 * np.square(residuals).sum(dtype=float)
            gradients = [
                (weight_gradient * prior).sum(),
                errors.sum(0),
                weight_gradient + l2_weight * residuals,
            ]
            return float(loss), np.concatenate(gradients, axis=None, dtype=float)

        initial_parameters = np.r_[
            FEATURE_SCALE * len(words) ** 0.5 / 2, np.log(targets.mean(0)), np.zeros(prior.size)
        ]
        solution = minimize(
            compute_loss_and_gradient,
            initial_parameters,
            jac=True,
            method="L-BFGS-B",
            options={"maxiter": MAX_ITERATIONS},
        )
        weights, biases, _ = unpack_parameters(solution.x)
        return cls(words, FEATURE_SCALE * weights, biases - FEATURE_SCALE * weights @ mean_embedding)

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read a file that `save` wrote."""
        tensors = load_file(path)
        words = tensors["words"].tobytes().decode().split()
        return cls(words, tensors["weights"] * tensors["scales"], tensors["biases"])

    def save(self, path: Path) -> None:
        """Write a safetensors file, with each word's weights quantized to INT8."""
        scales = np.abs(self.weights).max(1, keepdims=True, initial=1e-6) / INT8_MAX
        tensors: dict[str, Array] = {
            "words": np.frombuffer(" ".join(self.words).encode(), np.uint8),
            "weights": np.ascontiguousarray((self.weights / scales).round(), np.int8),
            "scales": scales.astype(np.float32),
            "biases": self.biases.astype(np.float32),
        }
        save_file(tensors, path)

    def compute_logits(self, image_embeddings: Array) -> Array:
        """Return shape (image_count, word_count)."""
        return np.asarray(image_embeddings @ self.weights.T + self.biases)

    def compute_loss(self, image_embeddings: Array, targets: Array) -> float:
        """Return the mean cross-entropy per image."""
        return _sum_cross_entropy(self.compute_logits(image_embeddings), targets) / len(targets)


def select_frequent_words(captions_by_image: Sequence[Sequence[str]], max_word_count: int) -> list[str]:
    """Return the most frequent content words. Each image has the same weight, whatever its caption count."""
    frequencies: Counter[str] = Counter()
    for captions in captions_by_image:
        frequencies.update(_compute_caption_fractions(captions))
    return sorted(frequencies, key=lambda word: (-frequencies[word], word))[:max_word_count]


def compute_word_rates(captions_by_image: Sequence[Sequence[str]], words: list[str]) -> Array:
    """Return the fraction of each image's captions that have each word. Shape (image_count, word_count)."""
    fractions_by_image = map(_compute_caption_fractions, captions_by_image)
    return np.array(
        [[fractions.get(word, 0) for word in words] for fractions in fractions_by_image], np.float32
    )


def _compute_caption_fractions(captions: Sequence[str]) -> dict[str, float]:
    counts = Counter(word for caption in captions for word in extract_content_words(caption))
    return {word: count / len(captions) for word, count in counts.items()}


def _sum_cross_entropy(logits: Array, targets: Array) -> float:
    return float(((1 - targets) * logits - log_expit(logits)).sum(dtype=float))
