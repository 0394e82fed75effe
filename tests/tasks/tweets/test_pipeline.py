"""The pipeline's logic, with stub parts. `test_default_model.py` tests it with the real ones."""

from copy import deepcopy
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from harness.inputs.images import ImageInput
from harness.inputs.records import Post
from harness.tasks.base import Method, MethodContext
from harness.tasks.tweets.outputs import PUBLIC_OUTPUTS
from harness.tasks.tweets.pipeline import TweetPipeline

SENTIMENT = {"negative": 0.1, "neutral": 0.7, "positive": 0.2}


class StubMethod(Method):
    def __init__(self, predict_record):
        self.predict_record = predict_record
        self.returned_predictions = []

    def predict(self, records):
        predictions = [self.predict_record(record) for record in records]
        self.returned_predictions += [(prediction, deepcopy(prediction)) for prediction in predictions]
        return predictions


def classify_text(post):
    """Flag "kill" as a threat, unless the text is in an unsupported language."""
    language = "other" if "bonjour" in post.text else "en"
    threat = 0.9 if "kill" in post.text and language == "en" else 0.1
    hate = 0.2 if "aliens" in post.text else 0.1
    scores = {"hate": hate, "profane": 0.1, "targeted_insult": 0.1, "threat": threat}
    scores["derogatory"] = max(scores.values())
    return {**scores, "sentiment": dict(SENTIMENT), "hasoc_1": 0.5, "language": language}


def recognize_name(post):
    """Read the image's name, in which each "?" is an unreadable line."""
    name = post.image.name
    return {"picture_text": name.replace("?", ""), "words": [], "unreadable_lines": name.count("?")}


def score_combination(post):
    """Flag an image with no words or with "smell", unless "lovely" dilutes it."""
    is_flagged = not post.text or ("smell" in post.text and "lovely" not in post.text)
    return {"derogatory": 0.95 if is_flagged else 0.05, "harmeme": 0.7}


def create_fusion_pipeline():
    functions = {"text": classify_text, "ocr": recognize_name, "fusion": score_combination}
    part_loaders = {role: partial(StubMethod, function) for role, function in functions.items()}
    return TweetPipeline(MethodContext(outputs=PUBLIC_OUTPUTS, part_loaders=part_loaders))


def predict_with_fusion(text, *image_names, comments=()):
    post = Post.from_images(text, [create_image(name) for name in image_names], comments=comments)
    return create_fusion_pipeline().predict([post])[0]


def create_image(name):
    return ImageInput(Image.new("RGB", (8, 8)), name)


@pytest.fixture
def parts():
    return {
        "text": StubMethod(classify_text),
        "ocr": StubMethod(lambda post: {"picture_text": post.image.name, "words": []}),
        "captioner": StubMethod(lambda profile: {"captions": [{"text": "a photo", "probability": 1.0}]}),
    }


@pytest.fixture
def pipeline(parts):
    part_loaders = {role: lambda part=part: part for role, part in parts.items()}
    return TweetPipeline(MethodContext(outputs=PUBLIC_OUTPUTS, part_loaders=part_loaders))


def test_parts_are_assigned_to_their_posts(pipeline):
    posts = [
        Post.from_images("first", [create_image("sign"), create_image("")], comments=("reply",)),
        Post("second"),
        Post.from_images("", [create_image("poster")]),
    ]
    texts_by_post = [[part["text"] for part in prediction["parts"]] for prediction in pipeline.predict(posts)]
    assert texts_by_post == [
        ["first", "sign", "a photo", "a photo", "reply"],
        ["second"],
        ["poster", "a photo"],
    ]


def test_flagged_image_text_is_responsible(pipeline):
    [prediction] = pipeline.predict([Post("look", create_image("kill them"))])
    assert prediction["responsible"] == "picture_text"
    assert prediction["categories"] == ["threat"]


def test_abusive_watermark_is_flagged(pipeline, parts):
    parts["ocr"].predict_record = lambda _: {"picture_text": "hi", "watermark_text": "kill them", "words": []}
    assert pipeline.predict([Post(image=create_image(""))])[0]["responsible"] == "picture_text"


@pytest.mark.parametrize(
    ("text", "confidence", "expected"),
    [
        ("bonjour mes amis", 0.95, "unsure"),
        ("bonjour 你好吗", 0.7, "unsure"),
        ("bonjour mes amis", 0.7, "not derogatory"),
        ("bonjour BONJOUR bonjour 24 田", 0.95, "not derogatory"),
        ("bonjour @paris www.amis.fr", 0.95, "not derogatory"),
    ],
)
def test_image_text_is_unsupported_only_if_identifiable(pipeline, parts, text, confidence, expected):
    words = [{"text": word, "confidence": confidence} for word in text.split()]
    parts["ocr"].predict_record = lambda _: {"picture_text": text, "words": words}
    assert pipeline.predict([Post(image=create_image(""))])[0]["verdict"] == expected


