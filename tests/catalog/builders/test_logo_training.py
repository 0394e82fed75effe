import pytest
from PIL import Image

from harness.inputs.boxes import Box


@pytest.fixture
def write_photos(source_root):
    def write(*relative_paths):
        for relative_path in relative_paths:
            path = source_root / relative_path
            path.parent.mkdir(parents=True, exist_ok=True)
            Image.new("RGB", (1024, 512)).save(path)

    return write


def test_build_fashion_keeps_unrotated_copy_and_drops_test_duplicates(build_rows, write_photos):
    sizes_by_copy = {
        "train/a.rf.1": 0.8,
        "train/a.rf.2": 0.5,
        "train/c.rf.3": 0.5,
        "valid/b.rf.4": 0.5,
        "test/c.rf.5": 0.5,
    }
    files = {"fashion/dataset_detection/data.yaml": "names: [LIU-JO]"}
    for copy, size in sizes_by_copy.items():
        write_photos(f"fashion/dataset_detection/{copy.replace('/', '/images/')}.jpg")
        files[f"fashion/dataset_detection/{copy.replace('/', '/labels/')}.txt"] = f"0 0.5 0.5 {size} {size}"

    rows = build_rows("fashion-logos", files)

    downscaled_boxes = [Box(128, 64, 384, 192, label="liu jo").to_dict()]
    assert [(row["split"], row["id"], row["boxes"]) for row in rows] == [
        ("train", "a", downscaled_boxes),
        ("validation", "b", downscaled_boxes),
        ("test", "c", [Box(256, 128, 768, 384, label="liu jo").to_dict()]),
    ]
