"""The task tabs in Chromium, with their default models."""

import logging
import re
from itertools import pairwise

import pytest
from PIL import Image
from playwright.sync_api import expect

from harness.catalog.models import Model
from harness.errors import DownloadError
from harness.modeling.face_embedding import DlibEnsembleEncoder
from harness.tasks.faces.matcher import FaceMatcher
from tests.ui.browser import (
    assert_accessible,
    click_button,
    get_error,
    get_output,
    select_tabs,
    upload_files,
    upload_image,
)

pytestmark = pytest.mark.backbone


def raise_download_error(*_):
    raise DownloadError("Could not download the weights.")


def test_hashtags_tab_shows_verdicts_and_evidence(page, cat_path):
    select_tabs(page, "Hashtags")
    upload_image(page, cat_path)
    page.get_by_label("Caption", exact=True).fill("Sleepy #cat #nike")
    click_button(page, "Check hashtags")
    expect(page.locator("[data-tag=cat] .mh-badge")).to_have_text("match")
    expect(page.locator("[data-tag=nike] .mh-badge")).to_have_text("mismatch")
    expect(page.locator("[data-tag=cat] .mh-thumbnail")).to_be_visible()
    prior, *effects, total = map(float, page.locator("[data-tag=nike] .mh-waterfall b").all_inner_texts())
    assert prior + sum(effects) == pytest.approx(total)
    assert total < 0


def test_heic_upload_is_accepted_without_preview(page, cat_path, tmp_path):
    Image.open(cat_path).save(tmp_path / "IMG_1.HEIC")
    select_tabs(page, "Hashtags")
    upload_image(page, tmp_path / "IMG_1.HEIC")
    expect(page.locator(".mh-upload img:visible")).to_have_attribute("src", re.compile("no%20preview"))
    page.get_by_label("Caption", exact=True).fill("#cat")
    click_button(page, "Check hashtags")
    expect(page.locator("[data-tag=cat] .mh-badge")).to_have_text("match")


def test_tweets_tab_escapes_text(page):
    text = "<img src=x> ${7*7} {{7*7}} hello"
    select_tabs(page, "Tweets")
    page.get_by_label("Text", exact=True).fill(text)
    click_button(page, "Check post")
    expect(get_output(page).locator("blockquote")).to_have_text(text)
    click_button(page, "A rude reply")
    expect(get_output(page)).to_contain_text("Comment 2 is derogatory")
    expect(get_output(page).locator("blockquote").first.locator("mark").first).to_be_visible()


def test_profiles_tab_lists_inputs_for_missing_score(page):
    select_tabs(page, "Profiles")
    click_button(page, "Only an image")
    expect(page.locator(".mh-caption")).to_have_count(3)
    expect(page.locator(".mh-caption").first).not_to_contain_text("%")
    expect(page.locator("[data-score=fake]")).to_contain_text("It needs the followers, following and posts")


def test_leaderboard_marks_default_model_and_filters(page):
    select_tabs(page, "Leaderboard")
    default_row = page.locator("[data-task] tr:visible", has_text="hashtags-multilingual").first
    expect(default_row).to_contain_text("in the demo")
    page.locator(".mh-filter label", has_text=re.compile("^Bengali")).click()
    expect(page.get_by_role("heading", name="sentnob")).to_be_visible()
    expect(page.get_by_role("heading", name="olid-a")).to_be_hidden()
    expect(page.locator("[data-suite=tweets]")).to_contain_text("False positives")
    expect(page.locator(".mh-no-match")).to_be_hidden()
    page.locator(".mh-filter label", has_text="Logos").click()
    expect(page.locator(".mh-no-match")).to_be_visible()
    select_tabs(page, "Inspect a row")
    expect(page.get_by_role("heading", name="Its worst errors")).to_be_visible()


def test_leaderboard_fits_phone_screen(page):
    page.set_viewport_size({"width": 390, "height": 800})
    select_tabs(page, "Leaderboard")
    table = page.locator("[data-suite=tweets] .mh-table-scroll").first
    expect(table).to_contain_text("False positives")
    assert table.evaluate("element => element.scrollWidth - element.clientWidth") <= 1


