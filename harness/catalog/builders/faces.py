"""Datasets for face detection, verification, clustering and open-set identification."""

from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from PIL import Image

from harness.catalog.builders import (
    BuildContext,
    DatasetRow,
    DatasetRows,
    get_stored_path,
    lfw,
    read_csv_rows,
    sample_held_out_groups,
)
from harness.inputs.boxes import IGNORED_LABEL, Box, BoxDict, get_coordinates, rotate_boxes
from harness.inputs.gallery import UNKNOWN_NAME
from harness.inputs.images import ImageInput
from harness.types import Array
from harness.utils.cache import get_cache_path, get_or_create_cached
from harness.utils.hashing import compute_hash

WIDER_VALIDATION_FRACTION = 0.5
FACELESS_VALIDATION_FRACTION = 0.5
ROTATED_JPEG_QUALITY = 90
LFW_FOLD_BY_SPLIT = {"test": 1, "train": 3, "validation": 4}


def build_wider(context: BuildContext) -> DatasetRows:
    """WIDER FACE's validation images. Faces outside the option `subset` are ignored regions."""
    subset = context.card.spec.options.get("subset", "easy")
    image_paths = {path.stem: path for path in context.fetch_source("pictures").rglob("*.jpg")}
    annotation_path = (
        context.fetch_source("boxes") / f"widerface_evaluate/ground_truth/wider_{subset}_val.mat"
    )
    validation_names = sample_held_out_groups(list(image_paths), WIDER_VALIDATION_FRACTION)
    for name, boxes_xywh, scored_numbers in _read_wider_annotations(annotation_path):
        if name in image_paths:
            yield {
                "split": "validation" if name in validation_names else "test",
                "id": name,
                "image": get_stored_path(image_paths[name]),
                "boxes": _convert_wider_boxes(boxes_xywh, scored_numbers),
            }


def build_rotated_wider(context: BuildContext) -> DatasetRows:
    """The rows of `build_wider`, rotated by 90, 180 and 270 degrees in turn, with no EXIF orientation."""
    rows = list(build_wider(context))
    quarter_turns = list(islice(cycle((1, 2, 3)), len(rows)))
    source_paths = [get_cache_path("sources", row["image"]) for row in rows]

    def write_images(output_directory: Path) -> None:
        output_directory.mkdir()
        for path, turn_count in zip(source_paths, quarter_turns, strict=True):
            with Image.open(path) as image:
                rotated_image = image.rotate(90 * turn_count, expand=True)
            rotated_image.save(output_directory / path.name, quality=ROTATED_JPEG_QUALITY)

    entry_name = f"rotated-wider-{compute_hash([row['image'] for row in rows])}"
    directory = get_or_create_cached(get_cache_path("sources", entry_name), write_images)
    for row, path, turn_count in zip(rows, source_paths, quarter_turns, strict=True):
        image_size = ImageInput(path).size
        boxes = []
        for box in row["boxes"]:
            [coordinates] = rotate_boxes(np.array([get_coordinates(box)]), image_size, turn_count)
            boxes.append(Box(*coordinates)._replace(label=box["label"]).to_dict())
        image = get_stored_path(directory / path.name)
        yield row | {"image": image, "boxes": boxes, "slices": [f"{90 * turn_count} degrees"]}


def build_faceless(context: BuildContext) -> DatasetRows:
    """Tweets' images that show no human face."""
    directory = context.fetch_source("mvsa") / "data/data"
    labels = read_csv_rows(context.card.directory / "labels.csv")
    validation_ids = sample_held_out_groups([row["id"] for row in labels], FACELESS_VALIDATION_FRACTION)
    for row in labels:
        yield {
            "split": "validation" if row["id"] in validation_ids else "test",
            "id": row["id"],
            "image": get_stored_path(directory / f"{row['id']}.jpg"),
            "boxes": [],
            "slices": [row["content"]],
        }


def build_pairs(context: BuildContext) -> DatasetRows:
    """LFW's verification pairs, with one fold per split."""
    pairs_by_split = {split: lfw.read_fold_pairs(context, fold) for split, fold in LFW_FOLD_BY_SPLIT.items()}
    all_pairs = [pair for pairs in pairs_by_split.values() for pair in pairs]
    paths = lfw.fetch_photos(context, [name for pair in all_pairs for name in pair])
    for split, pairs in pairs_by_split.items():
        for first_name, second_name in pairs:
            first_person = lfw.get_person_name(first_name)
            second_person = lfw.get_person_name(second_name)
            yield {
                "split": split,
                "id": f"{first_name}+{second_name}",
                "group": first_person,
                "image": get_stored_path(paths[first_name]),
                "more_images": [get_stored_path(paths[second_name])],
                "same": first_person == second_person,
                "pair": [first_person, second_person],
            }


def build_album(context: BuildContext) -> DatasetRows:
    """LFW photos of a few frequent people and many rare ones, for clustering."""
    for photo in lfw.load_frequent_photos(context) + lfw.load_rare_photos(context):
        yield _create_row("test", photo.path, group=photo.person, person=photo.person)


def build_strangers(context: BuildContext) -> DatasetRows:
    """Open-set identification on LFW: the frequent people are in the gallery, and the rest are impostors."""
    for photo in lfw.load_frequent_photos(context):
        split = photo.split if photo.split in ("gallery", "test") else "validation"
        yield _create_row(split, photo.path, group=photo.path.stem, person=photo.person)
    for photo in lfw.load_rare_photos(context):
        yield _create_row("test", photo.path, group=photo.person, person=UNKNOWN_NAME)


def _create_row(split: str, image_path: Path, *, group: str, person: str) -> DatasetRow:
    image = get_stored_path(image_path)
    return {"split": split, "id": image_path.stem, "group": group, "image": image, "person": person}


def _read_wider_annotations(path: Path) -> Iterator[tuple[str, Array, Array]]:
    """Yield each image's name, its boxes, and the 1-based numbers of the boxes that are scored."""
    from scipy.io import loadmat

    # Each variable is a MATLAB cell column of events, and each event is a cell column of images.
    variables = loadmat(path)
    events = zip(variables["file_list"], variables["face_bbx_list"], variables["gt_list"], strict=True)
    for [names], [boxes], [scored_numbers] in events:
        for [[name]], [image_boxes], [image_numbers] in zip(names, boxes, scored_numbers, strict=True):
            yield name, image_boxes, image_numbers


def _convert_wider_boxes(boxes_xywh: Array, scored_numbers: Array) -> list[BoxDict]:
    boxes = []
    for number, (x, y, width, height) in enumerate(boxes_xywh.tolist(), start=1):
        if width > 0 and height > 0:
            label = "face" if number in scored_numbers else IGNORED_LABEL
            boxes.append(Box(x, y, x + width, y + height, label=label).to_dict())
    return boxes
