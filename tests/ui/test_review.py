"""Reviewing a feed and a table of tweets in Chromium."""

import shutil
import zipfile

import pytest
from playwright.sync_api import expect

from harness.moderation.policy import load_policy
from tests.ui.browser import (
    assert_accessible,
    click_button,
    download_file,
    download_table,
    get_error,
    get_output,
    select_tabs,
    upload_files,
)


def get_cards(page):
    return page.locator("[data-post]:visible")


def list_post_numbers(page):
    return get_cards(page).evaluate_all("cards => cards.map(card => Number(card.dataset.post))")


def add_files(page, paths):
    with page.expect_file_chooser() as file_chooser:
        page.get_by_role("button", name="Add more files").press("Enter")
    file_chooser.value.set_files(paths)
    expect(page.locator(".file-preview:visible tr")).to_have_count(1 + len(paths))


def audit_feed(page, hashtag):
    page.get_by_label("Hashtag to audit").fill(hashtag)
    click_button(page, "Audit the feed")


@pytest.mark.usefixtures("stub_models")
def test_every_post_can_be_reached_filtered_and_sorted(page, tmp_path):
    captions = [f"<i>post {number}</i> match={number / 26:.2f} #cat" for number in range(1, 26)]
    (tmp_path / "feed.csv").write_text("\n".join(["caption", *captions, "untagged"]))
    select_tabs(page, "Hashtags", "A whole feed")
    upload_files(page, [tmp_path / "feed.csv"])
    audit_feed(page, "cat")
    expect(get_output(page)).to_contain_text("40% of 25 posts do not fit #cat")
    expect(get_cards(page).first).to_contain_text("<i>post 1</i>")
    numbers = list_post_numbers(page)
    for _ in range(2):
        click_button(page, "Next")
        numbers += list_post_numbers(page)
    assert numbers == list(range(1, 27))
    expect(get_cards(page).last).to_contain_text("does not carry #cat")

    page.get_by_label("Sort by").select_option("highest score")
    page.get_by_role("combobox", name="Show").select_option("unsure")
    assert list_post_numbers(page) == [15, 14, 13, 12, 11]
    page.get_by_label("Search").fill("POST 13")
    assert list_post_numbers(page) == [13]
    page.get_by_role("button", name="Mismatch: post 13").press("Enter")
    assert_accessible(page)

    audit_feed(page, "#instagood")
    expect(get_error(page)).to_contain_text("names no subject")
    expect(get_output(page)).to_contain_text("40% of 25 posts")
    assert {row["id"]: row["label"] for row in download_table(page) if row["label"]} == {"13": "mismatch"}


@pytest.mark.backbone
def test_corrections_add_up_and_return_with_exported_table(
    page, cat_path, coffee_path, astronaut_path, tmp_path
):
    image_paths = [astronaut_path, cat_path, coffee_path]
    select_tabs(page, "Hashtags", "A whole feed")
    upload_files(page, image_paths)
    audit_feed(page, "#cat")
    expect(get_cards(page).locator(".mh-badge")).to_have_text(["mismatch", "match", "mismatch"])
    click_button(page, "Learn and judge again")
    expect(get_error(page)).to_contain_text("Mark at least one verdict")

    click_button(page, "Wrong: post 3")
    click_button(page, "Right: post 1")
    click_button(page, "Learn and judge again")
    expect(page.locator("[data-changes]")).to_contain_text("Post 3 was mismatch, and is now match")
    click_button(page, "Wrong: post 2")
    click_button(page, "Learn and judge again")
    expect(page.locator("[data-changes]")).to_contain_text("Your labels so far: 3, with 2 corrections")
    expect(get_cards(page).locator(".mh-badge")).to_have_text(["mismatch", "mismatch", "match"])
    assert "models/hashtags-mine/README.md" in zipfile.ZipFile(download_file(page, "model.zip")).namelist()

    table_path = shutil.copyfile(download_file(page, "table.csv"), tmp_path / "table.csv")
    page.reload()
    select_tabs(page, "Hashtags", "A whole feed")
    upload_files(page, [table_path])
    audit_feed(page, "cat")
    expect(get_error(page)).to_contain_text("'astronaut.png' is not among the uploaded files")
    add_files(page, image_paths)
    audit_feed(page, "cat")
    expected_statuses = [f"Your label: {label}" for label in ("mismatch", "mismatch", "match")]
    expect(get_cards(page).locator(".mh-label-status")).to_have_text(expected_statuses)


@pytest.mark.usefixtures("stub_models")
def test_table_review_ends_in_calibrated_policy(page, tmp_path):
    # The visitor's boundary is 0.3, and the uploaded table labels every post but the first.
    scores = [0.4, *[0.1, 0.2, 0.4, 0.8] * 10]
    rows = [
        f"{'x' * (index + 1)} hate={score},note {index},{score > 0.3 if index else ''}"
        for index, score in enumerate(scores)
    ]
    (tmp_path / "posts.csv").write_text("\n".join(["text,mine,derogatory", *rows, "unsupported,last,"]))
    select_tabs(page, "Tweets", "A whole table")
    upload_files(page, [tmp_path / "posts.csv"])
    click_button(page, "Check the table")
    expect(get_output(page)).to_contain_text("10 of 41 judged posts are flagged")
    click_button(page, "Wrong: post 1")

    page.get_by_label("number input for Of at least").fill("99")
    click_button(page, "Calibrate a policy")
    expect(get_error(page)).to_contain_text("No threshold gives precision at least 0.99")
    page.get_by_label("number input for Of at least").fill("80")
    click_button(page, "Calibrate a policy")
    expect(page.locator("[data-changes]")).to_contain_text("11 verdicts changed")
    expect(get_output(page)).to_contain_text("21 of 41 judged posts are flagged")
    assert load_policy(download_file(page, "policy.yaml")).rules["derogatory"].review == pytest.approx(0.3)
    first_row, *_, last_row = download_table(page)
    assert (first_row["mine"], first_row["derogatory"]) == ("note 0", "yes")
    assert (last_row["model_verdict"], last_row["model_score"]) == ("not judged", "")
    assert_accessible(page)
