"""The torch backend of an inference session, on a CPU or a GPU."""

import logging
import math
import threading
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from harness.errors import HarnessError
from harness.runtime.cuda_graphs import GraphedFunction
from harness.runtime.mixed_precision import cast_frozen_layers
from harness.types import Array, DeviceArray

logger = logging.getLogger(__name__)

MAX_GRAPHED_ROWS = 16

# Concurrent batches would add their peak memory, and would disturb the capture of a graph.
_gpu_lock = threading.Lock()


class TorchModel:
    """Runs `module` on `device`, and splits a batch that does not fit in the device's memory.

    Args:
        name: Names the module in messages.
        module: Maps tensors to a tuple of tensors. The first axis of each is the batch axis.
        device: A torch device.
        uses_float16: Run under float16 autocast. After an overflow, the model switches to bfloat16.
        uses_graphs: Replay batches of up to `MAX_GRAPHED_ROWS` rows as CUDA graphs.
    """

    def __init__(
        self, name: str, module: nn.Module, device: str, uses_float16: bool, uses_graphs: bool = False
    ) -> None:
        self._name = name
        self._device = torch.device(device)
        self._autocast_dtype = torch.float16 if uses_float16 else None
        self._module = module.eval().requires_grad_(False)
        self._max_input_size = math.inf
        self._lock: AbstractContextManager[object] = nullcontext() if device == "cpu" else _gpu_lock
        self._uses_graphs = uses_graphs
        self._graphed_functions: dict[int | None, GraphedFunction] = {}
        if uses_float16:
            cast_frozen_layers(module, torch.float16)
        if self._device.type == "cuda":
            # cuDNN attention builds a new plan for each input shape.
            torch.backends.cuda.enable_cudnn_sdp(False)
        try:
            with self._lock:
                module.to(self._device)
        except torch.OutOfMemoryError:
            raise self._create_memory_error("its weights") from None

    def run(self, inputs: Sequence[Array], output_count: int | None) -> list[Array]:
        """Return the first `output_count` outputs as float32 arrays.

        Raises:
            HarnessError: A single row does not fit in the device's memory.
        """
        row_count = len(inputs[0])
        input_size = sum(array.size for array in inputs)
        if row_count == 1 or input_size <= self._max_input_size:
            try:
                with self._lock:
                    return self._run_batch(inputs, output_count)
            except torch.OutOfMemoryError:
                pass  # The traceback holds the batch's tensors until this block ends.
            torch.cuda.empty_cache()
            if row_count == 1:
                raise self._create_memory_error("a single input")
            logger.info("The %s ran out of memory with %d rows. Halving the batch.", self._name, row_count)
            self._max_input_size = input_size / 2
        halves = [slice(row_count // 2), slice(row_count // 2, None)]
        outputs = [self.run([array[half] for array in inputs], output_count) for half in halves]
        return [np.concatenate(parts) for parts in zip(*outputs, strict=True)]

    def run_with_cache(
        self, inputs: Sequence[Array], kv_cache: DeviceArray, axis: int
    ) -> tuple[Array, DeviceArray]:
        """See `InferenceSession.run_with_cache`.

        Raises:
            HarnessError: The batch and its cache do not fit in the device's memory.
        """
        try:
            with self._lock, torch.inference_mode():
                device_cache = kv_cache if isinstance(kv_cache, Tensor) else self._copy_to_device(kv_cache)
                arguments = [*map(self._copy_to_device, inputs), device_cache]
                output, new_entries = _run_module(self._module, self._autocast_dtype, None, arguments)
                extended_cache = torch.cat([device_cache, new_entries], axis)
                output_array = output.cpu().numpy()
        except torch.OutOfMemoryError:
            raise self._create_memory_error(f"a cache of {len(kv_cache)} rows") from None
        if self._switch_dtype_on_overflow([output_array]):
            return self.run_with_cache(inputs, kv_cache, axis)
        return output_array, extended_cache

    def _run_batch(self, inputs: Sequence[Array], output_count: int | None) -> list[Array]:
        with torch.inference_mode():
            if self._uses_graphs and len(inputs[0]) <= MAX_GRAPHED_ROWS:
                tensors = self._replay_graph(inputs, output_count)
            else:
                arguments = list(map(self._copy_to_device, inputs))
                tensors = _run_module(self._module, self._autocast_dtype, output_count, arguments)
            outputs = [tensor.cpu().numpy() for tensor in tensors]
        if self._switch_dtype_on_overflow(outputs):
            return self._run_batch(inputs, output_count)
        return outputs

    def _switch_dtype_on_overflow(self, outputs: Sequence[Array]) -> bool:
        """Switch from float16 to bfloat16 if `outputs` are not finite, and return whether that happened."""
        if self._autocast_dtype != torch.float16 or all(np.isfinite(array).all() for array in outputs):
            return False
        logger.warning("The %s overflowed in float16, and runs in bfloat16 from now on.", self._name)
        self._autocast_dtype = torch.bfloat16
        self._graphed_functions.clear()
        return True

    def _copy_to_device(self, array: Array) -> Tensor:
        # A copy on the CPU too keeps an in-place operation of the module from changing the caller's array.
        return _to_tensor(array).to(self._device, copy=True)

    def _replay_graph(self, inputs: Sequence[Array], output_count: int | None) -> list[Tensor]:
        if output_count not in self._graphed_functions:
            # A reference to `self` would form a cycle, which delays freeing the weights.
            run_module = partial(_run_module, self._module, self._autocast_dtype, output_count)
            self._graphed_functions[output_count] = GraphedFunction(
                self._name, lambda tensors: run_module(list(tensors.values())), self._device
            )
        row_count = len(inputs[0])
        # Repeating rows up to a power of two limits the number of shapes.
        row_indices = np.arange(1 << (row_count - 1).bit_length()) % row_count
        tensors = {str(index): _to_tensor(array[row_indices]) for index, array in enumerate(inputs)}
        return [output[:row_count] for output in self._graphed_functions[output_count](tensors)]

    def _create_memory_error(self, subject: str) -> HarnessError:
        return HarnessError(
            f"{self._device} has too little free memory for the {self._name} and {subject}. "
            "Free some, or use --device cpu."
        )


def _run_module(
    module: nn.Module, autocast_dtype: torch.dtype | None, output_count: int | None, inputs: Sequence[Tensor]
) -> list[Tensor]:
    with torch.autocast(inputs[0].device.type, autocast_dtype, enabled=autocast_dtype is not None):
        return [output.float() for output in module(*inputs)[:output_count]]


def _to_tensor(array: Array) -> Tensor:
    # `from_numpy` rejects negative strides, and warns about a read-only array.
    return torch.from_numpy(np.require(array, requirements=["C", "W"]))
