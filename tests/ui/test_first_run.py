"""The first prediction with an empty cache: a tiny model is downloaded from a mock Hub, and converted."""

import threading

import pytest
from playwright.sync_api import expect

from harness.catalog.cards import Catalog
from harness.catalog.models import Model
from harness.tasks.tweets.outputs import ABUSE_OUTPUTS, SENTIMENTS
from harness.ui.progress import ProgressHandler
from tests.publishing.conftest import mock_hub, publish_backbone  # noqa: F401 (fixtures)
from tests.ui.browser import click_button, get_error, get_output

TEXT = "a good day"


@pytest.fixture
def uncached_model(demo, publish_backbone, write_card, workspace, monkeypatch):  # noqa: F811
    import transformers

    sizes = {"vocab_size": 16, "hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    config = transformers.BertConfig(num_hidden_layers=1, id2label=dict(enumerate(SENTIMENTS)), **sizes)
    backbone = publish_backbone(transformers.BertForSequenceClassification(config))
    labels = {name: ["negative"] for name in ABUSE_OUTPUTS} | {
        "sentiment": {name: [name] for name in SENTIMENTS}
    }
    fields = {"task": "tweets", "outputs": list(labels)}
    text_fields = {"backbones": {"text": backbone}, "settings": {"labels": labels}}
    write_card("models", "tiny-text", method="hub-text-classifier", **text_fields, **fields)
    parts = {"text": "tiny-text", "ocr": "ocr-none"}
    write_card("models", "tiny-post", method="tweet-pipeline", parts=parts, **fields)
    catalog = Catalog(workspace)
    monkeypatch.setitem(demo.models._models, "tweets", Model(catalog.get_model_card("tiny-post"), catalog))
    monkeypatch.setenv("MODHARNESS_DEVICE", "cpu")


@pytest.mark.usefixtures("uncached_model")
def test_failed_download_is_reported_and_retry_shows_progress(page, mock_hub, empty_cache, monkeypatch):  # noqa: F811
    with monkeypatch.context() as patch:
        patch.setattr(mock_hub, "repositories", {})
        page.get_by_label("The post's text").fill(TEXT)
        click_button(page, "Run every check")
        expect(get_error(page)).to_contain_text("Could not download owner/backbone")
    expect(page.get_by_label("The post's text")).to_have_value(TEXT)
    expect(page.locator("[data-decision]")).to_contain_text("No decision yet")

    # Each message pauses the job until the test has seen it on the page.
    seen_messages = threading.Semaphore(0)
    emit_message = ProgressHandler.emit

    def emit_and_wait(handler, record):
        emit_message(handler, record)
        assert seen_messages.acquire(timeout=60)

    monkeypatch.setattr(ProgressHandler, "emit", emit_and_wait)
    click_button(page, "Run every check")
    for message in ("Fetching owner/backbone (once).", "Converting the text-classifier"):
        expect(get_output(page).get_by_text(message)).to_be_visible()
        expect(get_error(page)).to_have_count(0)
        seen_messages.release()
    expect(page.locator("[data-decision=allow]")).to_be_visible()
    assert any(empty_cache.rglob("*.xml"))
