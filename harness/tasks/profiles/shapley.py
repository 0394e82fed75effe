"""Shapley values of a model that accepts NaN for a missing feature."""

from collections.abc import Callable

import numpy as np

from harness.types import Array

PERMUTATION_PAIR_COUNT = 32


def estimate_shapley_values(predict: Callable[[Array], Array], features: Array) -> tuple[float, Array]:
    """Return the output with every feature missing, and each feature's mean marginal contribution.

    The features are revealed in seeded, antithetic permutations. The two results sum to the output for
    `features` exactly, whatever the number of permutations.

    Args:
        predict: Maps shape (row_count, feature_count) to shape (row_count,).
        features: Shape (feature_count,).
    """
    feature_count = len(features)
    rng = np.random.default_rng(0)
    ranks = rng.permuted(np.tile(np.arange(feature_count), (PERMUTATION_PAIR_COUNT, 1)), axis=1)
    ranks = np.vstack([ranks, feature_count - 1 - ranks])
    # Shape (permutation_count, step_count, feature_count). Step 0 reveals no feature.
    is_revealed = ranks[:, None, :] < np.arange(feature_count + 1)[None, :, None]
    outputs = predict(np.where(is_revealed, features, np.nan).reshape(-1, feature_count))
    outputs = outputs.reshape(len(ranks), feature_count + 1)
    contributions = np.take_along_axis(np.diff(outputs, axis=1), ranks, axis=1)
    return float(outputs[0, 0]), contributions.mean(axis=0)
