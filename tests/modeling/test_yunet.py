import numpy as np
import pytest
from PIL import Image

from harness.inputs.boxes import compute_iou, rotate_boxes
from harness.inputs.images import ImageInput
from harness.modeling.yunet import YuNetDetector
from harness.runtime.calibration_data import get_sample_path
from harness.runtime.context import RuntimeContext

pytestmark = pytest.mark.backbone

ASTRONAUT_FACE_BOX = (178, 62, 270, 176)


@pytest.fixture(scope="module")
def detector():
    return YuNetDetector(RuntimeContext())


@pytest.fixture(scope="module")
def portrait(astronaut_path):
    return Image.open(astronaut_path).convert("RGB").crop((0, 0, 500, 330))


def count_faces(detector, image):
    [face_count] = detector.count_faces([ImageInput(image)])
    return face_count


@pytest.mark.parametrize("quarter_turns", range(4))
def test_face_has_box_and_roll_in_any_orientation(detector, portrait, quarter_turns):
    image = portrait.rotate(90 * quarter_turns, expand=True)
    [[face, *_]] = detector.detect_faces([ImageInput(image)])
    expected_box = rotate_boxes(np.array([ASTRONAUT_FACE_BOX]), portrait.size, quarter_turns)
    assert count_faces(detector, image) == 1
    assert compute_iou(face.box[:4], expected_box).item() > 0.8
    assert np.cos(np.radians(face.roll + 90 * quarter_turns)) > 0.95


@pytest.mark.parametrize("size", [(40, 48), (1000, 1200)])
def test_face_that_fills_image_is_detected_once(detector, portrait, size):
    assert count_faces(detector, portrait.crop(ASTRONAUT_FACE_BOX).resize(size)) == 1


def test_every_small_face_of_crowd_is_detected(detector, portrait):
    head = portrait.crop((125, 10, 325, 250)).resize((25, 30))
    [faces] = detector.detect_faces([ImageInput(Image.fromarray(np.tile(head, (12, 14, 1))))])
    small_boxes = [face.box for face in faces if face.box.score >= 0.5 and face.size < head.width]
    assert len({(box.x1 // head.width, box.y1 // head.height) for box in small_boxes}) == 12 * 14


@pytest.mark.parametrize("sample_name", ["chelsea.png", "rocket.jpg", "coins.png", "moon.png"])
def test_sample_without_person_has_no_face(detector, sample_name):
    assert count_faces(detector, get_sample_path(sample_name)) == 0


@pytest.mark.parametrize("size", [(1, 1), (3000, 2), (2, 3000)])
def test_degenerate_image_has_no_face(detector, size):
    assert count_faces(detector, Image.new("RGB", size)) == 0
