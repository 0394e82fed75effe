import csv
import json
import shutil

import pytest
from PIL import Image

from harness.tasks.tweets.task import TweetTask


@pytest.mark.backbone
def test_unreadable_rows_do_not_stop_other_rows(run_cli, parse_json_lines, workspace, cat_path):
    (workspace / "posts").mkdir()
    shutil.copy(cat_path, workspace / "posts/बिल्ली.jpg")
    (workspace / "posts/notes.jpg").write_text("plain text")
    lines = [
        "ID;Image;Caption",
        "valid;बिल्ली.jpg;#cat",
        "corrupt;notes.jpg;#cat",
        "missing;missing.jpg;#cat",
        f"long;;{'x' * 40_001}",
        "untagged;;Hello",
    ]
    (workspace / "posts/table.csv").write_text("\n".join(lines))
    process = run_cli("predict", "hashtags", "posts/table.csv")
    results = {result["id"]: result for result in parse_json_lines(process.stdout)}
    assert process.returncode == 1
    assert list(results) == ["valid", "corrupt", "missing", "long", "untagged"]
    assert results["valid"]["hashtags"][0]["verdict"] == "match"
    assert "not an image" in results["corrupt"]["error"]
    assert "no image at" in results["missing"]["error"]
    assert "limit is 40,000" in results["long"]["error"]
    assert results["untagged"]["hashtags"] == []


def test_directory_input_reads_sidecar_captions(run_cli, workspace, cat_path, hashtag_model):
    shutil.copy(cat_path, workspace / "a.PNG")
    (workspace / "a.txt").write_text("Asleep again #cat")
    [expected] = hashtag_model.predict({"id": "a.PNG", "image": cat_path, "caption": "Asleep again #cat"})
    assert json.loads(run_cli("predict", "hashtags", ".").stdout) == expected


@pytest.mark.backbone
def test_csv_output_escapes_formulas_and_flattens_objects(run_cli, workspace, write_rows):
    input_path = write_rows([{"id": "empty"}, {"id": "=1+1", "text": "Hello"}])
    run_cli("predict", "tweets", input_path, "--output", "out.csv")
    with (workspace / "out.csv").open(encoding="utf-8-sig") as file:
        failed_row, scored_row = csv.DictReader(file)
    assert failed_row["error"]
    assert scored_row["id"] == "'=1+1"
    assert 0 <= float(scored_row["sentiment_positive"]) <= 1


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        (["missing.csv"], "no file or directory"),
        (["rows.jsonl", "--output", "rows.jsonl"], "is the input"),
        (["rows.jsonl", "--output", "out.txt"], "must end in .jsonl, .csv or .parquet"),
        (["rows.jsonl", "--model", "fake-trees"], "a model for profiles"),
        (["rows.jsonl", "--blur", "blurred"], "does not support --blur"),
    ],
)
def test_invalid_arguments_exit_with_message(run_cli, write_rows, arguments, expected_message):
    write_rows([{"text": "Hello"}])
    process = run_cli("predict", "tweets", *arguments)
    assert process.returncode == 2
    assert expected_message in process.stderr


@pytest.mark.parametrize("content", ["id,text\n", "", "id,text\n1,\n", "id,Wording\n1,Hi there\n"])
def test_input_without_results_leaves_output_unchanged(run_predict, workspace, content):
    (workspace / "in.csv").write_text(content)
    (workspace / "out.csv").write_text("earlier results")
    assert run_predict("in.csv", "--output", "out.csv").returncode == 2
    assert (workspace / "out.csv").read_text() == "earlier results"


def test_blur_saves_redacted_images_under_unused_names(
    run_predict, parse_json_lines, write_rows, workspace, cat_path, monkeypatch
):
    def redact_image(_):
        return Image.new("RGB", (2, 2))

    monkeypatch.setattr(TweetTask, "create_image_redactor", lambda *_: redact_image)
    shutil.copy(cat_path, workspace / "cat.png")
    process = run_predict(write_rows([{"text": "Hello", "image": "cat.png"}] * 2), "--blur", "out")
    blurred_paths = [result["blurred"] for result in parse_json_lines(process.stdout)]
    assert blurred_paths == ["out/cat-blurred.jpg", "out/cat-blurred-2.jpg"]
    assert Image.open(blurred_paths[1]).size == (2, 2)
