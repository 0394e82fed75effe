"""Detect diverged and skipped training steps without synchronizing with a GPU at every step."""

import logging
import math

import torch
from torch import Tensor

from harness.errors import HarnessError

logger = logging.getLogger(__name__)

GPU_CHECK_INTERVAL_STEPS = 50


class StepMonitor:
    """Holds each step's loss and gradient norm on the device, and reads them back in groups."""

    def __init__(self, first_step: int) -> None:
        self._next_step = first_step
        self._pending_statistics: list[Tensor] = []

    def record_step(self, statistics: Tensor) -> None:
        """Add the next step's loss and gradient norm, as a tensor of shape (2,). See `check_steps`."""
        self._pending_statistics.append(statistics)
        if statistics.is_cpu or len(self._pending_statistics) >= GPU_CHECK_INTERVAL_STEPS:
            self.check_steps()

    def check_steps(self) -> None:
        """Wait for the recorded steps, and log a warning for each whose gradient norm is not finite.

        Raises:
            HarnessError: A loss is not finite.
        """
        if not self._pending_statistics:
            return
        rows = torch.stack(self._pending_statistics).tolist()
        self._pending_statistics.clear()
        for step, (loss, gradient_norm) in enumerate(rows, self._next_step):
            if not math.isfinite(loss):
                raise HarnessError(f"The loss diverged at step {step}. Lower `recipe.learning_rate`.")
            if not math.isfinite(gradient_norm):
                logger.warning("Skipping step %d: the gradient norm is %s.", step, gradient_norm)
        self._next_step += len(rows)
