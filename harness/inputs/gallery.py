"""A user's reference people and logos, stored as embeddings and never as images."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Literal, Self

import numpy as np
import regex
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from harness.errors import InputError
from harness.inputs import limits
from harness.inputs.hashtags import normalize_hashtag
from harness.types import Array
from harness.utils.atomic import atomic_write
from harness.utils.formats import check_format_version
from harness.utils.hashing import compute_hash

type EntryType = Literal["person", "logo"]

GALLERY_FORMAT_VERSION = 1
UNKNOWN_NAME = "unknown"
"""The label of a detection that matches no entry."""


@dataclass(frozen=True)
class EmbedderInfo:
    """The origin of a gallery's embeddings.

    Attributes:
        model: The model's name, for error messages.
        embedder: Identifies the embedding space. Embeddings of different spaces cannot be compared.
    """

    model: str
    embedder: str


@dataclass(frozen=True, eq=False)
class Gallery:
    """An immutable set of named reference embeddings.

    Attributes:
        entries: By entry type and name, embeddings with shape (example_count, embedding_size).
        embedders: The embedder of each entry type.
        tag_aliases: The name that a hashtag refers to, where the two differ.
    """

    entries: Mapping[tuple[EntryType, str], Array] = field(default_factory=dict)
    embedders: Mapping[EntryType, EmbedderInfo] = field(default_factory=dict)
    tag_aliases: Mapping[str, str] = field(default_factory=dict)

    @property
    def content_hash(self) -> str:
        """A hash of the entries and the tag aliases."""
        entry_bytes = [(key, embeddings.tobytes()) for key, embeddings in self.entries.items()]
        return compute_hash(entry_bytes, dict(self.tag_aliases))

    def get_embeddings(self, entry_type: EntryType, embedder_info: EmbedderInfo) -> dict[str, Array]:
        """Return the embeddings of each name of `entry_type`.

        Raises:
            InputError: They come from another embedder than `embedder_info`.
        """
        stored_info = self.embedders.get(entry_type, embedder_info)
        if stored_info.embedder != embedder_info.embedder:
            raise InputError(
                f"This gallery was made by {stored_info.model}, and {embedder_info.model} cannot read it."
            )
        return {
            name: embeddings
            for (stored_type, name), embeddings in self.entries.items()
            if stored_type == entry_type
        }

    def with_entry(
        self, entry_type: EntryType, name: str, embeddings: Array, embedder_info: EmbedderInfo
    ) -> Self:
        """Return a copy with `embeddings` appended to the entry `name`, which is created if necessary."""
        name = parse_name(name, entry_type)
        normalized_name = normalize_name(name)
        embeddings_by_name = self.get_embeddings(entry_type, embedder_info)
        equivalent_names = (key for key in embeddings_by_name if normalize_name(key) == normalized_name)
        name = next(equivalent_names, name)
        stored_embeddings = embeddings_by_name.get(name, embeddings[:0])
        merged_embeddings = np.concatenate([stored_embeddings, embeddings], dtype=np.float32)
        entries = {**self.entries, (entry_type, name): merged_embeddings}
        limits.enforce_limit(len(entries), limits.MAX_GALLERY_NAMES, "The gallery", "names")
        return replace(self, entries=entries, embedders={**self.embedders, entry_type: embedder_info})

    def without_entry(self, name: str) -> Self:
        """Return a copy without the entries and tag aliases of `name`."""
        normalized_name = normalize_name(name)
        entries = {
            (entry_type, entry_name): embeddings
            for (entry_type, entry_name), embeddings in self.entries.items()
            if normalize_name(entry_name) != normalized_name
        }
        if len(entries) == len(self.entries):
            raise InputError(f"The gallery has no '{name}'.")
        embedders = {entry_type: self.embedders[entry_type] for entry_type, _ in entries}
        tag_aliases = {
            tag: entry_name
            for tag, entry_name in self.tag_aliases.items()
            if normalize_name(entry_name) != normalized_name
        }
        return replace(self, entries=entries, embedders=embedders, tag_aliases=tag_aliases)

    def matches_tag(self, tag: str, name: str) -> bool:
        """Return whether the hashtag `tag` refers to `name`, directly or through `tag_aliases`."""
        resolved_name = self.tag_aliases.get(normalize_name(tag), tag)
        return normalize_name(resolved_name) == normalize_name(name)

    def save(self, path: Path) -> None:
        """Write the gallery atomically as a safetensors file, with a tensor per entry."""
        metadata = {
            "format": GALLERY_FORMAT_VERSION,
            "names": list(self.entries),
            "makers": {entry_type: asdict(info) for entry_type, info in self.embedders.items()},
            "ties": dict(self.tag_aliases),
        }
        tensors = {str(index): embeddings for index, embeddings in enumerate(self.entries.values())}
        with atomic_write(path) as temporary_path:
            save_file(tensors, temporary_path, {"gallery": json.dumps(metadata)})

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read a file that `save` wrote. Raises `InputError` if `path` is missing or is not a gallery."""
        if not Path(path).is_file():
            raise InputError(f"There is no gallery at {path}. `modharness gallery` makes one.")
        try:
            with safe_open(path, "numpy") as file:
                metadata = json.loads(file.metadata()["gallery"])
                check_format_version(metadata["format"], GALLERY_FORMAT_VERSION, Path(path))
                entries = {
                    tuple(key): file.get_tensor(str(index)) for index, key in enumerate(metadata["names"])
                }
            embedders = {entry_type: EmbedderInfo(**info) for entry_type, info in metadata["makers"].items()}
            return cls(entries, embedders, metadata["ties"])
        except (SafetensorError, KeyError, TypeError, ValueError) as error:
            raise InputError(f"{Path(path).name} is not a gallery.") from error


def parse_name(text: str, entry_type: EntryType) -> str:
    """Return `text` with its whitespace collapsed. Raises `InputError` if it cannot name an entry."""
    name = " ".join(text.split())
    if normalize_name(name) in ("", UNKNOWN_NAME):
        raise InputError(
            f"Give the {entry_type} a name, with a letter or a digit, other than '{UNKNOWN_NAME}'."
        )
    limits.enforce_limit(len(name), limits.MAX_NAME_CHARACTERS, "The name", "characters")
    return name


def normalize_name(name: str) -> str:
    """Return the key that 'Helly Hansen' and '#helly_hansen' share."""
    return regex.sub(r"[\W_]", "", normalize_hashtag(name))
