"""`Model`, the loaded form of a model card. Every interface predicts through it."""

import json
import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import groupby
from pathlib import Path
from typing import Any, Self

from pydantic import ValidationError

from harness.catalog import fingerprints, migration
from harness.catalog.card_files import CARD_FILE, create_validation_error
from harness.catalog.cards import TRAINING_RECORD_FILE, Card, Catalog, needs_weights
from harness.catalog.python_inputs import ModelInput, ModelInputs, create_input_row, read_input_rows
from harness.catalog.schema import ModelSpec
from harness.errors import HarnessError, InputError, NotTrainedError
from harness.inputs.gallery import Gallery
from harness.inputs.records import Post, Profile
from harness.inputs.rows import Row
from harness.runtime.backbone import Backbone
from harness.runtime.backbone_copies import find_backbone_copy
from harness.runtime.context import RuntimeContext
from harness.runtime.feature_cache import FeatureCache
from harness.runtime.host_threads import iter_prefetched
from harness.runtime.session import limit_blas_threads
from harness.tasks import registry
from harness.tasks.base import Method, MethodContext
from harness.types import InputType, JsonObject, Precision
from harness.utils.cache import get_cache_path, get_or_create_cached
from harness.utils.formats import check_format_version
from harness.utils.hashing import compute_hash
from harness.utils.preemption import iter_preemptible

logger = logging.getLogger(__name__)

type _ParsedRow = tuple[Row, Post | Profile | InputError]

# A batch ends at the first of these three limits.
IMAGE_BATCH_SIZE = 64
# Texts use little memory, and a larger batch needs less padding after length bucketing.
TEXT_BATCH_SIZE = 512
MAX_BATCH_CHARACTERS = 500_000


