"""The `Task` and `Method` base classes, and the values that pass between them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

from PIL import Image
from pydantic import BaseModel, ConfigDict

from harness.errors import HarnessError, InputError
from harness.inputs import media
from harness.inputs.images import ImageInput
from harness.inputs.paths import read_rows
from harness.inputs.records import Post, Profile
from harness.inputs.rows import Row
from harness.inputs.schema import ColumnSchema
from harness.inputs.values import FALSE_VALUES, TRUE_VALUES
from harness.runtime.backbone import Backbone
from harness.runtime.context import RuntimeContext
from harness.training.config import TrainingSummary
from harness.types import InputType

type Prediction = Mapping[str, Any]
"""A read-only view of any task's prediction `TypedDict`, for code that serves every task."""
type Labels = Mapping[str, Any]
"""A read-only view of any task's labels, by output name. An absent output is unlabelled."""
type ImageRedactor = Callable[[ImageInput], Image.Image]
type PostInput = Literal["content", "hashtags", "images", "account"]
"""What a task scores in a moderated post. Only `content`, the text and images, also applies to comments."""
type _ClassInfo[T] = type[T] | tuple[type[T], ...]
"""The second argument of `isinstance`. Unlike a bare `type[T]`, mypy lets it take a protocol."""

PROBABILITY_SUM_TOLERANCE = 0.02


@dataclass(frozen=True)
class Example[RecordT: (Post, Profile), LabelsT: Labels = Any]:
    """A record with its labels.

    Attributes:
        group: The post or account. Splits and bootstrap resamples keep a group together.
        source: The name of the dataset.
        slices: The names of the benchmark slices that contain the example.
    """

    id: str
    record: RecordT
    labels: LabelsT
    group: str
    source: str
    slices: tuple[str, ...] = ()


@dataclass(frozen=True)
class TrainingData[RecordT: (Post, Profile), LabelsT: Labels = Any]:
    """The input of `Method.fit`.

    Attributes:
        checkpoint_path: Where an interrupted run with the same card and data keeps its state.
        max_steps: An upper limit on the optimizer steps, or None to train in full.
    """

    train: list[Example[RecordT, LabelsT]]
    validation: list[Example[RecordT, LabelsT]]
    checkpoint_path: Path
    max_steps: int | None = None


@dataclass(frozen=True)
class ItemPrediction:
    """One scored item. A post with three labelled hashtags has three.

    Attributes:
        decision: The predicted label, text or boxes. None is an abstention, which counts as an error.
        probability: The probability of the positive class, or of each class.
        key: Distinguishes the items of one example.
    """

    gold: Any
    decision: Any
    probability: float | dict[str, float] | None = None
    key: str = ""


