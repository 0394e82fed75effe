"""The resumable training loop that every torch model uses, built on Accelerate."""

import logging
import math
import random
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import batched
from pathlib import Path

import torch
from accelerate import Accelerator
from accelerate.optimizer import AcceleratedOptimizer
from accelerate.utils import DistributedDataParallelKwargs, send_to_device, set_seed
from torch import Tensor, nn

from harness.errors import HarnessError
from harness.runtime import devices, hardware
from harness.runtime.mixed_precision import cast_frozen_layers
from harness.training.config import TrainingConfig, TrainingSummary
from harness.training.distributed import broadcast_from_main
from harness.training.graphed_backward import GraphedBackward
from harness.training.step_monitor import StepMonitor
from harness.training.weights import get_trainable_state
from harness.utils.atomic import atomic_write, translate_write_errors
from harness.utils.progress import track_progress

logger = logging.getLogger(__name__)

CHECKPOINT_INTERVAL_SECONDS = 60
MAX_GRADIENT_NORM = 1.0
# Separates the per-step seeds of runs with consecutive values of `TrainingConfig.seed`.
SEED_STRIDE = 1_000_003
# Examples are sorted by length within groups of this many batches.
BATCHES_PER_LENGTH_GROUP = 50

type Collator[T] = Callable[[list[T]], dict[str, Tensor]]


@dataclass
class _TrainingState:
    """The progress of a run, which a checkpoint stores beside the weights and the optimizer state."""

    step: int = 0
    elapsed_seconds: float = 0.0
    validation_scores: dict[int, float] = field(default_factory=dict)
    best_weights: dict[str, Tensor] | None = None

    def has_converged(self, early_stopping_rounds: int | None) -> bool:
        """Return whether the last `early_stopping_rounds` validation scores are no better than before."""
        scores = list(self.validation_scores.values())
        if early_stopping_rounds is None or len(scores) <= early_stopping_rounds:
            return False
        return max(scores[-early_stopping_rounds:]) <= max(scores[:-early_stopping_rounds])


def train[T, ModelT: nn.Module](
    build_model: Callable[[], ModelT],
    examples: Sequence[T],
    collate: Collator[T],
    validate: Callable[[ModelT], float],
    config: TrainingConfig,
    checkpoint_path: Path,
    *,
    get_length: Callable[[T], int] | None = None,
    max_steps: int | None = None,
    is_capturable: bool = False,
) -> tuple[ModelT, TrainingSummary]:
    """Train a model with AdamW, and restore the weights that had the best validation score.

    Batches and dropout depend only on the seed and the step, so a resumed run gives the same weights as an
    uninterrupted one. A step whose gradient norm is not finite is skipped with a warning.

    Args:
        build_model: Called after seeding. The model maps a batch's keyword arguments to a scalar loss.
        examples: The training set.
        collate: Maps examples to the keyword arguments of the model.
        validate: Returns the validation score of the model. Higher is better.
        config: The hyperparameters.
        checkpoint_path: Written periodically. If it exists, training resumes from it.
        get_length: Returns an example's length, to batch examples of similar length.
        max_steps: Limits the steps that `config` implies. The learning rate schedule shrinks to match.
        is_capturable: The model meets the conditions of `GraphedFunction`, and its batches have few shapes.
            Steps on a single GPU may then be replayed as CUDA graphs.

    Returns:
        The model in evaluation mode, and a summary of the run.

    Raises:
        HarnessError: `examples` is empty, the loss is not finite, or there is no valid validation score.
    """
    if not examples:
        raise HarnessError("No row has both the input and the labels that this model learns from.")
    accelerator = _create_accelerator()
    set_seed(config.seed)
    # cuDNN attention builds a new plan for each sequence length, and the batches have many lengths.
    torch.backends.cuda.enable_cudnn_sdp(False)
    model = build_model()
    if accelerator.mixed_precision == "bf16":
        cast_frozen_layers(model, torch.bfloat16)
    batches = _create_batches(examples, config, get_length)[:max_steps]
    step_count = len(batches)
    validation_steps = {
        math.ceil(step_count * (index + 1) / config.validations) for index in range(config.validations)
    }
    prepared_model, optimizer = accelerator.prepare(model, _create_optimizer(model, config))
    state = _restore_checkpoint(checkpoint_path, model, optimizer)
    if state.step:
        logger.info("Resuming at step %d of %d.", state.step, step_count)

    is_plain_backward = accelerator.num_processes == 1 and not accelerator.scaler
    backward: Callable[[list[T]], Tensor] = partial(_run_backward, accelerator, prepared_model, collate)
    if is_capturable and devices.uses_cuda_graphs() and is_plain_backward:
        backward = GraphedBackward(prepared_model, collate)
    monitor = StepMonitor(state.step)
    prepared_model.train()
    last_checkpoint_time = time.monotonic()
    for step in track_progress(range(state.step, step_count), "Training"):
        if state.has_converged(config.early_stopping_rounds):
            logger.info("Stopping early at step %d of %d.", state.step, step_count)
            break
        start_time = time.monotonic()
        torch.manual_seed(config.seed * SEED_STRIDE + step)
        learning_rate = config.learning_rate * _compute_schedule_factor(step, step_count, config.warmup)
        for parameter_group in optimizer.param_groups:
            parameter_group["lr"] = learning_rate
        loss = backward([examples[index] for index in batches[step]])
        gradient_norm = _update_weights(accelerator, optimizer)
        monitor.record_step(torch.stack([loss.float(), gradient_norm.float()]))
        state.step = step + 1

        if state.step in validation_steps:
            monitor.check_steps()
            prepared_model.eval()
            score = _run_validation(accelerator, model, validate)
            prepared_model.train()
            if score > max(state.validation_scores.values(), default=-math.inf):
                state.best_weights = get_trainable_state(model)
            state.validation_scores[state.step] = score
            logger.info("Step %d of %d: validation score %.4f", state.step, step_count, score)
        state.elapsed_seconds += time.monotonic() - start_time

        is_checkpoint_due = time.monotonic() - last_checkpoint_time >= CHECKPOINT_INTERVAL_SECONDS
        if accelerator.is_main_process and (is_checkpoint_due or state.step == step_count):
            monitor.check_steps()
            _save_checkpoint(checkpoint_path, state, model, optimizer)
            last_checkpoint_time = time.monotonic()

    if state.best_weights is None:
        raise HarnessError("No validation score could be computed. Give more labelled rows.")
    model.load_state_dict(state.best_weights, strict=False)
    summary = _summarize_run(state, batches[: state.step], accelerator, config.seed)
    if state.step < step_count:
        summary["stopped_early"] = True
    if max_steps:
        summary["max_steps"] = max_steps
    return model.eval(), summary


