"""A text encoder with a classification head per output, and its multi-task loss."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import torch
from torch import Tensor, nn
from torch.nn import functional

from harness.modeling.towers import MeanPooledEncoder
from harness.tasks.tweets import outputs
from harness.training.lora import inject_lora

if TYPE_CHECKING:
    from transformers import PreTrainedModel

# The weight of the negative label that an unlabelled category gets. See `_compute_derogatory_losses`.
UNLABELLED_CATEGORY_WEIGHT = 0.1
DISTILLATION_TEMPERATURE = 2.0
DISTILLATION_WEIGHT = 0.5


class TextScorer(nn.Module):
    """A mean-pooled encoder, with all heads in one linear layer. The word embeddings are frozen.

    Args:
        encoder: A pretrained text encoder.
        logit_count: The total number of classes of the heads.
        rank: The LoRA rank. None trains the encoder's weights directly.
        frozen_layer_count: With LoRA, the number of lowest layers that get no adapters.
    """

    def __init__(
        self, encoder: PreTrainedModel, logit_count: int, rank: int | None, frozen_layer_count: int
    ) -> None:
        super().__init__()
        if rank:
            layer_indices = "|".join(map(str, range(frozen_layer_count, encoder.config.num_hidden_layers)))
            inject_lora(encoder, rank, rf"layers?\.({layer_indices})\.")
        encoder.get_input_embeddings().requires_grad_(False)
        if getattr(encoder, "pooler", None):
            encoder.pooler = None
        self.pooled = MeanPooledEncoder(encoder)
        self.norm = nn.LayerNorm(encoder.config.hidden_size)
        self.heads = nn.Linear(encoder.config.hidden_size, logit_count)
        nn.init.zeros_(self.heads.weight)

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> tuple[Tensor]:
        """Return the logits, of shape (row_count, logit_count)."""
        embeddings = self.pooled(input_ids, attention_mask)[0]
        return (self.heads(self.norm(embeddings)),)

    def append_embedding_outputs(self) -> None:
        """Append identity rows to the heads, so that the embedding follows the logits in the output.

        A second output would change which layers OpenVINO runs in bfloat16, and with that the logits.
        """
        heads = self.heads
        heads.weight = nn.Parameter(torch.cat([heads.weight.detach(), torch.eye(heads.in_features)]))
        heads.bias = nn.Parameter(torch.cat([heads.bias.detach(), torch.zeros(heads.in_features)]))
        heads.out_features += heads.in_features


class MultiTaskModel(nn.Module):
    """A `TextScorer` with its training loss: cross-entropy on each output that a row has a label for."""

    def __init__(self, scorer: TextScorer, output_names: Sequence[str]) -> None:
        super().__init__()
        self.scorer = scorer
        self.output_names = output_names
        self.logit_slices = outputs.get_logit_slices(outputs.get_head_names(output_names))

    def forward(
        self, input_ids: Tensor, attention_mask: Tensor, targets: Tensor, teacher_logits: Tensor | None = None
    ) -> Tensor:
        """Return the mean loss of a batch.

        Args:
            input_ids: Shape (row_count, sequence_length).
            attention_mask: Shape (row_count, sequence_length).
            targets: Class indices or `IGNORE_INDEX`. Shape (row_count, output_count).
            teacher_logits: For knowledge distillation, or NaN in a row that has none.
                Shape (row_count, logit_count).
        """
        logits = self.scorer(input_ids, attention_mask)[0].float()
        labels = dict(zip(self.output_names, targets.T, strict=True))
        output_losses = [
            functional.cross_entropy(logits[:, logit_slice], labels[name], reduction="none")
            for name, logit_slice in self.logit_slices.items()
        ]
        if outputs.is_derogatory_derived(self.output_names):
            output_losses.append(self._compute_derogatory_losses(logits, labels))
        # The labels of one row are strongly correlated, so its weight is the square root of their count.
        label_counts = (targets != outputs.IGNORE_INDEX).sum(dim=1).clamp(min=1)
        row_losses = torch.stack(output_losses, dim=1).sum(dim=1) / label_counts.sqrt()
        loss = row_losses.mean()
        if teacher_logits is None:
            return loss
        return loss + DISTILLATION_WEIGHT * self._compute_distillation_loss(logits, teacher_logits)

    def _compute_distillation_loss(self, logits: Tensor, teacher_logits: Tensor) -> Tensor:
        """Return the cross-entropy against the teacher's soft labels on every head (Hinton et al., 2015)."""
        head_losses = []
        for logit_slice in self.logit_slices.values():
            student_logits = logits[:, logit_slice] / DISTILLATION_TEMPERATURE
            soft_labels = (teacher_logits[:, logit_slice] / DISTILLATION_TEMPERATURE).softmax(dim=1)
            head_losses.append(functional.cross_entropy(student_logits, soft_labels.nan_to_num(0)))
        return torch.stack(head_losses).sum() * DISTILLATION_TEMPERATURE**2 / math.sqrt(len(head_losses))

    def _compute_derogatory_losses(self, logits: Tensor, labels: dict[str, Tensor]) -> Tensor:
        """Return each row's loss on `derogatory`, whose log-odds are the maximum over the categories.

        A row labelled only `derogatory` could satisfy that loss with any category. A weak negative label
        on the other unlabelled categories makes `targeted_insult` the default.
        """
        log_odds = {name: logits[:, self.logit_slices[name]].diff()[:, 0] for name in outputs.CATEGORIES}
        is_derogatory = labels["derogatory"] == 1
        max_log_odds = torch.stack(list(log_odds.values())).amax(dim=0)
        derogatory_losses = functional.binary_cross_entropy_with_logits(
            max_log_odds, is_derogatory.float(), reduction="none"
        )

        is_labelled = {name: labels[name] != outputs.IGNORE_INDEX for name in outputs.ABUSE_OUTPUTS}
        has_abuse_label = torch.stack(list(is_labelled.values())).any(dim=0)
        weak_losses = []
        for name, category_log_odds in log_odds.items():
            is_weak_negative = has_abuse_label & ~is_labelled[name]
            if name == "targeted_insult":
                is_weak_negative &= ~is_derogatory
            weak_losses.append(functional.softplus(category_log_odds) * is_weak_negative)
        total_weak_losses = torch.stack(weak_losses).sum(dim=0)
        return derogatory_losses * is_labelled["derogatory"] + UNLABELLED_CATEGORY_WEIGHT * total_weak_losses
