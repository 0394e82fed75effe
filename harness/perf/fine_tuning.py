"""Fine-tune the default tweet model's backbone with `training.loop`, and with `Trainer` and peft."""

import random
import sys
from collections.abc import Iterator, Sequence
from contextlib import redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

import peft
import torch
import transformers
from accelerate.state import AcceleratorState
from sklearn.metrics import roc_auc_score

from harness.catalog.cards import Catalog
from harness.catalog.datasets import Dataset, load_dataset
from harness.perf.baselines import get_tweet_text_model
from harness.perf.results import SpeedResult, create_comparison
from harness.runtime.backbone import Backbone
from harness.runtime.context import RuntimeContext
from harness.runtime.devices import uses_gpu
from harness.tasks.tweets.encoder import MAX_LENGTH, EncoderConfig, FineTunedEncoder, LabelledTexts
from harness.tasks.tweets.outputs import encode_targets
from harness.training.config import TrainingConfig, TrainingSummary
from harness.training.lora import LORA_SCALE
from harness.types import Array, Precision

# A model converges on this dataset within minutes, so the validation scores are comparable.
DATASET_NAME = "macd-hindi"
OUTPUT_NAME = "derogatory"
CPU_TRAINING_ROWS = 1000
GPU_TRAINING_ROWS = 16_000
VALIDATION_ROWS = 1000


def benchmark_fine_tuning(catalog: Catalog, precision: Precision) -> Iterator[SpeedResult]:
    """Train for one epoch with the default card's rank, batch size and learning rate.

    Both runs have the same mixed precision, schedule and length grouping. `precision` does not apply.
    """
    model = get_tweet_text_model(catalog)
    settings = model.card.spec.settings
    recipe = TrainingConfig(**{**settings["recipe"], "epochs": 1, "min_steps": 0, "validations": 1})
    config = EncoderConfig(rank=settings["rank"], recipe=recipe)
    backbone = model.backbones["text"]
    dataset = load_dataset(catalog.get_dataset_card(DATASET_NAME))
    training = _sample_split(dataset, "train", GPU_TRAINING_ROWS if uses_gpu() else CPU_TRAINING_ROWS)
    validation = _sample_split(dataset, "validation", VALIDATION_ROWS)
    with TemporaryDirectory() as directory_name, redirect_stdout(sys.stderr):
        directory = Path(directory_name)
        summary, logits = _train_with_loop(backbone, config, training, validation.texts, directory)
        baseline_seconds, baseline_logits = _train_with_trainer(
            backbone, config, summary["mixed_precision"], training, validation.texts, directory
        )

    auroc = _compute_auroc(validation.targets, logits)
    baseline_auroc = _compute_auroc(validation.targets, baseline_logits)
    description = f"transformers' Trainer with peft (validation AUROC {baseline_auroc}; ours {auroc})"
    result = create_comparison(
        "fine-tuning", len(training.texts), summary["training_seconds"], baseline_seconds, description
    )
    yield {**result, "validation_auroc": auroc, "stock_validation_auroc": baseline_auroc}


def _sample_split(dataset: Dataset, split: str, row_count: int) -> LabelledTexts:
    examples = dataset.load_examples(split)
    examples = random.Random(0).sample(examples, min(row_count, len(examples)))
    texts = [example.record.text for example in examples]
    return LabelledTexts(texts, encode_targets([example.labels for example in examples], [OUTPUT_NAME]))


def _compute_auroc(targets: Array, logits: Array) -> float:
    return round(float(roc_auc_score(targets[:, 0], logits[:, 1] - logits[:, 0])), 3)


def _train_with_loop(
    backbone: Backbone,
    config: EncoderConfig,
    training: LabelledTexts,
    validation_texts: Sequence[str],
    output_directory: Path,
) -> tuple[TrainingSummary, Array]:
    """Return the summary of the run, and the logits of `validation_texts`."""
    encoder = FineTunedEncoder(backbone, [OUTPUT_NAME], config, RuntimeContext("float32"))
    # As with `Trainer`, the last step is kept, so the validation set is a placeholder.
    placeholder_validation = LabelledTexts(training.texts[:1], training.targets[:1])
    summary = encoder.fit(
        training, placeholder_validation, output_directory / "checkpoint.pt", output_directory
    )
    encoder.load(output_directory)
    return summary, encoder.compute_logits(validation_texts)


def _train_with_trainer(
    backbone: Backbone,
    config: EncoderConfig,
    mixed_precision: str,
    training: LabelledTexts,
    validation_texts: Sequence[str],
    output_directory: Path,
) -> tuple[float, Array]:
    """Return the training seconds, and the logits of `validation_texts`."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(
        backbone.get_directory(), model_max_length=MAX_LENGTH
    )
    train_dataset = [
        {**tokenizer(text, truncation=True), "labels": int(label)}
        for text, [label] in zip(training.texts, training.targets, strict=True)
    ]
    # Accelerate's state is global, and `training.loop` has set its mixed precision.
    AcceleratorState._reset_state(True)
    transformers.set_seed(config.recipe.seed)
    model = backbone.load("AutoModelForSequenceClassification")
    if config.rank:
        lora_config = peft.LoraConfig(
            task_type="SEQ_CLS",
            r=config.rank,
            lora_alpha=LORA_SCALE * config.rank,
            target_modules="all-linear",
        )
        model = peft.get_peft_model(model, lora_config)
    torch.backends.cuda.enable_cudnn_sdp(False)  # As in `training.loop`, where it is faster.
    arguments = transformers.TrainingArguments(
        output_directory,
        num_train_epochs=config.recipe.epochs,
        per_device_train_batch_size=config.recipe.batch_size,
        per_device_eval_batch_size=config.recipe.batch_size,
        learning_rate=config.recipe.learning_rate,
        weight_decay=config.recipe.weight_decay,
        warmup_steps=config.recipe.warmup,
        train_sampling_strategy="group_by_length",
        bf16=mixed_precision == "bf16",
        fp16=mixed_precision == "fp16",
        use_cpu=not uses_gpu(),
        save_strategy="no",
        report_to=[],
    )
    trainer = transformers.Trainer(model, arguments, train_dataset=train_dataset, processing_class=tokenizer)
    seconds = trainer.train().metrics["train_runtime"]
    arguments.train_sampling_strategy = "random"  # `predict` would otherwise reorder the rows by length.
    validation_dataset = [tokenizer(text, truncation=True) for text in validation_texts]
    return seconds, trainer.predict(validation_dataset).predictions