def compute_mean_loss[T](model: nn.Module, batches: Sequence[Sequence[T]], collate: Collator[T]) -> float:
    """Return the loss of `model` averaged over `batches`, weighted by their sizes."""
    device = next(model.parameters()).device
    weighted_losses = []
    for batch in batches:
        loss = model(**_copy_to_device(collate(list(batch)), device))
        weighted_losses.append(len(batch) * loss.detach().float())
    return math.fsum(torch.stack(weighted_losses).tolist()) / sum(map(len, batches))


def _run_backward[T](
    accelerator: Accelerator, model: nn.Module, collate: Collator[T], batch: list[T]
) -> Tensor:
    """Compute the gradients of the global `batch`, of which this process has one shard. Return the loss."""
    shard = batch[accelerator.process_index :: accelerator.num_processes]
    # A process with an empty shard must still join the all-reduce. Its loss gets a weight of 0.
    loss = model(**_copy_to_device(collate(shard or batch), accelerator.device))
    # Gradients are averaged over the processes, whose shards may differ in size.
    shard_weight = len(shard) * accelerator.num_processes / len(batch)
    accelerator.backward(loss * shard_weight)
    total_loss: Tensor = accelerator.reduce(loss.detach())
    return total_loss


def _update_weights(accelerator: Accelerator, optimizer: AcceleratedOptimizer) -> Tensor:
    """Apply the clipped gradients without waiting for the device, and return their norm."""
    parameters = [parameter for group in optimizer.param_groups for parameter in group["params"]]
    gradient_norm: Tensor = accelerator.clip_grad_norm_(parameters, MAX_GRADIENT_NORM)
    if accelerator.scaler:  # In float16, overflows are routine, and the loss scaler skips those steps.
        gradient_norm = gradient_norm.nan_to_num()
    else:  # One non-finite gradient would make every weight NaN. Fused AdamW skips the step on this flag.
        optimizer.optimizer.found_inf = (~gradient_norm.isfinite()).float()
    optimizer.step()
    optimizer.zero_grad()
    return gradient_norm


def _copy_to_device(inputs: dict[str, Tensor], device: torch.device) -> dict[str, Tensor]:
    """Start copying `inputs`. CUDA stages pageable memory before it returns, so no pinning is needed."""
    device_inputs: dict[str, Tensor] = send_to_device(inputs, device, non_blocking=device.type == "cuda")
    return device_inputs


