"""The fastest ready-made ways to run a torch module: INT8 engines on a CPU, and float16 on a GPU.

The CPU engines make the same calls as optimum's exporters, which do not support the transformers in use.
"""

import logging
import os
import warnings
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from functools import partial
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import torch

from harness.runtime.devices import get_device, uses_gpu
from harness.runtime.host_threads import count_available_cores
from harness.types import Array
from harness.utils.cache import get_cache_path, load_cached
from harness.utils.hashing import compute_hash

logger = logging.getLogger(__name__)

ONNX_FILE = "model.onnx"
OPENVINO_FILE = "model.xml"

type Engine = Callable[..., Array]
"""Maps a batch of arrays to the module's output."""


def load_engines(
    name: str, identity: str, build_module: Callable[[], torch.nn.Module], sample_inputs: Sequence[Array]
) -> dict[str, Engine]:
    """Return the engines for the selected device whose packages are installed, by their description.

    Args:
        name: With `identity`, keys the cached conversions.
        identity: Changes with the weights.
        build_module: Returns a float32 module with one output tensor.
        sample_inputs: A batch for tracing and calibration. The second axis of a 2-D input is dynamic.
    """
    if uses_gpu():
        return {"torch float16": partial(_run_float16, build_module().eval().half().to(get_device()))}
    if not (find_spec("onnx") and find_spec("onnxruntime")):
        logger.warning("The INT8 peers need: pip install 'moderation-harness[bench]'")
        return {}

    def get_entry_path(package: str) -> Path:
        return get_cache_path(
            "converted", f"peer-{name}-{package}-{compute_hash(identity, version(package))}"
        )

    engines = {
        "ONNX Runtime INT8": load_cached(
            get_entry_path("onnxruntime"),
            partial(_quantize_with_onnxruntime, build_module, sample_inputs),
            _load_onnxruntime,
        )
    }
    if find_spec("nncf"):
        engines["OpenVINO NNCF INT8"] = load_cached(
            get_entry_path("nncf"),
            partial(_quantize_with_nncf, build_module, sample_inputs),
            _load_openvino,
        )
    else:
        logger.warning("The NNCF peer needs: pip install 'moderation-harness[bench]'")
    return engines


def _run_float16(module: torch.nn.Module, *arrays: Array) -> Array:
    tensors = [torch.from_numpy(array).to(get_device()) for array in arrays]
    with torch.inference_mode():
        output = module(*(tensor.half() if tensor.is_floating_point() else tensor for tensor in tensors))
    return np.asarray(output.float().cpu())


def _quantize_with_onnxruntime(
    build_module: Callable[[], torch.nn.Module], sample_inputs: Sequence[Array], output_directory: Path
) -> None:
    from onnxruntime.quantization import quantize_dynamic

    output_directory.mkdir()
    float32_path = output_directory / "float32.onnx"
    dynamic_axes = {
        f"input_{index}": {0: "batch", 1: "length"} if array.ndim == 2 else {0: "batch"}
        for index, array in enumerate(sample_inputs)
    }
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            build_module().eval(),
            tuple(torch.tensor(array[:2]) for array in sample_inputs),
            float32_path,
            input_names=list(dynamic_axes),
            dynamic_axes=dynamic_axes,
            dynamo=False,
        )
    quantize_dynamic(float32_path, output_directory / ONNX_FILE, ["MatMul"], per_channel=True)
    float32_path.unlink()


def _load_onnxruntime(directory: Path) -> Engine:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    if count_available_cores() != os.cpu_count():  # Its default ignores the CPU affinity.
        options.intra_op_num_threads = count_available_cores()
    session = onnxruntime.InferenceSession(directory / ONNX_FILE, options)
    input_names = [node.name for node in session.get_inputs()]
    return lambda *arrays: session.run(None, dict(zip(input_names, arrays, strict=True)))[0]


def _quantize_with_nncf(
    build_module: Callable[[], torch.nn.Module], sample_inputs: Sequence[Array], output_directory: Path
) -> None:
    os.environ.setdefault("NNCF_CI", "1")  # Disables its telemetry.
    import nncf
    import openvino

    from harness.runtime.export import export_to_openvino

    example_inputs = [torch.tensor(array[:2]) for array in sample_inputs]
    dynamic_axes = [(0, 1) if array.ndim == 2 else (0,) for array in sample_inputs]
    model = export_to_openvino(build_module().eval(), example_inputs, dynamic_axes)
    rows = [[array[None] for array in row] for row in zip(*sample_inputs, strict=True)]
    with redirect_stdout(None):
        model = nncf.quantize(
            model, nncf.Dataset(rows), model_type=nncf.ModelType.TRANSFORMER, subset_size=len(rows)
        )
    output_directory.mkdir()
    openvino.save_model(model, output_directory / OPENVINO_FILE, compress_to_fp16=False)


def _load_openvino(directory: Path) -> Engine:
    import openvino

    request = openvino.Core().compile_model(directory / OPENVINO_FILE, "CPU").create_infer_request()
    return lambda *arrays: request.infer(list(arrays), share_inputs=True)[0]
