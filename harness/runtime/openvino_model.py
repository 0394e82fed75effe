"""The OpenVINO backend of an inference session, with the conversion that it caches on disk."""

import logging
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from harness.errors import HarnessError
from harness.runtime import hardware
from harness.runtime.export_spec import ExportSpec
from harness.types import Array, DeviceArray
from harness.utils.atomic import translate_write_errors
from harness.utils.cache import get_cache_path, get_or_create_cached, load_cached
from harness.utils.hashing import compute_hash

if TYPE_CHECKING:
    import openvino
    from torch import Tensor, nn

logger = logging.getLogger(__name__)

# Increment when an exported module or the quantizer changes, to invalidate cached conversions and features.
CONVERSION_VERSION = 5
# OpenVINO caches about a megabyte of kernels per input shape, by default for thousands of shapes.
OPENVINO_BASE_CONFIG = {"CPU_RUNTIME_CACHE_CAPACITY": "200"}
MODEL_FILE = "model.xml"


def get_conversion_path(spec: ExportSpec) -> Path:
    """Return the cache entry of the module's conversion for this processor."""
    instructions = hardware.detect_int8_instructions()
    key = compute_hash(spec.identity, CONVERSION_VERSION, instructions, version("openvino"))
    return get_cache_path("converted", f"{spec.name}-{key}")


def cache_conversion(spec: ExportSpec) -> None:
    """Convert the module unless its conversion is cached, without loading the result."""
    get_or_create_cached(get_conversion_path(spec), partial(_convert_module, spec))


class OpenVinoModel:
    """A compiled model. The constructor converts the module unless its conversion is cached."""

    def __init__(self, spec: ExportSpec) -> None:
        compiled_model = load_cached(
            get_conversion_path(spec), partial(_convert_module, spec), partial(_compile_model, spec)
        )
        self._has_static_shape = compiled_model.input(0).partial_shape.is_static
        self._request = compiled_model.create_infer_request()
        self._request_lock = threading.Lock()

    def run(self, inputs: Sequence[Array], output_count: int | None) -> list[Array]:
        """Return the first `output_count` outputs."""
        if not self._has_static_shape:
            return self._run_request(list(inputs))[:output_count]
        # A model with a static shape has a batch size of 1.
        outputs_per_row = []
        for row in zip(*inputs, strict=True):
            outputs_per_row.append(self._run_request([array[None] for array in row])[:output_count])
        return [np.concatenate(rows) for rows in zip(*outputs_per_row, strict=True)]

    def run_with_cache(
        self, inputs: Sequence[Array], kv_cache: DeviceArray, axis: int
    ) -> tuple[Array, DeviceArray]:
        """See `InferenceSession.run_with_cache`."""
        output, new_entries = self.run([*inputs, np.asarray(kv_cache)], None)
        return output, np.concatenate([kv_cache, new_entries], axis)

    def _run_request(self, inputs: list[Array]) -> list[Array]:
        with self._request_lock:
            return list(self._request.infer(inputs, share_inputs=True).to_tuple())


def _compile_model(spec: ExportSpec, directory: Path) -> openvino.CompiledModel:
    import openvino

    config = dict(OPENVINO_BASE_CONFIG)
    if spec.quantization == "weights" and hardware.detect_int8_instructions() == "VNNI":
        # Dynamic quantization of a few tokens is faster than dequantizing every weight.
        config |= hardware.OPENVINO_FLOAT32_CONFIG | {"DYNAMIC_QUANTIZATION_GROUP_SIZE": "64"}
    elif not hardware.cpu_has_bfloat16():
        config |= hardware.OPENVINO_FLOAT32_CONFIG
    core = openvino.Core()

    def compile_with_cache(cache_directory: Path) -> openvino.CompiledModel:
        return core.compile_model(directory / MODEL_FILE, "CPU", config | {"CACHE_DIR": str(cache_directory)})

    # Importing a large compiled model is five times as fast as compiling it. OpenVINO fails to import those
    # that it exports under AVX2, and does not write its cache atomically.
    if spec.quantization != "none" and hardware.detect_int8_instructions() == "VNNI":
        key = compute_hash(core.get_property("CPU", "FULL_DEVICE_NAME"), config)
        with suppress(OSError):  # The cache may be read-only.
            cache_path = get_cache_path("compiled", f"{directory.name}-{key}")
            return load_cached(cache_path, compile_with_cache, compile_with_cache)
    return core.compile_model(directory / MODEL_FILE, "CPU", config)


def _convert_module(spec: ExportSpec, output_directory: Path) -> None:
    """Build, quantize, export and verify the module, and save it in `output_directory`."""
    import openvino
    import torch

    from harness.runtime.export import export_to_openvino, has_matching_output

    logger.info("Converting the %s for this processor (once).", spec.name)
    module = spec.build_module().eval().requires_grad_(False)
    spec.prepare_export(module)
    sample_inputs = [torch.tensor(array) for array in spec.get_sample_inputs()]
    _apply_quantization(spec, module, sample_inputs)

    dynamic_axes = spec.dynamic_axes or [(1,) if tensor.ndim == 2 else () for tensor in sample_inputs]
    uses_convolutions = spec.quantization == "all" and hardware.detect_int8_instructions() == "AVX2"
    if uses_convolutions and not any(dynamic_axes):
        # With a static shape, OpenVINO removes the transposes around the convolutions of `PairedInt8Linear`.
        verification_inputs = [tensor[:1] for tensor in sample_inputs]
        exported_model = export_to_openvino(module, verification_inputs, dynamic_axes)
    else:
        verification_inputs = sample_inputs
        example_inputs = [tensor[:2] for tensor in sample_inputs]
        exported_model = export_to_openvino(module, example_inputs, [(0, *axes) for axes in dynamic_axes])

    if not has_matching_output(exported_model, module, verification_inputs):
        raise HarnessError(
            f"The output of the {spec.name} changed in the conversion to OpenVINO. Use --precision float32."
        )
    output_directory.mkdir()
    with translate_write_errors(RuntimeError):
        openvino.save_model(exported_model, output_directory / MODEL_FILE, compress_to_fp16=False)


def _apply_quantization(spec: ExportSpec, module: nn.Module, sample_inputs: Sequence[Tensor]) -> None:
    from harness.runtime.quantization import pack_embeddings, quantize_module, quantize_weights
    from harness.runtime.quantized_layers import INT8_LINEAR_CLASSES

    instructions = hardware.detect_int8_instructions()
    if spec.quantization == "all" and instructions:
        quantize_module(module, sample_inputs, INT8_LINEAR_CLASSES[instructions])
    elif spec.quantization == "all":
        pack_embeddings(module)
    elif spec.quantization == "weights":
        quantize_weights(module)
