"""The description of a module from which each backend loads it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from harness.types import Array

if TYPE_CHECKING:
    from torch import nn


@dataclass(frozen=True)
class ExportSpec:
    """How to build and export a module. The callables are not called if the conversion is cached.

    Attributes:
        name: Names the module in messages, and is the prefix of its cache entry.
        identity: Changes whenever the weights or the graph do. It is part of the cache key.
        build_module: Returns a float32 module that maps tensors to a tuple of tensors.
        get_sample_inputs: Returns one batch of at least two typical inputs, for tracing and calibration.
        quantization: "all" quantizes weights and activations to INT8. "weights" suits autoregressive
            decoding, which is bound by memory bandwidth. On a GPU, "none" is float32, and the others float16.
        dynamic_axes: For each input, the axes besides the batch axis whose size varies. The default is the
            sequence axis of each 2-D input.
        runs_on_cpu: Ignore a GPU. This suits a small network that is called between CPU-bound steps.
        is_capturable: Returns whether the module meets the conditions of `GraphedFunction`. Small batches
            are then replayed as CUDA graphs.
        prepare_export: Modifies the module before its conversion to OpenVINO. The torch backend skips it.
    """

    name: str
    identity: str
    build_module: Callable[[], nn.Module]
    get_sample_inputs: Callable[[], Sequence[Array]]
    quantization: Literal["all", "weights", "none"] = "all"
    dynamic_axes: tuple[tuple[int, ...], ...] = ()
    runs_on_cpu: bool = False
    is_capturable: Callable[[], bool] = lambda: False
    prepare_export: Callable[[Any], None] = lambda _: None
