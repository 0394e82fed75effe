"""Score an uploaded table of tweets, review its verdicts, and calibrate a policy on the visitor's labels."""

from collections import Counter
from functools import partial

import gradio as gr

from harness.errors import InputError
from harness.inputs import limits
from harness.moderation.calibration import (
    CalibrationFailure,
    calibrate_rule,
    share_review_threshold,
)
from harness.moderation.defaults import DEFAULT_CONFIDENCE, DEFAULT_HELD_OUT_FRACTION
from harness.moderation.policy import load_policy, serialize_policy
from harness.moderation.threshold_selection import RateName, Target
from harness.reports.calibration import render_calibration
from harness.reports.rendering import encode_data_url, render_template
from harness.reports.review import NOT_JUDGED, Labels, ReviewScheme, render_changes, render_review
from harness.tasks.tweets.pipeline import THRESHOLD
from harness.ui import events, forms, review
from harness.ui.demo import resolve_uploads
from harness.ui.examples import DATA_DIRECTORY
from harness.ui.field_errors import attribute_errors
from harness.ui.model_pool import ModelPool
from harness.ui.table_scoring import NEGATIVE_VERDICT, OUTPUT_NAME, ScoredTable, score_files

FILES_LABEL = "Tweets"
SCHEME = ReviewScheme(
    positive_name=OUTPUT_NAME,
    negative_name=NEGATIVE_VERDICT,
    score_name="likely to be derogatory.",
    variants={OUTPUT_NAME: "danger", NEGATIVE_VERDICT: "success", NOT_JUDGED: "neutral"},
)
EXAMPLE_TABLE_PATH = DATA_DIRECTORY / "example_tweets.csv"
RATE_CHOICES = [("Precision: flags that are right", "precision"), ("Recall: abuse that is caught", "recall")]
POLICY_NOTE = (
    "The rates describe the posts that you marked, so mark a fair sample, and not only the errors. "
    "Use the policy with “modharness moderate --policy policy.yaml”."
)

type _TableOutputs = tuple[str, str, ScoredTable]
"""The headline, the review and the session state."""


def build_tab(models: ModelPool) -> None:
    """Add the upload form, and below it the review and the calibration form."""
    [example] = forms.create_example_buttons({"A made-up table in three languages": {}})
    with gr.Row():
        with gr.Column(scale=2):
            file_input = forms.create_file_input(
                FILES_LABEL,
                f"Up to {limits.MAX_REVIEW_POSTS:,}: a table or an export, with any images that it names.",
            )
            score_button, stop_button = forms.create_job_buttons("Check the table")
        with gr.Column(scale=3):
            headline_panel = forms.create_output_panel(
                "Upload posts to review their verdicts, and to fit a policy's threshold to your judgement."
            )
    with gr.Column(elem_classes=review.SECTION_CLASS):
        review_panel = review.ReviewPanel("table-review")
        with gr.Row():
            rate_input = gr.Radio(RATE_CHOICES, value="precision", label="Choose a threshold for")
            percentage_input = forms.create_slider("Of at least (%)", 50, 99, 80)
        with gr.Row():
            calibrate_button = gr.Button("Calibrate a policy", variant="primary")
            review_panel.add_download_button("table.csv", _serialize_table)
        calibration_panel = gr.HTML(elem_classes="mh-outcome")

    outputs = [headline_panel, review_panel.panel, review_panel.state]
    for button, callback, inputs in (
        (score_button, partial(_score_upload, models), [file_input]),
        (example.button, partial(_score_example, models), []),
    ):
        events.bind_job(button, callback, inputs, [*outputs, calibration_panel], stop_button=stop_button)
    review_panel.bind_button(
        calibrate_button,
        partial(_calibrate_policy, models),
        [calibration_panel, *outputs],
        [rate_input, percentage_input],
    )


def _score_upload(models: ModelPool, file_names: list[str]) -> tuple[*_TableOutputs, str]:
    with attribute_errors(FILES_LABEL):
        table = score_files(models.get_model("tweets"), resolve_uploads(file_names, limits.MAX_UPLOAD_FILES))
    return *_render_table(models, table), ""


def _score_example(models: ModelPool) -> tuple[*_TableOutputs, str]:
    return *_render_table(models, score_files(models.get_model("tweets"), [EXAMPLE_TABLE_PATH])), ""


def _calibrate_policy(
    models: ModelPool, table: ScoredTable, labels: Labels, rate_name: RateName, percentage: float
) -> tuple[str, *_TableOutputs]:
    target = Target(rate_name, percentage / 100, DEFAULT_CONFIDENCE)
    data = table.collect_scores(labels)
    if not len(data.labels):
        raise InputError("Mark some verdicts first, on both derogatory and harmless posts.")
    calibration = calibrate_rule(data, target, DEFAULT_HELD_OUT_FRACTION, THRESHOLD)
    if isinstance(calibration, CalibrationFailure):
        raise InputError(calibration.reason)
    policy = load_policy()
    policy = share_review_threshold(policy, policy.rules[OUTPUT_NAME].model_alias, calibration.threshold)
    table = table.apply_threshold(calibration.threshold)
    downloads = {"policy.yaml": encode_data_url(serialize_policy(policy).encode())}
    outcome_html = (
        render_changes([item.review_post for item in table.items], SCHEME, labels)
        + render_calibration({OUTPUT_NAME: calibration}, {OUTPUT_NAME: data}, target)
        + render_template("downloads", note=POLICY_NOTE, downloads=downloads)
    )
    return outcome_html, *_render_table(models, table)


def _render_table(models: ModelPool, table: ScoredTable) -> _TableOutputs:
    posts = [item.review_post for item in table.items]
    headline_html = render_template(
        "tweet_table",
        verdict_counts=Counter(post.verdict for post in posts),
        variants=SCHEME.variants,
        threshold=table.threshold,
        card=models.get_model("tweets").card,
        has_images=any(post.thumbnail for post in posts),
    )
    return headline_html, render_review(posts, SCHEME), table


def _serialize_table(table: ScoredTable, labels: Labels) -> bytes:
    """Return the visitor's own columns, then the model's, and the labels as `calibrate` reads them."""
    rows = []
    for item in table.items:
        post = item.review_post
        row = {"id": post.post_id, **item.source_record}
        if post.text and post.text not in map(str.strip, map(str, row.values())):
            row["text"] = post.text  # An export may nest the text, or have it in another file.
        row |= {"model_verdict": post.verdict, "model_score": post.score, "error": post.note}
        if post.score is not None:
            row[OUTPUT_NAME] = {True: "yes", False: "no", None: None}[labels.get(post.key)]
        rows.append(row)
    return review.serialize_table(rows)
