import pytest

from harness.modeling.ocr_types import OcrWord
from harness.modeling.ocr_watermarks import find_watermarks

CAPTION = "আজ আমার জন্মদিন তাই সবাই মিলে বাইরে খেতে যাব"


def find_in_lines(*lines):
    words_per_line = [[OcrWord(word, 1.0) for word in text.split()] for text, _ in lines]
    return find_watermarks(words_per_line, [height for _, height in lines])


@pytest.mark.parametrize(
    ("text", "height", "expected"),
    [
        ("BANGLA TROLL", 40, True),
        ("সূত্র: example.com (see the whole page)", 40, True),
        ("follow us for more memes", 20, True),
        ("মজার পাতা", 12, True),
        ("Oh, I don't think so", 40, False),
        ("NO WAY", 90, False),
        ("খুব funny", 40, False),
    ],
)
def test_find_watermarks_classifies_line_beside_bengali_caption(text, height, expected):
    assert find_in_lines((CAPTION, 40), (text, height)) == [False, expected]


@pytest.mark.parametrize("logo", ["", "মজা"])
def test_find_watermarks_keeps_every_line_of_english_image(logo):
    assert not any(find_in_lines(("WHEN YOU", 40), ("SEE IT", 40), ("example.com", 10), (logo, 40)))


def test_find_watermarks_accepts_no_lines():
    assert find_in_lines() == []
