"""The first tab, errors, lessons, accessibility and sessions in Chromium, with stub models."""

import re
import threading

import pytest
from playwright.sync_api import expect

from harness.catalog.models import Model
from tests.ui.browser import assert_accessible, click_button, get_error, get_output, select_tabs, upload_image

pytestmark = pytest.mark.usefixtures("stub_models")


def check_post(page, text):
    page.get_by_label("The post's text").fill(text)
    click_button(page, "Run every check")


def press_tab_until(page, locator):
    for _ in range(60):
        if locator.evaluate("element => element === document.activeElement"):
            return
        page.keyboard.press("Tab")
    pytest.fail(f"The Tab key does not reach {locator}.")


def test_first_tab_gives_decision_with_reason(page, cat_path):
    for text, expected_decision, expected_reason in (
        ("threat=0.95", "block", "The text is 95% likely to be a threat, and the policy blocks from 90%."),
        ("hate=0.4996", "allow", "No score reaches a threshold"),
        ("match=0.05 #<b>nike #puma", "review", "#puma is 95% likely to be off topic"),
        ("hate=0.99 unsupported", "review", "not in English, Hindi or Bengali"),
    ):
        check_post(page, text)
        expect(page.locator(f"[data-decision={expected_decision}]")).to_contain_text(expected_reason)
    expect(page.locator("[data-check=abuse]")).not_to_contain_text("%")
    expect(page.locator("[data-check=logos]")).to_contain_text("Not checked")

    upload_image(page, cat_path)
    check_post(page, "")
    expect(page.locator("[data-decision=allow]")).to_contain_text("is not checked for abuse")


def test_first_tab_shows_finished_checks_and_opens_details(page, stub_models, cat_path, monkeypatch):
    is_released = threading.Event()
    monkeypatch.setattr(
        stub_models["logos"].method, "predict", lambda _: [{"boxes": []}] * is_released.wait(60)
    )
    upload_image(page, cat_path)
    check_post(page, "targeted_insult=0.7 match=0.2 #nike")
    expect(page.locator("[data-check=hashtags]")).to_contain_text("#nike · mismatch")
    expect(page.locator("[data-check=logos]")).to_contain_text("Not run yet")
    expect(page.locator("[data-decision]")).to_contain_text("No decision yet")
    is_released.set()
    expect(page.locator("[data-decision=review]")).to_be_visible()
    assert_accessible(page)

    page.get_by_role("link", name="Open in Hashtags").click()
    expect(page.locator("[data-tag=nike]")).to_contain_text("20% likely to fit")
    expect(page.locator("[data-tag=nike] .mh-waterfall b")).to_have_text(["-1.0", "-0.4", "-1.4"])
    expect(page.locator("#tab-hashtags .mh-upload img")).to_be_visible()
    assert_accessible(page)

    select_tabs(page, "Check a post")
    page.get_by_role("link", name="Open in Faces & logos").click()
    expect(get_output(page).locator("img").first).to_be_visible()
    assert_accessible(page)


def test_keyboard_reaches_decision_and_leaderboard_row(page, stub_models):
    press_tab_until(page, page.get_by_label("The post's text"))
    page.keyboard.type("threat=0.6")
    press_tab_until(page, page.get_by_role("button", name="Run every check"))
    page.keyboard.press("Enter")
    expect(page.locator("[data-decision=review]")).to_be_visible()
    model_name = stub_models["tweets"].card.spec.parts["text"]
    press_tab_until(page, page.get_by_role("link", name=model_name))
    page.keyboard.press("Enter")
    row = page.locator(f"tr[data-model={model_name}][data-benchmark=hatecheck-en]")
    expect(row).to_be_focused()
    expect(row).to_be_in_viewport()

    # axe-core needs half a minute for all of the tables, which one template renders.
    other_tables = page.locator("#tab-leaderboard section:not([data-suite=tweets], :has([aria-current]))")
    other_tables.evaluate_all("tables => tables.forEach(table => table.remove())")
    assert_accessible(page)
    for tab_name, text in (("Inspect a row", "Its worst errors"), ("Submit", "Score it")):
        select_tabs(page, tab_name)
        expect(page.get_by_text(text)).to_be_visible()
        assert_accessible(page)


