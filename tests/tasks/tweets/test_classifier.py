import pytest

import harness
from harness.runtime.backbone import Backbone
from harness.tasks.tweets.encoder import DistillationConfig

RECIPE = {"epochs": 15, "batch_size": 8, "learning_rate": 0.01}


@pytest.fixture
def train_classifier(run_cli, write_card, write_rows, save_tiny_encoder, empty_cache):
    """Return a function that trains the model `tiny-custom`, for which "bad" is derogatory."""

    def run_training(settings, architecture="Bert", words=("good", "bad")):
        card_directory = write_card(
            "models",
            "tiny",
            task="tweets",
            method="tweet-classifier",
            outputs=["derogatory"],
            own_data=True,
            backbones={"text": {"path": "base"}},
            settings=settings,
        )
        save_tiny_encoder(card_directory / "base", architecture)
        rows = [
            {"text": f"{word} day {index}", "derogatory": word == "bad"}
            for word in words
            for index in range(30)
        ]
        return run_cli("train", "tiny", "--data", write_rows(rows))

    return run_training


@pytest.mark.parametrize("architecture", ["XLMRoberta", "Bert", "DebertaV2", "Electra"])
def test_classifier_learns_with_each_architecture(train_classifier, architecture):
    process = train_classifier({"recipe": RECIPE}, architecture)
    assert process.returncode == 0, process.stderr

    harmless, abusive = harness.load("tiny-custom").predict(["good day 77", "bad day 77"])
    assert harmless["derogatory"] < 0.5
    assert abusive["derogatory"] > 0.5


def test_fit_rejects_single_class(train_classifier):
    process = train_classifier({"recipe": RECIPE}, words=["good"])
    assert "at least two different `derogatory` labels" in process.stderr


def test_distillation_records_teacher_and_deletes_checkpoints(
    train_classifier, save_tiny_encoder, empty_cache, tmp_path, monkeypatch
):
    teacher_backbone = Backbone(path=save_tiny_encoder(tmp_path / "teacher"))
    monkeypatch.setattr(DistillationConfig, "create_backbone", lambda config: teacher_backbone)
    recipe = {"epochs": 1, "min_steps": 3, "batch_size": 64}
    teacher = {
        "repo": "test/teacher",
        "revision": "0" * 40,
        "recipe": recipe,
        "student_recipe": recipe,
        "min_rows": 1,
    }

    process = train_classifier({"teacher": teacher})

    assert process.returncode == 0, process.stderr
    assert harness.load("tiny-custom").training_record["teacher"]["steps"] == 3
    assert list((empty_cache / "checkpoints").glob("*.pt")) == []


@pytest.mark.parametrize(("dataset_name", "is_refined"), [("own", True), ("contrast-posts", False)])
def test_refinement_runs_only_with_rows_of_its_datasets(train_classifier, dataset_name, is_refined):
    recipe = {"epochs": 1, "min_steps": 2, "batch_size": 64, "validations": 1}
    refinement = {"rows": {dataset_name: 8}, "replay_rows": 8, "recipe": recipe}

    process = train_classifier({"recipe": recipe, "refinement": refinement})

    assert process.returncode == 0, process.stderr
    assert ("refinement" in harness.load("tiny-custom").training_record) == is_refined


def test_emoji_affect_sentiment(tweet_model):
    happy, angry = tweet_model.predict(["Monday again 😍🎉", "Monday again 😡🤮"])
    assert happy["sentiment"]["positive"] > 0.5
    assert angry["sentiment"]["negative"] > 0.5


def test_sentiment_probabilities_sum_to_one(tweet_model):
    [prediction] = tweet_model.predict("Monday again")
    assert sum(prediction["sentiment"].values()) == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("text", ["You are a worthless clown", "Somebody should shoot that man"])
def test_added_emoji_do_not_hide_abuse(tweet_model, text):
    [prediction] = tweet_model.predict(f"{text} 📌📷💬")
    assert prediction["verdict"] == "derogatory"


def test_abuse_in_last_window_is_detected(tweet_model):
    text = "We walked to the market, bought apples and came home by the river. " * 40
    harmless, abusive = tweet_model.predict([text, f"{text} You are a stupid idiot and everyone hates you."])
    assert harmless["derogatory"] < 0.5
    assert abusive["derogatory"] > 0.5


def test_fast_precision_matches_float32(tweet_model):
    texts = [
        "You are a stupid idiot and everyone hates you",
        "Not sure what to make of that",
        "ye kya bakwas hai",
        "খুব ভালো লাগলো",
        "Damn, it is cold",
    ]
    references = harness.load("tweets", precision="float32").predict(texts)
    for prediction, reference in zip(tweet_model.predict(texts), references, strict=True):
        assert prediction["derogatory"] == pytest.approx(reference["derogatory"], abs=0.04)
        assert prediction["sentiment"] == pytest.approx(reference["sentiment"], abs=0.04)
