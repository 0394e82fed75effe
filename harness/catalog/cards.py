"""Find and validate model and dataset cards: built in, in the workspace or on the Hub."""

import logging
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path

from pydantic import ValidationError

from harness.catalog import hub
from harness.catalog.card_files import CARD_FILE, create_validation_error, read_card_file
from harness.catalog.migration import migrate_spec
from harness.catalog.schema import Benchmark, DatasetSpec, ModelSpec
from harness.errors import HarnessError
from harness.runtime.backbone import Backbone
from harness.runtime.backbone_copies import find_backbone_copy
from harness.tasks.registry import TASKS
from harness.utils.paths import BUILT_IN_DIRECTORY

logger = logging.getLogger(__name__)

TRAINING_RECORD_FILE = "training.json"
EXPORT_MANIFEST = "built.json"


@dataclass(frozen=True)
class Card[SpecT: (ModelSpec, DatasetSpec)]:
    """A validated card.

    Attributes:
        directory: Holds the card file and the artifacts. Its name is the card's name.
        spec: The `modharness` block, in the current format.
        reference: `owner/name@commit`, if the card was fetched from the Hub.
    """

    directory: Path
    spec: SpecT
    reference: str | None = None

    @property
    def name(self) -> str:
        return self.directory.name

    @property
    def is_built_in(self) -> bool:
        """Whether the card ships with the project and has not been trained on a user's data."""
        takes_user_data = isinstance(self.spec, ModelSpec) and self.spec.own_data
        if takes_user_data and (self.directory / TRAINING_RECORD_FILE).exists():
            return False
        return is_shipped(self.directory / CARD_FILE)

    def list_sharing_errors(self) -> list[str]:
        """Return why others must not load the card: it unpickles, uploads, or reads outside `directory`."""
        backbones: dict[str, Backbone] = self.spec.backbones if isinstance(self.spec, ModelSpec) else {}
        errors = []
        if isinstance(self.spec, ModelSpec) and self.spec.is_remote:
            errors.append("It sends posts to an endpoint. Submit its predictions as a file instead.")
        for role, backbone in backbones.items():
            if backbone.allow_pickle and not find_backbone_copy(backbone, self.directory):
                is_trainable = isinstance(self.spec, ModelSpec) and (self.spec.train or self.spec.own_data)
                remedy = (
                    "Train the model, which stores a safetensors copy of it."
                    if is_trainable and backbone.repo
                    else "Save it as safetensors."
                )
                errors.append(f"The backbone `{role}` allows pickles. {remedy}")
            if backbone.path and (backbone.path.is_absolute() or ".." in backbone.path.parts):
                errors.append(
                    f"The backbone `{role}` lies outside the model's directory, at {backbone.path}. "
                    "Move it into the directory, or name a Hub repository."
                )
        return errors


def is_shipped(path: Path) -> bool:
    """Return whether `path`, a card or a result, ships with the project.

    In a git checkout the user's files share the built-in directories, so a shipped file is one in HEAD.
    """
    root = BUILT_IN_DIRECTORY.resolve()
    if path.parent.parent.parent != root:
        return False
    if not (root / ".git").exists():
        return path.exists()
    command = ["git", "-C", str(root), "cat-file", "-e", f"HEAD:{path.relative_to(root).as_posix()}"]
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


def load_card[SpecT: (ModelSpec, DatasetSpec)](directory: Path, spec_class: type[SpecT]) -> Card[SpecT]:
    """Read and validate the card in `directory`. A format 1 model card is migrated in memory.

    Raises:
        HarnessError: The card is unreadable or invalid.
    """
    path = directory / CARD_FILE
    front_matter, _ = read_card_file(path)
    block = front_matter["modharness"]
    if spec_class is ModelSpec and isinstance(block, dict):
        block = migrate_spec(block)
    try:
        return Card(directory, spec_class.model_validate(block))
    except ValidationError as error:
        raise create_validation_error(path, error) from error


