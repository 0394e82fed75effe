from random import Random

import numpy as np
import pytest
from PIL import Image
from scipy.special import expit

import harness
from harness.inputs.perturbations import embed_in_screenshot

pytestmark = pytest.mark.backbone


def predict_results(model, **fields):
    return model.predict(fields)[0]["hashtags"]


def predict_verdicts(model, **fields):
    return {result["tag"]: result["verdict"] for result in predict_results(model, **fields)}


def test_predict_detects_one_mismatch_among_tags(hashtag_model, cat_path):
    caption = "Lazy Sunday with this one #Cat #nike #followme #cat"
    verdicts = predict_verdicts(hashtag_model, image=cat_path, caption=caption)
    assert verdicts == {"cat": "match", "nike": "mismatch", "followme": "no topic"}


@pytest.mark.parametrize(
    ("tag", "expected"),
    [
        ("cat", "match"),
        ("nike", "mismatch"),
        ("बिल्ली", "match"),
        ("फुटबॉल", "mismatch"),
        ("বিড়াল", "match"),
        ("ফুটবল", "mismatch"),
    ],
)
def test_predict_uses_image_alone_in_three_languages(hashtag_model, cat_path, tag, expected):
    [result] = predict_results(hashtag_model, image=cat_path, hashtags=tag)
    assert result["verdict"] == expected


def test_predict_uses_caption_alone(hashtag_model):
    caption = "Baked my first sourdough loaf this morning #homemade #bread #bitcoin"
    verdicts = predict_verdicts(hashtag_model, caption=caption)
    assert verdicts["bread"] == "match"
    assert verdicts["bitcoin"] != "match"


@pytest.mark.parametrize("caption", ["Sleepy #cat #nike", "Today #cat", "🙂 #pizza #gucci"])
def test_predict_finds_no_mismatch_in_uninformative_caption(hashtag_model, caption):
    assert "mismatch" not in predict_verdicts(hashtag_model, caption=caption).values()


@pytest.mark.parametrize("caption", ["#বিড়াল #রান্না #ক্রিকেট", "#बिल्ली #खाना #क्रिकेट"])
def test_tags_in_one_script_do_not_support_each_other(hashtag_model, cat_path, caption):
    verdicts = predict_verdicts(hashtag_model, image=cat_path, caption=caption)
    assert [verdict == "match" for verdict in verdicts.values()] == [True, False, False]


def test_author_name_is_evidence(hashtag_model):
    [anonymous_result] = predict_results(hashtag_model, caption="A long week #okafor")
    [result] = predict_results(hashtag_model, caption="A long week #okafor", name="Ada Okafor")
    assert result["match"] > anonymous_result["match"]


def test_predict_is_unsure_without_evidence(hashtag_model):
    assert predict_verdicts(hashtag_model, caption="#cat") == {"cat": "unsure"}


def test_tag_in_caption_is_not_evidence_for_itself(hashtag_model, cat_path):
    expected = predict_results(hashtag_model, image=cat_path, caption="A quiet day", hashtags=["#nike"])
    assert predict_results(hashtag_model, image=cat_path, caption="A quiet #nike day #nike #NIKE") == expected


def test_prior_and_evidence_add_up_to_match(hashtag_model, cat_path):
    for result in predict_results(hashtag_model, image=cat_path, caption="Lazy Sunday #cat #mood #nike"):
        assert expit(result["prior"] + sum(result["evidence"].values())) == pytest.approx(
            result["match"], abs=0.01
        )


def test_explain_highlights_subject_rather_than_plain_background(hashtag_model, cat_path):
    image = Image.new("RGB", (448, 448), (110, 140, 60))
    image.paste(Image.open(cat_path).resize((192, 192)), (128, 128))
    [result] = hashtag_model.explain({"image": image, "hashtags": "cat"})["hashtags"]
    regions = np.array(result["regions"])
    assert (regions[4:10, 4:10] > np.median(regions)).mean() > 0.7


def test_predict_is_independent_of_batch(hashtag_model, cat_path, coffee_path):
    posts = [
        {"image": cat_path, "caption": "Hm #pet #mood"},
        {"image": coffee_path, "caption": "Long day " * 30 + "#tea"},
    ]
    for post, prediction in zip(posts, hashtag_model.predict(posts), strict=True):
        expected = [result["match"] for result in predict_results(hashtag_model, **post)]
        assert [result["match"] for result in prediction["hashtags"]] == pytest.approx(expected, abs=0.02)


def test_predict_scores_carousel_by_best_image(hashtag_model, cat_path, coffee_path):
    verdicts = predict_verdicts(
        hashtag_model, image=coffee_path, more_images=[cat_path], hashtags="cat espresso nike"
    )
    assert verdicts == {"cat": "match", "espresso": "match", "nike": "mismatch"}


def test_explain_attributes_evidence_to_source_and_region(hashtag_model, cat_path, coffee_path):
    image = Image.new("RGB", (600, 300))
    image.paste(Image.open(cat_path).resize((300, 300)))
    image.paste(Image.open(coffee_path).resize((300, 300)), (300, 0))
    cat_result, coffee_result = hashtag_model.explain({"image": image, "hashtags": "cat, coffee"})["hashtags"]
    middle_column = len(cat_result["regions"]) // 2
    assert cat_result["evidence"]["picture"] > 0
    assert cat_result["evidence"]["words"] is None
    assert np.max(cat_result["regions"], axis=0).argmax() < middle_column
    assert np.max(coffee_result["regions"], axis=0).argmax() >= middle_column


def test_explain_scores_photo_inside_screenshot(hashtag_model, cat_path):
    screenshot = embed_in_screenshot(Image.open(cat_path), Random(0))
    [expected] = hashtag_model.explain({"image": cat_path, "hashtags": "cat"})["hashtags"]
    [result] = hashtag_model.explain({"image": screenshot, "hashtags": "cat"})["hashtags"]
    assert result["evidence"]["picture"] == pytest.approx(expected["evidence"]["picture"], abs=0.3)
    assert np.ptp(result["regions"][-3:]) == 0
    assert np.ptp(result["regions"][3]) > 0


def test_fit_on_user_data_creates_separate_model(run_cli, write_rows, cat_path, coffee_path):
    labelled_images = [
        (cat_path, "cat", "Match"),
        (coffee_path, "cat", "mismatch"),
        (coffee_path, "cup", "match"),
    ]
    rows = [
        {"image": image, "caption": f"Day {day} at home", "hashtag": tag, "label": label, "group": day}
        for day in range(20)
        for image, tag, label in labelled_images
    ]
    data_path = write_rows(rows)
    assert run_cli("train", "hashtags-multilingual", "--data", data_path).returncode == 0
    model = harness.load("hashtags-multilingual-custom")
    assert predict_verdicts(model, image=coffee_path, caption="Day 99 at home #cat") == {"cat": "mismatch"}
    assert harness.load("hashtags").card.name == "hashtags-multilingual"
    assert "already a model" in run_cli("train", "hashtags-multilingual", "--data", data_path).stderr
