"""The Audience tab."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import gradio as gr

from harness.analysis.audience.accounts import BRAND_MODEL_NAME, DEFAULT_BRAND_THRESHOLD, load_accounts
from harness.analysis.audience.clustering import AudienceOptions, fit_audience
from harness.analysis.audience.recommendation import EMBEDDING_MODEL_NAME
from harness.analysis.audience.storage import MAX_COMMUNITY_COUNT, MAX_TOPIC_COUNT, Audience
from harness.inputs import limits
from harness.inputs.images import ImageInput
from harness.inputs.rows import Row
from harness.inputs.uploads import open_uploaded_rows
from harness.reports.audience import create_thumbnail, rank_photos, render_audience, render_audience_page
from harness.reports.rendering import encode_data_url, render_template
from harness.runtime.calibration_data import get_sample_path
from harness.ui import events, examples, forms
from harness.ui.demo import resolve_uploads
from harness.ui.field_errors import attribute_errors
from harness.ui.model_pool import ModelPool
from harness.utils.preemption import iter_preemptible
from harness.utils.progress import track_progress

# Other jobs can run between batches.
IMAGE_BATCH_SIZE = 4
TEXT_BATCH_SIZE = 32

TAB_NAME = "audience"
POSTS_LABEL = "Followers' posts"
PHOTOS_LABEL = "Photos to rank"
FIRST_EXAMPLE_USERNAME = "example_1"
EXAMPLE_PHOTOS = {"cat.png": "chelsea.png", "espresso.png": "coffee.png", "launch.jpg": "rocket.jpg"}
EXAMPLE_ACCOUNTS_PER_GROUP = 6
MIN_EXAMPLE_GROUP_POSTS = 4
EXAMPLE_BRAND_CAPTION = "Twenty percent off everything this week #sale"

type NamedPath = tuple[str, Path]


@dataclass(frozen=True)
class _FitSettings:
    """The values under "Settings". A count of 0 is selected automatically."""

    topic_count: float
    community_count: float
    keep_brands: bool


def build_tab(models: ModelPool) -> None:
    """Add the form that fits an audience and ranks photos for it."""
    forms.add_intro(
        "Who is your audience, and what suits them?",
        "Group your followers by what they post, then rank a shoot's photos for each group.",
    )
    example_buttons = forms.create_example_buttons(examples.load_example_values(TAB_NAME))
    with gr.Row():
        with gr.Column(scale=2):
            posts_input = forms.create_file_input(
                POSTS_LABEL, "A table, a ZIP of Instaloader directories, or a saved audience."
            )
            photos_input = forms.create_file_input(PHOTOS_LABEL, f"Up to {limits.MAX_CANDIDATE_IMAGES}.")
            with gr.Accordion("Settings", open=False):
                topic_slider = _create_count_slider("Topics", MAX_TOPIC_COUNT)
                community_slider = _create_count_slider("Communities", MAX_COMMUNITY_COUNT)
                keep_brands_checkbox = gr.Checkbox(label="Keep brands and retailers")
            start_button, stop_button = forms.create_job_buttons("Find communities")
        with gr.Column(scale=3):
            output_panel = forms.create_output_panel(
                "Upload your followers' posts, or try a small made-up audience."
            )
    shared_inputs = [photos_input, topic_slider, community_slider, keep_brands_checkbox]
    bind_job = partial(events.bind_job, outputs=[output_panel], stop_button=stop_button)
    bind_job(start_button, partial(_analyze_upload, models), [posts_input, *shared_inputs])
    for example in example_buttons:
        bind_job(example.button, partial(_analyze_example, models, example.values), shared_inputs)


def iter_example_rows(language: str = "en", bio: str | None = None) -> Iterator[Row]:
    """Yield the posts of a synthetic audience: personal accounts in several groups, and some brands.

    Args:
        language: "en", "hi" or "bn".
        bio: Replaces the bio of the first account.
    """
    example_data = examples.load_data(f"example_audience_{language}.yaml")
    groups = example_data["groups"]
    for account_index in range(EXAMPLE_ACCOUNTS_PER_GROUP * len(groups)):
        member_index, group_index = divmod(account_index, len(groups))
        # The variation gives a group's members different post counts and different secondary groups.
        variation = member_index % (len(groups) - 1)
        group = groups[group_index]
        secondary_group = groups[(group_index + 1 + variation) % len(groups)]
        post_count = MIN_EXAMPLE_GROUP_POSTS + variation
        captions = (group["posts"] * 2)[member_index : member_index + post_count]
        captions.append(secondary_group["posts"][member_index])
        username = f"example_{account_index + 1}"
        account_bio = bio if bio and username == FIRST_EXAMPLE_USERNAME else group["bio"]
        for caption in captions:
            yield Row(account_index, {"username": username, "bio": account_bio, "caption": caption})
    for username, brand_bio in example_data["brands"].items():
        yield Row(username, {"username": username, "bio": brand_bio, "caption": EXAMPLE_BRAND_CAPTION})


def _create_count_slider(label: str, max_count: int) -> gr.Slider:
    return forms.create_slider(label, 0, max_count, 0, info="0 chooses by elbow and silhouette.")


def _analyze_upload(
    models: ModelPool, post_file_names: list[str], photo_file_names: list[str], *setting_values: Any
) -> str:
    photos = _resolve_photos(photo_file_names)
    with attribute_errors(POSTS_LABEL):
        paths = resolve_uploads(post_file_names, limits.MAX_UPLOAD_FILES)
        audience = _read_audience(models, paths, _FitSettings(*setting_values))
    return _render_report(models, audience, photos, is_synthetic=False)


def _analyze_example(
    models: ModelPool, example_values: Mapping[str, str], photo_file_names: list[str], *setting_values: Any
) -> str:
    """Return the report of a synthetic audience. Without uploaded photos, it ranks the sample images."""
    sample_photos = [(name, get_sample_path(sample_name)) for name, sample_name in EXAMPLE_PHOTOS.items()]
    photos = _resolve_photos(photo_file_names) or sample_photos
    settings = _FitSettings(*setting_values)
    audience = _fit_rows(models, list(iter_example_rows(**example_values)), settings)
    report_html = _render_report(models, audience, photos, is_synthetic=True)
    if settings.keep_brands:
        return report_html
    answer = "excluded" if FIRST_EXAMPLE_USERNAME in dict(audience.excluded_brands) else "kept"
    return examples.render_hard_case(TAB_NAME, example_values, answer) + report_html


def _resolve_photos(file_names: list[str]) -> list[NamedPath]:
    with attribute_errors(PHOTOS_LABEL):
        paths = resolve_uploads(file_names, limits.MAX_CANDIDATE_IMAGES) if file_names else []
    return [(path.name, path) for path in paths]


def _read_audience(models: ModelPool, paths: Sequence[Path], settings: _FitSettings) -> Audience:
    """Load an uploaded `.audience` file, or else fit an audience to the uploaded posts."""
    first_path = paths[0]
    if first_path.suffix == ".audience":
        limits.enforce_limit(first_path.stat().st_size, limits.MAX_METADATA_BYTES, first_path.name, "bytes")
        return Audience.load(first_path)
    task = models.get_model(EMBEDDING_MODEL_NAME).task
    with open_uploaded_rows(paths, task.read_rows, limits.MAX_AUDIENCE_POSTS) as rows:
        return _fit_rows(models, rows, settings)


def _fit_rows(models: ModelPool, rows: Sequence[Row], settings: _FitSettings) -> Audience:
    image_count = sum(row.has_image for row in rows)
    limits.enforce_limit(image_count, limits.MAX_AUDIENCE_IMAGES, "The upload", "posts with images")
    embedding_model = models.get_model(EMBEDDING_MODEL_NAME)
    brand_model = models.get_model(BRAND_MODEL_NAME)
    brand_threshold = 1 if settings.keep_brands else DEFAULT_BRAND_THRESHOLD
    accounts = load_accounts(iter_preemptible(rows), embedding_model, brand_model, brand_threshold)
    options = AudienceOptions(
        topic_count=int(settings.topic_count) or None,
        community_count=int(settings.community_count) or None,
        create_thumbnail=create_thumbnail,
        wrap_batches=iter_preemptible,
        batch_size=IMAGE_BATCH_SIZE if image_count else TEXT_BATCH_SIZE,
    )
    return fit_audience(accounts, embedding_model, options)


def _render_report(
    models: ModelPool, audience: Audience, photos: Sequence[NamedPath], *, is_synthetic: bool
) -> str:
    named_images = [(name, ImageInput(path)) for name, path in photos]
    ranked_photos = rank_photos(
        audience, iter_preemptible(track_progress(named_images, "Photos")), models.get_model
    )
    page_html = render_audience_page(audience, ranked_photos, is_synthetic=is_synthetic)
    downloads = {
        "report.html": encode_data_url(page_html.encode()),
        "saved.audience": encode_data_url(audience.model_dump_json().encode()),
    }
    links = [("Topics by", EMBEDDING_MODEL_NAME, "topics"), ("Brands by", BRAND_MODEL_NAME, "influencers")]
    report_html = render_audience(audience, ranked_photos, is_synthetic=is_synthetic, downloads=downloads)
    return report_html + render_template("model_credit", links=links)
