import io
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import harness
from harness.catalog.cards import Catalog
from harness.errors import HarnessError
from harness.inputs.images import ImageInput
from harness.moderation.moderator import Moderator
from harness.moderation.policy import parse_policy

DECISIONS = ["allow", "review", "block"]
RED_IMAGE = Image.new("RGB", (8, 8), "red")


@pytest.fixture(scope="module")
def moderator(keyword_policy_path):
    return harness.load_moderator(keyword_policy_path)


def create_moderator(models, rules):
    return Moderator(parse_policy({"models": models, "rules": rules}), Catalog())


@pytest.mark.parametrize(
    ("post", "expected_decision"),
    [
        ("hello", "allow"),
        ("hate=0.49", "allow"),
        ("hate=0.5", "review"),
        ("hate=0.9", "block"),
        ("hate=0.4 lang=hi-Latn", "review"),
        ("lang=other", "review"),
        ("hate=0.99 lang=other", "review"),
        ({"text": "hello", "comments": ["lang=other"]}, "review"),
        ({"text": "hello", "image": b"corrupt"}, "review"),
        ({"text": "hello", "media_url": "https://example.invalid/a.jpg"}, "review"),
        ({"text": "hate=0.95", "image": b"corrupt"}, "block"),
        ({"image": b"corrupt", "more_images": [RED_IMAGE]}, "block"),
        ({"text": "hello", "images": [RED_IMAGE]}, "block"),
        ("x" * 50_000, "review"),
        ({}, "review"),
        (7, "review"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_decision(moderator, post, expected_decision):
    [result] = moderator.predict([post])
    assert result["decision"] == expected_decision


def test_comment_evidence_has_its_number(moderator):
    [result] = moderator.predict({"id": "a", "comments": ["hello", "hate=0.95"]})
    evidence = {"source": "comment", "score": 0.95, "text": "hate=0.95", "number": 2}
    assert result["rules"] == [
        {"rule": "comments", "action": "review", "score": 0.95, "threshold": 0.5, "evidence": [evidence]}
    ]
    assert result["scores"]["hate"] is None


@given(st.lists(st.tuples(st.integers(0, 100), st.integers(0, 100)), max_size=6))
def test_decision_is_most_severe_action_in_any_batch(moderator, percentages):
    results = moderator.predict([f"hate={hate / 100} threat={threat / 100}" for hate, threat in percentages])
    expected = [DECISIONS[(max(pair) >= 50) + (max(pair) >= 90)] for pair in percentages]
    assert [result["decision"] for result in results] == expected


def test_models_share_one_decoded_image(keyword_policy_path, monkeypatch):
    call_counts = Counter()
    monkeypatch.setattr(
        "harness.inputs.images.convert_to_rgb", lambda image: call_counts.update(["decode"]) or image
    )
    directory = str(keyword_policy_path.with_name("keyword"))
    rules = {alias: {"score": f"{alias}.hate", "block": 0.9} for alias in "ab"}
    buffer = io.BytesIO()
    RED_IMAGE.save(buffer, "PNG")
    [result] = create_moderator(dict.fromkeys("ab", directory), rules).predict({"image": buffer.getvalue()})
    assert result["scores"] == {"a": 0.95, "b": 0.95}
    assert call_counts == {"decode": 1}


@pytest.mark.parametrize(
    ("model", "rule", "expected_message"),
    [
        ("tweets", {"score": "model.hait"}, "has only hate"),
        ("twets", {"score": "model.hate"}, "no model named"),
        ("logos", {"score": "model.boxes", "input": "comments"}, "cannot score"),
        ("tweets", {"score": "model.hate", "labels": ["a"]}, "applies only to"),
    ],
)
def test_invalid_rule_is_rejected_before_prediction(model, rule, expected_message):
    with pytest.raises(HarnessError, match=expected_message):
        create_moderator({"model": model}, {"rule": rule})


def test_default_policy_runs_only_models_with_inputs():
    moderator = harness.load_moderator()
    [result] = moderator.predict({"account": {"followers": 0, "following": 4000, "posts": 0}})
    assert [rule["rule"] for rule in result["rules"]] == ["fake-account"]
    assert [alias for alias, model in moderator.models.items() if "method" in vars(model)] == ["account"]


def test_moderate_reloads_changed_policy(keyword_policy_path):
    path = keyword_policy_path.with_name("changing.yaml")
    for action in ("review", "block"):
        path.write_text(f"models: {{a: ./keyword}}\nrules: {{hate: {{score: a.hate, {action}: 0.5}}}}")
        assert harness.moderate("hate=0.6", policy=path)[0]["decision"] == action


def test_image_input_is_accepted(moderator):
    assert moderator.predict({"image": ImageInput(RED_IMAGE)})[0]["decision"] == "block"


def test_iter_checks_ends_with_result_of_predict(keyword_policy_path):
    model_path = str(keyword_policy_path.with_name("keyword"))
    rules = {
        "hate": {"score": "first.hate", "review": 0.5},
        "threat": {"score": "second.threat", "block": 0.5},
    }
    moderator = create_moderator({"first": model_path, "second": model_path}, rules)
    checks = list(moderator.iter_checks("hate=0.6 threat=0.6"))
    assert [check.result["decision"] for check in checks] == ["review", "block"]
    assert [checks[-1].result] == moderator.predict("hate=0.6 threat=0.6")
