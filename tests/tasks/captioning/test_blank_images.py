import io

import numpy as np
import pytest
from PIL import Image, ImageDraw

from harness.inputs.images import ImageInput
from harness.tasks.captioning.blank_images import describe_blank_image


@pytest.mark.parametrize(
    "color", ["black", "white", "gray", "red", "orange", "yellow", "green", "blue", "purple", "pink"]
)
@pytest.mark.parametrize("size", [(1, 1), (300, 20)])
def test_describe_blank_image_names_color(color, size):
    pixels = Image.new("RGB", size, color)
    assert describe_blank_image(ImageInput(pixels)) == f"A blank {color} image."


def test_describe_blank_image_accepts_transparent_image():
    assert describe_blank_image(ImageInput(Image.new("RGBA", (64, 64)))) == "A blank white image."


def test_describe_blank_image_accepts_gradient():
    pixels = Image.linear_gradient("L").convert("RGB")
    assert describe_blank_image(ImageInput(pixels)) == "A blank image with a color gradient."


@pytest.mark.parametrize("seed", range(10))
def test_describe_blank_image_tolerates_noise_and_jpeg_compression(seed):
    rng = np.random.default_rng(seed)
    array = rng.integers(0, 256, 3) + rng.normal(0, 2, (200, 300, 3))
    buffer = io.BytesIO()
    Image.fromarray(array.clip(0, 255).astype(np.uint8)).save(buffer, "JPEG", quality=60)
    assert describe_blank_image(ImageInput(buffer.getvalue())).startswith("A blank")


def test_describe_blank_image_rejects_small_text():
    pixels = Image.new("RGB", (1000, 1000), "white")
    ImageDraw.Draw(pixels).text((500, 500), "hello", fill="gray")
    assert describe_blank_image(ImageInput(pixels)) is None


def test_describe_blank_image_rejects_fine_texture():
    array = np.random.default_rng(0).integers(100, 156, (1024, 1024, 3), np.uint8)
    assert describe_blank_image(ImageInput(Image.fromarray(array))) is None
