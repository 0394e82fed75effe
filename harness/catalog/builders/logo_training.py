"""Training sets for the logo models, with downscaled images."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from harness.catalog.builders import (
    BuildContext,
    DatasetRow,
    DatasetRows,
    get_stored_path,
    sample_held_out_groups,
)
from harness.catalog.builders.derived_images import downscale_images
from harness.inputs.boxes import Box
from harness.inputs.images import ImageInput
from harness.inputs.readers.box_annotations import ROBOFLOW_NAME_SEPARATOR, load_class_names, parse_yolo_boxes

# The fraction of the fashion set's official validation split that validates. The rest is for training.
FASHION_VALIDATION_FRACTION = 0.4


class _Photo(NamedTuple):
    split: str
    id: str
    path: Path
    boxes: list[Box]
    """In fractions of the image's width and height."""


def build_fashion(context: BuildContext) -> DatasetRows:
    """Catalogue photos of 24 fashion brands, without the rotated copies in the source's training split."""
    directory = context.fetch_source("fashion") / "dataset_detection"
    brands = {
        index: name.replace("-", " ") for index, name in load_class_names(directory / "data.yaml").items()
    }
    train_photos, official_validation_photos, test_photos = (
        _read_original_photos(directory / name, split, brands)
        for name, split in (("train", "train"), ("valid", "validation"), ("test", "test"))
    )
    photos = train_photos + _hold_out_photos(official_validation_photos, FASHION_VALIDATION_FRACTION)
    # The id is the uploaded file's name, and a few photos were uploaded to two splits.
    test_ids = {photo.id for photo in test_photos}
    distinct_photos = {photo.id: photo for photo in photos if photo.id not in test_ids}
    yield from _create_downscaled_rows(distinct_photos.values())
    yield from (_create_row(photo, photo.path) for photo in test_photos)


def _read_original_photos(split_directory: Path, split: str, brands: Mapping[int, str]) -> list[_Photo]:
    """Return one copy of each photo. Rotation enlarges a box, so the original has the smallest boxes."""
    copies_by_id = defaultdict(list)
    for path in sorted(split_directory.glob("images/*")):
        boxes = parse_yolo_boxes(split_directory / "labels" / f"{path.stem}.txt", (1, 1), brands)
        photo_id = path.stem.partition(ROBOFLOW_NAME_SEPARATOR)[0]
        if boxes:
            copies_by_id[photo_id].append(_Photo(split, photo_id, path, boxes))

    def get_rank(photo: _Photo) -> tuple[int, float]:
        # Rotation can also move a box out of the image.
        return -len(photo.boxes), sum((box.x2 - box.x1) * (box.y2 - box.y1) for box in photo.boxes)

    return [min(copies, key=get_rank) for copies in copies_by_id.values()]


def _hold_out_photos(photos: list[_Photo], fraction: float) -> list[_Photo]:
    """Return `photos` with a seeded `fraction` in the validation split, and the rest in training."""
    validation_ids = sample_held_out_groups([photo.id for photo in photos], fraction)
    return [photo._replace(split="validation" if photo.id in validation_ids else "train") for photo in photos]


def _create_downscaled_rows(photos: Iterable[_Photo]) -> DatasetRows:
    photos = list(photos)
    paths = downscale_images([photo.path for photo in photos])
    return (_create_row(photo, path) for photo, path in zip(photos, paths, strict=True))


def _create_row(photo: _Photo, image_path: Path) -> DatasetRow:
    """Return the row of `photo`, in the pixels of `image_path`. Boxes without area are dropped."""
    width, height = ImageInput(image_path).size
    boxes = [
        Box(box.x1 * width, box.y1 * height, box.x2 * width, box.y2 * height, label=box.label).to_dict()
        for box in photo.boxes
    ]
    boxes = [box for box in boxes if box["x2"] > box["x1"] and box["y2"] > box["y1"]]
    return {"split": photo.split, "id": photo.id, "image": get_stored_path(image_path), "boxes": boxes}
