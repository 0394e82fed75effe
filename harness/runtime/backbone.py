"""A pretrained model at a pinned Hub revision, or in a local directory."""

import json
import re
from functools import cache
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, model_validator

from harness.errors import DownloadError
from harness.runtime.hub_files import fetch_snapshot
from harness.types import JsonObject
from harness.utils.hashing import compute_hash

COMMIT_HASH_PATTERN = re.compile(r"[0-9a-f]{40}")
CAPTURABLE_MODEL_TYPES = ("bert", "roberta", "siglip", "xlm-roberta")


class Backbone(BaseModel):
    """An entry of `backbones` in a model card.

    Attributes:
        repo: A Hugging Face Hub repository. Exactly one of `repo` and `path` is set.
        revision: The full commit hash of `repo`.
        path: A local directory in the transformers layout.
        allow_pickle: Whether pickled weights may be loaded if there are no safetensors weights.
    """

    model_config = ConfigDict(extra="forbid", frozen=True)

    repo: str | None = None
    revision: str | None = None
    path: Path | None = None
    allow_pickle: bool = False

    @model_validator(mode="after")
    def _validate_source(self) -> Self:
        if (self.repo is None) == (self.path is None):
            raise ValueError("give either a Hub `repo` with its `revision`, or a local `path`")
        if self.repo and not COMMIT_HASH_PATTERN.fullmatch(self.revision or ""):
            raise ValueError(
                f"pin {self.repo} with a `revision` of 40 hexadecimal digits, not {self.revision!r}"
            )
        return self

    @property
    def identity(self) -> str:
        """A cache key that changes whenever the weights may have changed."""
        if self.path is None:
            return f"{self.repo}@{self.revision}"
        paths = sorted(self.get_directory().iterdir())
        modification_times = [(path.name, path.stat().st_mtime_ns) for path in paths]
        return f"{self.path.name}@{compute_hash(self.path.resolve(), modification_times)}"

    def get_directory(self) -> Path:
        """Return the directory of the backbone's files, downloading them if they are not cached.

        Raises:
            DownloadError: The download failed, or `path` is not a directory.
        """
        if self.path is not None:
            if not self.path.is_dir():
                raise DownloadError(f"There is no model directory at {self.path}.")
            return self.path
        assert self.repo is not None and self.revision is not None
        return fetch_snapshot(self.repo, self.revision, self.allow_pickle)

    def load(self, auto_class: str = "AutoModel", **options: Any) -> Any:
        """Load the float32 transformers model, without running remote code.

        Args:
            auto_class: The name of a class in `transformers`.
            **options: Passed to `from_pretrained`.
        """
        import transformers

        transformers.logging.disable_progress_bar()
        if "local_attention" in self.load_config():
            # Padding beyond the sliding window is fully masked, which gives NaN in OpenVINO's fused kernel.
            options["attn_implementation"] = "eager"
        return getattr(transformers, auto_class).from_pretrained(
            self.get_directory(),
            dtype="float32",
            use_safetensors=None if self.allow_pickle else True,
            trust_remote_code=False,
            **options,
        )

    def load_config(self, file_name: str = "config.json") -> JsonObject:
        """Return the contents of one of the backbone's JSON files."""
        return dict(json.loads((self.get_directory() / file_name).read_text(encoding="utf-8")))

    def load_image_config(self) -> JsonObject:
        """Return the image processor's config, which transformers 5 nests in `processor_config.json`."""
        if (self.get_directory() / "preprocessor_config.json").exists():
            return self.load_config("preprocessor_config.json")
        return dict(self.load_config("processor_config.json")["image_processor"])

    def is_capturable(self) -> bool:
        """Return whether the architecture is known to run in a CUDA graph."""
        return self.load_config().get("model_type") in CAPTURABLE_MODEL_TYPES

    @cache  # noqa: B019 (a process has few backbones, and they hold no weights)
    def get_pad_token_id(self) -> int:
        """Return the config's `pad_token_id`, or 0 if it has none."""
        return int(self.load_config().get("pad_token_id") or 0)