def _run_validation[ModelT: nn.Module](
    accelerator: Accelerator, model: ModelT, validate: Callable[[ModelT], float]
) -> float:
    """Compute the validation score in the main process, and return it in every process."""
    with torch.no_grad(), accelerator.autocast():
        score = float(validate(model)) if accelerator.is_main_process else 0.0
    return broadcast_from_main(score)


def _save_checkpoint(
    path: Path, state: _TrainingState, model: nn.Module, optimizer: torch.optim.Optimizer
) -> None:
    checkpoint = {
        "state": vars(state),
        "weights": get_trainable_state(model),
        "optimizer": optimizer.state_dict(),
    }
    with atomic_write(path) as temporary_path, translate_write_errors(RuntimeError):
        torch.save(checkpoint, temporary_path)


def _restore_checkpoint(path: Path, model: nn.Module, optimizer: torch.optim.Optimizer) -> _TrainingState:
    """Load the checkpoint at `path` into `model` and `optimizer`, or return the state of a new run."""
    # Only the main node has the file.
    checkpoint = broadcast_from_main(torch.load(path, "cpu", weights_only=True) if path.exists() else None)
    if checkpoint is None:
        return _TrainingState()
    if "state" not in checkpoint:
        logger.warning("The checkpoint %s has an unsupported format, so training restarts at step 0.", path)
        return _TrainingState()
    model.load_state_dict(checkpoint["weights"], strict=False)
    optimizer.load_state_dict(checkpoint["optimizer"])
    return _TrainingState(**checkpoint["state"])


def _summarize_run(
    state: _TrainingState, batches: Sequence[Sequence[int]], accelerator: Accelerator, seed: int
) -> TrainingSummary:
    scores = state.validation_scores
    best_step = max(scores, key=scores.__getitem__)
    return {
        "steps": len(batches),
        "examples_seen": sum(map(len, batches)),
        "training_seconds": round(state.elapsed_seconds, 1),
        "best_step": best_step,
        "validation_score": round(scores[best_step], 4),
        "validation_scores": {step: round(score, 4) for step, score in scores.items()},
        "mixed_precision": accelerator.mixed_precision,
        "processes": accelerator.num_processes,
        "seed": seed,
    }


def _create_accelerator() -> Accelerator:
    return Accelerator(
        mixed_precision=_select_mixed_precision(),
        cpu=not devices.uses_gpu(),
        kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True, broadcast_buffers=False)],
    )


def _select_mixed_precision() -> str:
    if hardware.has_cuda():
        return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
    return "bf16" if not devices.uses_gpu() and hardware.cpu_has_bfloat16() else "no"


def _create_optimizer(model: nn.Module, config: TrainingConfig) -> torch.optim.Optimizer:
    parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
    matrices = [parameter for parameter in parameters if parameter.ndim > 1]
    vectors = [parameter for parameter in parameters if parameter.ndim <= 1]
    parameter_groups = [
        {"params": matrices, "weight_decay": config.weight_decay},
        {"params": vectors, "weight_decay": 0.0},
    ]
    return torch.optim.AdamW(parameter_groups, lr=config.learning_rate, fused=True)


def _compute_schedule_factor(step: int, step_count: int, warmup_fraction: float) -> float:
    """Return the learning rate multiplier of a schedule with linear warmup and linear decay."""
    warmup_steps = max(1.0, warmup_fraction * step_count)
    warmup_factor = (step + 1) / warmup_steps
    decay_factor = (step_count - step) / max(1.0, step_count - warmup_steps)
    return min(warmup_factor, decay_factor, 1.0)


def _create_batches[T](
    examples: Sequence[T], config: TrainingConfig, get_length: Callable[[T], int] | None
) -> list[tuple[int, ...]]:
    """Return the example indices of every step, shuffled anew in each epoch."""
    rng = random.Random(config.seed)
    steps_per_epoch = math.ceil(len(examples) / config.batch_size)
    step_count = max(config.min_steps, math.ceil(config.epochs * steps_per_epoch))
    batches: list[tuple[int, ...]] = []
    while len(batches) < step_count:
        indices = rng.sample(range(len(examples)), len(examples))
        if get_length:  # Batches of similar lengths need little padding.
            groups = list(batched(indices, BATCHES_PER_LENGTH_GROUP * config.batch_size, strict=False))
            indices = []
            for group in groups:
                indices += sorted(group, key=lambda index: get_length(examples[index]))
        epoch_batches = list(batched(indices, config.batch_size, strict=False))
        batches += rng.sample(epoch_batches, len(epoch_batches))
    return batches[:step_count]
