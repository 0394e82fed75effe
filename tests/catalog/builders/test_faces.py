import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat

from harness.inputs.boxes import IGNORED_LABEL, Box


def create_cell_column(values):
    cells = np.empty((len(values), 1), dtype=object)
    for index, value in enumerate(values):
        cells[index, 0] = value
    return cells


def write_wider_annotations(source_root, subset):
    values_by_image = {
        "file_list": ["parade", "not_downloaded"],
        "face_bbx_list": [np.array([[1, 2, 10, 20], [5, 5, 0, 9], [30, 30, 2, 2]]), np.array([[0, 0, 5, 5]])],
        "gt_list": [np.array([[1], [2]]), np.array([[1]])],
    }
    annotation_path = source_root / f"boxes/widerface_evaluate/ground_truth/wider_{subset}_val.mat"
    annotation_path.parent.mkdir(parents=True)
    savemat(
        annotation_path,
        {name: create_cell_column([create_cell_column(values)]) for name, values in values_by_image.items()},
    )


@pytest.mark.parametrize(("dataset_name", "subset"), [("wider-face", "easy"), ("wider-face-hard", "hard")])
def test_build_wider_ignores_faces_outside_subset(build_rows, source_root, dataset_name, subset):
    write_wider_annotations(source_root, subset)

    rows = build_rows(dataset_name, {"pictures/event/parade.jpg": ""})

    boxes = [Box(1, 2, 11, 22, label="face").to_dict(), Box(30, 30, 32, 32, label=IGNORED_LABEL).to_dict()]
    assert rows == [
        {"split": "validation", "id": "parade", "image": "pictures/event/parade.jpg", "boxes": boxes}
    ]


def test_build_rotated_wider_rotates_boxes_with_pixels(build_rows, source_root):
    write_wider_annotations(source_root, "easy")
    image = Image.new("L", (60, 40))
    image.paste(255, (1, 2, 11, 22))
    (source_root / "pictures").mkdir()
    image.save(source_root / "pictures/parade.jpg")

    [row] = build_rows("wider-face-rotated", {})

    white_region = Image.open(source_root / row["image"]).point(lambda value: value > 127).getbbox()
    assert row["boxes"][0] == Box(*white_region, label="face").to_dict()
    assert row["slices"] == ["90 degrees"]