def test_error_is_beside_field_and_keeps_report(page, tmp_path, monkeypatch):
    select_tabs(page, "Hashtags")
    caption_input = page.get_by_label("Caption", exact=True)
    caption_input.fill("Hello #cat")
    click_button(page, "Check hashtags")
    expect(page.locator("[data-tag=cat]")).to_be_visible()

    caption_input.fill("Hello")
    click_button(page, "Check hashtags")
    expect(caption_input).to_have_accessible_error_message(re.compile("There is no hashtag to judge"))
    expect(caption_input).to_have_value("Hello")
    assert_accessible(page)

    (tmp_path / "notes.jpg").write_text("plain text")
    upload_image(page, tmp_path / "notes.jpg")
    click_button(page, "Check hashtags")
    expect(page.locator(".mh-upload + .mh-field-error")).to_contain_text("'notes.jpg' is not an image")

    with monkeypatch.context() as patch:
        patch.setattr(Model, "explain", lambda *_: {}["/private/path"])
        click_button(page, "No image")
        expect(get_error(page)).to_contain_text("KeyError")
    expect(get_error(page)).not_to_contain_text("private")
    expect(page.locator("[data-tag=cat]")).to_be_visible()

    click_button(page, "Check hashtags")
    expect(page.locator("[data-tag=bread]")).to_be_visible()
    expect(get_error(page)).to_have_count(0)


def test_comments_alone_do_not_judge_author(page):
    select_tabs(page, "Tweets")
    page.get_by_label("Comments (optional)").fill("hate=0.9")
    click_button(page, "Check post")
    expect(get_output(page).locator("h3").first).to_have_text("Comments only")
    expect(get_output(page)).not_to_contain_text("author's post")
    assert_accessible(page)


def test_lessons_show_scores_only_after_vote(page):
    select_tabs(page, "Learn")
    for tab_name, button_name, expected_text in (
        ("1. Senses", "Show the post", "Image alone"),
        ("3. Bias", "Swap the group", "Trained without ordinary text"),
        ("4. Evasion", "Show the disguises", "Disguises that get past|not flagged even as written"),
        ("5. Failures", "Show the cases", "The model is (right|wrong)"),
        ("6. Memes", "Show the memes", "Words alone"),
        ("2. Threshold", None, "flagged posts are innocent\\b(?!\\?)"),
    ):
        select_tabs(page, tab_name)
        if button_name:
            click_button(page, button_name)
        vote = page.locator("[data-vote]:visible").first
        expect(vote).to_be_visible()
        expect(page.locator(".mh-meter:visible, [data-hard-case]:visible")).to_have_count(0)
        vote.get_by_role("button").first.press("Space")
        expect(page.get_by_text(re.compile(expected_text)).locator("visible=true").first).to_be_visible()
        if tab_name in ("4. Evasion", "5. Failures"):
            expect(page.locator("blockquote:visible")).to_have_count(0)
        if tab_name in ("5. Failures", "6. Memes"):
            assert_accessible(page)

    initial_text = get_output(page).inner_text()
    threshold_input = page.get_by_label("number input for Flag as hate")
    threshold_input.fill("950")
    expect(get_error(page)).to_have_text("Enter a number from 1 to 99.")
    expect(get_output(page)).to_have_text(initial_text, use_inner_text=True)
    threshold_input.fill("95")
    expect(get_output(page)).not_to_have_text(initial_text, use_inner_text=True)
    expect(get_output(page)).to_contain_text("women")
    assert_accessible(page)


def test_second_visitor_is_served_during_long_job(page, browser, base_url, stub_models, blocking_method):
    stub_models["hashtags"].method.predict = blocking_method
    with browser.new_page() as first_page:
        first_page.goto(base_url)
        check_post(first_page, "threat=0.97 #slow")
        assert blocking_method.started.wait(60)
        check_post(page, "hate=0.61")
        expect(page.locator("[data-decision=review]")).to_contain_text("61%")
        expect(first_page.locator("[data-check=abuse]")).to_contain_text("97%")
        expect(first_page.locator("[data-check=abuse]")).not_to_contain_text("61%")
        assert not blocking_method.finished.is_set()
    assert blocking_method.finished.wait(60), "Closing the page must cancel its job."
