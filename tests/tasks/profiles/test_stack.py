import pytest
from scipy.special import logit

import harness


def test_bio_alone_separates_brand_from_person(profile_model):
    shop, person = profile_model.predict(
        [
            {"bio": "Official account of Northside Cycles. We sell and repair bikes. Visit our store!"},
            {"bio": "Dad of three, I love hiking and bad jokes. Opinions are my own."},
        ]
    )
    assert shop["brand"] > 0.7
    assert person["brand"] < 0.3
    assert shop["fake"] is None


def test_counts_separate_fake_from_real_account():
    model = harness.load("fake-trees")
    fake_explanation = model.explain({"followers": 12, "following": "4,800", "posts": 0})
    real_explanation = model.explain({"followers": 420, "following": 380, "posts": 210})
    assert fake_explanation["fake"] > 0.8
    assert real_explanation["fake"] < 0.2
    assert fake_explanation["fake_reasons"][0]["effect"] > 0


def test_prior_and_reasons_sum_to_score():
    explanation = harness.load("fake-trees").explain({"followers": 90, "following": 1500, "posts": 4})
    total = explanation["fake_prior"] + sum(reason["effect"] for reason in explanation["fake_reasons"])
    assert total == pytest.approx(logit(explanation["fake"]), abs=0.05)


def test_missing_inputs_are_listed_instead_of_score():
    [prediction] = harness.load("fake-trees").predict({"followers": 12})
    assert prediction["fake"] is None
    assert prediction["fake_needs"] == [["followers", "following", "posts"]]


@pytest.mark.backbone
def test_training_uses_face_feature_if_rows_have_images(run_cli, write_rows, coffee_path, astronaut_path):
    counts = {"followers": 9, "following": 9, "posts": 9}
    rows = [
        {"image": image_path, **counts, "label": label, "group": f"{label}{index}"}
        for image_path, label in ((coffee_path, "brand"), (astronaut_path, "person"))
        for index in range(30)
    ]
    result = run_cli("train", "brand-stack", "--data", write_rows(rows))
    assert result.returncode == 0, result.stderr
    model = harness.load("brand-stack-custom")
    assert model.explain(rows[0])["brand"] > 0.8
    assert "face_in_picture" in model.training_record["cues"]
