"""Detect CPU and GPU capabilities, without importing torch where possible."""

import os
import platform
import re
from functools import cache
from typing import Literal

from harness.runtime import devices

type Int8Instructions = Literal["VNNI", "AVX2"]

# Disables OpenVINO's automatic bfloat16 inference and dynamic quantization.
OPENVINO_FLOAT32_CONFIG = {"INFERENCE_PRECISION_HINT": "f32", "DYNAMIC_QUANTIZATION_GROUP_SIZE": "0"}


def has_cuda() -> bool:
    """Return whether the selected device is a CUDA GPU."""
    return devices.get_device_type() == "cuda"


@cache
def cpu_has_bfloat16() -> bool:
    """Return whether the CPU has bfloat16 instructions that oneDNN may use."""
    import openvino

    if not _is_isa_enabled("BF16|FP16|AMX"):
        return False
    return "BF16" in openvino.Core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")


@cache
def detect_int8_instructions() -> Int8Instructions | None:
    """Return the CPU's fastest instruction set for INT8 products, or None if the quantizer supports none."""
    import numpy as np

    simd_config = np.show_config("dicts")["SIMD Extensions"]
    extensions = " ".join([*simd_config.get("baseline", []), *simd_config.get("found", [])])
    has_vnni = _is_isa_enabled("512_CORE_VNNI") and re.search("AVX512_(CLX|ICL)", extensions)
    if cpu_has_bfloat16() or has_vnni:
        return "VNNI"
    return "AVX2" if re.search("AVX2|X86_V3", extensions) else None


def describe_hardware() -> str:
    """Return the name of the GPU, or else the CPU's name and core count."""
    if has_cuda():
        import torch

        return torch.cuda.get_device_name(devices.get_device())
    if devices.uses_gpu():
        return f"Apple {platform.machine()} GPU"
    import openvino

    name = openvino.Core().get_property("CPU", "FULL_DEVICE_NAME").strip() or platform.machine()
    description = f"{name}, {os.cpu_count()} cores"
    return f"{description}, bf16" if cpu_has_bfloat16() else description


def _is_isa_enabled(isa_pattern: str) -> bool:
    """Apply ONEDNN_MAX_CPU_ISA, which oneDNN obeys but OpenVINO's capability report ignores."""
    max_isa = os.environ.get("ONEDNN_MAX_CPU_ISA", "all").upper()
    return bool(re.search(f"{isa_pattern}|ALL", max_isa))
