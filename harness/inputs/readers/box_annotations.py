"""Directories of images with COCO, Pascal VOC or YOLO annotations, as labelling tools export them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

import yaml

from harness.errors import InputError
from harness.inputs.boxes import Box
from harness.inputs.files import list_image_files, list_visible_files
from harness.inputs.images import ImageInput
from harness.inputs.readers.coco import is_coco_file, read_coco_boxes
from harness.inputs.readers.source import read_text
from harness.inputs.rows import Row, open_local_image

YAML_SUFFIXES = (".yaml", ".yml")
CLASS_LIST_NAMES = ("classes.txt", "data.yaml", "data.yml", "dataset.yaml", "obj.names", "_darknet.labels")
VOC_COORDINATE_TAGS = ("xmin", "ymin", "xmax", "ymax")
# YOLO coordinates are fractions of the image's size, which rounding can take slightly above 1.
MAX_COORDINATE = 1.01
# Roboflow names each augmented copy of an image ORIGINAL.rf.HASH.jpg.
ROBOFLOW_NAME_SEPARATOR = ".rf."


def read_labelled_boxes(path: Path) -> Iterator[Row]:
    """Yield a row per annotated image. The augmented copies of an image share a `group`.

    Args:
        path: A directory, or the COCO file or the YOLO dataset's YAML file in one.

    Raises:
        InputError: An annotation is malformed, or no image has one.
    """
    root = path if path.is_dir() else path.parent
    if is_coco_file(path) and root.resolve().name == "annotations":  # The images are in a sibling directory.
        root = root.resolve().parent
        path = root / "annotations" / path.name
    files = list_visible_files(root)
    image_files = list_image_files(root)
    boxes_by_image: dict[Path, list[Box]] = {}
    for file in files if path.is_dir() else [path]:
        if is_coco_file(file):
            for image_file, boxes in read_coco_boxes(file, image_files):
                # Several files may list the same image.
                boxes_by_image[image_file] = list(dict.fromkeys(boxes_by_image.get(image_file, []) + boxes))
    if not boxes_by_image and not is_coco_file(path):
        boxes_by_image = dict(_read_annotation_files(path, files, image_files))
    if not boxes_by_image:
        raise InputError(f"No image in {path} has a COCO, Pascal VOC or YOLO annotation.")
    for image_file, boxes in boxes_by_image.items():
        fields = {"image": image_file.resolve(), "boxes": [box.to_dict() for box in boxes]}
        original_name, separator, _ = image_file.name.partition(ROBOFLOW_NAME_SEPARATOR)
        if separator:
            fields["group"] = original_name
        yield Row(image_file.relative_to(root).as_posix(), fields, open_image=open_local_image)


def _read_annotation_files(
    path: Path, files: list[Path], image_files: list[Path]
) -> Iterator[tuple[Path, list[Box]]]:
    """Yield the boxes of each image that has a Pascal VOC or YOLO file among `files`."""
    if path.is_dir():
        class_lists = [file for file in files if file.name.lower() in CLASS_LIST_NAMES]
        class_lists.sort(key=lambda file: file.name.lower() != "classes.txt")
    else:
        class_lists = [path]
    get_class_names = cache(load_class_names)
    annotations_by_stem: dict[str, list[Path]] = defaultdict(list)
    for file in files:
        if file.suffix.lower() in (".xml", ".txt"):
            annotations_by_stem[file.stem.lower()].append(file)
    for image_file in image_files:
        annotation = _find_annotation(image_file, annotations_by_stem[image_file.stem.lower()])
        if annotation is None:  # The image is unlabelled, which does not make it a negative example.
            continue
        try:
            if annotation.suffix.lower() == ".xml":
                boxes = _parse_voc(annotation)
            else:
                class_names = get_class_names(_find_class_list(annotation, class_lists))
                boxes = parse_yolo_boxes(annotation, ImageInput(image_file).size, class_names)
        except (ElementTree.ParseError, ValueError, LookupError) as error:
            raise InputError(f"{annotation} is not a Pascal VOC or YOLO file of boxes ({error}).") from error
        yield image_file, boxes


def _find_annotation(image_file: Path, candidates: list[Path]) -> Path | None:
    directory = image_file.parent
    files = (
        [file for file in candidates if file.parent == directory]
        or [file for file in candidates if file.parent == directory.parent / "labels"]
        or [file for file in candidates if file.parent.name == directory.name]
        or candidates
    )
    if len({file.parent for file in files}) > 1:
        raise InputError(f"{image_file.name} has boxes in several directories. Put them beside the image.")
    return files[-1] if files else None


def _find_class_list(annotation: Path, class_lists: list[Path]) -> Path:
    """Return the class list in the nearest ancestor directory of `annotation`, or else the first."""
    if not class_lists:
        raise InputError(f"{annotation.name} has class indices, and no classes.txt or data.yaml names them.")
    for directory in annotation.parents:
        for file in class_lists:
            if file.parent == directory:
                return file
    return class_lists[0]


def load_class_names(file: Path) -> dict[int, str]:
    """Return the lowercase name of each class index in a YOLO dataset's YAML file or class list."""
    if file.suffix.lower() not in YAML_SUFFIXES:
        return dict(enumerate(name.strip().lower() for name in read_text(file).splitlines()))
    try:
        # BaseLoader keeps a brand such as `on` or `007` as text.
        names = yaml.load(read_text(file), yaml.BaseLoader)["names"]
        indexed_names = enumerate(names) if isinstance(names, list) else names.items()
        return {int(index): name.strip().lower() for index, name in indexed_names}
    except (yaml.YAMLError, LookupError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"{file} has no valid `names` list of classes: {error!r}.") from error


def _parse_voc(file: Path) -> list[Box]:
    boxes = []
    for element in ElementTree.parse(file).iter("object"):
        x1, y1, x2, y2 = (float(element.findtext(f"bndbox/{tag}", "")) for tag in VOC_COORDINATE_TAGS)
        boxes.append(Box(x1, y1, x2, y2, label=element.findtext("name", "").strip().lower()))
    return boxes


def parse_yolo_boxes(file: Path, image_size: tuple[int, int], class_names: Mapping[int, str]) -> list[Box]:
    """A line has a class, then a centre and a size, or the vertices of a polygon."""
    image_width, image_height = image_size
    boxes = []
    for line in filter(str.strip, read_text(file).splitlines()):
        class_index, *values = map(float, line.split())
        if len(values) < 4 or len(values) % 2 or max(values) > MAX_COORDINATE:
            raise ValueError("each line needs a class, then a centre and a size between 0 and 1")
        if class_index not in class_names:
            raise ValueError(f"class {class_index:g} has no name")
        if len(values) == 4:
            center_x, center_y, width, height = values
            x_values = [center_x - width / 2, center_x + width / 2]
            y_values = [center_y - height / 2, center_y + height / 2]
        else:
            x_values = values[::2]
            y_values = values[1::2]
        boxes.append(
            Box(
                x1=min(x_values) * image_width,
                y1=min(y_values) * image_height,
                x2=max(x_values) * image_width,
                y2=max(y_values) * image_height,
                label=class_names[int(class_index)],
            )
        )
    return boxes
