"""Replay the forward and backward passes of a training step as a CUDA graph."""

from collections.abc import Callable, Sequence
from functools import partial

import torch
from torch import Tensor, nn

from harness.runtime.cuda_graphs import GraphedFunction

# A larger batch is bound by arithmetic, and its graph would only hold memory.
MAX_GRAPHED_INPUT_SIZE = 32_768


class GraphedBackward[T]:
    """Computes a loss and its gradients on one GPU, without gradient scaling.

    Args:
        model: Maps keyword arguments to a scalar loss, and meets the conditions of `GraphedFunction`.
        collate: Maps examples to those arguments, on the CPU.
    """

    def __init__(self, model: nn.Module, collate: Callable[[list[T]], dict[str, Tensor]]) -> None:
        parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
        self._parameters = parameters
        self._collate = collate
        # A graph writes to fixed addresses, so every graph copies its gradients into these buffers.
        self._gradients: dict[int, Tensor] = {}
        function = partial(_compute_gradients, model, parameters, self._gradients)
        self._function = GraphedFunction("training step", function, parameters[0].device)

    def __call__(self, batch: list[T]) -> Tensor:
        """Return the loss of `batch`, and set the `grad` of the parameters that affect it."""
        inputs = self._collate(batch)
        is_small = sum(tensor.numel() for tensor in inputs.values()) <= MAX_GRAPHED_INPUT_SIZE
        [loss] = self._function(inputs) if is_small else self._function.run_eagerly(inputs)
        for index, gradient in self._gradients.items():
            self._parameters[index].grad = gradient
        return loss


def _compute_gradients(
    model: nn.Module, parameters: Sequence[Tensor], buffers: dict[int, Tensor], inputs: dict[str, Tensor]
) -> list[Tensor]:
    loss = model(**inputs)
    all_gradients = torch.autograd.grad(loss, parameters, allow_unused=True)
    gradients = {index: gradient for index, gradient in enumerate(all_gradients) if gradient is not None}
    for index in gradients.keys() - buffers.keys():  # The first call, which is eager.
        buffers[index] = torch.empty_like(parameters[index])
    torch._foreach_copy_([buffers[index] for index in gradients], list(gradients.values()))
    return [loss.detach()]
