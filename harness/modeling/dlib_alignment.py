"""dlib's five-point face alignment, in NumPy.

A point is the complex number x + iy, so a similarity transform is a multiplication and an addition.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from harness.types import Array

CHIP_SIZE = 150
CHIP_PADDING = 0.25
# The corners of both eyes and the base of the nose, in a unit square before padding.
LANDMARK_TEMPLATE = np.array(
    [0.8595675 + 0.2134982j, 0.6460605 + 0.2289674j, 0.1205751 + 0.2137275j, 0.3340851 + 0.2290642j,
     0.4901123 + 0.6277975j]
)  # fmt: skip


@dataclass(frozen=True)
class ShapePredictor:
    """A cascade of regression forests on differences of pixel intensities (Kazemi and Sullivan 2014).

    Coordinates are relative to the face's square, with x and y interleaved on the last axis.
    """

    mean_shape: Array
    """Shape (2 * landmark_count,)."""
    split_indices: Array
    """Shape (stage_count, tree_count, split_count, 2): the samples that each node compares."""
    split_thresholds: Array
    """Shape (stage_count, tree_count, split_count), with each tree in breadth-first order."""
    leaf_offsets: Array
    """Shape (stage_count, tree_count, split_count + 1, 2 * landmark_count)."""
    anchor_indices: Array
    """Shape (stage_count, sample_count): the landmark that each sample moves with."""
    sample_offsets: Array
    """Shape (stage_count, 2 * sample_count): each sample's offset from its anchor, in the mean shape."""

    def predict_landmarks(self, pixels: Array, margin: int) -> Array:
        """Return the complex pixel coordinates of the landmarks.

        Args:
            pixels: A square uint8 RGB crop.
            margin: The distance from the top left of `pixels` to that of the face's centered square.
        """
        origin = complex(margin, margin)
        face_size = len(pixels) - 2 * margin
        # The border of zeros is the intensity of a sample outside the crop.
        intensities = np.pad(pixels.sum(2, dtype=np.int16) // 3, 1)
        _, tree_count, split_count = self.split_thresholds.shape
        trees = np.arange(tree_count)
        mean_shape = self.mean_shape.view(np.complex64)
        shape = mean_shape
        for stage, anchor_indices in enumerate(self.anchor_indices):
            rotation_and_scale, _ = fit_similarity(mean_shape, shape)
            samples = shape[anchor_indices] + rotation_and_scale * self.sample_offsets[stage].view(
                np.complex64
            )
            points = np.round(origin + face_size * samples)
            rows, columns = np.clip([points.imag, points.real], -1, len(pixels)).astype(int) + 1
            values = intensities[rows, columns]
            nodes = np.zeros(tree_count, int)
            while nodes[0] < split_count:
                first_values, second_values = values[self.split_indices[stage, trees, nodes]].T
                is_left = first_values - second_values > self.split_thresholds[stage, trees, nodes]
                nodes = 2 * nodes + 2 - is_left
            shape = shape + self.leaf_offsets[stage, trees, nodes - split_count].sum(0).view(np.complex64)
        return np.asarray(origin + face_size * shape)


def fit_similarity(source_points: Array, target_points: Array) -> tuple[complex, complex]:
    """Return the least-squares `factor` and `offset` of `target = factor * source + offset`."""
    centered_points = source_points - source_points.mean()
    factor = np.vdot(centered_points, target_points) / np.vdot(centered_points, centered_points)
    return complex(factor), complex(target_points.mean() - factor * source_points.mean())


def extract_chip(pixels: Array, landmarks: Array) -> Array:
    """Return the network's input, of shape (CHIP_SIZE, CHIP_SIZE, 3), for the complex `landmarks`."""
    template = CHIP_SIZE * (LANDMARK_TEMPLATE + CHIP_PADDING * (1 + 1j)) / (1 + 2 * CHIP_PADDING)
    factor, offset = fit_similarity(template, landmarks)
    center = factor * CHIP_SIZE / 2 * (1 + 1j) + offset
    # dlib's rectangles include both edges, so the distance between their corners is one pixel less.
    step = factor * (CHIP_SIZE - 1 / max(abs(factor), 1e-6)) / (CHIP_SIZE - 1)
    top_left = center - step * (CHIP_SIZE - 1) / 2 * (1 + 1j)
    transform = np.array([[step.real, -step.imag, top_left.real], [step.imag, step.real, top_left.imag]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return np.asarray(cv2.warpAffine(pixels, transform, (CHIP_SIZE, CHIP_SIZE), flags=flags))