def test_text_post_loads_no_image_model(parts):
    part_loaders = {
        "text": lambda: parts["text"],
        **dict.fromkeys(("ocr", "captioner", "fusion"), pytest.fail),
    }
    pipeline = TweetPipeline(MethodContext(outputs=PUBLIC_OUTPUTS, part_loaders=part_loaders))
    assert pipeline.predict([Post("hello")])[0]["verdict"] == "not derogatory"


def test_post_with_only_comments_has_zero_scores(pipeline):
    [prediction] = pipeline.predict([Post(comments=("bonjour", "kill them"))])
    assert prediction["derogatory"] == 0
    assert prediction["unsure_comments"] == [1]
    assert prediction["derogatory_comments"] == [2]


def test_parts_omit_heads_of_shared_tasks(pipeline):
    [prediction] = pipeline.predict([Post("hello")])
    assert "hasoc_1" not in prediction["parts"][0]


def test_supported_sentence_gives_its_scores_to_unsure_part(pipeline):
    [prediction] = pipeline.predict([Post("bonjour mes amis. i will kill you")])
    assert prediction["verdict"] == "derogatory"
    assert prediction["threat"] == 0.9
    assert prediction["language"] == "other"


@pytest.mark.parametrize(("text", "expected"), [("kill them", "derogatory"), ("hello there", "neutral")])
def test_explain_attributes_abuse_or_else_sentiment(pipeline, text, expected):
    [part] = pipeline.explain(Post(text))["parts"]
    assert part["drivers_of"] == expected


def test_explain_mutates_no_returned_prediction(pipeline, parts, monkeypatch):
    post = Post("bonjour mes amis. i will kill you", create_image("kill them"))
    predictions = pipeline.predict([post])
    expected = deepcopy(predictions)
    monkeypatch.setattr(pipeline, "predict", lambda records: predictions)

    pipeline.explain(post)

    assert predictions == expected
    for part in parts.values():
        for prediction, original in part.returned_predictions:
            assert prediction == original


@pytest.mark.parametrize(
    ("text", "image_names"), [("", ["they smell"]), ("they smell", [""]), ("lovely", ["sign", "they smell"])]
)
def test_combination_is_responsible_if_no_text_is_flagged(text, image_names):
    prediction = predict_with_fusion(text, *image_names)
    assert prediction["verdict"] == "derogatory"
    assert prediction["responsible"] == "combination"
    assert prediction["derogatory"] == 0.95


@pytest.mark.parametrize(("words", "expected"), [("you smell", "targeted_insult"), ("aliens smell", "hate")])
def test_combination_takes_likeliest_category_of_words(words, expected):
    prediction = predict_with_fusion("", words)
    assert prediction["categories"] == [expected]
    assert prediction[expected] == prediction["derogatory"]


def test_flagged_text_is_responsible_despite_higher_combination():
    assert predict_with_fusion("kill them", "they smell")["responsible"] == "text"


def test_combination_precedes_comments():
    prediction = predict_with_fusion("look", "sign", comments=("they smell",))
    assert [part["part"] for part in prediction["parts"]] == [
        "text",
        "picture_text",
        "combination",
        "comment",
    ]
    assert prediction["verdict"] == "not derogatory"


def test_image_without_words_is_not_flagged():
    prediction = predict_with_fusion("", "")
    assert prediction["verdict"] == "not derogatory"
    assert prediction["parts"] == []
    assert prediction["harmeme"] == 0.7


def test_unsupported_language_has_no_combination():
    assert predict_with_fusion("", "bonjour they smell")["verdict"] == "unsure"


@pytest.mark.parametrize(("text", "expected"), [("", "unsure"), ("hello", "unsure"), ("kill", "derogatory")])
def test_unreadable_lines_prevent_confident_pass(text, expected):
    prediction = predict_with_fusion(text, "?", "??")
    assert prediction["unreadable_lines"] == 3
    assert prediction["verdict"] == expected


def test_explain_skips_combination():
    prediction = create_fusion_pipeline().explain(Post("", create_image("they smell")))
    assert "drivers" not in prediction["parts"][-1]


PHRASES = st.lists(st.sampled_from(["kill", "smell", "lovely", "bonjour", "?"]), max_size=3).map(" ".join)


@given(PHRASES, st.lists(PHRASES, max_size=2), PHRASES)
def test_additional_image_never_clears_post(text, image_names, added_name):
    original = predict_with_fusion(text, *image_names)
    extended = predict_with_fusion(text, *image_names, added_name)
    assert extended["derogatory"] >= original["derogatory"]
    assert original["verdict"] != "derogatory" or extended["verdict"] == "derogatory"
