"""A workspace as commit 932f944 wrote it. `predictions.json` holds that commit's predictions."""

import json
import logging
import shutil
from pathlib import Path

import pytest
from PIL import Image

import harness
from harness.errors import NotTrainedError

FIXTURE_DIRECTORY = Path(__file__).with_name("data") / "format-1"
PREDICTIONS = json.loads((FIXTURE_DIRECTORY / "predictions.json").read_bytes())


@pytest.fixture(autouse=True)
def copy_fixture(workspace):
    shutil.copytree(FIXTURE_DIRECTORY, workspace, dirs_exist_ok=True)


def read_files(directory):
    return {path.relative_to(directory): path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def read_leaderboard(run_cli):
    rows = json.loads(run_cli("board", "--on", "instafake", "--format", "json").stdout)
    return {row["model"]: row for row in rows}


@pytest.mark.parametrize(
    "name", ["own-ngrams", "own-trees", "own-lora", pytest.param("own-taught", marks=pytest.mark.backbone)]
)
def test_model_reproduces_predictions_without_warning(name, assert_json_close, caplog):
    with caplog.at_level(logging.WARNING, logger="harness"):
        predictions = harness.load(name, precision="float32").predict(PREDICTIONS[name]["rows"])
    for prediction in predictions:
        for result in prediction.get("hashtags", ()):
            del result["prior"]  # That commit has no such key.
    assert_json_close(predictions, PREDICTIONS[name]["expected"])
    assert not [record for record in caplog.records if record.name.startswith("harness")]


def test_loading_leaves_model_directory_unchanged(workspace):
    harness.load("own-lora", precision="float32").predict(["good day"])
    assert read_files(workspace / "models") == read_files(FIXTURE_DIRECTORY / "models")


def test_edited_card_is_still_detected(workspace):
    card = workspace / "models/own-trees/README.md"
    card.write_text(card.read_text().replace("followers, ", ""))
    with pytest.raises(NotTrainedError, match="changed"):
        harness.load("own-trees").predict(PREDICTIONS["own-trees"]["rows"])


@pytest.mark.parametrize(("name", "expected_score"), [("own-trees", 0.901), ("fake-trees", 0.951)])
def test_result_keeps_score_and_rank(run_cli, name, expected_score):
    row = read_leaderboard(run_cli)[name]
    assert row["score"] == pytest.approx(expected_score, abs=0.001)
    assert row["unranked_reason"] is None


def test_gallery_keeps_names_and_hashtags(run_cli):
    assert "#acme #acmecorp" in run_cli("gallery", "show", "logos.gallery").stdout


@pytest.mark.backbone
def test_gallery_logo_is_detected(workspace, coffee_path):
    photo = Image.open(coffee_path).convert("RGB")
    photo.paste(Image.open(workspace / "logo.png"), (60, 60))
    [prediction] = harness.load("logos", gallery="logos.gallery").predict([{"image": photo}])
    assert "Acme" in [box["label"] for box in prediction["boxes"]]


@pytest.mark.backbone
def test_audience_ranks_new_photo(run_cli, workspace, coffee_path):
    (workspace / "shoot").mkdir()
    shutil.copy(coffee_path, workspace / "shoot")
    process = run_cli("audience", "followers.audience", "--photos", "shoot", "--output", "report.html")
    assert process.returncode == 0, process.stderr
    communities = json.loads((workspace / "report.photos.jsonl").read_bytes())["communities"]
    assert len(communities) == 4
    assert max(communities, key=lambda community: community["fit"])["name"] == "Coffee"
    assert all("coffee" in community["hashtags"] for community in communities)
