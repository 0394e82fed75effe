"""Train a `MultiTaskModel` on tokenized rows, and compute a teacher's logits for distillation."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import batched
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from harness.runtime.devices import get_device, uses_cuda_graphs
from harness.runtime.tokenization import pad_sequences, round_up_length
from harness.tasks.tweets.network import MultiTaskModel, TextScorer
from harness.training import loop
from harness.training.config import TrainingConfig, TrainingSummary
from harness.types import Array

VALIDATION_BATCH_SIZE = 32
TEACHER_BATCH_SIZE = 512


class TokenizedRow(NamedTuple):
    """One training or validation example."""

    input_ids: list[int]
    targets: Array
    """Shape (output_count,)."""
    teacher_logits: Array | None = None
    """Shape (logit_count,)."""


def create_rows(
    sequences: Sequence[list[int]], targets: Array, teacher_logits: Array | None = None
) -> list[TokenizedRow]:
    """Pair each of `sequences` with its row of `targets` and of `teacher_logits`."""
    return [
        TokenizedRow(input_ids, targets[index], None if teacher_logits is None else teacher_logits[index])
        for index, input_ids in enumerate(sequences)
    ]


def train_model(
    build_model: Callable[[], MultiTaskModel],
    train_rows: Sequence[TokenizedRow],
    validation_rows: Sequence[TokenizedRow],
    pad_token_id: int,
    config: TrainingConfig,
    checkpoint_path: Path,
    max_steps: int | None,
    is_capturable: bool,
) -> tuple[MultiTaskModel, TrainingSummary]:
    """Run the training loop, and select the weights with the lowest validation loss."""
    collate = partial(_collate_rows, pad_token_id=pad_token_id)
    sorted_rows = sorted(validation_rows, key=_get_row_length)
    validation_batches = list(batched(sorted_rows, VALIDATION_BATCH_SIZE, strict=False))

    def compute_validation_score(model: MultiTaskModel) -> float:
        return -loop.compute_mean_loss(model, validation_batches, collate)

    return loop.train(
        build_model,
        train_rows,
        collate,
        compute_validation_score,
        config,
        checkpoint_path,
        get_length=_get_row_length,
        max_steps=max_steps,
        is_capturable=is_capturable,
    )


def compute_teacher_logits(teacher: TextScorer, sequences: Sequence[list[int]], pad_token_id: int) -> Array:
    """Run `teacher` on the training device. Return shape (sequence_count, logit_count)."""
    device = torch.device(get_device())
    teacher.to(device).eval()
    logits = np.empty((len(sequences), teacher.heads.out_features), np.float32)
    indices_by_length = np.argsort([len(sequence) for sequence in sequences])
    has_bfloat16 = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    with torch.inference_mode(), torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16):
        for start in range(0, len(sequences), TEACHER_BATCH_SIZE):
            indices = indices_by_length[start : start + TEACHER_BATCH_SIZE]
            inputs = pad_sequences([sequences[index] for index in indices], pad_token_id)
            [batch_logits] = teacher(*(torch.from_numpy(array).to(device) for array in inputs))
            logits[indices] = batch_logits.float().cpu().numpy()
    return logits


def _get_row_length(row: TokenizedRow) -> int:
    return len(row.input_ids)


def _collate_rows(rows: list[TokenizedRow], pad_token_id: int) -> dict[str, Tensor]:
    # Each padded length has its own CUDA graph.
    min_length = round_up_length(max(map(_get_row_length, rows))) if uses_cuda_graphs() else 0
    input_ids, attention_mask = pad_sequences([row.input_ids for row in rows], pad_token_id, min_length)
    arrays = {
        "input_ids": input_ids,
        "attention_mask": attention_mask,
        "targets": np.stack([row.targets for row in rows]),
    }
    teacher_logits = [row.teacher_logits for row in rows if row.teacher_logits is not None]
    if teacher_logits:
        arrays["teacher_logits"] = np.stack(teacher_logits)
    return {name: torch.from_numpy(array) for name, array in arrays.items()}
