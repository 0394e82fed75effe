"""Read dlib's binary serialization of a face recognition ResNet and of a shape predictor, without dlib.

These readers do not validate their input. Callers verify the checksum of each file first.
"""

import math
import re

import numpy as np

from harness.types import Array

# The name of a layer that has parameters, after its serialized length.
LAYER_NAME_PATTERN = re.compile(rb"\x01(?:\x05con_4|\x07affine_|\x07bn_con2|\x04fc_2)")
SIGN_BIT = 0x80
BYTE_COUNT_MASK = 0x0F
TENSOR_RANK = 4
# A view of a tensor is stored as a version and a shape.
ALIAS_TENSOR_INTEGER_COUNT = 1 + TENSOR_RANK


class DlibReader:
    """A cursor over serialized `data`."""

    def __init__(self, data: bytes, offset: int = 0) -> None:
        self.data = data
        self.offset = offset

    def read_integer(self) -> int:
        """Read a control byte with the sign and the byte count, then a little-endian magnitude."""
        control_byte = self.data[self.offset]
        start = self.offset + 1
        self.offset = start + (control_byte & BYTE_COUNT_MASK)
        magnitude = int.from_bytes(self.data[start : self.offset], "little")
        return -magnitude if control_byte & SIGN_BIT else magnitude

    def read_integers(self, count: int) -> list[int]:
        return [self.read_integer() for _ in range(count)]

    def read_float(self) -> float:
        """Read an integer mantissa and a binary exponent."""
        return math.ldexp(self.read_integer(), self.read_integer())

    def read_matrix(self) -> list[float]:
        """Return the elements in row-major order. Both dimensions are stored negated."""
        element_count = self.read_integer() * self.read_integer()
        return [self.read_float() for _ in range(element_count)]

    def read_tensor(self) -> Array:
        """Return the float32 elements as a 1-D array."""
        _version, *shape = self.read_integers(1 + TENSOR_RANK)
        elements = np.frombuffer(self.data, "<f4", math.prod(shape), self.offset)
        self.offset += elements.nbytes
        return elements


def read_resnet(data: bytes) -> dict[str, Array]:
    """Return the network's layers in order from the input, with each normalization folded in.

    Returns:
        `convolutions.N.weight`, flattened after its first axis, `convolutions.N.bias` and
        `projection.weight`.
    """
    *layer_matches, projection_match = LAYER_NAME_PATTERN.finditer(data)
    tensors = {}
    layer_pairs = zip(layer_matches[::2], layer_matches[1::2], strict=True)
    for index, (convolution_match, normalization_match) in enumerate(layer_pairs):
        reader = DlibReader(data, normalization_match.end())
        scale, shift = np.split(reader.read_tensor(), 2)
        if normalization_match[0].endswith(b"bn_con2"):
            scale, shift = _fold_running_statistics(reader, scale, shift)
        parameters = DlibReader(data, convolution_match.end()).read_tensor()
        filters, biases = np.split(parameters, [-len(scale)])
        tensors[f"convolutions.{index}.weight"] = scale[:, None] * filters.reshape(len(scale), -1)
        tensors[f"convolutions.{index}.bias"] = scale * biases + shift

    reader = DlibReader(data, projection_match.end())
    output_count, input_count = reader.read_integers(2)
    tensors["projection.weight"] = reader.read_tensor().reshape(input_count, output_count).T.copy()
    return tensors


def read_shape_predictor(data: bytes) -> dict[str, Array]:
    """Return the fields of `ShapePredictor`."""
    reader = DlibReader(data)
    _version = reader.read_integer()
    mean_shape = reader.read_matrix()
    stage_count = reader.read_integer()
    splits = []
    leaf_offsets = []
    for _ in range(stage_count):
        for _ in range(reader.read_integer()):
            split_count = reader.read_integer()
            splits.append([(*reader.read_integers(2), reader.read_float()) for _ in range(split_count)])
            leaf_offsets.append(np.array([reader.read_matrix() for _ in range(reader.read_integer())]))
    anchor_indices = [reader.read_integers(reader.read_integer()) for _ in range(reader.read_integer())]
    sample_offsets = [
        [reader.read_float() for _ in range(2 * reader.read_integer())] for _ in range(reader.read_integer())
    ]

    split_array = np.reshape(splits, (stage_count, -1, split_count, 3))
    return {
        "mean_shape": np.array(mean_shape, np.float32),
        "split_indices": split_array[..., :2].astype(np.int32),
        "split_thresholds": split_array[..., 2].astype(np.float32),
        "leaf_offsets": np.array(leaf_offsets, np.float32).reshape(
            *split_array.shape[:2], split_count + 1, -1
        ),
        "anchor_indices": np.array(anchor_indices, np.int32),
        "sample_offsets": np.array(sample_offsets, np.float32),
    }


def _fold_running_statistics(reader: DlibReader, scale: Array, shift: Array) -> tuple[Array, Array]:
    """Read the remaining fields of a batch normalization layer, and return its inference-time transform."""
    reader.read_integers(2 * ALIAS_TENSOR_INTEGER_COUNT)
    _batch_mean, _batch_inverse_std, mean, variance = (reader.read_tensor() for _ in range(4))
    _update_count, _window_size = reader.read_integers(2)
    *_learning_rate_and_decay_multipliers, epsilon = (reader.read_float() for _ in range(5))
    folded_scale = scale / np.sqrt(variance + epsilon)
    return folded_scale, shift - folded_scale * mean
