"""Run one model of every method on the selected device, and compare it with float32 on the CPU."""

import logging
import os
import time
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal, Required, TypedDict
from unittest.mock import patch

from harness.catalog.cards import Card, Catalog, needs_weights
from harness.catalog.datasets import load_dataset
from harness.catalog.models import Model
from harness.catalog.schema import ModelSpec
from harness.catalog.trainer import fit_model
from harness.errors import DownloadError, InputError, NotTrainedError
from harness.perf.measurement import compute_max_difference, measure_seconds
from harness.runtime.calibration_data import get_sample_path
from harness.runtime.devices import DEVICE_VARIABLE
from harness.tasks import registry
from harness.types import Precision

logger = logging.getLogger(__name__)

SAMPLE_IMAGES = ("astronaut.png", "chelsea.png")
SAMPLE_FIELDS = {
    "text": "What a lovely day, you idiot",
    "caption": "Ready for launch #space #cat",
    "bio": "Engineer and mother of two",
    "username": "eileen",
    "followers": 120,
    "following": 80,
    "posts": 14,
}
TRAINING_ROWS = 64
TRAINING_STEPS = 3


class MethodCheck(TypedDict, total=False):
    """The outcome for one method. The keys are those of `check --format jsonl`.

    Attributes:
        status: "skipped" means that weights or data are missing. `reason` explains it, or a failure.
        training_seconds: Of `TRAINING_STEPS` steps with their feature extraction, if the model was trained.
        first_seconds: The time of the first prediction, which loads the encoders.
        warm_seconds: The time of a later prediction of `SAMPLE_IMAGES`, with an empty feature cache.
        float32_difference: The largest difference between a probability and its float32 value on the CPU.
    """

    method: Required[str]
    model: Required[str]
    status: Required[Literal["ok", "skipped", "failed"]]
    reason: str
    training_seconds: float
    first_seconds: float
    warm_seconds: float
    float32_difference: float


def check_methods(catalog: Catalog, precision: Precision, method_ids: Sequence[str]) -> Iterator[MethodCheck]:
    """Yield the outcome of each of `method_ids`, or of every local method that has a card if it is empty.

    A method's card is a default model if possible, and otherwise one with weights. A card without weights
    is trained for a few steps in a temporary directory.

    Raises:
        InputError: No card has one of `method_ids`.
    """
    default_names = catalog.default_model_names
    cards: dict[str, Card[ModelSpec]] = {}
    for card in sorted(
        catalog.models.values(), key=lambda card: (card.name not in default_names, needs_weights(card))
    ):
        if not card.spec.is_remote:
            cards.setdefault(card.spec.method, card)
    if unknown_ids := [method_id for method_id in method_ids if method_id not in cards]:
        raise InputError(f"No model has the method {unknown_ids[0]}. The methods are: {', '.join(cards)}.")

    for method_id in method_ids or cards:
        card = cards[method_id]
        logger.info("Checking %s with %s.", method_id, card.name)
        check: MethodCheck = {"method": method_id, "model": card.name, "status": "ok"}
        try:
            with TemporaryDirectory() as directory_name:
                _check_model(Model(card, catalog, precision), Path(directory_name), check)
        except (DownloadError, NotTrainedError) as error:
            check |= {"status": "skipped", "reason": str(error)}
        except Exception as error:  # One method's fault must not hide the outcomes of the others.
            check |= {"status": "failed", "reason": f"{type(error).__name__}: {error}"}
        yield check


def _check_model(model: Model, temporary_directory: Path, check: MethodCheck) -> None:
    """Add the measurements to `check` as they are made, so that a failure keeps the earlier ones."""
    weights_directory = model.artifact_directory
    if needs_weights(model.card) and model.card.spec.train:
        weights_directory = temporary_directory
        check["training_seconds"] = _train_briefly(model, weights_directory)
    else:
        model.check_trained()
        if registry.get_method_class(model.card.spec.method).uses_training_loop and model.card.spec.train:
            check["training_seconds"] = _train_briefly(model, temporary_directory)

    start_time = time.perf_counter()
    method = model.create_method()
    method.load(weights_directory)
    predictions = method.predict(_create_records(model))
    check["first_seconds"] = round(time.perf_counter() - start_time, 2)
    model.runtime.feature_cache.clear()
    check["warm_seconds"] = round(measure_seconds(partial(method.predict, _create_records(model))), 4)

    with patch.dict(os.environ, {DEVICE_VARIABLE: "cpu"}):
        reference_method = Model(model.card, model.catalog, "float32").create_method()
        reference_method.load(weights_directory)
        reference_predictions = reference_method.predict(_create_records(model))
    check["float32_difference"] = compute_max_difference(predictions, reference_predictions)


def _train_briefly(model: Model, output_directory: Path) -> float:
    """Fit `model` on a sample of each of its datasets, and return the seconds."""
    datasets = [
        load_dataset(model.catalog.get_dataset_card(entry.dataset)) for entry in model.card.spec.train
    ]

    def sample_split(split: str) -> list[Any]:
        example_lists = (dataset.load_examples(split) for dataset in datasets)
        samples = (examples[:: max(1, len(examples) // TRAINING_ROWS)] for examples in example_lists)
        return list(chain.from_iterable(samples))

    train = partial(
        fit_model,
        model,
        sample_split("train"),
        sample_split("validation"),
        output_directory,
        max_steps=TRAINING_STEPS,
    )
    return round(measure_seconds(train), 1)


def _create_records(model: Model) -> list[Any]:
    rows = [
        model.create_row(number, {**SAMPLE_FIELDS, "image": get_sample_path(name)})
        for number, name in enumerate(SAMPLE_IMAGES, 1)
    ]
    return [model.task.parse_record(row) for row in rows]
