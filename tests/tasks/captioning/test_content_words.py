import random
from itertools import combinations

import pytest

from harness.tasks.captioning.content_words import (
    compute_content_overlap,
    extract_content_words,
    select_distinct_candidates,
)
from harness.tasks.captioning.schema import CaptionCandidate


def create_candidates(*texts):
    return [CaptionCandidate(text, -index) for index, text in enumerate(texts)]


def test_extract_content_words_keeps_counts_and_plurals():
    assert extract_content_words("Two dogs are in front of a man's car.") == {"two", "dogs", "man", "car"}


@pytest.mark.parametrize(
    ("first_caption", "second_caption", "expected"),
    [
        ("A dog runs on the grass.", "The dogs are running in grass.", 1),
        ("A man rides a horse.", "A man riding horses on a beach.", 1),
        ("A red bus.", "A red car.", 0.5),
        ("A cat.", "A dog.", 0),
    ],
)
def test_compute_content_overlap_ignores_inflection(first_caption, second_caption, expected):
    assert compute_content_overlap(first_caption, second_caption) == expected


def test_select_distinct_candidates_prefers_new_content_to_extensions():
    candidates = create_candidates("A plate of food.", "A plate of food on a table.", "A bowl of soup.")
    assert select_distinct_candidates(candidates, 3) == [candidates[0], candidates[2], candidates[1]]


def test_select_distinct_candidates_drops_paraphrases_and_empty_captions():
    candidates = create_candidates("", "It is.", "A dog runs.", "The dog is running.")
    assert select_distinct_candidates(candidates, 3) == [candidates[2]]


@pytest.mark.parametrize("seed", range(20))
def test_select_distinct_candidates_keeps_best_and_never_repeats_content(seed):
    rng = random.Random(seed)
    words = ["dog", "cat", "red", "ball", "park"]
    candidates = create_candidates(*(" ".join(rng.sample(words, rng.randint(1, 4))) for _ in range(8)))
    selected = select_distinct_candidates(rng.sample(candidates, len(candidates)), 3)
    assert selected[0] == candidates[0]
    for first, second in combinations(selected, 2):
        assert extract_content_words(first.text) != extract_content_words(second.text)
