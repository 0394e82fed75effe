import pytest

from harness.evaluation.submitted_values import InvalidValueError, ValueParser
from harness.tasks.registry import create_task


@pytest.mark.parametrize(
    ("task_name", "output", "gold", "classes"),
    [
        ("tweets", "hate", True, []),
        ("tweets", "sentiment", "positive", ["negative", "positive"]),
        ("tweets", "picture_text", ["some words"], []),
        ("hashtags", "hashtags", {"cat": 1, "dog": 0}, []),
        ("profiles", "captions", ["a cat"], []),
        ("faces", "person", "Ada", ["Ada"]),
        ("logos", "boxes", [], []),
        ("audience", "suggested_hashtags", ["cat"], []),
    ],
)
def test_sample_value_is_valid(task_name, output, gold, classes):
    parser = ValueParser(create_task(task_name), output, classes)
    assert parser.parse_value(gold, parser.create_sample_value(gold))


def test_caption_may_be_plain_string():
    [item] = ValueParser(create_task("profiles"), "captions", []).parse_value(["a cat"], "a dog")
    assert item.decision == "a dog"


def test_missing_key_is_named():
    parser = ValueParser(create_task("hashtags"), "hashtags", [])
    with pytest.raises(InvalidValueError, match="it lacks 'cat'"):
        parser.parse_value({"cat": 1}, [])