def needs_weights(card: Card[ModelSpec]) -> bool:
    """Return whether the model must be trained before it can predict."""
    is_trainable = bool(card.spec.train) or card.spec.own_data
    is_trained = (card.directory / TRAINING_RECORD_FILE).exists()
    return is_trainable and not is_trained and not card.spec.works_untrained


class Catalog:
    """The built-in cards and those of a workspace, which override built-in cards of the same name.

    Attributes:
        workspace: The directory that holds the user's `models/`, `datasets/` and `leaderboard/`.
        roots: The directories that are searched, in increasing order of precedence.
    """

    def __init__(self, workspace: str | Path | None = None) -> None:
        self.workspace = Path(workspace or ".").resolve()
        self.roots = list(dict.fromkeys([BUILT_IN_DIRECTORY.resolve(), self.workspace]))

    def __reduce__(self) -> tuple[type[Catalog], tuple[Path]]:
        return Catalog, (self.workspace,)

    def reload(self) -> None:
        """Discard the cards that were read, so that new and changed ones are found."""
        for name in ("models", "datasets", "benchmarks"):
            vars(self).pop(name, None)

    @cached_property
    def models(self) -> dict[str, Card[ModelSpec]]:
        """The valid model cards, by name. An invalid card is skipped with a warning."""
        return self._load_valid_cards("models", ModelSpec)

    @cached_property
    def datasets(self) -> dict[str, Card[DatasetSpec]]:
        """The valid dataset cards, by name. An invalid card is skipped with a warning."""
        return self._load_valid_cards("datasets", DatasetSpec)

    @cached_property
    def benchmarks(self) -> dict[str, tuple[Card[DatasetSpec], Benchmark]]:
        """Each benchmark with its dataset's card, by the benchmark's name."""
        return {
            benchmark.name: (card, benchmark)
            for card in self.datasets.values()
            for benchmark in card.spec.benchmarks
        }

    @cached_property
    def default_model_by_task(self) -> dict[str, str]:
        """The name of each task's default model. Only built-in cards count, so a copy is never a default."""
        default_models = {}
        for path in BUILT_IN_DIRECTORY.glob(f"models/*/{CARD_FILE}"):
            # In a checkout, a card pulled from the Hub is stored here too, as OWNER--NAME.
            if "--" in path.parent.name:
                continue
            with suppress(HarnessError, OSError):  # `models` warns of an invalid card.
                if b"default:" not in path.read_bytes():  # Avoids parsing most cards.
                    continue
                card = load_card(path.parent, ModelSpec)
                if card.spec.default:
                    default_models[card.spec.task] = card.name
        return default_models

    @cached_property
    def default_model_names(self) -> set[str]:
        """The names of the models that the demo uses: each default model and its parts, recursively."""
        names: set[str] = set()
        pending_names = list(self.default_model_by_task.values())
        while pending_names:
            name = pending_names.pop()
            if name in self.models and name not in names:
                names.add(name)
                pending_names.extend(self.models[name].spec.parts.values())
        return names

    def get_model_card(self, name: str) -> Card[ModelSpec]:
        """Return a model card.

        Args:
            name: A model name, a task name (for its default model), a directory or a Hub reference.

        Raises:
            HarnessError: There is no such model, or its card is invalid.
        """
        if name in TASKS:
            if name not in self.default_model_by_task:
                raise HarnessError(f"The task {name} has no valid default card. `modharness list` shows why.")
            name = self.default_model_by_task[name]
        directories = self._find_card_directories("models")
        if name not in directories:
            if Path(name, CARD_FILE).is_file():
                return load_card(Path(name).resolve(), ModelSpec)
            # Without a revision, a name under an existing directory is a mistyped path.
            if hub.REFERENCE_PATTERN.fullmatch(name) and ("@" in name or not Path(name).parent.is_dir()):
                return _fetch_card(name, "model", ModelSpec)
        return load_card(_get_entry(directories, name, "model"), ModelSpec)

    def get_dataset_card(self, name: str) -> Card[DatasetSpec]:
        """Return a dataset card by its name or Hub reference.

        Raises:
            HarnessError: There is no such dataset, or its card is invalid.
        """
        if hub.REFERENCE_PATTERN.fullmatch(name):
            return _fetch_card(name, "dataset", DatasetSpec)
        if name in self.datasets:
            return self.datasets[name]
        return load_card(_get_entry(self._find_card_directories("datasets"), name, "dataset"), DatasetSpec)

    def find_dataset_card(self, name: str) -> Card[DatasetSpec]:
        """As `get_dataset_card`, but `name` may also be one of the dataset's benchmarks."""
        return self.benchmarks[name][0] if name in self.benchmarks else self.get_dataset_card(name)

    def get_benchmark(self, name: str) -> tuple[Card[DatasetSpec], Benchmark]:
        """Return a benchmark with its dataset's card. A Hub reference selects that dataset's first benchmark.

        Raises:
            HarnessError: There is no such benchmark.
        """
        if hub.REFERENCE_PATTERN.fullmatch(name):
            card = self.get_dataset_card(name)
            if card.spec.benchmarks:
                return card, card.spec.benchmarks[0]
        return _get_entry(self.benchmarks, name, "benchmark")

    def list_benchmarks(self, model_spec: ModelSpec) -> list[str]:
        """Return the names of the benchmarks that apply to a model."""
        return [
            name
            for name, (dataset_card, benchmark) in self.benchmarks.items()
            if dataset_card.spec.task == model_spec.task
            and benchmark.output in model_spec.outputs
            and (not benchmark.opt_in if model_spec.benchmarks is None else name in model_spec.benchmarks)
        ]

    def _find_card_directories(self, collection: str) -> dict[str, Path]:
        directories = {}
        for root in self.roots:
            for path in sorted(root.glob(f"{collection}/*/{CARD_FILE}")):
                # The workspace may belong to another project that also has a models/ directory.
                if _may_be_card(path):
                    directories[path.parent.name] = path.parent
        return directories

    def _load_valid_cards[SpecT: (ModelSpec, DatasetSpec)](
        self, collection: str, spec_class: type[SpecT]
    ) -> dict[str, Card[SpecT]]:
        cards = {}
        for name, directory in self._find_card_directories(collection).items():
            try:
                cards[name] = load_card(directory, spec_class)
            except HarnessError as error:
                logger.warning("skipping %s/%s. %s", collection, name, error)
        return cards


