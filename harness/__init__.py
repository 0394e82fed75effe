"""Multimodal social-media moderation: `harness.load("hashtags").predict([...])`."""

import os
import sys
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from harness import errors

if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from typing import Any

    from datasets import Dataset, DatasetDict
    from evaluate import EvaluationModule

    from harness.catalog.models import Model
    from harness.catalog.python_inputs import ModelInputs
    from harness.evaluation.functions import FunctionInput
    from harness.evaluation.runner import EvaluationReport
    from harness.moderation.moderator import Moderator
    from harness.moderation.schema import ModerationResult
    from harness.types import Precision

__all__ = ["__version__", "errors", "evaluate", "load", "load_dataset", "load_moderator", "moderate"]
__version__ = "0.7.0"

# Telemetry must be disabled before the libraries that read these variables are imported.
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ["HF_UPDATE_DOWNLOAD_COUNTS"] = "0"
os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"
os.environ["DISABLE_SAFETENSORS_CONVERSION"] = "1"
# OpenVINO sends telemetry on import and has no switch for it, but uses a stub if this import fails.
sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]
os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")


def load(
    name: str,
    *,
    precision: Precision = "fast",
    workspace: str | Path | None = None,
    gallery: str | Path | None = None,
) -> Model:
    """Return a model. Its weights are loaded at the first prediction.

    Args:
        name: A model name, a task name (for its default model), a model directory, or a Hub
            reference of the form `owner/name@revision`.
        precision: "fast" for the fastest precision that the hardware supports, or "float32".
        workspace: The directory that holds the user's `models/`. The default is the current directory.
        gallery: The path of a gallery of people and logos for the model to match.

    Raises:
        HarnessError: There is no such model, or its card is invalid.
    """
    from harness.catalog.cards import Catalog
    from harness.catalog.models import Model

    catalog = Catalog(workspace)
    if gallery:
        from harness.catalog.galleries import load_gallery_model
        from harness.inputs.gallery import Gallery

        return load_gallery_model(Gallery.load(gallery), name, catalog, precision)
    return Model(catalog.get_model_card(name), catalog, precision)


def evaluate(
    model: Callable[[Any], Any] | Model | str,
    benchmarks: str | Sequence[str] = (),
    *,
    data: str | Path | Dataset | DatasetDict | Any = None,
    data_name: str | None = None,
    columns: Mapping[str, str] | None = None,
    task: str = "tweets",
    limit: int | None = None,
    metrics: Sequence[str | EvaluationModule] = (),
    input_type: FunctionInput | None = None,
    batch_size: int | None = None,
    name: str | None = None,
    save: bool = False,
    workspace: str | Path | None = None,
) -> EvaluationReport:
    """Score a function or a model, and return a report that displays as a table.

    Args:
        model: A function, a loaded model, or any name that `modharness eval` takes. A function returns
            the benchmark's output: a probability, a boolean, a class name, or None to abstain. It may
            instead return a dict of outputs, as `predict` does.
        benchmarks: The names of benchmarks and suites. For a model, the default is all that apply.
        data: A labelled file or directory, the name of a Hub dataset, a `datasets.Dataset` or a DataFrame.
            Its card is written in the workspace, with a copy of any rows that are in memory.
        data_name: The name of that card. The default is the file's or the repository's, or else "data".
        columns: The name in `data` of each of the task's columns, such as `{"hate": "label"}`.
        task: The task of `data`, if `model` is a function.
        limit: Score a fixed sample of this many rows of each benchmark.
        metrics: Further metrics to report with intervals: built-in names, or `evaluate` modules.
        input_type: Whether the function takes a post's text, which is the default for the tweets task,
            or the `Post` or `Profile`.
        batch_size: If set, the function takes a list of up to this many inputs, and returns as many values.
        name: The function's name on the leaderboard. The default is its `__name__`.
        save: Whether to put the results on the workspace's leaderboard.
        workspace: As for `load`.

    Raises:
        HarnessError: A name is unknown, `data` has no labels, or the function returned an invalid value.
    """
    from harness.evaluation.runner import run_evaluation

    return run_evaluation(
        model,
        [benchmarks] if isinstance(benchmarks, str) else list(benchmarks),
        data=data,
        data_name=data_name,
        columns=columns,
        task=task,
        limit=limit,
        metrics=metrics,
        input_type=input_type,
        batch_size=batch_size,
        name=name,
        save=save,
        workspace=workspace,
    )


def load_dataset(name: str, *, workspace: str | Path | None = None) -> DatasetDict:
    """Return the splits that `train` and `eval` use, after downloading and building them once.

    Images are decoded when a row is read. Unlike in `train`, no row is dropped by decontamination.

    Args:
        name: The name of a dataset, or of one of its benchmarks.
        workspace: As for `load`.

    Raises:
        HarnessError: There is no such dataset, or its download failed.
    """
    from harness.catalog import datasets
    from harness.catalog.cards import Catalog

    return datasets.load_dataset(Catalog(workspace).find_dataset_card(name)).attach_images()


def load_moderator(
    policy: str | Path | None = None, *, precision: Precision = "fast", workspace: str | Path | None = None
) -> Moderator:
    """Return a moderator, whose `predict` and `stream` apply a policy to posts.

    Args:
        policy: The path of a policy file. The default is the built-in policy.
        precision: As for `load`.
        workspace: As for `load`.

    Raises:
        HarnessError: The policy is invalid, or names a model or an output that does not exist.
    """
    from harness.catalog.cards import Catalog
    from harness.moderation.moderator import Moderator
    from harness.moderation.policy import load_policy

    return Moderator(load_policy(policy), Catalog(workspace), precision)


def moderate(
    posts: ModelInputs,
    *,
    policy: str | Path | None = None,
    columns: Mapping[str, str] | None = None,
    precision: Precision = "fast",
    workspace: str | Path | None = None,
) -> list[ModerationResult]:
    """Return `allow`, `review` or `block` for each post, with the rules that fired and their evidence.

    The models stay loaded until a call has another policy, or the policy file changes.

    Args:
        posts: One post (a text, a dict or an image), an iterable of them, a DataFrame or a dataset.
        policy: As for `load_moderator`.
        columns: The input's name for each column, such as `{"text": "Review"}`.
        precision: As for `load`.
        workspace: As for `load`.
    """
    path = None if policy is None else Path(policy).resolve()
    content = path.read_bytes() if path and path.is_file() else None
    moderator = _get_cached_moderator(path, content, precision, Path(workspace or ".").resolve())
    return moderator.predict(posts, columns=columns)


@lru_cache(maxsize=1)
def _get_cached_moderator(
    path: Path | None, _content: bytes | None, precision: Precision, workspace: Path
) -> Moderator:
    return load_moderator(path, precision=precision, workspace=workspace)