class Task[RecordT: (Post, Profile), LabelsT: Labels = Any](ABC):
    """Defines how rows become records and labels, and how predictions become scored items."""

    schema: ColumnSchema
    """The input columns and label columns."""
    default_column: ClassVar[str]
    """The column that receives an input given as a bare string."""
    gallery_wrapper: ClassVar[str | None] = None
    """The model card that adds gallery support to a model, which it takes as its part `base`."""
    supports_gallery: ClassVar[bool] = False
    post_input: ClassVar[PostInput] = "content"
    reuses_features: ClassVar[bool] = False
    """Whether its models read the features that other models cache, and should therefore run last."""
    function_input: ClassVar[Literal["text", "record"]] = "record"
    """What `harness.evaluate` passes to a plain function by default."""
    sample_values: ClassVar[Mapping[str, Any]] = {}
    """A valid prediction for each output that is not a classification."""

    @abstractmethod
    def parse_record(self, row: Row) -> RecordT:
        """Return the model input in `row`.

        Raises:
            InputError: A field is invalid, or the row has no input for this task.
        """

    @abstractmethod
    def parse_labels(self, row: Row) -> LabelsT:
        """Return the labels in `row`, by output name.

        Raises:
            InputError: A label is invalid.
        """

    @abstractmethod
    def get_item_predictions(self, output: str, gold: Any, prediction: Prediction) -> list[ItemPrediction]:
        """Pair one example's prediction for `output` with `gold`, its label for that output."""

    def get_gold_by_key(self, output: str, gold: Any) -> dict[str, Any]:
        """Return the `gold` of each item that `get_item_predictions` returns, by the item's `key`."""
        return {"": int(gold) if isinstance(gold, bool) else gold}

    def get_trained_outputs(self, outputs: Sequence[str], labels: Sequence[LabelsT]) -> list[str]:
        """Return the subset of a card's `outputs` that a model predicts after training on `labels`."""
        return [output for output in outputs if any(output in example_labels for example_labels in labels)]

    def get_row_notes(self, row: Row) -> Mapping[str, Any]:
        """Return the keys that a result reports about `row`, in addition to the prediction."""
        # A row created in Python has no directory in which to look up its linked images.
        with suppress(InputError):
            links = media.get_media_links(row) if "media_url" in self.schema.columns else None
            if links:
                return {**row.notes, "unread_pictures": links}
        return row.notes

    def get_input_fields(self, row: Row, record: RecordT) -> dict[str, Any]:
        """Return the fields of a dataset's `row` without its labels, as `predict` reads them."""
        labels = self.parse_labels(row)
        fields = {
            name: value for name, value in row.fields.items() if name not in labels and value is not None
        }
        image_paths = [str(image.source) for image in record.images]
        if image_paths:
            fields["image"] = image_paths[0]
        if len(image_paths) > 1:
            fields["more_images"] = image_paths[1:]
        return fields

    def parse_submitted_items(
        self, output: str, gold: Any, value: Any, classes: Sequence[str]
    ) -> list[ItemPrediction]:
        """Validate one value of a predictions file, and return its items.

        Args:
            output: The name of the scored output.
            gold: The example's label for `output`.
            value: The submitted value of `output`, decoded from JSON or CSV.
            classes: The class names, if `output` is a multiclass output.

        Raises:
            ValueError: `value` is out of range. A value of the wrong structure may also raise
                `LookupError`, `TypeError`, `AttributeError` or `InputError`.
        """
        if isinstance(gold, bool):
            value = parse_probability(value)
        elif isinstance(gold, str):
            value = _parse_class_probabilities(value, classes)
        items = self.get_item_predictions(output, gold, {output: value})
        if isinstance(gold, list) and not all(isinstance(item.decision, str) for item in items):
            raise ValueError("it must be text")
        return items

    def create_sample_value(self, output: str, gold: Any, classes: Sequence[str]) -> Any:
        """Return a value that `parse_submitted_items` accepts, and that does not reveal `gold`."""
        return self.sample_values.get(output, classes[0] if classes else 0.5)

    def list_input_types(
        self, roles: Collection[str], load_method: Callable[[], object]
    ) -> tuple[InputType, ...]:
        """Return whether a model reads text, images or both. `roles` names its parts and backbones."""
        return ("image",) if self.post_input == "images" else ("text", "image")

    def create_image_redactor(self, runtime: RuntimeContext) -> ImageRedactor | None:
        """Return a function that blurs what the task detects in an image, or None if it has none."""
        return None

    def map_columns(self, mapping: Mapping[str, str]) -> Self:
        """Return a copy that reads each key of `mapping` from the source column of that name."""
        task = copy(self)
        task.schema = self.schema.map_columns(mapping)
        return task

    def read_rows(
        self, path: Path, image_directory: Path | None = None, download: bool = False
    ) -> Iterator[Row]:
        """Read the rows of the file or directory at `path`.

        Args:
            image_directory: Holds the images that rows link to. The default is the input's directory.
            download: Whether to download the linked images that `image_directory` lacks.
        """
        directory = image_directory or (path if path.is_dir() else path.parent)
        return self.attach_linked_images(self._read_source_rows(path), directory, download)

    def read_training_rows(self, path: Path) -> Iterator[Row]:
        """Read labelled rows. A task overrides this to accept its own annotation formats."""
        return self.read_rows(path)

    def attach_linked_images(self, rows: Iterator[Row], directory: Path, download: bool) -> Iterator[Row]:
        """Resolve each row's `media_url` to files in `directory`, if the task has that column."""
        if "media_url" not in self.schema.columns:
            return rows
        return media.attach_linked_images(rows, directory, download)

    def _read_source_rows(self, path: Path) -> Iterator[Row]:
        return read_rows(path, self.schema)


class MethodConfig(BaseModel):
    """The base class for a method's validated `settings`. Unknown keys are errors."""

    model_config = ConfigDict(extra="forbid", frozen=True)


