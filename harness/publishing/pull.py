"""Copy published models, datasets and results into the workspace, and prefetch the default models."""

import logging
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from harness.catalog.card_files import record_hub_reference
from harness.catalog.cards import Catalog
from harness.catalog.hub import fetch_repository
from harness.catalog.models import Model
from harness.errors import DownloadError, HarnessError
from harness.inputs.files import list_visible_files
from harness.publishing.repositories import LEADERBOARD_TAG
from harness.runtime.calibration_data import get_sample_path
from harness.types import Precision
from harness.utils.atomic import atomic_write

logger = logging.getLogger(__name__)


def pull_card(
    reference: str, card_type: Literal["models", "datasets"], catalog: Catalog, name: str | None
) -> tuple[Path, str]:
    """Copy the model or dataset at the Hub `reference` into the workspace, under `name` or its own name.

    Returns:
        The new directory, and the reference resolved to a commit.

    Raises:
        HarnessError: `reference` is a local card, or the directory exists.
    """
    card = catalog.get_model_card(reference) if card_type == "models" else catalog.get_dataset_card(reference)
    output_directory = catalog.workspace / card_type / (name or card.name)
    if not card.reference or output_directory.exists():
        conflict = output_directory if card.reference else reference
        raise HarnessError(f"{conflict} is already here. Choose another name with --name.")
    with atomic_write(output_directory) as temporary_directory:
        shutil.copytree(card.directory, temporary_directory)
        record_hub_reference(temporary_directory, card.reference)
    return output_directory, card.reference


def pull_leaderboard(reference: str, catalog: Catalog) -> tuple[Path, str]:
    """Copy the results of the leaderboard at the Hub `reference` into the workspace.

    Returns:
        The workspace's leaderboard directory, and the reference resolved to a commit.

    Raises:
        HarnessError: A local file would be overwritten with different content. Nothing is copied.
    """
    snapshot_directory, resolved_reference = fetch_repository(reference, "dataset", LEADERBOARD_TAG)
    destination_by_source = {
        source: catalog.workspace / source.relative_to(snapshot_directory)
        for source in list_visible_files(snapshot_directory / "leaderboard")
    }
    for source, destination in destination_by_source.items():
        if destination.exists() and destination.read_bytes() != source.read_bytes():
            raise HarnessError(
                f"{destination} differs from the file in {reference}, and would be overwritten. "
                "Pull into another --workspace."
            )
    for source, destination in destination_by_source.items():
        with atomic_write(destination) as temporary_path:
            shutil.copyfile(source, temporary_path)
    return catalog.workspace / "leaderboard", resolved_reference


def prefetch_models(model_names: Iterable[str], catalog: Catalog, precision: Precision) -> list[str]:
    """Run each of `model_names`, which downloads and converts its backbones.

    Returns:
        A message for each model whose download failed.
    """
    portrait_path = get_sample_path("astronaut.png")
    # Together these load every lazy part: the second captioner, OCR, logo crops and the face embedder.
    image_inputs: list[dict[str, object]] = [
        {"image": get_sample_path("page.png")},
        {"image": get_sample_path("logo.png")},
        {"image": portrait_path, "more_images": [portrait_path]},
    ]
    failures = []
    for name in model_names:
        logger.info(f"Preparing {name}.")
        model = Model(catalog.get_model_card(name), catalog, precision)
        try:
            for image_input in image_inputs:
                model.explain(image_input | {"caption": "Hello #space", "bio": "Hello"})
        except DownloadError as error:
            failures.append(f"{name}: {error}")
    return failures
