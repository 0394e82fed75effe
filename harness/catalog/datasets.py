"""Build and cache a dataset from its card, and read it as a task's examples."""

import json
import logging
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import datasets

from harness.catalog import table_source
from harness.catalog.builders import BuildContext, DatasetRow, DatasetRows, sample_held_out_groups
from harness.catalog.cards import EXPORT_MANIFEST, Card
from harness.catalog.dataset_export import read_export, write_export
from harness.catalog.schema import DatasetSpec
from harness.errors import HarnessError
from harness.inputs.boxes import get_coordinates
from harness.inputs.gallery import EntryType, Gallery
from harness.inputs.images import ImageInput
from harness.inputs.rows import Row
from harness.tasks import registry
from harness.tasks.base import Example, Method
from harness.tasks.protocols import GalleryEnroller
from harness.types import JsonObject
from harness.utils.cache import get_cache_path, is_intact, load_cached
from harness.utils.hashing import compute_file_hash, compute_hash

logger = logging.getLogger(__name__)

# Increment this when a builder's output changes, to invalidate the cached datasets.
BUILDER_VERSION = 2
SPLIT_HASHES_FILE = "hashes.json"
# The margin around a gallery logo, as a fraction of its box. It imitates a user's loose crop.
LOGO_CROP_MARGIN = 0.1


@dataclass(frozen=True)
class Dataset:
    """A built dataset.

    Attributes:
        hashes: By split, the hash of its rows. Image paths contain a hash of their source's commit.
        image_root: The directory that the rows' image paths are relative to.
    """

    card: Card[DatasetSpec]
    splits: datasets.DatasetDict
    hashes: dict[str, str]
    image_root: Path

    def load_rows(self, split: str) -> list[Row]:
        """Return the rows of `split`, or an empty list if there is no such split."""
        if split not in self.splits:
            return []
        # Rows with the same image share one `ImageInput` and its cached features. It is decoded lazily.
        open_image = cache(ImageInput)
        return [
            Row(fields["id"], fields, self.image_root, open_image=open_image)
            for fields in self.splits[split].to_list()
        ]

    def load_examples(self, split: str) -> list[Example[Any]]:
        """Return the rows of `split`, parsed by the dataset's task."""
        task = registry.create_task(self.card.spec.task)
        return [
            Example(
                id=str(row.id),
                record=task.parse_record(row),
                labels=task.parse_labels(row),
                group=row.fields["group"],
                source=self.card.name,
                slices=tuple(row.fields.get("slices") or ()),
            )
            for row in self.load_rows(split)
        ]

    def build_gallery(self, method: Method[Any]) -> Gallery | None:
        """Enroll the people and logos of the `gallery` split with `method`. Return None if there are none."""
        images_by_entry: dict[tuple[EntryType, str], list[ImageInput]] = defaultdict(list)
        for fields in self.splits.get("gallery", ()):
            image = ImageInput(self.image_root / fields["image"])
            if fields.get("person"):
                images_by_entry["person", fields["person"]].append(image)
            for box in fields.get("boxes") or ():
                crop = image.crop(get_coordinates(box), LOGO_CROP_MARGIN)
                images_by_entry["logo", box["label"]].append(ImageInput(crop))
        if not images_by_entry:
            return None
        gallery = Gallery()
        if isinstance(method, GalleryEnroller):
            for (entry_type, name), images in images_by_entry.items():
                gallery = method.enroll_images(gallery, entry_type, name, images)
        return gallery

    def list_image_paths(self) -> list[str]:
        """Return the sorted paths, relative to `image_root`, of every image that a row names."""
        paths: set[str | None] = set()
        for split in self.splits.values():
            if "image" in split.column_names:
                paths.update(split.data.column("image").to_pylist())
            if "more_images" in split.column_names:
                paths.update(*filter(None, split.data.column("more_images").to_pylist()))
        return sorted(filter(None, paths))

    def attach_images(self) -> datasets.DatasetDict:
        """Return `splits` with the image paths as `Image` features, which are decoded on access."""
        splits = datasets.DatasetDict()
        for name, split in self.splits.items():
            columns = split.to_dict()
            features = split.features.copy()
            if "image" in columns:
                columns["image"] = [path and str(self.image_root / path) for path in columns["image"]]
                features["image"] = datasets.Image()
            if "more_images" in columns:
                columns["more_images"] = [
                    [str(self.image_root / path) for path in paths or ()] for paths in columns["more_images"]
                ]
                features["more_images"] = datasets.List(datasets.Image())
            splits[name] = datasets.Dataset.from_dict(columns, features, split=name)
        return splits

    def export(self, directory: Path) -> None:
        """Write the files of a Hub repository: Parquet splits with embedded images, and a manifest."""
        write_export(self.splits, self.hashes, self.image_root, directory)