class Model:
    """A model card with its method, which is loaded at the first prediction.

    Args:
        card: The model's card.
        catalog: Resolves the names of the card's parts.
        precision: "fast" for the fastest precision that the hardware supports, or "float32".
        gallery: The people and logos to match, which are attached to every input row.
        feature_cache: Shared by the models that serve one request. The default is a new cache.

    Attributes:
        task: Parses the input rows.
        runtime: The precision and the feature cache, which the model shares with its parts.
    """

    def __init__(
        self,
        card: Card[ModelSpec],
        catalog: Catalog,
        precision: Precision = "fast",
        gallery: Gallery | None = None,
        feature_cache: FeatureCache | None = None,
    ) -> None:
        if precision not in ("fast", "float32"):
            raise HarnessError(f"`precision` must be 'fast' or 'float32', not '{precision}'.")
        self.card = card
        self.catalog = catalog
        self.precision = precision
        self.gallery = gallery
        self.task = registry.create_task(card.spec.task)
        self.runtime = RuntimeContext(precision, FeatureCache() if feature_cache is None else feature_cache)
        self._parts: dict[str, Model] = {}
        self._ancestor_directories: tuple[Path, ...] = ()

    def predict(self, inputs: ModelInputs, *, columns: Mapping[str, str] | None = None) -> list[JsonObject]:
        """Return one result per input, in order: its `id` and the keys of the task's prediction.

        The result of an unreadable input has an `error` instead of a prediction.

        Args:
            inputs: One input, an iterable of them, a pandas or polars DataFrame, or a `datasets.Dataset`.
            columns: The input's name for each of the task's columns, such as `{"text": "Review"}`.

        Raises:
            InputError: A DataFrame or dataset has no column for the task's input.
            NotTrainedError: The model has no weights for its card.
        """
        return list(self.stream(inputs, columns=columns))

    def stream(
        self, inputs: ModelInputs, *, columns: Mapping[str, str] | None = None
    ) -> Iterator[JsonObject]:
        """As `predict`, but yield the results, holding one batch in memory at a time."""
        rows = read_input_rows(self.task, inputs, columns)
        _ = self.method  # An untrained model raises even if no input is readable.
        for batch in iter_batches(iter_parsed_rows(self._parse_row, rows), _list_row_records):
            records = [record for _, record in batch if not isinstance(record, InputError)]
            predictions = iter(self.predict_records(records))
            for row, record in batch:
                prediction = {"error": str(record)} if isinstance(record, InputError) else next(predictions)
                yield {"id": row.id, **prediction, **self.task.get_row_notes(row)}

    def predict_records(self, records: Sequence[Post | Profile]) -> list[Any]:
        """Return the task's prediction `TypedDict` for each parsed record, in one batch.

        `gallery` is not attached here: each record carries its own.
        """
        if not records:
            return []
        method = self.method
        with limit_blas_threads(self.precision):
            return method.predict(records)

    def explain(self, model_input: ModelInput) -> JsonObject:
        """Return the prediction for one input, with its full evidence.

        Raises:
            InputError: `model_input` is unreadable.
        """
        record = self._parse_record(self.create_row(1, model_input))
        with limit_blas_threads(self.precision):
            return dict(self.method.explain(record))

    def list_input_types(self) -> tuple[InputType, ...]:
        """Return whether the model reads a post's text, its images or both."""
        spec = self.card.spec
        return self.task.list_input_types({*spec.parts, *spec.backbones}, lambda: self.method)

    def create_row(self, row_number: int, model_input: ModelInput) -> Row:
        """Convert a Python value to a row that may open local image paths. A `Row` is returned unchanged."""
        return create_input_row(self.task, row_number, model_input)

    @cached_property
    def method(self) -> Method[Any]:
        """The method, with its weights loaded.

        Raises:
            NotTrainedError: The weights are missing, or the card has changed since they were trained.
        """
        self.check_trained()
        method = self.create_method()
        method.load(self.artifact_directory)
        return method

    def get_method[MethodT](self, method_type: type[MethodT] | tuple[type[MethodT], ...]) -> MethodT:
        """Return `method` as an instance of `method_type`, a class or a runtime-checkable protocol.

        Raises:
            HarnessError: The method does not implement `method_type`.
        """
        if isinstance(self.method, method_type):
            return self.method
        method_types = method_type if isinstance(method_type, tuple) else (method_type,)
        expected = " or ".join(candidate.__name__ for candidate in method_types)
        raise HarnessError(f"{self.card.name} must be a {expected} model, not {type(self.method).__name__}.")

    def create_method(self) -> Method[Any]:
        """Return a new instance of the card's method, without weights.

        Raises:
            HarnessError: The method is unknown, a backbone is missing, or the settings are invalid.
        """
        spec = self.card.spec
        card_path = self.card.directory / CARD_FILE
        method_class = registry.get_method_class(spec.method)
        for role in method_class.required_backbones:
            if role not in spec.backbones:
                raise HarnessError(f"{card_path}: the method {spec.method} needs the backbone `{role}`.")
        context = MethodContext(
            backbones=self.backbones,
            settings=spec.settings,
            outputs=spec.outputs,
            runtime=self.runtime,
            part_loaders={role: partial(self._load_part_method, role) for role in spec.parts},
            model_name=self.card.name,
        )
        try:
            return method_class(context)
        except ValidationError as error:
            raise create_validation_error(f"`settings` in {card_path}", error) from error

    def get_part(self, role: str) -> Model:
        """Return the model that the card's `parts` names for `role`.

        Raises:
            HarnessError: The part does not exist, or the parts form a cycle.
        """
        if role in self._parts:
            return self._parts[role]
        card = self.catalog.get_model_card(self.card.spec.parts[role])
        part = Model(card, self.catalog, self.precision, feature_cache=self.runtime.feature_cache)
        part._ancestor_directories = (*self._ancestor_directories, self.card.directory)
        if card.directory in part._ancestor_directories:
            raise HarnessError(f"`parts.{role}` of {self.card.name} forms a cycle through {card.name}.")
        return self._parts.setdefault(role, part)

    @property
    def backbones(self) -> dict[str, Backbone]:
        """The backbones to load: `declared_backbones`, or their safetensors copies if the model has any."""
        return {
            role: find_backbone_copy(backbone, self.card.directory) or backbone
            for role, backbone in self.declared_backbones.items()
        }

    @property
    def declared_backbones(self) -> dict[str, Backbone]:
        """The card's backbones by role, with each local path resolved against the card's directory."""
        backbones = dict(self.card.spec.backbones)
        for role, backbone in backbones.items():
            if backbone.path:
                backbones[role] = backbone.model_copy(update={"path": self.card.directory / backbone.path})
        return backbones

    @cached_property
    def training_record(self) -> JsonObject | None:
        """The content of `training.json` in the current format, or None if the model is untrained."""
        record = self._stored_training_record
        if record and record["format"] == 1:
            return migration.migrate_training_record(record, self.card.spec.method)
        return record

    @cached_property
    def artifact_directory(self) -> Path:
        """The directory that `Method.load` reads: the card's, or a migrated copy if that is in format 1."""
        directory = self.card.directory
        method_id = self.card.spec.method
        record = self._stored_training_record
        is_current = record is not None and record["format"] == migration.MODEL_FORMAT_VERSION
        if is_current or not migration.list_outdated_artifacts(directory, method_id):
            return directory
        # Local backbones may be large, and are read from the card's directory.
        backbone_paths = {backbone.path for backbone in self.backbones.values()} - {directory}
        paths = [
            path for path in fingerprints.list_artifacts(directory) if backbone_paths.isdisjoint(path.parents)
        ]
        cache_key = compute_hash(method_id, fingerprints.compute_file_digests(paths, directory))
        return get_or_create_cached(
            get_cache_path("migrated-models", cache_key),
            partial(migration.migrate_artifacts, directory, paths, method_id),
        )

    @property
    def recipe_hash(self) -> str:
        """Changes with any card field that affects training."""
        return fingerprints.compute_recipe_hash(self.card.spec)

    @cached_property
    def fingerprint(self) -> str:
        """Changes with the card, any backbone, any artifact or any part."""
        return fingerprints.compute_fingerprint(self)

    def get_run_state(self) -> object:
        """Return everything besides a row that determines its prediction, apart from the hardware."""
        return self.fingerprint, self.precision, self.gallery and self.gallery.content_hash

    def __getstate__(self) -> JsonObject:
        """Pickle without the loaded weights, so that `datasets.map` can send a model to its workers.

        The fingerprint is included because `datasets` keys its cache by the pickle.
        """
        names = ("card", "catalog", "precision", "gallery", "task", "runtime", "_ancestor_directories")
        return {name: getattr(self, name) for name in (*names, "fingerprint")} | {"_parts": {}}

    def __copy__(self) -> Self:
        """Share the loaded weights, which `__getstate__` would drop."""
        model = object.__new__(type(self))
        vars(model).update(vars(self))
        return model

    @cached_property
    def config_fingerprint(self) -> str:
        """As `fingerprint`, without the model's own artifacts."""
        return fingerprints.compute_config_fingerprint(self)

    @cached_property
    def _stored_training_record(self) -> JsonObject | None:
        path = self.card.directory / TRAINING_RECORD_FILE
        if not path.exists():
            return None
        try:
            record = dict(json.loads(path.read_bytes()))
        except (ValueError, TypeError) as error:
            raise HarnessError(f"{path} is not a training record: {error}") from error
        if record.get("format") != 1:
            check_format_version(record.get("format"), migration.MODEL_FORMAT_VERSION, path)
        return record

    def check_trained(self) -> None:
        """Raise if the weights are missing or outdated, and warn if a part has changed since training."""
        name = self.card.name
        if needs_weights(self.card):
            data_option = " --data PATH" if self.card.spec.own_data else ""
            raise NotTrainedError(
                f"{name} has no trained weights here. Make them with: modharness train {name}{data_option}"
            )
        if self.training_record is None:
            return
        if self.training_record.get("recipe") != self.recipe_hash:
            raise NotTrainedError(
                f"The card of {name} has changed since it was trained. "
                f"Undo the change, or run: modharness train {name}"
            )
        if registry.get_method_class(self.card.spec.method).validates_parts:
            return
        for role, trained_fingerprint in self.training_record.get("parts", {}).items():
            part = self.get_part(role)
            if part.fingerprint != trained_fingerprint:
                logger.warning(
                    "%s has changed since %s was trained on its outputs, so predictions may be wrong. "
                    "Train the model again.",
                    part.card.name,
                    name,
                )

    def _load_part_method(self, role: str) -> Method[Any]:
        return self.get_part(role).method

    def _parse_row(self, row: Row) -> _ParsedRow:
        """Pair `row` with its record, or with the error that parsing raised."""
        try:
            return row, self._parse_record(row)
        except InputError as error:
            return row, error

    def _parse_record(self, row: Row) -> Post | Profile:
        if self.gallery:
            row = replace(row, fields={**row.fields, "gallery": self.gallery})
        record: Post | Profile = self.task.parse_record(row)
        return record


