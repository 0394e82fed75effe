import re
import shutil
import threading
from dataclasses import replace
from urllib.parse import urlparse

import pytest
from playwright.sync_api import sync_playwright
from scipy.special import logit

from harness.catalog.models import Model
from harness.experiments.lessons import BIASED_MODEL_NAME
from harness.tasks.base import Method
from harness.tasks.hashtags.verdicts import create_result
from harness.tasks.tweets.language import UNSUPPORTED
from harness.tasks.tweets.outputs import ABUSE_OUTPUTS
from harness.ui.app import build_demo, launch_demo
from harness.utils.preemption import yield_control
from tests.ui.browser import VIEWPORT_WIDTH


class BlockingMethod:
    """A stub for a model's method, which runs until its job is cancelled or the test ends."""

    def __init__(self):
        self.started = threading.Event()
        self.finished = threading.Event()
        self.released = threading.Event()

    def __call__(self, *_args, **_kwargs):
        self.started.set()
        try:
            while not self.released.wait(0.01):
                yield_control()
        finally:
            self.finished.set()


class StubTextMethod(Method):
    """Reads "threat=0.7" as that score, and "unsupported" as the language."""

    def predict(self, records):
        return [self.score_text(post.text) for post in records]

    def score_text(self, text):
        values = dict(re.findall(r"(\w+)=([\d.]+)", text))
        scores = {name: float(values.get(name, 0.02)) for name in ABUSE_OUTPUTS}
        return scores | {
            "derogatory": max(scores.values()),
            "sentiment": {"negative": 0.1, "neutral": 0.8, "positive": 0.1},
            "language": UNSUPPORTED if "unsupported" in text else "en",
        }


class StubHashtagMethod(Method):
    """Reads "match=0.7" as the score of every hashtag."""

    def predict(self, records):
        return [{"hashtags": [self.score_tag(post, tag) for tag in post.hashtags]} for post in records]

    def score_tag(self, post, tag):
        probability = float(dict(re.findall(r"(\w+)=([\d.]+)", post.text)).get("match", 0.95))
        return create_result(tag, probability) | {
            "prior": -1.0,
            "evidence": {"words": logit(probability) + 1},
        }


class StubDetectorMethod(Method):
    def predict(self, records):
        return [{"boxes": []} for _ in records]


@pytest.fixture
def stub_models(demo, monkeypatch):
    """Replace the backbones: the tweet pipeline runs with stub parts, and the other tasks are stubs."""
    catalog = demo.models.catalog
    text_model_name = catalog.get_model_card("tweets").spec.parts["text"]

    def create_model(name, method_class):
        model = Model(catalog.get_model_card(name), catalog)
        model.method = method_class(None)
        return model

    pipeline = Model(catalog.get_model_card("tweets"), catalog)
    parts = {"text": text_model_name, "ocr": "ocr-none"}
    pipeline.card = replace(pipeline.card, spec=pipeline.card.spec.model_copy(update={"parts": parts}))
    pipeline.get_part("text").method = StubTextMethod(None)
    models = {
        "tweets": pipeline,
        BIASED_MODEL_NAME: create_model(BIASED_MODEL_NAME, StubTextMethod),
        "hashtags": create_model("hashtags", StubHashtagMethod),
        "logos": create_model("logos", StubDetectorMethod),
        "faces": create_model("faces", StubDetectorMethod),
    }
    monkeypatch.setattr(demo.models, "_models", models)
    return models


@pytest.fixture(scope="package")
def demo():
    demo = build_demo()
    launch_demo(demo, "127.0.0.1", block=False)
    yield demo
    demo.close()


@pytest.fixture(scope="package")
def base_url(demo):
    return demo.local_url


@pytest.fixture
def blocking_method():
    method = BlockingMethod()
    yield method
    method.released.set()


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        executable_path = shutil.which("chromium") or shutil.which("chromium-browser")
        yield playwright.chromium.launch(executable_path=executable_path)


@pytest.fixture
def page(browser, base_url):
    """A page that must use only allowlisted routes, contact no other host, and not overflow."""
    requested_hosts = set()
    blocked_urls = []

    def record_blocked_url(response):
        if response.status == 404:
            blocked_urls.append(response.url)

    page = browser.new_page(viewport={"width": VIEWPORT_WIDTH, "height": 800})
    page.on("request", lambda request: requested_hosts.add(urlparse(request.url).hostname))
    page.on("response", record_blocked_url)
    page.goto(base_url)
    yield page
    assert blocked_urls == []
    assert page.evaluate("document.documentElement.scrollWidth") <= VIEWPORT_WIDTH
    assert requested_hosts <= {"127.0.0.1", None}
    page.close()
