from types import SimpleNamespace

import pytest

from harness.reports.rendering import render_template

CARD = SimpleNamespace(name="whole-post", spec=SimpleNamespace(parts={"text": "text-model"}))
COMBINATION = {"part": "combination", "text": "<b>words</b>", "derogatory": 0.8, "verdict": "derogatory"}


def render_image_post(**fields):
    prediction = {
        "derogatory": 0.0,
        "verdict": "not derogatory",
        "categories": [],
        "responsible": None,
        "unreadable_lines": 0,
        "derogatory_comments": [],
        "unsure_comments": [],
        "parts": [],
    }
    return render_template("tweets", prediction=prediction | fields, card=CARD, has_image=True)


def test_combination_is_named_and_escaped():
    html = render_image_post(verdict="derogatory", responsible="combination", parts=[COMBINATION])
    assert "<b>the image with its words</b>" in html
    assert "&lt;b&gt;words" in html


@pytest.mark.parametrize(("line_count", "expected"), [(1, "1 line of text"), (2, "2 lines of text")])
def test_unreadable_lines_are_reported(line_count, expected):
    html = render_image_post(verdict="unsure", unreadable_lines=line_count)
    assert expected in html
    assert "No text was found" not in html
    assert "English, Hindi or Bengali" not in html


def test_image_without_words_is_not_judged():
    assert "<h3>Not judged</h3>" in render_image_post()


def test_flagged_combination_shows_score_of_its_category():
    parts = [COMBINATION | {"hate": 0.8}]
    html = render_image_post(
        verdict="derogatory", categories=["hate"], responsible="combination", parts=parts
    )
    assert "<span>Hate speech</span>" in html
