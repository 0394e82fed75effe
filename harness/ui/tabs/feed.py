"""Audit an uploaded feed, review its verdicts, and adapt the hashtag model to the visitor's labels."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import gradio as gr

from harness.analysis.audit import HashtagAuditor, parse_target_hashtag
from harness.analysis.audit_outputs import iter_table_rows
from harness.inputs import limits
from harness.inputs.gallery import Gallery
from harness.reports.audit import AuditReport, create_audit_report
from harness.reports.rendering import encode_data_url, render_template
from harness.reports.review import NOT_JUDGED, Labels, ReviewScheme, render_changes, render_review
from harness.runtime.calibration_data import get_sample_path
from harness.tasks.reach_tags import is_reach_tag
from harness.ui import events, forms, review
from harness.ui.demo import resolve_uploads
from harness.ui.examples import DATA_DIRECTORY
from harness.ui.feed_audit import AuditedFeed, adapt_feed, audit_files
from harness.ui.field_errors import FieldError, attribute_errors
from harness.ui.model_pool import ModelPool

FILES_LABEL = "Posts"
HASHTAG_LABEL = "Hashtag to audit"
SCHEME = ReviewScheme(
    positive_name="match",
    negative_name="mismatch",
    score_name="likely to fit.",
    variants={"mismatch": "danger", "unsure": "warning", "match": "success", NOT_JUDGED: "neutral"},
)
EXAMPLE_HASHTAG = "space"
EXAMPLE_TABLE_PATH = DATA_DIRECTORY / "example_feed.csv"
# The sample images that the example's table names.
EXAMPLE_IMAGE_NAMES = (
    "astronaut.png",
    "brick.png",
    "camera.png",
    "chelsea.png",
    "coffee.png",
    "coins.png",
    "hubble_deep_field.jpg",
    "moon.png",
    "rocket.jpg",
)

type _FeedOutputs = tuple[str, str, str, AuditedFeed]
"""The headline, the review, the statistics and the session state."""


def build_tab(models: ModelPool, gallery_state: gr.State) -> None:
    """Add the audit form, and below it the review."""
    [example] = forms.create_example_buttons({f"A made-up feed for #{EXAMPLE_HASHTAG}": {}})
    with gr.Row():
        with gr.Column(scale=2):
            file_input = forms.create_file_input(
                FILES_LABEL,
                f"Up to {limits.MAX_AUDIT_POSTS}: images, Instaloader's files, a table, or a ZIP of them.",
            )
            hashtag_input = gr.Textbox(label=HASHTAG_LABEL, placeholder="nike", max_lines=1)
            untagged_checkbox = gr.Checkbox(label="Also judge posts that do not carry it")
            audit_button, stop_button = forms.create_job_buttons("Audit the feed")
        with gr.Column(scale=3):
            headline_panel = forms.create_output_panel(
                "Upload posts to see how many fit a hashtag, and who stuffs it."
            )
    with gr.Column(elem_classes=review.SECTION_CLASS):
        review_panel = review.ReviewPanel("feed-review")
        with gr.Row():
            learn_button = gr.Button("Learn and judge again", variant="primary")
            review_panel.add_download_button("table.csv", _serialize_table)
            review_panel.add_download_button("report.html", _serialize_report)
        changes_panel = gr.HTML(elem_classes="mh-outcome")
        statistics_panel = gr.HTML()

    outputs = [headline_panel, review_panel.panel, statistics_panel, review_panel.state]
    events.bind_job(
        audit_button,
        partial(_audit_upload, models),
        [file_input, hashtag_input, untagged_checkbox, gallery_state],
        [*outputs, changes_panel],
        stop_button=stop_button,
    )
    events.bind_job(
        example.button,
        partial(_audit_example, models),
        [],
        [*outputs, changes_panel],
        stop_button=stop_button,
    )
    review_panel.bind_button(learn_button, partial(_learn_labels, models), [changes_panel, *outputs])


def _audit_upload(
    models: ModelPool, file_names: list[str], hashtag_text: str, include_untagged: bool, gallery: Gallery
) -> tuple[*_FeedOutputs, str]:
    with attribute_errors(FILES_LABEL):
        paths = resolve_uploads(file_names, limits.MAX_UPLOAD_FILES)
    with attribute_errors(HASHTAG_LABEL):
        hashtag = parse_target_hashtag(hashtag_text or "")
    if is_reach_tag(hashtag):
        raise FieldError(HASHTAG_LABEL, f"#{hashtag} names no subject, so no post can be judged against it.")
    model = models.get_gallery_model("hashtags", gallery)
    return _run_audit(HashtagAuditor(model, hashtag, include_untagged=include_untagged), paths)


def _audit_example(models: ModelPool) -> tuple[*_FeedOutputs, str]:
    paths = [EXAMPLE_TABLE_PATH, *map(get_sample_path, EXAMPLE_IMAGE_NAMES)]
    return _run_audit(HashtagAuditor(models.get_model("hashtags"), EXAMPLE_HASHTAG), paths)


def _run_audit(auditor: HashtagAuditor, paths: Sequence[Path]) -> tuple[*_FeedOutputs, str]:
    with attribute_errors(FILES_LABEL):
        feed = audit_files(auditor, paths)
    return *_render_feed(feed), ""


def _learn_labels(models: ModelPool, feed: AuditedFeed, labels: Labels) -> tuple[str, *_FeedOutputs]:
    feed, archive = adapt_feed(models, feed, labels)
    changes_html = render_changes([item.review_post for item in feed.items], SCHEME, labels)
    download_html = render_template(
        "downloads",
        note="Mark more posts and learn again, or extract the adapted model in your workspace.",
        downloads={"model.zip": encode_data_url(archive)},
    )
    return changes_html + download_html, *_render_feed(feed)


def _render_feed(feed: AuditedFeed) -> _FeedOutputs:
    report = _create_report(feed)
    phrase = "Adapted to your labels from" if feed.is_adapted else "Scored by"
    credit_html = render_template("model_credit", links=[(phrase, feed.model_name, "hashtags")])
    review_html = render_review([item.review_post for item in feed.items], SCHEME)
    return report.render_headline() + credit_html, review_html, report.render_statistics(), feed


def _create_report(feed: AuditedFeed) -> AuditReport:
    model_name = f"{feed.model_name}, adapted to your labels" if feed.is_adapted else feed.model_name
    thumbnails = [item.review_post.thumbnail for item in feed.items]
    return create_audit_report([item.entry for item in feed.items], feed.hashtag, model_name, thumbnails)


def _serialize_report(feed: AuditedFeed, _labels: Labels) -> bytes:
    return _create_report(feed).render_page().encode(errors="replace")


def _serialize_table(feed: AuditedFeed, labels: Labels) -> bytes:
    rows = iter_table_rows(item.entry for item in feed.items)
    return review.serialize_table(
        row | {"label": SCHEME.get_class_name(labels.get(item.review_post.key))}
        for item, row in zip(feed.items, rows, strict=True)
    )
