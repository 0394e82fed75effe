"""COCO object detection annotations, as Roboflow, CVAT and Label Studio export them."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import isclose
from pathlib import Path, PurePosixPath

from pydantic import BaseModel, ConfigDict, FiniteFloat, ValidationError

from harness.errors import InputError
from harness.inputs.boxes import Box
from harness.inputs.images import ImageInput
from harness.inputs.readers.source import read_text

ASPECT_RATIO_TOLERANCE = 0.02


class _Record(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)


class _Image(_Record):
    id: str
    file_name: str
    width: FiniteFloat | None = None
    height: FiniteFloat | None = None


class _Category(_Record):
    id: str
    name: str


class _Annotation(_Record):
    image_id: str
    category_id: str
    bbox: tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]
    """x, y, width and height, in pixels."""
    iscrowd: bool = False


class _Document(_Record):
    images: list[_Image]
    annotations: list[_Annotation]
    categories: list[_Category]


def read_coco_boxes(path: Path, image_files: Sequence[Path]) -> Iterator[tuple[Path, list[Box]]]:
    """Yield each image that the file at `path` lists, with its boxes.

    A listed image without an annotation has no object. Crowd regions are not boxes, and are dropped.

    Args:
        image_files: The files among which each `file_name` is looked up. No other path is opened.

    Raises:
        InputError: The file is malformed, or an image is missing or does not fit its stated size.
    """
    document = _parse_document(path)
    labels = {category.id: category.name.strip().lower() for category in document.categories}
    boxes_by_image: dict[str, list[Box]] = {image.id: [] for image in document.images}
    if len(boxes_by_image) < len(document.images):
        raise InputError(f"{path} has several `images` with the same `id`.")
    for index, annotation in enumerate(document.annotations):
        if annotation.image_id not in boxes_by_image or annotation.category_id not in labels:
            raise InputError(
                f"`annotations[{index}]` of {path} refers to an image or a category that is not listed: "
                f"image_id={annotation.image_id}, category_id={annotation.category_id}."
            )
        if not annotation.iscrowd:
            x, y, width, height = annotation.bbox
            box = Box(x, y, x + width, y + height, label=labels[annotation.category_id])
            boxes_by_image[annotation.image_id].append(box)

    files_by_name = defaultdict(list)
    for file in image_files:
        files_by_name[file.name].append(file)
    for image in document.images:
        relative_path = PurePosixPath(image.file_name.replace("\\", "/"))
        image_file = _select_image_file(path, relative_path, files_by_name[relative_path.name])
        scale = _compute_scale(image, image_file)
        boxes = boxes_by_image[image.id]
        yield image_file, [Box._make([*(scale * value for value in box[:4]), *box[4:]]) for box in boxes]


def is_coco_file(path: Path) -> bool:
    """Return whether `path` is a JSON file with COCO's top-level keys."""
    if path.suffix.lower() != ".json" or not path.is_file():
        return False
    text = read_text(path)
    return all(f'"{key}"' in text for key in _Document.model_fields)


def _parse_document(path: Path) -> _Document:
    try:
        return _Document.model_validate(json.loads(read_text(path)))
    except ValidationError as error:
        first_error = error.errors()[0]
        location = ".".join(map(str, first_error["loc"]))
        raise InputError(
            f"{path} is not a COCO file of boxes: `{location}`: {first_error['msg']}."
        ) from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}.") from error


def _select_image_file(annotation_path: Path, relative_path: PurePosixPath, candidates: list[Path]) -> Path:
    """Choose among the files with the right name: by path, then by the split in `instances_SPLIT.json`."""
    suffix_matches = [
        file for file in candidates if file.as_posix().endswith(f"/{relative_path}")
    ] or candidates
    files = (
        [file for file in candidates if file == annotation_path.parent / relative_path]
        or [file for file in suffix_matches if annotation_path.stem.endswith(f"_{file.parent.name}")]
        or [file for file in suffix_matches if file.is_relative_to(annotation_path.parent)]
        or suffix_matches
    )
    if len(files) != 1:
        raise InputError(
            f"{annotation_path} lists the image '{relative_path}', and the dataset's directory has "
            f"{len(files)} files of that name. Put it beside the annotation file."
        )
    return files[0]


def _compute_scale(image: _Image, image_file: Path) -> float:
    """Return the factor by which the file was resized after it was annotated."""
    if not image.width or not image.height:
        return 1
    width, height = ImageInput(image_file).size
    if not isclose(width / image.width, height / image.height, rel_tol=ASPECT_RATIO_TOLERANCE):
        raise InputError(
            f"{image_file.name} is {width} x {height} pixels after its EXIF orientation, but its boxes "
            f"are for {image.width:g} x {image.height:g}. Export it again with the orientation applied."
        )
    return width / image.width
