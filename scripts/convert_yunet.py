"""Write the YuNet weights that the package ships, from the ONNX file that its authors publish.

Usage: python scripts/convert_yunet.py
"""

from pathlib import Path

import numpy as np
import onnx
from safetensors.numpy import save_file

from harness.catalog.schema import Source
from harness.catalog.sources import fetch_source
from harness.modeling.yunet import WEIGHTS_PATH
from harness.modeling.yunet_network import LEVEL_COUNT, YuNet

SOURCE = Source(
    repo="ShiqiYu/libfacedetection.train",
    commit="dca340aa082c71081a68d17db8e58b33a58a914b",
    paths=["onnx/yunet_n_dynamic.onnx"],
)
# The graph ends with one separable convolution per level for each of class, box, objectness and landmarks.
# The module concatenates them in the order class, objectness, box, landmarks.
BRANCH_ORDER = (0, 2, 1, 3)
SEPARABLE_TENSORS = ("pointwise.weight", "pointwise.bias", "depthwise.weight", "depthwise.bias")


def read_convolution_tensors(path: Path) -> list[np.ndarray]:
    """Return the weight and the bias of each convolution, in graph order."""
    graph = onnx.load(path).graph
    initializers = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer}
    return [initializers[name] for node in graph.node if node.op_type == "Conv" for name in node.input[1:]]


def convert_weights(tensors: list[np.ndarray]) -> dict[str, np.ndarray]:
    """Return the state dict of `YuNet` for the result of `read_convolution_tensors`."""
    names = [name for name in YuNet().state_dict() if name.startswith(("stem.", "stages."))]
    prefixes = [f"laterals.{level}" for level in reversed(range(LEVEL_COUNT))]
    prefixes += [f"heads.{level}.0" for level in range(LEVEL_COUNT)]
    names += [f"{prefix}.{suffix}" for prefix in prefixes for suffix in SEPARABLE_TENSORS]
    state_dict = dict(zip(names, tensors[: len(names)], strict=True))
    state_dict["stem.0.weight"] = state_dict["stem.0.weight"][:, ::-1].copy()  # From BGR input to RGB.

    branch_tensors = tensors[len(names) :]
    for level in range(LEVEL_COUNT):
        for offset, suffix in enumerate(SEPARABLE_TENSORS):
            indices = [
                (branch * LEVEL_COUNT + level) * len(SEPARABLE_TENSORS) + offset for branch in BRANCH_ORDER
            ]
            state_dict[f"heads.{level}.1.{suffix}"] = np.concatenate([branch_tensors[i] for i in indices])
    return state_dict


if __name__ == "__main__":
    onnx_path = fetch_source(SOURCE) / SOURCE.paths[0]
    save_file(convert_weights(read_convolution_tensors(onnx_path)), WEIGHTS_PATH)
