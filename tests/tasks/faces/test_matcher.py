import json

import numpy as np
import pytest
from PIL import ExifTags, Image

import harness
from harness.inputs.boxes import compute_iou, get_coordinates
from harness.inputs.gallery import EmbedderInfo, Gallery
from harness.inputs.images import ImageInput
from harness.runtime import downloads
from harness.tasks.faces.quality import QualityFilter

pytestmark = pytest.mark.backbone

EXIF_ROTATE_90_CLOCKWISE = 6


@pytest.fixture(scope="module")
def face_model():
    return harness.load("faces")


def test_mtcnn_detection_matches_facenet_pytorch(astronaut_path):
    from harness.perf.baselines import create_face_baselines

    [baseline] = create_face_baselines(None).reference_runs
    [(expected_boxes, _)] = baseline.predict([{"image": astronaut_path}])
    [prediction] = harness.load("faces-facenet").predict(astronaut_path)
    [box] = prediction["boxes"]
    assert compute_iou(get_coordinates(box), expected_boxes[0].astype(float)).item() > 0.75
    assert box["label"] == "face"


def test_images_without_faces_have_no_boxes(face_model, coffee_path):
    predictions = face_model.predict([coffee_path, Image.new("RGB", (1, 1))])
    assert [prediction["boxes"] for prediction in predictions] == [[], []]


def test_boxes_are_in_full_size_pixels_after_exif_rotation(face_model, astronaut_path, tmp_path):
    upright_image = Image.open(astronaut_path).crop((0, 0, 512, 400))
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = EXIF_ROTATE_90_CLOCKWISE
    upright_image.resize((4096, 3200)).rotate(90, expand=True).save(tmp_path / "rotated.jpg", exif=exif)
    upright_prediction, rotated_prediction = face_model.predict([upright_image, tmp_path / "rotated.jpg"])
    expected_box = np.multiply(get_coordinates(upright_prediction["boxes"][0]), 8)
    assert compute_iou(get_coordinates(rotated_prediction["boxes"][0]), expected_box).item() > 0.75


@pytest.mark.usefixtures("dlib_directory")
def test_person_from_album_is_identified_and_matches_hashtag(
    run_cli, portrait_directory, astronaut_path, workspace
):
    result = run_cli("gallery", "people", portrait_directory, "--model", "faces-dlib")
    assert "Found 1 people in 5" in result.stdout
    assert "in 5 photos" in (workspace / "people.html").read_text()

    assert "no person 7" in run_cli("gallery", "keep", "mine.gallery", "people.gallery", "7=X").stderr
    run_cli("gallery", "keep", "mine.gallery", "people.gallery", "1=The Pilot")
    assert "#thepilot #zq7" in run_cli("gallery", "tie", "mine.gallery", "the pilot", "#ZQ7").stdout

    overwrite_arguments = ("gallery", "people", portrait_directory, "--output", "mine.html")
    assert "would be replaced" in run_cli(*overwrite_arguments).stderr
    (workspace / "mine.html").touch()
    assert "holds names" in run_cli(*overwrite_arguments).stderr

    predict_arguments = ("predict", "faces", astronaut_path, "--gallery", "mine.gallery")
    result = run_cli(*predict_arguments)
    assert json.loads(result.stdout)["boxes"][0]["label"] == "The Pilot"
    assert "Using faces-dlib" in result.stderr
    assert "made by faces-dlib" in run_cli(*predict_arguments, "--model", "faces-siglip").stderr

    hashtag_model = harness.load("hashtags", gallery="mine.gallery")
    [prediction] = hashtag_model.predict({"image": astronaut_path, "hashtags": "zq7"})
    [hashtag_result] = prediction["hashtags"]
    assert hashtag_result["verdict"] == "match"
    assert hashtag_result["boxes"][0]["label"] == "The Pilot"


