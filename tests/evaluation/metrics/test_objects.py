import random
from collections import Counter
from pathlib import Path

import pytest
import yaml

from harness.evaluation import modules
from harness.evaluation.metrics import objects
from harness.evaluation.metrics.objects import find_hallucinations, find_object_mentions

VOCABULARY = yaml.safe_load(Path(objects.__file__).with_suffix(".yaml").read_bytes())
CATEGORIES = VOCABULARY["counted"] | VOCABULARY["uncounted"]
NOUNS = [noun for nouns in CATEGORIES.values() for noun in nouns.split(", ")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A hot dog next to a teddy bear.", [("hot dog", 1), ("toy", 1)]),
        ("Two small brown puppies on benches", [("dog", 2), ("seat", None)]),
        ("3 children in a T-shirt", [("person", 3), ("clothing", 1)]),
        ("Two photos of women", [("person", None)]),
        ("Two dogs chase cats", [("dog", 2), ("cat", None)]),
        ("Looking at the camera", []),
        ("", []),
    ],
)
def test_find_object_mentions_returns_categories_and_quantities(text, expected):
    assert find_object_mentions(text) == expected


@pytest.mark.parametrize(
    ("caption", "reference_texts", "expected"),
    [
        ("A man in a blue shirt.", ["A green valley."], ["person", "clothing"]),
        ("A woman in a blue shirt.", ["A man."], []),
        ("Two dogs.", ["A dog."], ["dog"]),
        ("Dogs.", ["A dog."], ["dog"]),
        ("Three people.", ["A man.", "2 people"], ["person"]),
        ("Three people.", ["A crowd."], []),
        ("Two cups.", ["A mug."], []),
        ("Food.", ["A pizza."], []),
        ("A pizza.", ["Food."], ["pizza"]),
    ],
)
def test_find_hallucinations_checks_categories_and_counts(caption, reference_texts, expected):
    assert [mention.category for mention in find_hallucinations(caption, reference_texts)] == expected


@pytest.mark.parametrize("seed", range(20))
def test_reference_text_has_no_hallucinations(seed):
    rng = random.Random(seed)
    text = " ".join(rng.choices([*NOUNS, *objects.NUMBER_WORDS * 20, *["people", "dogs"] * 50], k=12))
    assert find_hallucinations(text, [text]) == []


@pytest.mark.parametrize(("name", "expected"), [("chair_s", 1 / 3), ("chair_i", 1 / 4), ("grounded", 1 / 3)])
def test_object_metrics_match_manual_count(name, expected):
    references = [["A dog on the grass."]] * 3
    predictions = ["A puppy in a field.", "A cat on a lawn.", "Something."]
    scores = modules.load(name).compute(references=references, predictions=predictions)
    assert scores[name] == pytest.approx(expected)


def test_vocabulary_has_no_duplicate_nouns():
    assert [noun for noun, count in Counter(NOUNS).items() if count > 1] == []


def test_vocabulary_refers_only_to_defined_entries():
    implying_categories = {name for names in VOCABULARY["implied"].values() for name in names.split(", ")}
    assert implying_categories | VOCABULARY["implied"].keys() <= CATEGORIES.keys()
    assert VOCABULARY["plurals"].keys() <= set(NOUNS)