def load_dataset(card: Card[DatasetSpec]) -> Dataset:
    """Return the dataset of `card`, from its exported files or else from the cache, building it once."""
    if (card.directory / EXPORT_MANIFEST).exists():
        return Dataset(card, *read_export(card.directory))
    return load_cached(
        _get_build_directory(card), partial(_build_dataset, card), partial(_load_built_dataset, card)
    )


def is_dataset_cached(card: Card[DatasetSpec]) -> bool:
    """Return whether the dataset has been downloaded and built."""
    try:
        return (card.directory / EXPORT_MANIFEST).exists() or is_intact(_get_build_directory(card))
    except HarnessError:  # A file that `data` names is missing.
        return False


def compute_dataset_fingerprint(card: Card[DatasetSpec]) -> str:
    """Hash what the dataset is built from: its builder, options, sources and CSV files."""
    return compute_hash(*_get_build_inputs(card))


def resolve_builder(builder_id: str) -> Callable[[BuildContext], DatasetRows]:
    """Return the function `build_NAME` for a card's `builder`, `MODULE:NAME` or `MODULE:build_NAME`.

    Raises:
        HarnessError: There is no such builder.
    """
    module_name, _, name = builder_id.partition(":")
    name = name.removeprefix("build_")
    try:
        builder: Callable[[BuildContext], DatasetRows] = resolve_name(
            f"harness.catalog.builders.{module_name}:build_{name}"
        )
    except (ModuleNotFoundError, AttributeError) as error:
        raise HarnessError(f"The `builder` '{builder_id}' cannot be loaded: {error}") from error
    return builder


def _get_build_directory(card: Card[DatasetSpec]) -> Path:
    return get_cache_path(
        "datasets", f"{card.name}-{compute_hash(BUILDER_VERSION, *_get_build_inputs(card))}"
    )


def _get_build_inputs(card: Card[DatasetSpec]) -> tuple[JsonObject, list[str]]:
    if source := card.spec.data:
        is_exported = (card.directory / EXPORT_MANIFEST).exists()
        digests = [] if is_exported else table_source.compute_file_digests(source, card.directory)
        return card.spec.model_dump(include={"task", "data"}), digests
    fields = card.spec.model_dump(include={"builder", "options", "sources"})
    return fields, [compute_file_hash(path) for path in sorted(card.directory.glob("*.csv"))]


def _build_dataset(card: Card[DatasetSpec], directory: Path) -> None:
    logger.info("Building %s (once).", card.name)
    if card.spec.data:
        cache_key = compute_dataset_fingerprint(card)
        source_rows = table_source.build_table_rows(card.spec.data, card.spec.task, card.directory, cache_key)
    else:
        source_rows = resolve_builder(str(card.spec.builder))(BuildContext(card))
    rows = [{**row, "id": str(row["id"]), "group": str(row.get("group", row["id"]))} for row in source_rows]
    _assign_validation_split(rows)
    indices_by_split = defaultdict(list)
    for index, row in enumerate(rows):
        indices_by_split[row["split"]].append(index)

    # One table for all splits gives each split the same columns and types.
    column_names = dict.fromkeys(name for row in rows for name in row if name != "split")
    table = datasets.Dataset.from_dict({name: [row.get(name) for row in rows] for name in column_names})
    splits = datasets.DatasetDict()
    hashes = {}
    for split, indices in indices_by_split.items():
        splits[split] = table.select(indices)
        hashes[split] = compute_hash([rows[index] for index in indices])
    datasets.disable_progress_bars()
    splits.save_to_disk(directory)
    (directory / SPLIT_HASHES_FILE).write_text(json.dumps(hashes))


def _assign_validation_split(rows: list[DatasetRow]) -> None:
    """Move a seeded sample of the training groups to `validation`, unless that split exists."""
    train_rows = [row for row in rows if row["split"] == "train"]
    if not train_rows or any(row["split"] == "validation" for row in rows):
        return
    validation_groups = sample_held_out_groups([row["group"] for row in train_rows])
    for row in train_rows:
        if row["group"] in validation_groups:
            row["split"] = "validation"


def _load_built_dataset(card: Card[DatasetSpec], directory: Path) -> Dataset:
    hashes = json.loads((directory / SPLIT_HASHES_FILE).read_text())
    dataset = Dataset(card, datasets.DatasetDict.load_from_disk(directory), hashes, get_cache_path("sources"))
    # The images remain in the checkouts of the sources, which a rebuild downloads again.
    for source_name in {path.partition("/")[0] for path in dataset.list_image_paths()}:
        if not is_intact(dataset.image_root / source_name):
            raise HarnessError(f"The source {source_name} of {card.name} is missing or truncated.")
    return dataset
