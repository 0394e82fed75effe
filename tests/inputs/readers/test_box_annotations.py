import pytest

from harness.errors import InputError
from harness.inputs.readers.box_annotations import read_labelled_boxes
from harness.tasks.registry import create_task

BOX = {"x1": 40, "y1": 30, "x2": 60, "y2": 70, "score": 1}


@pytest.mark.parametrize("names", ["['Nike', 'On']", "{0: Nike, 1: On}"])
@pytest.mark.parametrize("input_path", [".", "data.yaml"])
def test_roboflow_export_has_boxes_and_polygons(tmp_path, write_file, write_image, names, input_path):
    write_file("data.yaml", f"train: ../train/images\nnames: {names}\n")
    for split, line in (("train", "0 0.5 0.5 0.2 0.4"), ("valid", "1 0.4 0.3 0.6 0.3 0.5 0.7")):
        write_image(f"{split}/images/a.jpg", (100, 100))
        write_file(f"{split}/labels/a.txt", line)
    rows = create_task("logos").read_training_rows(tmp_path / input_path)
    assert [row.get_value("boxes") for row in rows] == [[BOX | {"label": "nike"}], [BOX | {"label": "on"}]]


def test_image_without_annotation_is_skipped(tmp_path, write_file, write_image):
    write_image("a.jpg")
    write_image("b.jpg")
    write_file("a.xml", "<annotation/>")
    assert [row.get_image().name for row in read_labelled_boxes(tmp_path)] == ["a.jpg"]


def test_voc_and_yolo_give_same_boxes(tmp_path, write_file, write_image):
    write_image("a.jpg", (100, 200))
    write_image("b.jpg", (100, 200))
    coordinates = "<xmin>40</xmin><ymin>30</ymin><xmax>60</xmax><ymax>70</ymax>"
    write_file(
        "a.xml", f"<annotation><object><name>Dot</name><bndbox>{coordinates}</bndbox></object></annotation>"
    )
    write_file("b.txt", "1 0.5 0.25 0.2 0.2")
    write_file("classes.txt", "other\ndot\n")
    assert [row.get_value("boxes") for row in read_labelled_boxes(tmp_path)] == [[BOX | {"label": "dot"}]] * 2


def test_yolo_pixel_coordinates_are_rejected(tmp_path, write_file, write_image):
    write_image("a.jpg")
    write_file("a.txt", "0 30 30 48 48")
    write_file("classes.txt", "dot\n")
    with pytest.raises(InputError, match="between 0 and 1"):
        list(read_labelled_boxes(tmp_path))


def test_roboflow_copies_share_group(tmp_path, write_file, write_image):
    for stem in ("a_jpg.rf.01", "a_jpg.rf.02", "b_jpg.rf.03"):
        write_image(f"{stem}.jpg")
        write_file(f"{stem}.xml", "<annotation/>")
    assert [row.get_value("group") for row in read_labelled_boxes(tmp_path)] == ["a_jpg", "a_jpg", "b_jpg"]


def test_directory_without_annotations_is_rejected(tmp_path, write_image):
    write_image("a.jpg")
    with pytest.raises(InputError, match="COCO, Pascal VOC or YOLO"):
        list(read_labelled_boxes(tmp_path))
