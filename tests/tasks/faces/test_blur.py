import json

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from PIL import Image

import harness
from harness.inputs.images import ImageInput
from harness.runtime.context import RuntimeContext
from harness.tasks.faces.blur import blur_faces, create_blur_detector

pytestmark = pytest.mark.backbone


@pytest.fixture(scope="module")
def detector():
    return create_blur_detector(RuntimeContext())


@pytest.fixture(scope="module")
def portrait(astronaut_path):
    """The astronaut's head, with a mask of the eyes, nose and mouth in the alpha channel."""
    image = Image.open(astronaut_path).convert("RGB")
    mask = Image.new("L", image.size)
    mask.paste(255, (190, 85, 260, 160))
    image.putalpha(mask)
    return image.crop((60, 0, 360, 240))


def assert_face_is_blurred(image, detector):
    original = image.convert("RGB")
    is_face = np.asarray(image.getchannel("A")) > 0

    def compute_mean_gradient(pixels):
        return np.hypot(*np.gradient(np.asarray(pixels.convert("L"), float)))[is_face].mean()

    blurred_image = blur_faces(ImageInput(original), detector)
    assert compute_mean_gradient(blurred_image) < 0.25 * compute_mean_gradient(original)


@settings(max_examples=4)
@given(angle=st.integers(0, 359))
@example(angle=90)
@example(angle=180)
@example(angle=112)
def test_face_is_blurred_at_any_rotation(portrait, detector, angle):
    assert_face_is_blurred(portrait.rotate(angle, expand=True), detector)


def test_small_inverted_face_in_large_image_is_blurred(portrait, detector):
    panorama = Image.new("RGBA", (5000, 300), (128, 128, 128, 0))
    panorama.paste(portrait.resize((120, 96), Image.Resampling.NEAREST).rotate(180), (1830, 100))
    assert_face_is_blurred(panorama, detector)


def test_image_without_face_is_unchanged(cat_path, detector):
    image = ImageInput(cat_path)
    assert blur_faces(image, detector).tobytes() == image.decode_full_size().tobytes()


@pytest.mark.parametrize("image_size", [300, 3000])
def test_blur_option_writes_full_size_image_without_detectable_face(run_cli, astronaut_path, image_size):
    Image.open(astronaut_path).resize((image_size, image_size)).save("photo.jpg")
    result = run_cli("predict", "faces", "photo.jpg", "--blur", "out")
    blurred_image = Image.open(json.loads(result.stdout)["blurred"])
    assert blurred_image.size == (image_size, image_size)
    [prediction] = harness.load("faces").predict(blurred_image.resize((512, 512)))
    assert prediction["boxes"] == []
