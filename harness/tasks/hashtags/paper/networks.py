"""The paper's late fusion network: a residual block per input, and a linear classifier over all."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

HIDDEN_SIZE = 128
DROPOUT_PROBABILITY = 0.2


class ResidualBlock(nn.Module):
    """Maps (batch_size, input_size) to (batch_size, HIDDEN_SIZE)."""

    def __init__(self, input_size: int) -> None:
        super().__init__()
        self.projection = nn.Linear(input_size, HIDDEN_SIZE)
        self.mlp = nn.Sequential(
            nn.GELU(), nn.Linear(HIDDEN_SIZE, HIDDEN_SIZE), nn.Dropout(DROPOUT_PROBABILITY)
        )
        self.norm = nn.BatchNorm1d(HIDDEN_SIZE)

    def forward(self, features: Tensor) -> Tensor:
        hidden_states = self.projection(features)
        # Batch statistics are undefined for a single row, so it uses the running statistics.
        self.norm.train(self.training and len(features) > 1)
        outputs: Tensor = self.norm(hidden_states + self.mlp(hidden_states))
        return outputs


class LateFusionNetwork(nn.Module):
    """Maps each input's features, (batch_size, input_size), to logits, (batch_size, head_count)."""

    def __init__(self, input_sizes: Mapping[str, int], head_count: int) -> None:
        super().__init__()
        self.blocks = nn.ModuleDict({name: ResidualBlock(size) for name, size in input_sizes.items()})
        self.classifier = nn.Linear(HIDDEN_SIZE * len(input_sizes), head_count)

    def forward(self, **features: Tensor) -> Tensor:
        hidden_states = torch.cat([block(features[name]) for name, block in self.blocks.items()], 1)
        logits: Tensor = self.classifier(hidden_states)
        return logits


class LateFusionLoss(nn.Module):
    """The training loss. An input with a tower is pixels or token ids, and any other is frozen features."""

    def __init__(self, network: LateFusionNetwork, towers: Mapping[str, nn.Module]) -> None:
        super().__init__()
        self.network = network
        self.towers = nn.ModuleDict(towers)

    def forward(self, labels: Tensor, attention_mask: Tensor | None = None, **inputs: Tensor) -> Tensor:
        """Return the binary cross-entropy over the labelled heads.

        Args:
            labels: Shape (batch_size, head_count). A negative value marks a head as unlabelled.
            attention_mask: Shape (batch_size, sequence_length), for the `bert` tower.
        """
        self.towers.eval()  # Small batches would corrupt the pretrained batch normalization statistics.
        for name, tower in self.towers.items():
            outputs = tower(inputs[name], attention_mask) if name == "bert" else tower(inputs[name])
            inputs[name] = nn.functional.normalize(outputs[0].float())
        logits = self.network(**inputs).float()
        # Indexing with the mask would synchronize with the GPU in each step.
        weights = (labels >= 0).float()
        losses = nn.functional.binary_cross_entropy_with_logits(logits, labels.clamp(min=0), reduction="none")
        return (losses * weights).sum() / weights.sum()