def test_threshold_slider_filters_boxes(page, monkeypatch):
    box = {"x1": 10, "y1": 10, "x2": 90, "y2": 90, "score": 0.3, "label": "test"}
    monkeypatch.setattr(Model, "explain", lambda *_: {"boxes": [box]})
    select_tabs(page, "Faces & logos")
    click_button(page, "No face")
    expect(page.locator(".mh-logo-boxes .mh-box")).to_be_visible()
    expect(page.locator(".mh-face-boxes .mh-box")).to_be_hidden()
    page.get_by_label("number input for Show faces").fill("20")
    expect(page.locator(".mh-face-boxes .mh-box")).to_be_visible()


def test_labels_of_adjacent_faces_do_not_overlap(page, monkeypatch):
    fields = {"y1": 50, "y2": 110, "score": 0.71, "match": 0.71, "detection_score": 0.999, "label": "Ana Lee"}
    boxes = [{"x1": left, "x2": left + 45, **fields} for left in range(0, 300, 50)]
    monkeypatch.setattr(
        Model, "explain", lambda model, _: {"boxes": boxes * (model.card.spec.task == "faces")}
    )
    select_tabs(page, "Faces & logos")
    click_button(page, "No face")
    expect(page.locator(".mh-box-legend").last).to_have_text("6. Ana Lee, 71% match")
    labels = [label.bounding_box() for label in page.locator(".mh-box b").all()]
    assert len(labels) == len(boxes)
    assert all(left["x"] + left["width"] <= right["x"] for left, right in pairwise(labels))


def test_enrollment_error_clears_only_refused_files(page, coffee_path):
    select_tabs(page, "Faces & logos", "Add to gallery")
    upload_files(page, [coffee_path])
    page.get_by_role("button", name="Add", exact=True).click()
    expect(get_error(page)).to_contain_text("Give the person a name")
    expect(page.locator(".file-preview:visible tr")).to_have_count(1)

    page.get_by_label("Name", exact=True).fill("Ana")
    page.get_by_role("button", name="Add", exact=True).click()
    expect(get_error(page)).to_contain_text("No clear face")
    expect(page.locator(".file-preview:visible")).to_have_count(0)
    expect(page.get_by_label("Name", exact=True)).to_have_value("Ana")


@pytest.mark.usefixtures("dlib_directory")
def test_gallery_is_private_to_session(page, browser, base_url, portrait_directory, monkeypatch):
    monkeypatch.setattr(DlibEnsembleEncoder, "encode_crops", raise_download_error)
    select_tabs(page, "Faces & logos", "An album")
    upload_files(page, sorted(portrait_directory.iterdir())[:3])
    click_button(page, "Rank the people")
    expect(get_error(page)).to_contain_text("You can pick another")

    page.get_by_label("Face embedder").click()
    page.get_by_role("option", name="faces-dlib", exact=True).click()
    click_button(page, "Rank the people")
    expect(page.locator("[data-person]").first).to_be_visible()
    page.get_by_label("People to keep").fill("1=<b>Pilot, Jr.")
    click_button(page, "Keep in my gallery")
    expect(page.locator("[data-gallery]")).to_contain_text("<b>Pilot, Jr.")

    with browser.new_page() as other_page:
        other_page.goto(base_url)
        for session_page, expected_label in ((page, "<b>Pilot"), (other_page, "face")):
            select_tabs(session_page, "Faces & logos", "An image")
            click_button(session_page, "A portrait")
            expect(session_page.locator(".mh-box-legend:visible").first).to_contain_text(expected_label)


def test_community_selection_reorders_photos(page):
    select_tabs(page, "Audience")
    click_button(page, "English")
    expect(get_output(page)).to_contain_text("made up")
    for community_name, photo_name in (("Pets", "cat.png"), ("Coffee", "espresso.png")):
        page.locator(".mh-map-legend label", has_text=re.compile(community_name, re.IGNORECASE)).click()
        expect(page.locator(f"[data-photo='{photo_name}'] h3:visible")).to_contain_text(f"1. {photo_name}")
    expect(get_output(page).locator(".mh-card").first).to_contain_text("set aside as brands")
    assert_accessible(page)


def test_job_shows_log_message_until_stopped(page, cat_path, monkeypatch, blocking_method):
    def log_and_block(*_args, **_kwargs):
        logging.getLogger("harness.runtime").info("Converting the test model.")
        blocking_method()

    monkeypatch.setattr(FaceMatcher, "cluster_faces", log_and_block)
    select_tabs(page, "Faces & logos", "An album")
    upload_files(page, [cat_path])
    click_button(page, "Rank the people")
    expect(get_output(page)).to_contain_text("Converting the test model.")
    click_button(page, "Stop")
    expect(get_error(page)).to_contain_text("Stopped.")
