import json
import random

import pytest

from harness.errors import InputError
from harness.inputs.boxes import Box, get_coordinates
from harness.inputs.readers.box_annotations import read_labelled_boxes
from harness.tasks.registry import create_task

NIKE_BOX = Box(10, 20, 40, 60, label="nike").to_dict()


@pytest.fixture
def write_coco(write_file):
    """Return a function that writes a file with one image and one box, with fields of either replaced."""

    def write(path, image=None, annotation=None, **document):
        content = {
            "categories": [{"id": 0, "name": "logos"}, {"id": 1, "name": "Nike"}],
            "images": [{"id": 7, "file_name": "a.jpg", "width": 100, "height": 80} | (image or {})],
            "annotations": [{"image_id": 7, "category_id": 1, "bbox": [10, 20, 30, 40]} | (annotation or {})],
        }
        write_file(path, json.dumps(content | document))

    return write


def read_boxes(path):
    return {row.id: row.get_value("boxes") for row in create_task("logos").read_training_rows(path)}


def test_roboflow_splits_resolve_images_beside_their_file(tmp_path, write_coco, write_image, write_file):
    write_file("train/notes.json", '{"images": 2}')
    write_coco("train/_annotations.coco.json")
    write_coco("valid/_annotations.coco.json", annotations=[])
    for split in ("train", "valid"):
        write_image(f"{split}/a.jpg", (100, 80))
    write_image("train/unlisted.jpg")
    assert read_boxes(tmp_path) == {"train/a.jpg": [NIKE_BOX], "valid/a.jpg": []}


@pytest.mark.parametrize("input_path", [".", "annotations/instances_val2017.json"])
def test_file_name_selects_split_directory(tmp_path, write_coco, write_image, input_path):
    write_coco("annotations/instances_val2017.json")
    for split in ("train2017", "val2017"):
        write_image(f"{split}/a.jpg", (100, 80))
    assert read_boxes(tmp_path / input_path) == {"val2017/a.jpg": [NIKE_BOX]}


@pytest.mark.parametrize("file_name", ["images\\a.jpg", "/home/labeller/upload/a.jpg", "../a.jpg"])
def test_exported_path_resolves_inside_directory(tmp_path, write_coco, write_image, file_name):
    write_coco("result.json", image={"file_name": file_name})
    write_image("images/a.jpg", (100, 80))
    assert read_boxes(tmp_path) == {"images/a.jpg": [NIKE_BOX]}


def test_crowd_region_is_dropped(tmp_path, write_coco, write_image):
    write_coco("a.json", annotation={"iscrowd": 1})
    write_image("a.jpg", (100, 80))
    assert read_boxes(tmp_path) == {"a.jpg": []}


@pytest.mark.parametrize("seed", range(3))
def test_boxes_follow_resized_image(tmp_path, write_coco, write_image, seed):
    rng = random.Random(seed)
    x, y, width, height = (rng.uniform(1, 40) for _ in range(4))
    scale = rng.choice([0.5, 2, 3])
    write_coco("a.json", annotation={"bbox": [x, y, str(width), height]})
    write_image("a.jpg", (int(100 * scale), int(80 * scale)))
    [box] = read_boxes(tmp_path)["a.jpg"]
    expected = [scale * value for value in (x, y, x + width, y + height)]
    assert get_coordinates(box) == pytest.approx(expected, abs=0.06)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"annotation": {"bbox": [1, 2, 3]}}, "annotations.0.bbox"),
        ({"annotation": {"bbox": [1, 2, 3, float("nan")]}}, "finite"),
        ({"annotation": {"category_id": 9}}, "category_id=9"),
        ({"image": {"file_name": "b.jpg"}}, "'b.jpg'.* 0 files"),
        ({"image": {"width": 80, "height": 100}}, "EXIF orientation"),
        ({"images": [{"id": 7, "file_name": "a.jpg"}] * 2}, "same `id`"),
    ],
)
def test_invalid_file_is_rejected(tmp_path, write_coco, write_image, changes, message):
    write_coco("a.json", **changes)
    write_image("a.jpg", (100, 80))
    with pytest.raises(InputError, match=message):
        list(read_labelled_boxes(tmp_path))