@dataclass(frozen=True)
class MethodContext:
    """What a model card provides to its method.

    Attributes:
        backbones: The pretrained networks, by role.
        settings: The card's `settings`, which the method validates with its `MethodConfig`.
        outputs: The names of the outputs to predict.
        runtime: The precision and the feature cache for the method's encoders.
        part_loaders: By role, a function that returns the loaded method of another model.
        model_name: The name of the card.
    """

    backbones: Mapping[str, Backbone] = field(default_factory=dict)
    settings: Mapping[str, Any] = field(default_factory=dict)
    outputs: Sequence[str] = ()
    runtime: RuntimeContext = field(default_factory=RuntimeContext)
    part_loaders: Mapping[str, Callable[[], object]] = field(default_factory=dict)
    model_name: str = ""

    @property
    def part_roles(self) -> tuple[str, ...]:
        """The roles of the card's `parts`, in the card's order."""
        return tuple(self.part_loaders)

    def get_part[PartT](self, role: str, part_type: _ClassInfo[PartT]) -> PartT:
        """Return the method of the part `role`, which is loaded on first use.

        Args:
            role: A key of the card's `parts`.
            part_type: The protocol or class that the part must implement.

        Raises:
            HarnessError: The card has no such part, or the part is not a `part_type`.
        """
        if role not in self.part_loaders:
            raise HarnessError(f"The card of {self.model_name} needs `parts.{role}`.")
        part = self.part_loaders[role]()
        if isinstance(part, part_type):
            return part
        part_types = part_type if isinstance(part_type, tuple) else (part_type,)
        expected = " or ".join(candidate.__name__ for candidate in part_types)
        raise HarnessError(
            f"`parts.{role}` of {self.model_name} must be a {expected} model, not {type(part).__name__}."
        )

    def get_optional_part[PartT](self, role: str, part_type: _ClassInfo[PartT]) -> PartT | None:
        """As `get_part`, but return None if the card has no part `role`."""
        return self.get_part(role, part_type) if role in self.part_loaders else None


class Method[RecordT: (Post, Profile), PredictionT: Prediction = Any, LabelsT: Labels = Any](ABC):
    """Fits and predicts batches of records. A method without weights defines only `predict`.

    Optional capabilities, such as clustering, are the protocols in `harness.tasks.protocols`.
    """

    required_backbones: ClassVar[tuple[str, ...]] = ()
    """The backbone roles that a card must name."""
    uses_training_loop: ClassVar[bool] = False
    """Whether `fit` trains through Accelerate, in which case every process must call it."""
    uses_disk_cache: ClassVar[bool] = True
    """Whether `fit` may store features on disk. False if its training data must not persist."""
    validates_parts: ClassVar[bool] = False
    """Whether `load` itself rejects an incompatible part, which replaces the warning about a changed one."""
    min_training_rows: ClassVar[int] = 10
    """The minimum number of labelled posts or accounts in a user's training data."""

    def __init__(self, context: MethodContext) -> None:
        self.context = context

    @property
    def requires_float32(self) -> bool:
        """Whether it runs in float32 whatever the requested precision, which results then record."""
        return False

    def fit(self, data: TrainingData[RecordT, LabelsT], model_directory: Path) -> TrainingSummary:
        """Train on `data`, write the weights into `model_directory`, and describe the run."""
        return {}

    def load(self, model_directory: Path) -> None:  # noqa: B027 (optional to override)
        """Read the weights that `fit` wrote into `model_directory`."""

    @abstractmethod
    def predict(self, records: Sequence[RecordT]) -> list[PredictionT]:
        """Return one prediction per record, in order. Callers must not mutate them."""

    def explain(self, record: RecordT) -> PredictionT:
        """Return the prediction, with any evidence that is too slow to compute for every record."""
        return self.predict([record])[0]


def create_classification_items(
    gold: Any, probability: float | dict[str, float] | None, threshold: float = 0.5
) -> list[ItemPrediction]:
    """Return the single item of a classification output.

    Args:
        gold: The class name, or a boolean for a binary output.
        probability: The probability of each class, or of the positive class. None is an abstention.
        threshold: The lowest probability that is a positive decision for a binary output.
    """
    if isinstance(probability, dict):
        return [ItemPrediction(gold, max(probability, key=probability.__getitem__), probability)]
    if probability is None:
        return [ItemPrediction(int(gold), None, 0.5)]
    return [ItemPrediction(int(gold), int(probability >= threshold), probability)]


def parse_probability(value: object) -> float:
    """Parse a number in [0, 1], with a decimal point or comma, or a boolean word such as "yes".

    Raises:
        ValueError: `value` is neither.
    """
    text = str(value).strip().lower().replace(",", ".")
    if text in TRUE_VALUES:
        return 1.0
    if text in FALSE_VALUES:
        return 0.0
    probability = float(text)
    if not 0 <= probability <= 1:
        raise ValueError(f"{value} is not a probability")
    return probability


def _parse_class_probabilities(value: Any, classes: Sequence[str]) -> dict[str, float]:
    """Parse a class name, or a mapping from class names to probabilities, into a distribution."""
    submitted = value
    if not isinstance(value, dict):
        submitted = {name: name == value.strip().lower() for name in classes}
    probabilities = {
        name: parse_probability(submitted.get(name, submitted.get(name.replace(" ", "_"))))
        for name in classes
    }
    if abs(sum(probabilities.values()) - 1) > PROBABILITY_SUM_TOLERANCE:
        raise ValueError(f"it must be one of {', '.join(classes)}, or their probabilities")
    return probabilities
