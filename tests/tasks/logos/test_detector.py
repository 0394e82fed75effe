import json

import pytest
from PIL import Image

import harness
from harness.inputs.boxes import compute_iou, get_coordinates
from harness.runtime.calibration_data import get_sample_path

pytestmark = pytest.mark.backbone


def paste_logo(sample_name, box):
    """Return the sample image with scikit-image's logo at `box`."""
    x1, y1, x2, y2 = box
    image = Image.open(get_sample_path(sample_name)).convert("RGB")
    logo = Image.open(get_sample_path("logo.png")).convert("RGB")
    image.paste(logo.resize((x2 - x1, y2 - y1)), box)
    return image


def test_gallery_brand_is_detected_from_one_crop(run_cli, cat_path):
    paste_logo("coffee.png", (40, 40, 160, 160)).crop((30, 30, 170, 170)).save("crop.png")
    assert run_cli("gallery", "add", "mine.gallery", "--logo", "Snake Co", "crop.png").returncode == 0
    expected_box = (420, 60, 530, 170)
    paste_logo("rocket.jpg", expected_box).save("post.png")

    logo_prediction, cat_prediction = harness.load("logos", gallery="mine.gallery").predict(
        ["post.png", cat_path]
    )
    best_box = logo_prediction["boxes"][0]
    assert best_box["label"] == "Snake Co"
    assert compute_iou(get_coordinates(best_box), expected_box, use_min_area=True).item() > 0.9
    assert cat_prediction["boxes"] == []

    result = run_cli(
        "predict", "hashtags", "post.png", "--hashtags", "snakeco nike", "--gallery", "mine.gallery"
    )
    present_brand, absent_brand = json.loads(result.stdout)["hashtags"]
    assert present_brand["evidence"]["gallery"] > 0
    assert absent_brand["evidence"]["gallery"] < 0


def test_logo_detector_learns_user_boxes(assert_learns_dots):
    recipe = {"epochs": 1, "min_steps": 80, "batch_size": 8, "learning_rate": 0.003}
    assert_learns_dots("logos-siglip", {"image_size": 96, "depths": [2], "recipe": recipe})
