import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.modeling.word_translation import find_loanword, normalize_spelling, translate_words


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("बिल्ली", "cat"),
        ("বিড়াল", "cat"),
        ("My बिल्ली, 2 বিড়াল!", "My cat, 2 cat!"),
        ("मानसिक_स्वास्थ्य", "mental health"),
        ("मानसिकस्वास्थ्य", "mental health"),
        ("ঘোড়াগুলো", "horse"),
    ],
)
def test_translate_words_replaces_hindi_and_bengali(text, expected):
    assert translate_words(text) == expected


@pytest.mark.parametrize("text", ["plain English_tag", "写真 café", "झ" * 200, "👨\u200d👩\u200d👧", "१२३ ।"])
def test_translate_words_keeps_other_text(text):
    assert translate_words(text) == text


@pytest.mark.parametrize(
    ("word", "expected"), [("लिवरपूल", "liverpool"), ("মেক্সিকো", "mexico"), ("ठगढबझ", None)]
)
def test_find_loanword_matches_by_sound(word, expected):
    assert find_loanword(word) == expected


def test_normalize_spelling_ignores_nukta_joiners_and_spaces():
    assert normalize_spelling("\u095bरा सा\u200d") == normalize_spelling("जरासा")


@given(st.text("कखाि़्ंকাি়ো\u200d _a", max_size=12))
def test_translation_of_nonblank_text_is_nonblank(text):
    assert bool(translate_words(text).strip()) == bool(text.strip())
