"""Fit the linear heads of `meme-fusion`: one per meme dataset, and the verdict that they share."""

import random
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import block_diag
from sklearn.linear_model import LogisticRegression

from harness.tasks.tweets.meme_features import MIN_SCORE_DEVIATION, FeatureScaler, MemeInputs
from harness.training.estimators import create_folds
from harness.types import Array

MAX_ITERATIONS = 1000
DEFAULT_FALSE_POSITIVE_RATE = 0.05
# The standard deviation of the zero-shot score as a feature, which sets its relative regularization.
ZERO_SHOT_SCALE = 0.2
# With a zero-shot score, which transfers better between datasets, the embedding is regularized more.
RESIDUAL_EMBEDDING_SCALE = 0.7
# The weight of a source's confounders, relative to that of its derogatory rows.
CONFOUNDER_WEIGHT = 0.5


class LinearHead(NamedTuple):
    """Maps features to a logit per class.

    Attributes:
        weights: Shape (feature_count, class_count). They apply to the first `feature_count` features.
        bias: Shape (class_count,).
    """

    weights: Array
    bias: Array


def fit_head(
    features: sparse.csr_array, classes: Array, class_count: int, inverse_regularization: float
) -> LinearHead:
    """Fit a logistic regression with balanced class weights. An absent class gets probability 0.

    Raises:
        InputError: There are fewer than two classes, or a class has too few rows.
    """
    create_folds(classes)
    classifier = LogisticRegression(
        C=inverse_regularization, class_weight="balanced", max_iter=MAX_ITERATIONS
    )
    return _extract_head(classifier.fit(features, classes), class_count)


def fit_verdict_head(
    inputs: MemeInputs,
    scaler: FeatureScaler,
    labels: Array,
    sources: Sequence[str],
    inverse_regularization: float,
    false_positive_rates: Mapping[str, float],
    zero_shot_direction: Array | None = None,
) -> LinearHead:
    """Fit `derogatory` on every source, without the shortcuts that separate the sources.

    Each label of each source has the same total weight, so "is a Bengali meme" predicts nothing. The
    n-grams are not used, since they learn names and topics. Benign confounders (Kiela et al., 2020)
    make an image insufficient without its words.

    Args:
        labels: 1 for derogatory and 0 otherwise, or negative if unlabelled. Shape (row_count,).
        sources: The dataset of each row.
        false_positive_rates: By source, the largest fraction of its harmless rows that may be flagged in
            cross-validation. The bias is lowered until every source meets its rate.
        zero_shot_direction: Shape (embedding_size,). An image's projection on it is a further feature.

    Raises:
        InputError: A label has too few rows.
    """
    row_indices = np.flatnonzero(labels >= 0)
    confounders = _sample_confounders(labels, sources) if inputs.log_odds.shape[1] else {}
    image_indices = np.array([*row_indices, *confounders])
    text_indices = np.array([*row_indices, *confounders.values()])
    projection = _build_projection(inputs, zero_shot_direction)
    features = scaler.transform_dense(inputs.embeddings[image_indices], inputs.log_odds[text_indices])
    features = features @ projection
    targets = labels[text_indices]
    strata = [
        (sources[image_index], labels[image_index], image_index == text_index)
        for image_index, text_index in zip(image_indices, text_indices, strict=True)
    ]
    stratum_sizes = Counter(strata)
    weights = np.array([len(strata) / len(stratum_sizes) / stratum_sizes[stratum] for stratum in strata])
    weights[len(row_indices) :] *= CONFOUNDER_WEIGHT
    classifier = LogisticRegression(C=inverse_regularization, max_iter=MAX_ITERATIONS)

    held_out_logits = np.zeros(len(labels))
    for _, fold_positions in create_folds(labels[row_indices]).split(row_indices, labels[row_indices]):
        held_out_indices = row_indices[fold_positions]
        is_training = ~np.isin(image_indices, held_out_indices)
        classifier.fit(features[is_training], targets[is_training], weights[is_training])
        held_out_logits[held_out_indices] = classifier.decision_function(features[fold_positions])

    classifier.fit(features, targets, weights)
    classifier.intercept_ -= _compute_threshold(held_out_logits, labels, sources, false_positive_rates)
    head = _extract_head(classifier, class_count=2)
    return LinearHead((projection @ head.weights).astype(np.float16), head.bias)


def _build_projection(inputs: MemeInputs, zero_shot_direction: Array | None) -> Array:
    """Return the linear map from the dense features to those of the verdict. It is folded into the head."""
    image_projection = np.eye(inputs.embeddings.shape[1])
    if zero_shot_direction is not None:
        scale = ZERO_SHOT_SCALE / max(MIN_SCORE_DEVIATION, (inputs.embeddings @ zero_shot_direction).std())
        image_projection = np.c_[RESIDUAL_EMBEDDING_SCALE * image_projection, scale * zero_shot_direction]
    return np.asarray(block_diag(image_projection, np.eye(inputs.log_odds.shape[1])), np.float32)


def _sample_confounders(labels: Array, sources: Sequence[str]) -> dict[int, int]:
    """Map a row to a harmless meme, whose words replace its own in a further harmless row.

    A derogatory row gets a meme of its own source. A source without derogatory rows, such as photos, has
    only bland words, so each of its rows gets a meme of any source.
    """
    meme_sources = {source for source, label in zip(sources, labels, strict=True) if label == 1}
    harmless_indices = _group_harmless_rows(labels, sources)
    meme_indices = [index for source in sorted(meme_sources) for index in harmless_indices.get(source, [])]
    rng = random.Random(0)
    confounders = {}
    for index, (source, label) in enumerate(zip(sources, labels, strict=True)):
        if label == 1 and source in harmless_indices:
            confounders[index] = rng.choice(harmless_indices[source])
        elif label == 0 and source not in meme_sources and meme_indices:
            confounders[index] = rng.choice(meme_indices)
    return confounders


def _compute_threshold(
    logits: Array, labels: Array, sources: Sequence[str], false_positive_rates: Mapping[str, float]
) -> float:
    """Return the lowest non-negative logit at which each source meets its false positive rate."""
    source_thresholds = [
        float(np.quantile(logits[indices], 1 - false_positive_rates.get(source, DEFAULT_FALSE_POSITIVE_RATE)))
        for source, indices in _group_harmless_rows(labels, sources).items()
    ]
    return max([0.0, *source_thresholds])


def _group_harmless_rows(labels: Array, sources: Sequence[str]) -> dict[str, list[int]]:
    indices_by_source = defaultdict(list)
    for index, source in enumerate(sources):
        if labels[index] == 0:
            indices_by_source[source].append(index)
    return dict(indices_by_source)


def _extract_head(classifier: LogisticRegression, class_count: int) -> LinearHead:
    weights = np.zeros((classifier.n_features_in_, class_count), np.float16)
    bias = np.full(class_count, -np.inf, np.float32)
    bias[classifier.classes_] = 0
    # A binary classifier has one row of coefficients, for its second class.
    fitted_classes = classifier.classes_[-len(classifier.coef_) :]
    weights[:, fitted_classes] = classifier.coef_.T
    bias[fitted_classes] = classifier.intercept_
    return LinearHead(weights, bias)
