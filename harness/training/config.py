"""The hyperparameters of a training run, and the summary that it reports."""

from typing import TypedDict

from pydantic import BaseModel, ConfigDict, Field


class TrainingConfig(BaseModel):
    """The hyperparameters of the training loop, under `settings.recipe` in a model card.

    Attributes:
        epochs: The number of passes over the training set. It may be fractional.
        min_steps: A small training set is repeated beyond `epochs` until it gives this many steps.
        batch_size: The global batch size, so the steps do not depend on the number of processes.
        learning_rate: The peak of a schedule with linear warmup and linear decay.
        weight_decay: AdamW's weight decay. Biases and normalization weights are exempt.
        warmup: The fraction of the steps that is warmup.
        validations: The number of evenly spaced validation runs.
        early_stopping_rounds: Training stops after this many validation runs without a better score.
        seed: Seeds initialization, shuffling and dropout.
    """

    model_config = ConfigDict(extra="forbid", frozen=True)

    epochs: float = Field(default=3, gt=0)
    min_steps: int = Field(default=100, ge=0)
    batch_size: int = Field(default=32, gt=0)
    learning_rate: float = Field(default=1e-3, gt=0)
    weight_decay: float = Field(default=0.01, ge=0)
    warmup: float = Field(default=0.06, ge=0, lt=1)
    validations: int = Field(default=4, gt=0)
    early_stopping_rounds: int | None = Field(default=None, gt=0)
    seed: int = 0


class TrainingSummary(TypedDict, total=False):
    """The training that was actually done, as stored in `training.json` and in results.

    A method reports the keys that apply to it, and declares any others in a subclass.
    """

    steps: int
    epochs: float
    max_steps: int
    """The step limit of the run, if it had one."""
    stopped_early: bool
    """Present if the validation score stopped improving before the last step."""
    examples_seen: int
    training_seconds: float
    best_step: int
    validation_score: float
    """The score of the selected checkpoint or hyperparameters. Higher is better."""
    validation_scores: dict[int, float]
    """The score at each validation step."""
    mixed_precision: str
    processes: int
    seed: int
    chosen: dict[str, float]
    """The hyperparameters that a search selected."""
