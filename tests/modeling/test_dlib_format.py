import math

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from harness.modeling.dlib_format import DlibReader, read_resnet


def serialize_integers(*values):
    data = b""
    for value in values:
        magnitude = abs(value).to_bytes(max(1, math.ceil(abs(value).bit_length() / 8)), "little")
        data += bytes([len(magnitude) | (0x80 if value < 0 else 0)]) + magnitude
    return data


def serialize_float(value):
    mantissa, exponent = math.frexp(value)
    return serialize_integers(int(mantissa * 2**53), exponent - 53)


def serialize_tensor(*values):
    return serialize_integers(2, len(values), 1, 1, 1) + np.array(values, "<f4").tobytes()


def serialize_string(text):
    return serialize_integers(len(text)) + text.encode()


@given(integer=st.integers(-(2**63), 2**63), number=st.floats(allow_nan=False, allow_infinity=False))
def test_reader_decodes_consecutive_values(integer, number):
    reader = DlibReader(serialize_integers(integer) + serialize_float(number))
    assert reader.read_integer() == integer
    assert reader.read_float() == number


def test_read_resnet_folds_running_statistics_into_convolution():
    convolution = serialize_string("con_4") + serialize_tensor(1, 2, 5)  # Two weights and a bias.
    batch_normalization = (
        serialize_string("bn_con2")
        + serialize_tensor(6, 10)  # The scale and the shift.
        + serialize_integers(1, 1, 1, 1, 1) * 2
        + b"".join(map(serialize_tensor, (99, 99, 1, 3)))  # The last two are the running mean and variance.
        + serialize_integers(100, 100)
        + b"".join(map(serialize_float, (1, 0, 1, 1, 1)))  # The last is epsilon.
    )
    projection = serialize_string("fc_2") + serialize_integers(2, 1) + serialize_tensor(7, 8)
    tensors = read_resnet(convolution + batch_normalization + projection)
    assert {name: tensor.tolist() for name, tensor in tensors.items()} == {
        "convolutions.0.weight": [[3, 6]],
        "convolutions.0.bias": [22],
        "projection.weight": [[7], [8]],
    }
