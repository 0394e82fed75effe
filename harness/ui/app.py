"""Build and serve the demo. Building loads no model weights, so the page is available immediately."""

import os
import signal
import threading
from functools import cache, partial
from pathlib import Path
from tempfile import gettempdir
from typing import NoReturn

import gradio as gr
from gradio import processing_utils
from starlette.middleware import Middleware

from harness.catalog.cards import Catalog
from harness.inputs import limits
from harness.inputs.gallery import Gallery
from harness.inputs.images import IMAGE_SUFFIXES
from harness.reports.rendering import STYLESHEET_PATH, render_template
from harness.runtime.calibration_data import SAMPLE_IMAGE_NAMES, get_sample_path
from harness.runtime.feature_cache import FeatureCache
from harness.server import memory
from harness.server.allowlist import AllowlistMiddleware
from harness.server.body_limits import BodyLimitMiddleware
from harness.server.routes import PredictEndpoint
from harness.server.scheduler import Scheduler
from harness.server.upload_store import UploadStore
from harness.types import Precision
from harness.ui import forms
from harness.ui.demo import Demo
from harness.ui.model_pool import ModelPool
from harness.ui.progress import configure_logging
from harness.ui.tabs import (
    audience,
    faces_and_logos,
    hashtags,
    leaderboard,
    learn,
    overview,
    profiles,
    tweets,
)

STATIC_DIRECTORY = Path(__file__).with_name("static")
MAX_SESSIONS = 1000
# Gradio's default of 1 ms uses a twelfth of a core while the queue is idle.
QUEUE_POLL_SECONDS = 0.005
SUBTITLE = "See how moderation models judge a post, and where they fail."
THEME = gr.themes.Soft(
    primary_hue="indigo",
    neutral_hue="slate",
    font=["system-ui", "Segoe UI", "Noto Sans", "sans-serif"],
    font_mono=["ui-monospace", "Consolas", "monospace"],
).set(
    # The theme's own colours for these have too little contrast for WCAG AA.
    button_primary_background_fill="*primary_600",
    button_primary_background_fill_hover="*primary_700",
    button_primary_background_fill_hover_dark="*primary_600",
    button_secondary_background_fill_hover_dark="*primary_600",
    button_secondary_text_color_hover="*primary_700",
    button_secondary_text_color_hover_dark="white",
    checkbox_label_background_fill_selected="*primary_600",
    body_text_color_subdued="*neutral_600",
    link_text_color="*primary_700",
    link_text_color_dark="*primary_300",
    input_placeholder_color="*neutral_500",
    input_placeholder_color_dark="*neutral_300",
    block_label_background_fill="transparent",
    block_label_background_fill_dark="transparent",
    block_label_text_color="*neutral_700",
    block_title_text_color="*neutral_700",
    block_label_padding="*spacing_sm 0",
    input_border_width="1px",
    input_border_color="*neutral_200",
    input_shadow="none",
    checkbox_border_width="1px",
    checkbox_border_color="*neutral_400",
)


def build_demo(workspace: Path | None = None, precision: Precision = "fast") -> Demo:
    """Create the app and its tabs.

    Args:
        workspace: The directory with the user's models and results. The default is the working directory.
        precision: The precision of every model.
    """
    memory.use_single_arena()
    models = ModelPool(Catalog(workspace), precision, FeatureCache())
    demo = Demo(models, _start_upload_store())
    with demo:
        gr.HTML(render_template("header", title=demo.title, subtitle=SUBTITLE))
        gallery_state = forms.create_session_state(Gallery())
        # static/navigation.js selects a tab by its `elem_id`.
        with gr.Tabs(overflow_behavior="wrap"):
            with gr.Tab("Check a post", elem_id="tab-overview"):
                overview_tab = overview.OverviewTab(models)
            with gr.Tab("Hashtags", elem_id="tab-hashtags"):
                hashtags_form = hashtags.build_tab(models, gallery_state)
            with gr.Tab("Tweets", elem_id="tab-tweets"):
                tweets_form = tweets.build_tab(models)
            with gr.Tab("Profiles", elem_id="tab-profiles"):
                profiles.build_tab(models)
            with gr.Tab("Faces & logos", elem_id="tab-logos"):
                logos_form = faces_and_logos.build_tab(models, gallery_state)
            with gr.Tab("Audience", elem_id="tab-audience"):
                audience.build_tab(models)
            with gr.Tab("Leaderboard", elem_id="tab-leaderboard") as leaderboard_tab:
                leaderboard.build_tab(models.catalog, leaderboard_tab)
            with gr.Tab("Learn", elem_id="tab-learn"):
                learn.build_tab(models)
        overview_tab.link_forms({"hashtags": hashtags_form, "tweets": tweets_form, "logos": logos_form})
        gr.HTML(render_template("footer"))
    demo.queue(max_size=limits.MAX_QUEUE_LENGTH, api_open=False)
    demo._queue.sleep_when_free = QUEUE_POLL_SECONDS
    return demo