def iter_parsed_rows[ItemT](parse_row: Callable[[Row], ItemT], rows: Iterable[Row]) -> Iterator[ItemT]:
    """Yield `parse_row(row)` in order. With a GPU, threads decode the images of the next batch meanwhile."""
    for has_images, adjacent_rows in groupby(iter_preemptible(rows), lambda row: "image" in row.fields):
        yield from iter_prefetched(parse_row, adjacent_rows, IMAGE_BATCH_SIZE if has_images else 1)


def iter_batches[ItemT](
    items: Iterable[ItemT], list_records: Callable[[ItemT], Iterable[Post | Profile]]
) -> Iterator[list[ItemT]]:
    """Group `items` into batches of bounded memory. `list_records` returns the records in an item."""
    batch: list[ItemT] = []
    image_count = character_count = 0
    for item in items:
        batch.append(item)
        for record in list_records(item):
            image_count += len(record.images)
            character_count += _count_characters(record)
        if (
            image_count >= IMAGE_BATCH_SIZE
            or len(batch) == TEXT_BATCH_SIZE
            or character_count >= MAX_BATCH_CHARACTERS
        ):
            yield batch
            batch = []
            image_count = character_count = 0
    if batch:
        yield batch


def _list_row_records(parsed_row: _ParsedRow) -> list[Post | Profile]:
    _, record = parsed_row
    return [] if isinstance(record, InputError) else [record]


def _count_characters(record: Post | Profile) -> int:
    comments = record.comments if isinstance(record, Post) else ()
    return len(record.text) + sum(map(len, comments))
