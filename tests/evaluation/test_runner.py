import json

import datasets
import evaluate
import numpy as np
import pandas as pd
import pytest

import harness
from harness.errors import HarnessError

pytestmark = pytest.mark.usefixtures("small_bootstrap", "toy_dataset")


def is_vile(text):
    return "vile" in text


class PositiveRate(evaluate.Metric):
    def _info(self):
        features = datasets.Features(dict.fromkeys(("references", "predictions"), datasets.Value("int32")))
        return evaluate.MetricInfo(description="", citation="", features=features)

    def _compute(self, predictions, references):
        return {"positive_rate": np.mean(predictions), "counts": [len(references)]}


def test_function_report_displays_as_table_and_is_not_saved(workspace):
    report = harness.evaluate(is_vile, "toy")
    assert report["toy"].main.score == 1
    assert "| toy " in repr(report)
    assert "<td>1.000 (1.000 to 1.000)</td>" in report._repr_html_()
    assert not (workspace / "leaderboard").exists()


@pytest.mark.parametrize(
    ("function", "options", "expected_score"),
    [
        (lambda texts: np.array([is_vile(text) for text in texts], np.float32), {"batch_size": 7}, 1),
        (lambda post: {"hate": is_vile(post.text)}, {"input_type": "record"}, 1),
        (lambda text: None, {}, 0),
    ],
)
def test_function_calling_conventions(function, options, expected_score):
    assert harness.evaluate(function, ["toy"], **options)["toy"].main.score == expected_score


@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        (lambda text: 7, {}, "returned 7 for row"),
        (lambda text: float("nan"), {}, "returned nan for row"),
        (lambda texts: [0], {"batch_size": 2}, "one value for each of 2"),
        (is_vile, {"name": "tweets-ngram", "save": True}, "already a model"),
        (is_vile, {"metrics": ["bleu4"]}, "cannot score these predictions"),
        (is_vile, {"metrics": [len]}, "names and `evaluate` modules"),
        (is_vile, {"data": [1]}, "`data` must be a path"),
        (is_vile, {"data": pd.DataFrame({"text": ["a"]}), "data_name": "toy"}, "is not replaced"),
        (is_vile, {"limit": 0}, "`limit` must be at least 1"),
    ],
)
def test_invalid_function_or_option_is_rejected(function, options, message):
    with pytest.raises(HarnessError, match=message):
        harness.evaluate(function, "toy", **options)


def test_sample_is_unranked_verifiable_and_comparable(run_cli):
    harness.evaluate(is_vile, "toy", save=True)
    harness.evaluate(is_vile, "toy", save=True, limit=30)
    assert run_cli("eval", "tweets-majority", "--on", "toy", "--limit", 20).returncode == 0
    rows = json.loads(run_cli("board", "--on", "toy", "--format", "json").stdout)
    assert [(row["items"], row["rank"]) for row in rows] == [(60, 1), (30, None), (20, None)]
    assert run_cli("verify", "--on", "toy", "--rerun").returncode == 0
    output = run_cli("board", "--on", "toy", "--compare", "is_vile@30", "tweets-majority").stdout
    assert "p = 0.000 on 20 items" in output
    assert " post " in output


def test_workspace_suite_is_run_and_averaged(workspace):
    (workspace / "leaderboard").mkdir()
    (workspace / "leaderboard/suites.yaml").write_text("mine: {summary: Mine., benchmarks: [toy]}")
    assert harness.evaluate("tweets-majority", "mine").suite_scores["mine"].score == 0.3333


def test_evaluate_modules_get_paired_intervals():
    def predict_with_errors(text):
        return is_vile(text) or text.endswith("0")

    metrics = ["macro_f1", evaluate.combine([PositiveRate(keep_in_memory=True)])]
    report = harness.evaluate(predict_with_errors, "toy", metrics=metrics)
    scores = report["toy"].extra_metrics
    assert list(scores) == ["macro_f1", "positive_rate"]
    assert scores["macro_f1"] == report["toy"].main
    assert scores["positive_rate"].score == 0.6
    assert "positive_rate" in repr(report)


def create_labelled_dataset():
    dataset = datasets.Dataset.from_dict({"text": ["vile", "kind", "vile too"], "label": [1, 0, 1]})
    return dataset.cast_column("label", datasets.ClassLabel(names=["non-hate", "hate"]))


@pytest.mark.parametrize(
    "create_data",
    [
        lambda: create_labelled_dataset().with_format("numpy"),
        lambda: datasets.DatasetDict(dict.fromkeys(("train", "test"), create_labelled_dataset())),
        lambda: pd.DataFrame({"text": ["vile", "kind", "vile too"], "hate": [True, False, True]}),
    ],
    ids=["Dataset", "DatasetDict", "DataFrame"],
)
def test_rows_in_memory_become_benchmark(create_data):
    report = harness.evaluate(is_vile, data=create_data(), data_name="mine")
    assert report["mine-hate"].main.score == 1
    assert harness.evaluate(is_vile, "mine-hate")["mine-hate"].main.items == 3


def test_load_dataset_returns_splits_with_images(write_rows, cat_path):
    assert harness.load_dataset("toy")["test"].num_rows == 60
    path = write_rows([{"text": "vile", "image": cat_path, "hate": 1}, {"text": "kind", "hate": 0}])
    harness.evaluate(is_vile, data=path)
    image, missing_image = harness.load_dataset("rows-hate")["test"]["image"]
    assert image.size == (451, 300)
    assert missing_image is None