def launch_demo(demo: Demo, host: str | None = None, port: int | None = None, *, block: bool = True) -> str:
    """Serve the page and the HTTP API, and return the local URL.

    Args:
        demo: The result of `build_demo`.
        host: The interface to listen on, or None for Gradio's default.
        port: The port to listen on, or None for Gradio's default.
        block: Return only after SIGINT or SIGTERM. Otherwise the server runs in a background thread.
    """
    configure_logging()
    # Gradio downloads any URL that is sent in place of a file, and has no option to disable that.
    processing_utils.async_ssrf_protected_download = _reject_url_download
    middleware = [
        Middleware(AllowlistMiddleware),
        Middleware(BodyLimitMiddleware, upload_store=demo.upload_store),
    ]
    endpoint = PredictEndpoint(demo.models.get_model, demo.scheduler, demo.batcher)
    if block and threading.current_thread() is threading.main_thread():
        # By default SIGTERM skips the exit handlers, which delete the uploads.
        for signal_number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(signal_number, partial(_interrupt_server, demo.scheduler))
    _, local_url, _ = demo.launch(
        server_name=host,
        server_port=port,
        prevent_thread_lock=not block,
        theme=THEME,
        css_paths=[STYLESHEET_PATH, STATIC_DIRECTORY / "demo.css"],
        head=_render_scripts(),
        allowed_paths=[str(get_sample_path(name)) for name in SAMPLE_IMAGE_NAMES],
        max_file_size=limits.MAX_IMAGE_BYTES,
        footer_links=["api"],
        run_history=False,
        enable_monitoring=False,
        ssr_mode=False,
        state_session_capacity=MAX_SESSIONS,
        app_kwargs={"middleware": middleware, "routes": [endpoint.create_route()]},
    )
    return local_url


def _render_scripts() -> str:
    """Return the page's scripts. Each has its own scope, and exports through the global `modharness`."""
    sources = "".join(f"{{{path.read_text('utf-8')}}}" for path in sorted(STATIC_DIRECTORY.glob("*.js")))
    upload_script = render_template("image_upload_script", image_suffixes=sorted(IMAGE_SUFFIXES))
    return f'{upload_script}<script>"use strict"; window.modharness = {{}}; {sources}</script>'


@cache
def _start_upload_store() -> UploadStore:
    """Return the process's only store, because Gradio reads its upload directory from the environment."""
    parent_directory = os.environ.get("GRADIO_TEMP_DIR") or gettempdir()
    store = UploadStore(Path(parent_directory, f"modharness-uploads-{Path.home().name}"))
    os.environ["GRADIO_TEMP_DIR"] = str(store.directory)
    threading.Thread(target=store.run_cleanup_loop, daemon=True).start()
    return store


async def _reject_url_download(*_args: object, **_kwargs: object) -> NoReturn:
    raise gr.Error("Links are not fetched. Upload the file.", print_exception=False)


def _interrupt_server(scheduler: Scheduler, *_signal_arguments: object) -> NoReturn:
    scheduler.close()
    raise KeyboardInterrupt
