"""Calibration of a face embedder's similarity scores."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from scipy.special import expit, softmax

from harness.errors import InputError
from harness.modeling.clustering import compute_similarity
from harness.training.platt_scaling import fit_platt_scaling
from harness.types import Array
from harness.utils.arrays import load_array_group, save_array_groups

THRESHOLDS_FILE = "thresholds.safetensors"
FALSE_MATCH_RATES = (1e-5, 1e-4, 1e-3, 1e-2)
# The target fraction of impostors who get a name, at any gallery size. It is half of the documented 1%.
FALSE_IDENTIFICATION_RATE = 0.005
MAX_CROSS_COMPARED_FACES = 4000
PUBLISHED_SLOPE = 20.0


@dataclass(frozen=True)
class FaceThresholds:
    """Similarity thresholds for verification (1:1) and open-set identification (1:N)."""

    verification: Array
    """The similarity at which the probability of a match is 0.5. A 0-d array."""
    slope: Array
    """The log-odds of a match per unit of similarity. A 0-d array."""
    impostor_quantiles: Array
    """The similarity that pairs of different people exceed at each of `FALSE_MATCH_RATES`."""

    @classmethod
    def from_published(cls, verification: float, identification: float) -> Self:
        """Return uncalibrated thresholds that use `identification` at false match rates up to 0.001."""
        impostor_quantiles = np.array([identification, identification, identification, verification])
        return cls(np.array(verification), np.array(PUBLISHED_SLOPE), impostor_quantiles)

    @classmethod
    def fit(cls, embedding_pairs: Array, identity_pairs: Array, is_same: Array) -> Self:
        """Calibrate by Platt scaling, and measure the impostor distribution.

        Args:
            embedding_pairs: Shape (pair_count, 2, embedding_size).
            identity_pairs: Shape (pair_count, 2): the name of each face, or "" if it is unknown.
            is_same: Shape (pair_count,): whether both faces are of one person.

        Raises:
            InputError: `is_same` has only one class.
        """
        if len(set(is_same)) < 2:
            raise InputError(
                "Calibration needs pairs of one person and pairs of two; "
                f"`same` is true in {int(np.sum(is_same))} of {len(is_same)} pairs."
            )
        similarities = 1 - np.square(embedding_pairs[:, 0] - embedding_pairs[:, 1]).sum(1) / 2
        mean = similarities.mean()
        standard_deviation = similarities.std()
        slope, intercept = fit_platt_scaling((similarities - mean) / standard_deviation, is_same)
        if (identity_pairs != "").all():
            impostor_similarities = _cross_compare_impostors(embedding_pairs, identity_pairs)
        else:
            impostor_similarities = similarities[~is_same]
        return cls(
            verification=np.array(mean - intercept / slope * standard_deviation),
            slope=np.array(slope / standard_deviation),
            impostor_quantiles=np.quantile(impostor_similarities, 1 - np.array(FALSE_MATCH_RATES)),
        )

    @classmethod
    def load(cls, model_directory: Path) -> Self:
        return cls(**load_array_group(model_directory / THRESHOLDS_FILE, "thresholds"))

    def save(self, model_directory: Path) -> None:
        save_array_groups(model_directory / THRESHOLDS_FILE, thresholds=self)

    def compute_match_probability(self, similarity: float) -> float:
        """Return the probability that two faces with this `similarity` are of one person."""
        return float(expit(self.slope * (similarity - self.verification)))

    def compute_threshold(self, false_match_rate: float) -> float:
        """Return the similarity that impostors exceed at `false_match_rate`, and at least `verification`."""
        quantile = np.interp(np.log(false_match_rate), np.log(FALSE_MATCH_RATES), self.impostor_quantiles)
        return max(float(self.verification), float(quantile))

    def compute_identification_threshold(self, gallery_size: int) -> float:
        """Return the threshold for a gallery of `gallery_size` people, with a Bonferroni correction.

        It is at least the similarity at which a member is as probable as someone outside the gallery.
        """
        even_odds_similarity = float(self.verification + np.log(gallery_size) / self.slope)
        return max(even_odds_similarity, self.compute_threshold(FALSE_IDENTIFICATION_RATE / gallery_size))

    def compute_identification_probabilities(self, similarities: Array) -> Array:
        """Return the posterior probability that a face is each member of a gallery.

        The prior is 0.5 for someone outside the gallery, and equal among its members. So a probability
        falls as the gallery grows, and when the face also resembles another member.

        Args:
            similarities: Shape (gallery_size,): the face's similarity to each member.
        """
        log_likelihood_ratios = self.slope * (similarities - self.verification)
        return np.asarray(softmax(np.append(log_likelihood_ratios, np.log(len(similarities))))[:-1])


def _cross_compare_impostors(embedding_pairs: Array, identity_pairs: Array) -> Array:
    """Return the similarity of every two faces of different people, which resolves lower error rates."""
    embeddings = embedding_pairs.reshape(len(embedding_pairs) * 2, -1)[:MAX_CROSS_COMPARED_FACES]
    identities = identity_pairs.ravel()[:MAX_CROSS_COMPARED_FACES]
    return np.asarray(compute_similarity(embeddings, embeddings)[identities[:, None] < identities])
