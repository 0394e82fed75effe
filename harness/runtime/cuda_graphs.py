"""Replay a function's kernels as a CUDA graph, for small batches whose time is mostly launch overhead."""

import logging
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import torch
from torch import Tensor

logger = logging.getLogger(__name__)

MAX_GRAPHS = 96

type TensorFunction = Callable[[dict[str, Tensor]], list[Tensor]]


class _Graph(NamedTuple):
    graph: torch.cuda.CUDAGraph
    inputs: dict[str, Tensor]
    outputs: list[Tensor]


class GraphedFunction:
    """Runs `function` eagerly the first time that it gets an input shape, and replays a graph afterwards.

    It is not thread-safe. If a capture fails, every later call is eager.

    Args:
        name: Names the function in messages.
        function: Must not synchronize with the host. Its control flow may depend only on input shapes.
        device: A CUDA device.
    """

    def __init__(self, name: str, function: TensorFunction, device: torch.device) -> None:
        self._name = name
        self._function = function
        self._device = device
        self._graphs: dict[tuple[object, ...], _Graph | None] = {}
        self._stream = torch.cuda.Stream(device)  # type: ignore[no-untyped-call]
        self._memory_pool: Any = None
        self._has_failed = False

    def __call__(self, inputs: Mapping[str, Tensor]) -> list[Tensor]:
        """Copy the CPU tensors `inputs` to the device, and return outputs that the next call overwrites."""
        key = tuple((name, tensor.shape, tensor.dtype) for name, tensor in inputs.items())
        graph = self._graphs.get(key)
        if graph is None and key in self._graphs and not self._has_failed:
            graph = self._graphs[key] = self._capture_graph(self._copy_inputs(inputs))
        if graph is None:
            if len(self._graphs) < MAX_GRAPHS:
                self._graphs[key] = None
            return self.run_eagerly(inputs)
        for name, tensor in inputs.items():
            graph.inputs[name].copy_(tensor, non_blocking=True)
        graph.graph.replay()
        return graph.outputs

    def run_eagerly(self, inputs: Mapping[str, Tensor]) -> list[Tensor]:
        """Call the function without a graph."""
        return self._function(self._copy_inputs(inputs))

    def _copy_inputs(self, inputs: Mapping[str, Tensor]) -> dict[str, Tensor]:
        return {name: tensor.to(self._device, non_blocking=True) for name, tensor in inputs.items()}

    def _capture_graph(self, inputs: dict[str, Tensor]) -> _Graph | None:
        graph = torch.cuda.CUDAGraph()
        self._stream.wait_stream(torch.cuda.current_stream(self._device))
        try:
            with torch.cuda.device(self._device), torch.cuda.stream(self._stream):
                # cuBLAS and cuDNN initialize per thread and per stream, which is illegal during a capture.
                with torch.random.fork_rng([self._device]):
                    self._function(inputs)
                # Other threads may use the GPU meanwhile. The graphs share memory, as they never overlap.
                with torch.cuda.graph(graph, self._memory_pool, self._stream, "thread_local"):
                    outputs = self._function(inputs)
        except RuntimeError as error:
            logger.warning("The %s runs without CUDA graphs: %s", self._name, error)
            self._has_failed = True
            return None
        self._memory_pool = graph.pool()
        return _Graph(graph, inputs, outputs)