@pytest.mark.usefixtures("dlib_directory")
def test_impostor_is_unknown_and_lowers_hashtag_score(astronaut_path, workspace):
    embeddings = np.random.default_rng(0).normal(0, 0.1, (3, 128))
    gallery = Gallery().with_entry(
        "person", "Astronaut", embeddings, EmbedderInfo("faces-dlib", "dlib resnet v1")
    )
    gallery.save(workspace / "mine.gallery")

    [face_prediction] = harness.load("faces", gallery="mine.gallery").predict(astronaut_path)
    assert face_prediction["boxes"][0]["label"] == "unknown"
    hashtag_model = harness.load("hashtags", gallery="mine.gallery")
    [hashtag_prediction] = hashtag_model.predict({"image": astronaut_path, "hashtags": "astronaut"})
    assert hashtag_prediction["hashtags"][0]["evidence"]["gallery"] < 0


@pytest.mark.usefixtures("dlib_directory")
def test_score_of_named_face_is_match_probability(run_cli, astronaut_path):
    portrait = Image.open(astronaut_path).convert("RGB")
    for name in ("Pilot", "Twin"):
        assert run_cli("gallery", "add", "mine.gallery", "--person", name, astronaut_path).returncode == 0
    model = harness.load("faces", gallery="mine.gallery")
    [[box], [small_box]] = (
        prediction["boxes"]
        for prediction in model.predict([portrait.rotate(90), portrait.resize((100, 100))])
    )
    assert box["label"] == "Pilot"
    assert box["score"] == box["match"] == pytest.approx(0.5, abs=0.01)
    assert box["detection_score"] > 0.99
    assert (small_box["label"], small_box["match"]) == ("unknown", None)


@pytest.mark.usefixtures("dlib_directory")
def test_unrecognizable_face_is_not_named_enrolled_or_verified(astronaut_path):
    model = harness.load("faces")
    image = ImageInput(astronaut_path)
    model.gallery = model.method.enroll_images(Gallery(), "person", "Pilot", [image])
    [embedding] = model.gallery.entries["person", "Pilot"]
    model.method.quality_filter = QualityFilter(embedding, min_distance=np.array(0.1))

    [prediction] = model.predict({"image": astronaut_path, "more_images": [astronaut_path]})

    [box] = prediction["boxes"]
    assert (box["label"], box["match"], box["clear"]) == ("unknown", None, False)
    assert prediction["same"] is None
    assert model.method.cluster_faces([image]).low_quality_count == 1


def create_random_facenet_weights():
    import torch
    from facenet_pytorch import InceptionResnetV1

    torch.manual_seed(0)
    model = InceptionResnetV1(classify=True, num_classes=5)
    # With the initial batch normalization statistics, every face would get the same embedding.
    for layer in model.modules():
        layer.momentum = None
    model(torch.randn(8, 3, 160, 160))
    return model.state_dict()


@pytest.mark.usefixtures("empty_cache")
def test_facenet_enrolls_and_calibrates(run_cli, monkeypatch, portrait_directory, write_rows):
    weights = create_random_facenet_weights()
    monkeypatch.setattr(downloads, "fetch_state_dict", lambda *_: weights)
    precision_option = ("--precision", "float32")

    add_arguments = ("gallery", "add", "mine.gallery", "--person", "Pilot", portrait_directory)
    result = run_cli(*add_arguments, "--model", "faces-facenet", *precision_option)
    assert result.returncode == 0, result.stderr
    gallery = Gallery.load("mine.gallery")
    assert gallery.entries["person", "Pilot"].shape == (5, 512)
    # Galleries of earlier versions hold this identity.
    assert gallery.embedders["person"] == EmbedderInfo("faces-facenet", "facenet 20180402-114759-vggface2")

    paths = sorted(portrait_directory.iterdir())
    model = harness.load("faces", gallery="mine.gallery", precision="float32")
    assert model.card.name == "faces-facenet"
    assert model.predict(paths[0])[0]["person"] == "Pilot"

    rows = [
        {"image": paths[0], "more_images": [paths[index % 2]], "same": index % 2 == 0, "group": index}
        for index in range(10)
    ]
    result = run_cli("train", "faces-facenet", "--data", write_rows(rows), *precision_option)
    assert result.returncode == 0, result.stderr
    genuine_pair, impostor_pair = harness.load("faces-facenet-custom", precision="float32").predict(rows[:2])
    assert genuine_pair["same"] > impostor_pair["same"]