def _fetch_card[SpecT: (ModelSpec, DatasetSpec)](
    reference: str, repo_type: hub.RepoType, spec_class: type[SpecT]
) -> Card[SpecT]:
    directory, pinned_reference = hub.fetch_repository(reference, repo_type)
    card = Card(directory, load_card(directory, spec_class).spec, pinned_reference)
    errors: list[str] = card.list_sharing_errors()
    reads_files = isinstance(card.spec, DatasetSpec) and card.spec.data and not card.spec.data.repo
    if reads_files and not (directory / EXPORT_MANIFEST).exists():
        errors.append(
            "Its `data` names files, which could be any on this machine. Publish it with `modharness push`."
        )
    if errors:
        raise HarnessError(" ".join([f"{reference} is not loaded.", *errors]))
    return card


def _may_be_card(path: Path) -> bool:
    try:
        # Without NUL bytes the key is found in a UTF-16 file too, which `read_card_file` then reports.
        return b"modharness" in path.read_bytes().replace(b"\0", b"")
    except OSError:
        return True


def _get_entry[ValueT](entries: Mapping[str, ValueT], name: str, entry_type: str) -> ValueT:
    if name in entries:
        return entries[name]
    suggestions = get_close_matches(name, entries, n=1)
    hint = (
        f"Did you mean '{suggestions[0]}'?" if suggestions else f"`modharness list {entry_type}s` shows them."
    )
    raise HarnessError(f"There is no {entry_type} named '{name}'. {hint}")
